"""SONiC's bgp service, and the FRR in it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from ..core.api.between_agents import SessionCount
from .host import run_on_host


class BgpService(Protocol):
    """Each call blocks, and raises OSError with the cause."""

    def running_config(self) -> str:
        """With zebra's lists of interfaces and of static IPv6 routes before it."""

    def summary(self) -> str:
        """`show bgp summary json`."""

    def show(self, *questions: str) -> list[dict[str, Any]]:
        """The answer to each question, which must ask for JSON."""

    def configure(self, commands: Sequence[str]) -> None:
        """Stops at the first that FRR rejects."""

    def restart(self) -> None: ...


class SystemdBgp:
    def running_config(self) -> str:
        questions = "show daemons", "show interface brief", "show ipv6 route static", "show running-config"
        shown = _vtysh(*questions)
        if not re.search(r"^[a-z0-9 ]*\bbgpd\b", shown, re.MULTILINE):
            raise OSError("bgpd is not up")
        return shown

    def summary(self) -> str:
        return _vtysh("show bgp summary json")

    def show(self, *questions: str) -> list[dict[str, Any]]:
        text, answers = _vtysh(*questions).lstrip() if questions else "", []
        try:
            for _ in questions:
                answer, end = json.JSONDecoder(strict=False).raw_decode(text)
                answers.append(dict(answer))
                text = text[end:].lstrip()
        except (ValueError, TypeError):
            raise OSError("its answer is no JSON") from None
        return answers

    def configure(self, commands: Sequence[str]) -> None:
        _vtysh("configure terminal", *commands, timeout=120)

    def restart(self) -> None:
        run_on_host("systemctl", "reset-failed", "bgp", timeout=20)  # the unit allows three starts in 20 minutes
        run_on_host("systemctl", "restart", "bgp", timeout=300)


def is_start_queued() -> bool:
    """Whether systemd has yet to start the bgp service, and means to."""
    with suppress(OSError):
        shown = run_on_host("systemctl", "show", "--property=ActiveState,Job", "bgp", timeout=5).split()
        return "ActiveState=inactive" in shown and "Job=" not in shown
    return False


def _vtysh(*commands: str, timeout: float = 20) -> str:
    return run_on_host("vtysh", *(word for command in commands for word in ("-c", command)), timeout=timeout)


def has_bfdd(running_config: str) -> bool:
    """SONiC starts it only beside frrcfgd."""
    return re.search(r"^[a-z0-9 ]*\bbfdd\b", running_config, re.MULTILINE) is not None


def session_counts(summary: str) -> tuple[SessionCount, ...]:
    """The established sessions in a summary. Raises ValueError if it is none."""
    families = (family for family in json.loads(summary).values() if isinstance(family, dict))
    return tuple(
        SessionCount(address, int(peer.get("pfxRcd", 0)), int(peer.get("pfxSnt", 0)) + int(peer.get("outq", 0)))
        for family in families
        for address, peer in family.get("peers", {}).items()
        if peer.get("state") == "Established"
    )
