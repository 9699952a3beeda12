"""The model's limits and simple types. A type has the check that a value from a peer or a disk must pass.

A malformed address in a CONFIG_DB key ends intfmgrd, so nothing unchecked may get that far.
"""

import re
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from netaddr import AddrFormatError, IPNetwork

_T = TypeVar("_T")

TCP_PORT = 17179  # below the kernel's ephemeral range, so no outgoing connection can be holding it
OPERATOR_PORT = 17180
DEFAULT_ROUTES = ("0.0.0.0/0", "::/0")
DEFAULT_MTU = 9100  # what SONiC gives a port whose row names none
MAX_SLOT = 4095
MAX_PORTS = 1024
MAX_SWITCHES = 10_000


def is_chassis_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{2}(:[0-9a-f]{2}){5}", text) is not None


@lru_cache(maxsize=2 * MAX_PORTS)
def slot_of(port: str) -> int | None:
    """N of a front-panel port's name EthernetN, or None for any other name."""
    match = re.fullmatch("Ethernet(0|[1-9][0-9]{0,3})", port)
    return int(match[1]) if match and int(match[1]) <= MAX_SLOT else None


@lru_cache(maxsize=4096)
def _is_canonical(text: str, version: int) -> bool:
    try:
        return str(IPNetwork(text, version=version)) == text
    except (AddrFormatError, ValueError):
        return False


ChassisId = Annotated[str, is_chassis_id]
PortName = Annotated[str, lambda text: slot_of(text) is not None]
AddressV4 = Annotated[str, lambda text: _is_canonical(f"{text}/32", 4)]
AddressV6 = Annotated[str, lambda text: _is_canonical(f"{text}/128", 6)]
PrefixV4 = Annotated[str, lambda text: _is_canonical(text, 4)]
PrefixV6 = Annotated[str, lambda text: _is_canonical(text, 6)]
Prefix = Annotated[str, lambda text: _is_canonical(text, 6 if ":" in text else 4)]


class Manager(StrEnum):
    """The daemon of SONiC's that turns CONFIG_DB into FRR's configuration."""

    BGPCFGD = "bgpcfgd"
    FRRCFGD = "frrcfgd"


Asn = Annotated[int, lambda number: 0 < number < 2**32 - 1]
Layer = Annotated[int, lambda number: number <= MAX_SWITCHES]
Counter = Annotated[int, lambda number: number < 2**62]  # leaves room to count on
Signed = Annotated[int, lambda number: True]  # may be negative


def updated(value: _T, **fields: Any) -> _T:
    """Like `dataclasses.replace`, but the same object if nothing differs, which is much cheaper to make and compare."""
    for name, new in fields.items():
        if getattr(value, name) != new:
            return replace(value, **fields)  # type: ignore[type-var]
    return value
