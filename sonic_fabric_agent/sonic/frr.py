"""SONiC's bgp service, and the FRR in it."""

import json
import re
from typing import Protocol

from ..core.api.requests import SessionCount
from .host import run_on_host


class BgpService(Protocol):
    """Each call blocks, and raises OSError with the cause."""

    def running_config(self) -> str:
        """With zebra's list of interfaces before it."""

    def summary(self) -> str:
        """`show bgp summary json`."""

    def restart(self) -> None: ...


class SystemdBgp:
    def running_config(self) -> str:
        questions = "show daemons", "show interface brief", "show running-config"
        shown = run_on_host("vtysh", *(word for question in questions for word in ("-c", question)), timeout=20)
        if not re.search(r"^[a-z0-9 ]*\bbgpd\b", shown, re.MULTILINE):
            raise OSError("bgpd is not up")
        return shown

    def summary(self) -> str:
        return run_on_host("vtysh", "-c", "show bgp summary json", timeout=20)

    def restart(self) -> None:
        run_on_host("systemctl", "reset-failed", "bgp", timeout=20)  # the unit allows three starts in 20 minutes
        run_on_host("systemctl", "restart", "bgp", timeout=300)


def session_counts(summary: str) -> tuple[SessionCount, ...]:
    """The established sessions in a summary. Raises ValueError if it is none."""
    families = (family for family in json.loads(summary).values() if isinstance(family, dict))
    return tuple(
        SessionCount(address, int(peer.get("pfxRcd", 0)), int(peer.get("pfxSnt", 0)) + int(peer.get("outq", 0)))
        for family in families
        for address, peer in family.get("peers", {}).items()
        if peer.get("state") == "Established"
    )
