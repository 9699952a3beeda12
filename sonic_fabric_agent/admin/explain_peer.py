"""How a server or an edge router stands, and where an address is."""

from collections.abc import Iterator

from ..core.api.paths import PeerRoutes, announcing
from ..core.api.requests import StepResult
from ..core.model.addressing import asn_text, far_addresses
from ..core.model.errors import Refused
from ..core.model.records import PortState
from .attachments import Attachment, address_in, find_peer, unknown
from .causes import causes
from .context import Context
from .endpoints import Whereabouts, locate
from .operations import Task
from .routes import announced


def explain_peer(context: Context, name: str) -> Task[list[StepResult]]:
    if address := address_in(name):
        return list(_address((yield from locate(context, address)), context))
    if not (links := find_peer(context.views(), name)):
        raise Refused(unknown(name))
    routes = yield from announced(context, links)
    peers = {(peer.chassis_id, peer.port): peer for peer in routes.peers}
    steps = [step for each in links for step in _link(each, peers.get((each.switch.chassis_id, each.port.name)))]
    return [*steps, *(StepResult("routes", False, None, why) for why in routes.unanswered)]


def _link(each: Attachment, routes: PeerRoutes | None) -> Iterator[StepResult]:
    port, link, addresses = each.port, each.link, far_addresses(each.link)
    has = f"has {' and '.join(addresses)}" if addresses else "has no address"
    words = f"{each.there} is the {link.peer.type} on {each.here}, and {has} there. The port is {port.state}."
    yield StepResult(
        "link", port.state is PortState.UP, None, words + f" {each.switch.name} is drained." * each.switch.drained
    )
    if port.reason:
        yield StepResult("state", False, port.reason.code, port.reason.message)
    if routes:
        how = f"With {asn_text(link)}" + f" in the group {link.group}" * bool(link.group)
        yield StepResult("routes", bool(routes.sessions), None, f"{how}, it {announcing(routes)}.")


def _address(found: Whereabouts, context: Context) -> Iterator[StepResult]:
    address = found.address
    for each in found.routes.ranges if found.routes else ():
        yield StepResult(
            "range", True, None, f"{address} lies in {each.range}, a range of the server group {each.group}."
        )
    if found.switch:
        yield StepResult("owner", True, None, f"{address} lies in the addresses of {found.switch.name}.")
    for link in found.links:
        how = "announces a route to it" if found.routes else "has it"
        yield StepResult("owner", True, None, f"{link.there} on {link.here} {how}.")
    if not (found.switch or found.links):
        yield StepResult("owner", False, None, f"Nobody has {address}, or announces a route to it that is accepted.")
        for cause in causes(context.views().records, context.view.record, found):
            yield StepResult("cause", False, cause.code, cause.message)
    yield from (StepResult("routes", False, None, why) for why in (found.routes.unanswered if found.routes else ()))
