"""SONiC's swss service, which ends when orchagent aborts."""

from .host import run_on_host


def swss_run() -> str:
    """What tells this start of it from every other, or "" if it is not running. Blocks, and raises OSError."""
    shown = run_on_host("systemctl", "show", "swss", "--property", "ActiveState,InvocationID", timeout=20)
    properties = dict(line.partition("=")[::2] for line in shown.splitlines())
    return properties.get("InvocationID", "") if properties.get("ActiveState") == "active" else ""
