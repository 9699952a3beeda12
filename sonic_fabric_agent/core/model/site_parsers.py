"""Parsers of the values that only the site file has. Each raises ValueError with the fix."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache

from netaddr import AddrFormatError, IPNetwork

from .parsers import Parser, items_of, read_address, read_asn
from .text import parse_flag, parse_mac
from .types import slot_of

Span = tuple[int, int]  # the first slot and the last
EXTERNAL = "external"
MAX_ITEMS = 256


def one_of(choices: type[StrEnum]) -> Parser:
    def read(value: object) -> StrEnum:
        try:
            return choices(str(value).strip().lower())
        except ValueError:
            raise ValueError(f"Write one of: {', '.join(choices)}.") from None

    return read


def read_name(value: object) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{0,31}", name := str(value).strip()):
        raise ValueError('Write a name of up to 32 letters, digits, "-" and "_", such as "k8s".')
    return name


def read_switch_name(value: object) -> str:
    name = str(value).strip()
    if ":" in name and (chassis_id := parse_mac(name)):
        return chassis_id
    if not re.fullmatch(r"[A-Za-z0-9_.*?!\[\]-]{1,64}", name):
        raise ValueError('Write one hostname, one chassis id, or one glob such as "leaf*".')
    return name


def read_chassis_id(value: object) -> str:
    if (chassis_id := parse_mac(str(value))) is None:
        raise ValueError('Write a MAC address, such as "02:00:00:00:04:00".')
    return chassis_id


@lru_cache(maxsize=8192)
def spans_of(ports: str) -> tuple[Span, ...]:
    spans = []
    for part in ports.split(",", MAX_ITEMS // 8):
        ends = re.fullmatch(r"(?i)\s*Ethernet([0-9]+)(?:\s*-\s*(?:Ethernet)?([0-9]+))?\s*", part)
        first, last = (slot_of(f"Ethernet{end}") for end in (ends[1], ends[2] or ends[1])) if ends else (None, None)
        if first is None or last is None or last < first:
            raise ValueError('Write a port or a rising range, not aliases, such as "Ethernet8-Ethernet44".')
        spans.append((first, last))
    return tuple(sorted(spans))


def ports_text(*spans: Span) -> str:
    return ",".join(f"Ethernet{first}" + (f"-Ethernet{last}" if last > first else "") for first, last in spans)


def read_port_ranges(value: object) -> str:
    return ports_text(*spans_of(",".join(map(str, value)) if isinstance(value, list) else str(value)))


def read_speed(value: object) -> int:
    """In Mb/s, as SONiC has it."""
    found = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9])?) ?(?:([gmt])(?:b|be|bps|b/s|bit/s|e)?)?", str(value).strip().lower())
    speed = round(float(found[1]) * {"g": 1000, "t": 10**6}.get(found[2], 1)) if found else 0
    # A bare 100 is far more often meant as 100G than as 100M.
    if not found or not (10 if found[2] else 1000) <= speed <= 1_600_000:
        raise ValueError('Write a speed with its unit, such as "100G", "2.5G" or "100M".')
    return speed


def speed_text(speed: int) -> str:
    return f"{speed // 100 / 10:g}G" if speed >= 1000 and speed % 100 == 0 else f"{speed}M"


def read_fec(value: object) -> str:
    fec = "none" if parse_flag(value) is False else str(value).strip().lower()
    if fec not in ("rs", "fc", "none", "auto"):
        raise ValueError("Write one of: rs, fc, none, auto.")
    return fec


def read_group_asn(value: object) -> int | None:
    """None is any ASN but the switch's own."""
    try:
        return None if str(value).strip().lower() == EXTERNAL else read_asn(value)
    except ValueError as fix:
        raise ValueError(f"{str(fix).removesuffix('.')}, or {EXTERNAL}.") from None


def read_route_range(value: object) -> str:
    """A prefix, and the lengths that routes inside it may have."""
    found = re.fullmatch(
        r"(\S+/[0-9]+)(?: ge ([0-9]{1,3}))?(?: le ([0-9]{1,3}))?", " ".join(str(value).lower().split())
    )
    try:
        network = IPNetwork(found[1] if found else "")
    except (AddrFormatError, ValueError):
        found = None
    if not found:
        raise ValueError('Write a prefix and, if longer ones count too, a limit, such as "10.244.0.0/16 le 26".')
    if network.ip != network.network:
        raise ValueError(f'It has host bits set; did you mean "{network.cidr}"?')
    limits = {word: int(length) for word, length in (("ge", found[2]), ("le", found[3])) if length}
    lengths = [network.prefixlen, *limits.values(), 32 if network.version == 4 else 128]
    if lengths != sorted(lengths):
        raise ValueError(f"ge and le must lie between {lengths[0]} and {lengths[-1]}, in that order.")
    return " ".join([str(network), *(f"{word} {length}" for word, length in limits.items())])


def list_of(read: Callable[[object], str], limit: int = MAX_ITEMS) -> Parser:
    def read_list(value: object) -> tuple[str, ...]:
        items = value if isinstance(value, list) else str(value).split(",")
        if len(items) > limit:
            raise ValueError(f"Give at most {limit}.")
        return tuple(dict.fromkeys(map(read, items)))

    return read_list


def read_servers(value: object) -> tuple[str, ...]:
    servers: tuple[str, ...] = list_of(read_address, 8)(items_of(value))
    return servers


def read_boot_url(value: object) -> str:
    url = str(value).strip()
    found = re.fullmatch(r"(tftp|https?)://(\[[0-9A-Fa-f:]+\]|[A-Za-z0-9.-]+)(:[0-9]{1,5})?/[!-~]+", url)
    if not found or len(url) > 127:  # it must fit BOOTP's file field
        raise ValueError('Write a URL of up to 127 characters, such as "http://192.0.2.10/boot.efi" or "tftp://...".')
    if found[1] == "tftp":  # boot ROMs take an address, and know one port
        if found[3] or not re.fullmatch(r"[0-9.]+|\[.*", found[2]):
            raise ValueError('Name a TFTP server by its address alone, as in "tftp://192.0.2.10/pxelinux.0".')
        read_address(found[2].strip("[]"))
    return url
