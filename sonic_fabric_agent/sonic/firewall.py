"""Keeping the agent's port open in SONiC's host firewall.

It takes no control-plane ACL rows: any such rule makes caclmgrd drop all else, SSH included. The agent inserts one
ip6tables rule instead. caclmgrd flushes the chain whenever it starts or an ACL changes, so the rule is put back then.
"""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from typing import ClassVar

from ..core.model.intent import DesiredState
from ..core.model.types import TCP_PORT
from .db.interface import Tables, Write
from .effects import Effects, Wait
from .jobs import Job, Submit
from .kernel import Kernel
from .rows import DesiredRows, RowId, RowProducer

log = logging.getLogger(__name__)

# Both as `ip6tables -S` prints them.
RULE = f"-s fe80::/10 -i Ethernet+ -p tcp -m tcp --dport {TCP_PORT} -m comment --comment sonic-fabric-agent -j ACCEPT"
_OLD_RULE = f"-A INPUT -s fe80::/10 -p tcp -m tcp --dport {TCP_PORT} -j ACCEPT"
OLD_ROWS: tuple[RowId, RowId] = ("ACL_TABLE", "FABRIC_AGENT"), ("ACL_RULE", "FABRIC_AGENT|NEIGHBOURS")

AFTER_CHANGE, WITH_ACLS, WITHOUT_ACLS = 0.5, 5.0, 60.0  # seconds between looks
REBUILD = 15.0  # how long after a change caclmgrd may still flush


def obstacle_in(chain: str) -> str | None:
    """The first line of the INPUT chain that may drop a neighbour's call before our rule accepts it."""
    policy, *rules = chain.splitlines() or ["-P INPUT ACCEPT"]
    for line in (*rules, policy):
        if line == f"-A INPUT {RULE}":
            break
        if not line.endswith(" ACCEPT"):
            return line
    return None


def has_control_plane_acls(config: Tables) -> bool:
    return any(row.get("type", "").upper() == "CTRLPLANE" for row in config["ACL_TABLE"].values())


class Firewall:
    def __init__(self, kernel: Kernel, submit: Submit) -> None:
        self.chain = ""
        self.error: str | None = None  # set only where something may be in the way
        self.job = Job[str](submit)
        self._kernel = kernel
        self._inputs: object = None
        self._changed = -inf

    def keep(self, wanted: bool, config: Tables, now: float) -> None:
        if (inputs := (wanted, config["ACL_TABLE"], config["ACL_RULE"])) != self._inputs:
            self._changed = now if self._inputs or has_control_plane_acls(config) else -inf
            self._inputs = inputs
            self.job.by(now)
        if ended := self.job.poll(now, partial(self._set, wanted)):
            has_acls = has_control_plane_acls(config)
            try:
                self.chain, self.error = ended.result(), None
            except OSError as error:
                self.error = str(error) if has_acls and wanted else None
            self.job.by(
                now + (AFTER_CHANGE if now < self._changed + REBUILD else WITH_ACLS if has_acls else WITHOUT_ACLS)
            )

    def _set(self, wanted: bool) -> str:
        chain = self._kernel.ip6tables("-S", "INPUT")
        present = RULE in chain
        if present and (not wanted or obstacle_in(chain)):
            self._kernel.ip6tables("-D", "INPUT", *RULE.split())
        if wanted and (not present or obstacle_in(chain)):
            self._kernel.ip6tables("-I", "INPUT", *RULE.split())
            log.info("Opened TCP port %d to neighbours in ip6tables", TCP_PORT)
        return chain


class OldAcl(RowProducer):
    """Removes the control-plane ACL with which release 0.1 opened the port."""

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
