"""SONiC's bgp service, and the FRR in it."""

import re
from typing import Protocol

from .host import run_on_host


class BgpService(Protocol):
    """Both calls block, and raise OSError with the cause."""

    def running_config(self) -> str:
        """With zebra's list of interfaces before it."""

    def restart(self) -> None: ...


class SystemdBgp:
    def running_config(self) -> str:
        questions = "show daemons", "show interface brief", "show running-config"
        shown = run_on_host("vtysh", *(word for question in questions for word in ("-c", question)), timeout=20)
        if not re.search(r"^[a-z0-9 ]*\bbgpd\b", shown, re.MULTILINE):
            raise OSError("bgpd is not up")
        return shown

    def restart(self) -> None:
        run_on_host("systemctl", "reset-failed", "bgp", timeout=20)  # the unit allows three starts in 20 minutes
        run_on_host("systemctl", "restart", "bgp", timeout=300)
