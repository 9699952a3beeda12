"""The fields of a PORT row that can be declared, and the attempt to set one."""

from dataclasses import dataclass
from enum import StrEnum

from .site import PortRule
from .types import PortName

FIELDS = "mtu", "speed", "fec", "autoneg"
FLAPPING = "speed", "fec", "autoneg"  # a change takes the link down


class Outcome(StrEnum):
    UNKNOWN = "unknown"
    ACCEPTED = "accepted"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Attempt:
    """It is stored before the value is written, since a value that the chip refuses can abort orchagent."""

    port: PortName
    lanes: int
    field: str
    value: str
    previous: str | None
    outcome: Outcome
    swss_run: str = ""  # the run of swss that was given the value


def declared_fields(rule: PortRule) -> dict[str, str]:
    """As CONFIG_DB spells them."""
    values = {"mtu": rule.mtu, "speed": rule.speed, "fec": rule.fec}
    values["autoneg"] = None if rule.autoneg is None else "on" if rule.autoneg else "off"
    return {field: str(value) for field, value in values.items() if value is not None}
