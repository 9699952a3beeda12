"""Keeping the agent's port, and BFD's, open in SONiC's host firewall.

It takes no control-plane ACL rows: any such rule makes caclmgrd drop all else, SSH included. The agent inserts rules
of its own instead. caclmgrd flushes the chain whenever it starts or an ACL changes, so they are put back then.
"""

import logging
from collections.abc import Callable
from functools import partial
from math import inf

from ..core.model.types import TCP_PORT
from .db.interface import Tables
from .jobs import Job, Submit
from .kernel import Kernel

log = logging.getLogger(__name__)

# All as `ip6tables -S` prints them.
RULE = f"-s fe80::/10 -i Ethernet+ -p tcp -m tcp --dport {TCP_PORT} -m comment --comment sonic-fabric-agent -j ACCEPT"
BFD_RULE = "-i Ethernet+ -p udp -m udp --dport 3784 -m comment --comment sonic-fabric-agent -j ACCEPT"  # both families


AFTER_CHANGE, WITH_ACLS, WITHOUT_ACLS = 0.5, 5.0, 60.0  # seconds between looks
REBUILD = 15.0  # how long after a change caclmgrd may still flush


def obstacle_in(chain: str, rule: str = RULE) -> str | None:
    """The first line of the INPUT chain that may drop a neighbour's packet before our rule accepts it."""
    policy, *rules = chain.splitlines() or ["-P INPUT ACCEPT"]
    for line in (*rules, policy):
        if line == f"-A INPUT {rule}":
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
        self._may_have_bfd = True

    def keep(self, wanted: bool, bfd: bool, config: Tables, now: float) -> None:
        if (inputs := (wanted, bfd, config["ACL_TABLE"], config["ACL_RULE"])) != self._inputs:
            self._changed = now if self._inputs or has_control_plane_acls(config) else -inf
            self._inputs = inputs
            self.job.by(now)
        if ended := self.job.poll(now, partial(self._set, wanted, bfd)):
            has_acls = has_control_plane_acls(config)
            try:
                self.chain, self.error = ended.result(), None
            except OSError as error:
                self.error = str(error) if has_acls and wanted else None
            self.job.by(
                now + (AFTER_CHANGE if now < self._changed + REBUILD else WITH_ACLS if has_acls else WITHOUT_ACLS)
            )

    def _set(self, wanted: bool, bfd: bool) -> str:
        chain = self._kernel.ip6tables("-S", "INPUT")
        _set_rule(self._kernel.ip6tables, chain, RULE, wanted)
        _set_rule(self._kernel.ip6tables, chain, BFD_RULE, bfd)
        if bfd or self._may_have_bfd:
            _set_rule(self._kernel.iptables, self._kernel.iptables("-S", "INPUT"), BFD_RULE, bfd)
            self._may_have_bfd = bfd
        return chain


def _set_rule(program: Callable[..., str], chain: str, rule: str, wanted: bool) -> None:
    present = rule in chain
    if present and (not wanted or obstacle_in(chain, rule)):
        program("-D", "INPUT", *rule.split())
    if wanted and (not present or obstacle_in(chain, rule)):
        program("-I", "INPUT", *rule.split())
        log.info("Opened the firewall to neighbours: %s", rule)
