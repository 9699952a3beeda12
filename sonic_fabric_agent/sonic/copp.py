"""The trap that brings DHCP to the CPU, in the table that coppmgrd reads.

SONiC sets it only where its dhcp_relay feature is enabled. Deleting the row brings that default back.
"""

from typing import ClassVar

from ..core.model.intent import DesiredState
from .db.interface import Tables
from .rows import DesiredRow, DesiredRows, RowId, RowProducer

ROW: RowId = "COPP_TRAP", "dhcp_relay"
FIELDS = {"always_enabled": "true", "trap_ids": "dhcp,dhcpv6"}  # YANG demands trap_ids, though they are the default


class Copp(RowProducer):
    ranks: ClassVar = {"COPP_TRAP": 0}

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        """An operator's own row stands: it is no reason to hold a switch."""
        is_free = config[ROW[0]].get(ROW[1], FIELDS) == FIELDS
        return {ROW: DesiredRow(FIELDS)} if desired.serves_dhcp and is_free else {}
