"""Declaring a setting, and the settings of the whole fabric.

A declaration is all that files, commands, the sample agent.toml and the reference need to know of a setting.
"""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field
from functools import cache
from itertools import product
from typing import Any

from . import parsers
from .levels import Extensible, own_fields
from .parsers import Parser
from .prefixes import overlap
from .types import Asn, Manager, PrefixV4, PrefixV6


@dataclass(frozen=True)
class Declaration:
    parser: Parser
    default: Any
    help: str
    example: Any = None  # shown in place of a default that cannot be written
    written: Parser | None = None  # gives a value as files spell it, where that differs from the model


def setting(
    parser: Parser, default: Any, help: str, *, example: Any = None, level: int = 1, written: Parser | None = None
) -> Any:
    """A dataclass field that operators set. Below its feature `level`, it can only have its default."""
    declaration = Declaration(parser, default, help, example, written)
    return field(default=default, metadata={"setting": declaration, "level": level})


def section(default: Any, help: str) -> Any:
    """A field that holds further declarations: one dataclass, or a tuple of them."""
    return field(default=default, metadata={"section": help})


def entry_name(parser: Parser) -> Any:
    """The field that files give as the key of its entry."""
    return field(metadata={"name": parser})


def required(parser: Parser, help: str, *, example: Any) -> Any:
    return setting(parser, MISSING, help, example=example)


@cache
def declarations(cls: type) -> dict[str, Declaration]:
    return {each.name: each.metadata["setting"] for each in own_fields(cls) if "setting" in each.metadata}


@dataclass(frozen=True, slots=True)
class Settings(Extensible):
    """Fabric-wide choices."""

    pools_v4: tuple[PrefixV4, ...] = setting(
        parsers.pools_like("100.64.0.0/10"), ("100.64.0.0/10",), "Where each switch's subnet comes from."
    )
    loopback_pools: tuple[PrefixV4, ...] = setting(
        parsers.pools_like("100.127.0.0/16"),
        ("100.127.0.0/16",),
        "Where loopbacks come from. A switch's ASN follows from its loopback.",
    )
    ipv6: bool = setting(parsers.read_flag, True, "Address and route IPv6 as well.")
    pool_v6: PrefixV6 | None = setting(
        lambda value: parsers.read_prefix(value, 6, 62, "fd12:3456:789a::/48"),
        None,
        "Where each switch's /64 comes from. Unless it is set, a unique-local /48 is drawn at founding.",
        example="fd12:3456:789a::/48",
    )
    shared_top_asn: bool = setting(
        parsers.read_flag, False, "Give all top spines one ASN, so that no leaf carries traffic from spine to spine."
    )
    bgp_keepalive: int = setting(parsers.whole_number(1, 21845), 3, "Seconds between BGP's keepalives.")
    bgp_holdtime: int = setting(
        parsers.whole_number(3, 65535), 10, "Seconds of silence that end a BGP session: three keepalives or more."
    )
    server_asn: Asn | None = setting(parsers.read_optional_asn, None, "Peer with every server, under this ASN.")
    metrics_listen: str | None = setting(
        parsers.read_optional_listen_address,
        None,
        "Serve Prometheus metrics on this address and port on every switch. It needs level 2.",
        level=2,
    )
    bgp_manager: str = setting(
        parsers.read_manager,
        parsers.KEEP,
        "Convert every switch to bgpcfgd or frrcfgd, or keep the one that each runs. It needs level 2.",
        level=2,
    )
    bfd: bool = setting(
        parsers.read_flag, False, "Run BFD on the links between switches that run frrcfgd. It needs level 2.", level=2
    )
    auto_drain: bool = setting(
        parsers.read_flag,
        False,
        "Drain a link between switches that loses packets or flaps, until it is clean again. It needs level 2.",
        level=2,
    )

    @property
    def manager(self) -> Manager | None:
        return Manager(self.bgp_manager) if self.bgp_manager in set(Manager) else None

    @property
    def pools(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.pools_v4, *self.loopback_pools, self.pool_v6)))

    def pool_holding(self, addresses: Iterable[str]) -> str | None:
        """A pool that one of these overlaps."""
        return next((pool for pool, address in product(self.pools, addresses) if overlap(pool, address)), None)
