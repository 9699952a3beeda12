"""frrcfgd's tables and habits."""

import re
from collections.abc import Iterator, Sequence
from ipaddress import IPv6Network

from ...core.model.intent import DesiredState, Router
from ...core.model.types import Manager
from ..bgp import FLAG, BgpManager
from ..db.interface import Row, Tables, Write
from ..effects import Effects, Wait
from ..frr import has_bfdd
from ..frr_config import Statement, parse
from ..route_maps import FIXED_LISTS, PREFIX
from ..rows import METADATA, DesiredRow, DesiredRows, RowId, Running, wrong_fields
from .render import DRAIN, GLOBALS, render

_POLICY_TABLES = "PREFIX_SET", "PREFIX", "AS_PATH_SET", "COMMUNITY_SET", "ROUTE_MAP_SET", "ROUTE_MAP"
# A row of ours loses these when it no longer has them. An operator may add others.
_OPTIONAL = (
    *("asn", "peer_type", "soft_reconfiguration_in", "send_default_route", "default_rmap"),
    *("max_prefix_limit", "max_prefix_warning_threshold", "max_prefix_restart_interval"),
)
_NAMING = "match_prefix_set", "match_as_path", "match_community", "call_route_map", "set_community_inline@"


class Frrcfgd(BgpManager):
    name = Manager.FRRCFGD
    state_tables = ()  # bgpmon does not run beside it
    reads_asn_at_start = False
    pause_after_deletion = 1.5  # it reads a row only when it comes to its event

    def is_drained(self, config: Tables) -> bool:
        return DRAIN[1] in config[DRAIN[0]]

    def runs_with(self, router: Router, running_config: str) -> bool:
        return has_bfdd(running_config) and f"\nrouter bgp {router.asn}\n" in running_config

    def beyond_rows(self, router: Router, is_filtering: bool, running_config: str) -> Iterator[str]:
        # frrcfgd deletes an AS-path or community list before it sets it, and gives up if FRR lacks the list, as for
        # a row that came while it started. No write to that row has any effect after that.
        running = parse(running_config) if is_filtering else None
        yield from (line for line in FIXED_LISTS if running is not None and Statement((), line) not in running)
        # A killed zebra leaves its route to Loopback0 behind, which outranks our blackhole. The next zebra puts it
        # back if the kernel loses it, but lets staticd replace it, and then delete it.
        if router.subnet_v6 and re.search(rf"^S>\S* +{router.subnet_v6} .*Loopback0", running_config, re.MULTILINE):
            route = f"ipv6 route {IPv6Network(router.subnet_v6)} Loopback0"
            yield from () if route in running_config else (route, f"no {route}")

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        if desired.router is None:
            return {}
        # In any other mode, master starts with no BGP at all.
        metadata = {"bgp_asn": str(desired.router.asn), FLAG: "true", "docker_routing_config_mode": "unified"}
        return {METADATA: DesiredRow(metadata)} | ({} if desired.is_converting else render(desired, desired.router))

    def upsert(self, row: RowId, fields: Row, actual: Row | None) -> list[Write]:
        if row[0] not in ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF") or actual is None:
            return super().upsert(row, fields, actual)
        unset = tuple(field for field in _OPTIONAL if field in actual and field not in fields)
        if {"asn", "peer_type"} & {*unset}:  # frrcfgd would delete the neighbour, and believe that it has it
            return self.renew(row, fields)
        wrong = wrong_fields(fields, actual)
        return [Write(*row, wrong, unset)] if wrong or unset else []

    def waits(self, writes: Sequence[Write], config: Tables, effects: Effects) -> Iterator[Wait]:
        yield from super().waits(writes, config, effects)
        # Deletions come first in a write, and a session whose map is missing takes and sends nothing.
        going = {(write.table, write.key) for write in writes if write.table in _POLICY_TABLES and write.fields is None}
        if going and any(write.table == "BGP_NEIGHBOR_AF" and write.fields for write in writes):
            yield Wait("the sessions have their new filters", going, 10)

    def lost_by(self, row: RowId, fields: Row, running: Running) -> str | None:
        table, (name, *rest) = row[0], row[1].split("|")
        match table, rest:
            case "BGP_NEIGHBOR", [peer]:
                asn = fields.get("asn", "external")
                needed = [f"neighbor {peer} {'' if ':' in peer or '.' in peer else 'interface '}remote-as {asn}"]
                needed.append(f"neighbor {peer} timers")  # a new ASN brings a lost peer back, but none of the rest
            case "BGP_NEIGHBOR_AF", [peer, _]:
                maps = (f"route-map {fields.get(f'route_map_{way}@')} {way}" for way in ("in", "out"))
                needed = [f"neighbor {peer} {words}" for words in ("activate", *maps)]
            case "BGP_GLOBALS_AF_NETWORK", [_, prefix]:
                needed = [f"network {prefix}"]
            case "ROUTE_MAP", [number]:
                needed = [f"route-map {name} {fields.get('route_operation')} {number}"]
                words = {word for line in running.within.get(needed[0], ()) for word in line.split()}
                if not all(words >= {*fields[field].split(",")} for field in _NAMING if field in fields):
                    return "FRR"
            case "PREFIX", [number, prefix, _]:
                needed = [f"{'ipv6' if ':' in prefix else 'ip'} prefix-list {name} seq {number} permit {prefix}"]
            case "STATIC_ROUTE", [prefix]:
                needed = [f"{'ipv6' if ':' in prefix else 'ip'} route {prefix} blackhole"]
            case _:
                needed = [f"bgp router-id {fields.get('router_id')}"] if row == GLOBALS else []
        return None if all(map(running.has_statement, needed)) else "FRR"

    def leftovers(self, config: Tables, running: Running) -> Iterator[Statement]:
        """FRR starts from the rows as they were, and frrcfgd hears of no deletion until it has started too."""
        peers = {key.removeprefix("default|") for key in config["BGP_NEIGHBOR"]}
        for context, line in running.statements:
            match line.split():
                case ["route-map", name, _, number] if not context and name.startswith(PREFIX):
                    if f"{name}|{number}" not in config["ROUTE_MAP"]:
                        yield Statement((), line)
                case ["neighbor", peer, "route-map", name, "in"] if name.startswith(PREFIX) and peer not in peers:
                    if " vrf " not in context[0] and f"neighbor {peer} peer-group" not in running.frr:
                        yield Statement(context[:1], f"neighbor {peer}")

    def renew(self, row: RowId, fields: Row) -> list[Write]:
        """It does nothing for a row that it believes FRR to have. A neighbour takes its families with it."""
        families = [f"{row[1]}|ipv{version}_unicast" for version in (4, 6)] if row[0] == "BGP_NEIGHBOR" else []
        return [*(Write("BGP_NEIGHBOR_AF", key, None) for key in families), Write(*row, None), Write(*row, fields)]
