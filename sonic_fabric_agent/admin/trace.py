"""Following an address through the fabric, by asking each switch on the way what it really does with it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

from ..core.api.paths import Forwarding, Hop, LookUp, NextHop, Outcome, Trace, TraceView, Way
from ..core.api.views import Finding
from ..core.model.addressing import far_addresses
from ..core.model.errors import BadInput, Refused
from ..core.model.prefixes import contains
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, Reason, SwitchRecord, describe
from ..core.model.text import natural, printable
from ..core.model.types import DEFAULT_ROUTES
from ..core.topology.service import far_end
from ..sonic.forwarding import look_up
from .attachments import address_in
from .causes import at_entry, causes, finding, link_trouble
from .context import Context
from .endpoints import Endpoint, Whereabouts, resolve
from .operations import RunsOn, Task, gather, operation

_NO_WAY_OUT = "eth0", "lo", "Loopback0"  # for what the chip forwards


@operation(RunsOn.ASKED, level=2)
def trace(request: Trace, context: Context) -> Task[TraceView]:
    context.require_member()
    names = request.source.strip(), request.target.strip()
    families = {":" in address for address in map(address_in, names) if address} | ({True} if request.ipv6 else set())
    if len(families) > 1:
        raise BadInput("One end is IPv4, and the other IPv6. Trace within one family.")
    source = yield from resolve(context, names[0], ipv6=any(families))
    target = yield from resolve(context, names[1], ipv6=any(families))
    pairs = (source, target), (target, source)
    walks = [_Walk(context, start, end.name, each) for start, end in pairs for each in end.targets]
    yield from gather(dict(enumerate(walk.run() for walk in walks)))
    problems = tuple(dict.fromkeys(problem for walk in walks for problem in walk.problems))
    ways = tuple(walk.way for walk in walks)
    arrive = all(any(hop.outcome in (Outcome.DELIVERS, Outcome.EXITS) for hop in way.hops) for way in ways)
    return TraceView(arrive and not problems, ways, problems)


@operation(RunsOn.ASKED, public=False, level=2)
def forwarding(request: LookUp, context: Context) -> Task[Forwarding]:
    if (address := address_in(request.address)) is None:
        raise BadInput(f"'{printable(request.address)}' is not an address.")
    return (yield from context.ask_kernel(partial(look_up, address)))


class _Walk:
    def __init__(self, context: Context, source: Endpoint, name: str, target: Whereabouts) -> None:
        self.problems: list[Finding] = []
        self._context, self._source, self._name, self._target = context, source, name, target
        self._records: Mapping[str, SwitchRecord] = context.views().records
        self._hops: dict[str, Hop] = {}
        self._next: dict[str, list[str]] = {}

    @property
    def way(self) -> Way:
        hops = sorted(self._hops.values(), key=lambda hop: (hop.distance, natural(hop.switch)))
        return Way(self._source.name, self._name, self._target.address, tuple(hops))

    def run(self) -> Task[None]:
        edge, distance, question = self._entries(), 0, LookUp(self._target.address)
        while edge:
            answers = yield from gather({key: self._context.call(self._records[key], question) for key in edge})
            for key, answer in answers.items():
                self._next[key] = []
                self._hops[key] = self._hop(self._records[key], distance, answer)
            edge, distance = sorted({far for key in edge for far in self._next[key]} - self._hops.keys()), distance + 1
        try:
            TopologicalSorter(self._next).prepare()
        except CycleError as error:
            self._note_loop(error.args[1][:0:-1])

    def _entries(self) -> list[str]:
        source = self._source
        if source.switch:
            return [source.switch.chassis_id]
        obstacles = [at_entry(link, by_bgp=source.by_bgp) for link in source.links]
        if all(obstacles):
            self.problems += filter(None, obstacles)
        return sorted({link.switch.chassis_id for link, bar in zip(source.links, obstacles, strict=True) if not bar})

    def _hop(self, record: SwitchRecord, distance: int, answer: Forwarding | Refused) -> Hop:
        hop, target = Hop(record.name, record.layer, distance, Outcome.FORWARDS), self._target
        if isinstance(answer, Refused):
            return replace(hop, outcome=Outcome.UNKNOWN, reason=Reason(ReasonCode.UNREACHABLE.code, str(answer)))
        hop = replace(hop, prefix=answer.prefix)
        ports = [(port, port.link) for name in answer.ports if (port := record.port.get(name)) and port.link]
        # A link's other addresses lead to nobody, but an edge's network may hold more than its router.
        ports = [
            (port, link)
            for port, link in ports
            if not any(contains(own, target.address) for own in link.addresses)
            or (target.address in far_addresses(link) or link.peer.type is PeerType.EDGE)
        ]
        kinds = {link.peer.type for _, link in ports}
        if not (ports or target.is_inside) and (others := [name for name in answer.ports if name not in _NO_WAY_OUT]):
            return replace(
                hop, outcome=Outcome.EXITS, next_hops=tuple(NextHop(name, "its own network") for name in others)
            )
        if not (ports or answer.is_local):
            return self._no_route(record, hop, "no route to")
        if target.is_inside and kinds == {PeerType.EDGE}:
            what = "only the default route" if answer.prefix in DEFAULT_ROUTES else "only a route to the outside"
            return self._no_route(record, hop, f"{what} for")
        if answer.is_in_asic is False:
            reason = ReasonCode.NOT_IN_ASIC(switch=record.name, prefix=answer.prefix)
            self.problems.append(finding(record, None, reason))
            return replace(hop, outcome=Outcome.BROKEN, reason=reason)
        next_hops = []
        for port, link in sorted(ports, key=lambda pair: natural(pair[0].name)):
            trouble, far = link_trouble(self._records, record, port), far_end(self._records, record, port)
            self.problems += [trouble] if trouble else []
            self._next[record.chassis_id] += [far[0].chassis_id] if far else []
            reason_there = Reason(trouble.code, trouble.message) if trouble else None
            next_hops.append(
                NextHop(port.name, port.edge_name or describe(replace(link.peer, port=None)), reason_there)
            )
        if PeerType.SWITCH not in kinds:
            hop = replace(hop, outcome=Outcome.EXITS if kinds == {PeerType.EDGE} else Outcome.DELIVERS)
        return replace(hop, next_hops=tuple(next_hops))

    def _no_route(self, record: SwitchRecord, hop: Hop, what: str) -> Hop:
        target, why = self._target, ""
        if target.routes is not None and not (target.links or target.refused):
            groups = " or ".join(dict.fromkeys(each.group for each in target.routes.ranges))
            why = f", which no server of the group {groups} announces" if groups else ", which nobody announces"
            why += ", as far as the switches that answer know" if target.routes.unanswered else ""
        reason = ReasonCode.NO_ROUTE(switch=record.name, what=what, address=target.address, why=why)
        self.problems += causes(self._records, record, target) or [finding(record, None, reason)]
        return replace(hop, outcome=Outcome.BROKEN, reason=reason)

    def _note_loop(self, keys: list[str]) -> None:
        """It is laid at the switch that turns a packet back."""
        first = min(range(len(keys)), key=lambda place: self._hops[keys[place]].distance)
        keys = keys[first:] + keys[:first]
        names = " to ".join(self._records[key].name for key in (*keys, keys[0]))
        reason = ReasonCode.ROUTING_LOOP(address=self._target.address, switches=names)
        self._hops[keys[-1]] = replace(self._hops[keys[-1]], outcome=Outcome.BROKEN, reason=reason)
        self.problems.append(finding(self._records[keys[-1]], None, reason))
