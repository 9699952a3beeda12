"""Clearing up after release 0.1, which opened the agent's port with a control-plane ACL."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ..core.model.intent import DesiredState
from ..core.model.types import TCP_PORT
from .db.interface import Tables, Write
from .effects import Effects, Wait
from .rows import DesiredRows, RowId, RowProducer

_OLD_RULE = f"-A INPUT -s fe80::/10 -p tcp -m tcp --dport {TCP_PORT} -j ACCEPT"
OLD_ROWS: tuple[RowId, RowId] = ("ACL_TABLE", "FABRIC_AGENT"), ("ACL_RULE", "FABRIC_AGENT|NEIGHBOURS")


class OldAcl(RowProducer):
    ranks: ClassVar = {"ACL_TABLE": 0, "ACL_RULE": 1}

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return {}

    def claims(self, desired: DesiredState, config: Tables) -> dict[RowId, None]:
        # The table stays while an operator has a rule in it: caclmgrd exits at a rule without a table.
        theirs = any(key.startswith(f"{OLD_ROWS[0][1]}|") and key != OLD_ROWS[1][1] for key in config["ACL_RULE"])
        return dict.fromkeys(OLD_ROWS[theirs:])

    def serves_gossip(self, row: RowId) -> bool:
        return True

    def waits(self, writes: Sequence[Write], config: Tables, effects: Effects) -> Iterator[Wait]:
        # caclmgrd exits if the table is gone by the time that it hears of the rule's deletion.
        table, rule = OLD_ROWS
        if Write(*table, None) in writes:
            if rule[1] in config["ACL_RULE"] or _OLD_RULE in effects.firewall:
                yield Wait("caclmgrd has removed the rule of release 0.1", {table}, 60)
            else:  # it may have been missing only because of an earlier flush
                yield Wait("caclmgrd is at rest", {table}, 5, is_grace=True)
