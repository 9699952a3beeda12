"""What the fabric would be without some of its parts. It is judged as a command's effect is."""

from collections.abc import Collection
from dataclasses import replace

from ..core.allocator.turns import cable_at, with_ports_down
from ..core.api.paths import Advice, Capacity, GetAdvice, WhatIf, WhatIfView
from ..core.api.views import Finding
from ..core.decision.forecast import Forecast, caught_up
from ..core.model.addressing import ASN_BASE
from ..core.model.errors import BadInput
from ..core.model.reasons import ReasonCode
from ..core.model.records import Records, describe
from ..core.model.site import Turn
from ..core.model.text import natural, some
from ..core.topology.cuts import cuts
from ..core.topology.service import Client, Kind, Service
from .attachments import find_port, is_switch
from .causes import finding
from .context import Context
from .operations import RunsOn, Task, operation


@operation(RunsOn.ASKED, level=2)
def what_if(request: WhatIf, context: Context) -> WhatIfView:
    if not request.parts:
        raise BadInput("Name a switch, or a port as SWITCH:PORT.")
    views, switches, ends = context.views(), set(), set[Turn]()
    for part in request.parts:
        if ":" in part and not is_switch(views, part):
            ends |= cable_at(*find_port(views, part))
        else:
            switches.add(views.find(part).chassis_id)
    records = caught_up(views.records, context.view.ledger)
    after = _without(records, switches, ends)
    was = Service(records)
    old, new = _capacities(records, was), _capacities(after, Service(after, was=was))
    reduced = (
        Capacity(name, len(speeds), len(left), sum(speeds), sum(left))
        for key, (name, speeds) in old.items()
        if key in new and len(left := new[key][1]) < len(speeds)
    )
    lost = client_names(records, _losses(records, after, switches))
    return WhatIfView(tuple(lost), tuple(sorted(reduced, key=lambda each: natural(each.name))))


@operation(RunsOn.ASKED, level=2)
def advice(request: GetAdvice, context: Context) -> Task[Advice]:
    """Every single point of failure. Only those parts that can be one are tried, since each try takes a while."""
    records = context.views().records
    service = Service(records)
    from_the_top = sorted(service.cables().items(), key=lambda each: records[each[0]].layer or 0)
    switches, cables = cuts(dict(from_the_top))  # so that a cable is named by its upper end
    # Leaves that have no top spine in common are cut off from each other if those share an ASN.
    switches |= {key for key, record in records.items() if record.lease and record.lease.asn == ASN_BASE}
    depending: dict[tuple[str, str | None], set[Client]] = {}
    clients = [client for client in service.clients() if client.ports]
    homes: dict[object, set[str]] = {}  # a server without BGP is one client for each of its addresses
    for client in clients:
        homes.setdefault(_host(records, client), set()).update(key for key, _ in client.ports)
    for client in clients:
        if len(homes[_host(records, client)]) == 1:
            depending.setdefault((min(client.ports)[0], None), set()).add(client)
        if len(client.ports) == 1 and client.kind is Kind.OUTSIDE:
            depending.setdefault(min(client.ports), set()).add(client)
    for key, port in [*((key, None) for key in switches), *cables]:
        gone, ends = ((), cable_at(records[key], records[key].port[port])) if port else ((key,), ())
        depending[key, port] = _losses(records, _without(records, gone, ends), gone)
        yield
    found = (_single_point(records, *part, lost) for part, lost in depending.items() if lost)
    return Advice(tuple(sorted(found, key=lambda each: (natural(each.switch), natural(each.port or "")))))


def _host(records: Records, client: Client) -> object:
    key, port = min(client.ports)
    link = records[key].port[port].link
    return (client.kind is Kind.SERVER and link and link.peer.chassis_id) or client


def _single_point(records: Records, key: str, port: str | None, lost: set[Client]) -> Finding:
    record = records[key]
    link = record.port[port].link if port else None
    part = f"the cable from {record.name}:{port} to {describe(link.peer)}" if link else record.name
    return finding(record, port, ReasonCode.SINGLE_POINT_OF_FAILURE(part=part, names=some(client_names(records, lost))))


def losses_without(records: Records, switches: Collection[str]) -> set[Client]:
    return _losses(records, _without(records, switches, ()), switches)


def _without(records: Records, switches: Collection[str], ends: Collection[Turn]) -> Records:
    cables = (cable_at(records[key], port) for key in switches for port in records[key].ports if port.link)
    after = with_ports_down(records, frozenset(ends).union(*cables))
    return after | {key: replace(after[key], lease=None) for key in switches}


def _losses(records: Records, after: Records, switches: Collection[str]) -> set[Client]:
    return {
        each for each in Forecast(records, after).losses() if each.kind is not Kind.RACK or each.key not in switches
    }


def client_names(records: Records, clients: set[Client]) -> list[str]:
    """Racks first."""

    def name(client: Client) -> str:
        if client.kind is not Kind.SERVER:
            return client.name
        key, port = min(client.ports)
        return f"{client.name.rpartition(' on ')[0]} on {records[key].name}:{port}"

    return [name(each) for each in sorted(clients, key=lambda each: (each.kind.value, natural(name(each))))]


def _capacities(records: Records, service: Service) -> dict[object, tuple[str, list[int]]]:
    """For each that is served: its name, and the speeds of the links that serve it."""
    found: dict[object, tuple[str, list[int]]] = {}
    for key, ports in service.cables().items():
        uplinks = [port for name, _ in ports if (port := records[key].port[name]).link and port.link.upper != key]
        if service.serves(key):
            found[key] = records[key].name, [port.speed or 0 for port in uplinks]
    for client in service.clients():
        if client.kind is Kind.SERVER or (client.kind is Kind.OUTSIDE and client.key is None):
            speeds = [records[key].port[port].speed or 0 for key, port in client.ports]
            found[client.kind, client.key] = client.name.rpartition(" on ")[0] or client.name, speeds
    return found
