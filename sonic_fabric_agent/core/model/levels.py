"""Feature levels, by which neighbouring releases work together.

A release supports every level up to its own. A fabric has one level, and nothing above it is sent or stored.
"""

import re
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

_T = TypeVar("_T")

LEVEL = 2
FIRST_RELEASE = "0.1.0"  # the only one that publishes no version
FIRST_WITH_FRRCFGD = "202511"  # before that, SONiC's own YANG models reject the rows that its frrcfgd needs


def supports_frrcfgd(sonic_version: str | None) -> bool:
    """A build of master, or of a vendor, names no release."""
    release = re.search(r"(?<![0-9])20[12][0-9](0[1-9]|1[012])", (sonic_version or "").partition("-")[0])
    return release is None or "master" in str(sonic_version) or release[0] >= FIRST_WITH_FRRCFGD


@dataclass(frozen=True)
class Release:
    version: str
    level: int = LEVEL


@dataclass(frozen=True, slots=True, kw_only=True)
class Extensible:
    """Keeps what a later release has put in it, through any change and back to the wire or the disk."""

    unknown: bytes = field(default=b"", repr=False)
    partial: bool = field(
        default=False, repr=False
    )  # some of that is in fields that we know, with values that we don't


@cache
def own_fields(cls: type) -> tuple[Field[Any], ...]:
    """The fields of a dataclass that its message and its JSON have."""
    inherited = {each.name for each in fields(Extensible)} if issubclass(cls, Extensible) else set()
    return tuple(each for each in fields(cls) if each.name not in inherited)


def since(level: int, default: Any) -> Any:
    """A field that an agent below `level` would silently drop. Its default must mean what that agent does."""
    return field(default=default, metadata={"level": level})


def level_of(value: object) -> int:
    """The lowest level at which nothing of `value` is lost."""
    if isinstance(value, tuple):
        return max(map(level_of, value), default=1)
    if not is_dataclass(value):
        return 1
    cls: type = type(value)
    given = ((each, item) for each in own_fields(cls) if (item := getattr(value, each.name)) != each.default)
    return max((max(each.metadata.get("level", 1), level_of(item)) for each, item in given), default=1)


def at_level(value: _T, level: int) -> _T:
    """With the default in each field that needs a higher level."""
    cls: type = type(value)
    above = {each.name: each.default for each in own_fields(cls) if each.metadata.get("level", 1) > level}
    return replace(value, **above)  # type: ignore[type-var]
