"""Stand-in for frrcfgd: the rows of its BGP tables become FRR commands.

It keeps the original's blind spots. It reads a row only when it comes to its event, so it misses a deletion that is
undone at once. It never changes the ASN, and never goes back to a row that came before one that it names.
Once FRR has lost an AS-path or community list, nothing that is done to its row has any effect.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .database import CONFIG_DB, Row, follow, read_table
from .frr import configure, running_config

TABLES = (
    *("BGP_GLOBALS", "PREFIX_SET", "PREFIX", "COMMUNITY_SET", "ROUTE_MAP", "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"),
    *("AS_PATH_SET", "BGP_GLOBALS_AF_NETWORK", "STATIC_ROUTE"),
)  # in the order in which the original replays them
_LISTS = "AS_PATH_SET", "COMMUNITY_SET"
_GLOBALS = {
    "router_id": "bgp router-id {}",
    "load_balance_mp_relax": "bgp bestpath as-path multipath-relax",
    "log_nbr_state_changes": "bgp log-neighbor-changes",
}
_NEIGHBOUR = {"name": "description {}", "conn_retry": "timers connect {}", "bfd": "bfd"}
_FAMILY = {
    "route_map_in@": "route-map {} in",
    "route_map_out@": "route-map {} out",
    "soft_reconfiguration_in": "soft-reconfiguration inbound",
}
_CLAUSE = {
    "match_as_path": "match as-path {}",
    "match_community": "match community {}",
    "call_route_map": "call {}",
    "set_community_inline@": "set community {}",
    "set_ipv6_next_hop_prefer_global": "set ipv6 next-hop prefer-global",
}


class Setting(NamedTuple):
    context: tuple[str, ...]
    line: str


class Frrcfgd:
    def __init__(self) -> None:
        self.settings: dict[tuple[str, str], dict[str, Setting]] = {}  # by row, and then by field
        self._asn: str | None = None
        self._families: dict[str, str] = {}  # of prefix sets
        self._rows: dict[tuple[str, str], Row] = {}

    def handle(self, table: str, key: str, row: Row | None, running_config: str) -> list[str]:
        is_stuck = table in _LISTS and (table, key) in self.settings and f" {key} " not in running_config
        if row == self._rows.get((table, key)) or is_stuck:
            return []
        self._rows.pop((table, key), None)
        self._rows |= {} if row is None else {(table, key): row}
        if table == "PREFIX_SET":
            self._families[key] = "ip" if (row or {}).get("mode", "").lower() == "ipv4" else "ipv6"
        if table == "BGP_GLOBALS" and key == "default" and row:
            self._asn = self._asn or row.get("local_asn")
        old, new = self.settings.pop((table, key), {}), {} if row is None else dict(self._settings(table, key, row))
        self.settings |= {(table, key): new} if new else {}
        # What a row stands for goes with its first setting, and so does a neighbour whose ASN is unset.
        first = next(iter(old), None)
        is_whole = first is not None and first not in new and table != "BGP_NEIGHBOR_AF"
        gone = [old[first]] if first and is_whole else [each for field, each in old.items() if field not in new]
        if is_whole and table == "BGP_NEIGHBOR":
            gone, new = [Setting(gone[0].context, " ".join(gone[0].line.split()[:2]))], {}
            for family in (("BGP_NEIGHBOR_AF", f"{key}|ipv{version}_unicast") for version in (4, 6)):
                self.settings.pop(family, None)
            self.settings.pop((table, key), None)
        if table == "BGP_GLOBALS" and key == "default" and row is None:
            self._asn = None
        changed = [each for field, each in new.items() if old.get(field) != each]
        steps = [*(Setting(each.context, f"no {each.line}") for each in gone), *changed]
        return [command for each in steps for command in (*each.context, each.line, "end", "configure terminal")]

    def _settings(self, table: str, key: str, row: Row) -> Iterator[tuple[str, Setting]]:
        name, *rest = key.split("|")
        bgp = (f"router bgp {self._asn}",)
        if table.startswith("BGP_") and (name != "default" or self._asn is None):
            return
        match table, rest:
            case "BGP_GLOBALS", []:
                yield "local_asn", Setting((), bgp[0])
                yield "", Setting(bgp, "no bgp default ipv4-unicast")
                yield from _fields(bgp, "", _GLOBALS, row)
            case "BGP_GLOBALS_AF_NETWORK", [family, prefix]:
                yield "", Setting((*bgp, f"address-family {family.replace('_', ' ')}"), f"network {prefix}")
            case "BGP_NEIGHBOR", [peer]:
                yield from _neighbour(bgp, peer, row)
            case "BGP_NEIGHBOR_AF", [peer, family] if ("BGP_NEIGHBOR", f"default|{peer}") in self.settings:
                yield from _family((*bgp, f"address-family {family.replace('_', ' ')}"), peer, row)
            case "PREFIX", [number, prefix, lengths] if name in self._families:
                entry = f"{row.get('action')} {prefix}{_lengths(prefix, lengths)}"
                yield "", Setting((), f"{self._families[name]} prefix-list {name} seq {number} {entry}")
            case "ROUTE_MAP", [number] if "route_operation" in row:
                head = f"route-map {name} {row['route_operation']} {number}"
                yield "route_operation", Setting((), head)
                if prefixes := row.get("match_prefix_set"):
                    match = f"match {self._families.get(prefixes, 'ipv6')} address prefix-list {prefixes}"
                    yield "match_prefix_set", Setting((head,), match)
                yield from _fields((head,), "", _CLAUSE, row)
            case "AS_PATH_SET", []:
                yield from _fields((), f"bgp as-path access-list {name} ", {"as_path_set_member@": "permit {}"}, row)
            case "COMMUNITY_SET", []:
                yield from _fields((), f"bgp community-list standard {name} ", {"community_member@": "permit {}"}, row)
            case "STATIC_ROUTE", _ if row.get("blackhole") == "true":
                route = f"{'ipv6' if ':' in key else 'ip'} route {key.rpartition('|')[2]} blackhole"
                yield "", Setting((), f"{route} {row['distance']}" if "distance" in row else route)


def _fields(context: tuple[str, ...], start: str, words: dict[str, str], row: Row) -> Iterator[tuple[str, Setting]]:
    for field in (field for field in words if row.get(field, "false") != "false"):
        yield field, Setting(context, start + words[field].format(row[field].replace(",", " ")))


def _neighbour(bgp: tuple[str, ...], peer: str, row: Row) -> Iterator[tuple[str, Setting]]:
    if field := next((field for field in ("asn", "peer_type") if field in row), None):
        start = f"neighbor {peer} "
        yield field, Setting(bgp, f"{start}{'interface ' * peer.startswith('Ethernet')}remote-as {row[field]}")
        if row.get("admin_status") == "down":
            yield "admin_status", Setting(bgp, f"{start}shutdown")
        if {"keepalive", "holdtime"} <= row.keys():
            yield "holdtime", Setting(bgp, f"{start}timers {row['keepalive']} {row['holdtime']}")
        yield from _fields(bgp, start, _NEIGHBOUR, row)


def _family(context: tuple[str, ...], peer: str, row: Row) -> Iterator[tuple[str, Setting]]:
    start = f"neighbor {peer} "
    if row.get("admin_status") == "up":  # first, before its filters
        yield "admin_status", Setting(context, f"{start}activate")
    if row.get("send_default_route") == "true":
        condition = f" route-map {row['default_rmap']}" if "default_rmap" in row else ""
        yield "send_default_route", Setting(context, f"{start}default-originate{condition}")
    if limit := row.get("max_prefix_limit"):
        retry = f" restart {row['max_prefix_restart_interval']}" if "max_prefix_restart_interval" in row else ""
        yield "max_prefix_limit", Setting(context, f"{start}maximum-prefix {limit}{retry}")
    yield from _fields(context, start, _FAMILY, row)


def _lengths(prefix: str, lengths: str) -> str:
    shortest, _, longest = lengths.partition("..")
    if not longest:
        return ""
    return f"{f' ge {shortest}' if int(shortest) > int(prefix.partition('/')[2]) else ''} le {longest}"


async def frrcfgd(replays: bool) -> None:
    """Unless it `replays` the rows that it finds, it takes them to be in FRR, as master's does outside unified mode."""
    daemon, is_first = Frrcfgd(), True
    async for changes in follow(dict.fromkeys(TABLES, CONFIG_DB)):
        now = {table: await read_table(CONFIG_DB, table) for table in {change.table for change in changes}}
        running = await running_config() if now.keys() & _LISTS else ""
        rows = dict.fromkeys((table, key) for table, key, _ in changes)
        commands = [line for table, key in rows for line in daemon.handle(table, key, now[table].get(key), running)]
        await configure(commands if replays or not is_first else [])
        is_first = False
