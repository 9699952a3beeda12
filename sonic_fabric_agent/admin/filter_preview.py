"""What filtering will take from the servers and edges of a fabric that has had none."""

from ..core.api.between_agents import GetRefusals, Refusals
from ..core.decision.intent import sessions_of
from ..core.decision.policies import outward, policy_of
from ..core.model.addressing import bgp_peers
from ..core.model.errors import Refused
from ..core.model.policy import scope_of
from ..core.model.records import SwitchRecord, describe
from ..core.model.text import natural, some
from ..sonic.sessions import read_routes
from .context import Context
from .operations import RunsOn, Task, gather, operation

MAX_LINES = 200  # for one switch


def filtering_lines(context: Context, records: list[SwitchRecord]) -> Task[list[str]]:
    """For the preview of the upgrade that begins it."""
    peering = [r for r in records if any(p.link and not p.link.to_switch and bgp_peers(p.link) for p in r.ports)]
    if not peering:
        return []
    peering.sort(key=lambda record: natural(record.name))
    answers = yield from gather({record.chassis_id: context.call(record, GetRefusals()) for record in peering})
    found: list[str] = []
    for answer in answers.values():
        if isinstance(answer, Refused):
            raise Refused(f"It is not known which routes would be refused. {answer}")
        found += answer.lines
    return [
        f"The servers and edges of {some([record.name for record in peering], 50)} are then filtered, with no session "
        "reset. Servers are sent a default route, and an edge no other edge's routes. Run `config save` there "
        "afterwards, if it was ever run before.",
        "These routes are accepted today, and will not be:" if found else "Every route that is accepted today stays.",
        *found,
    ]


@operation(RunsOn.ASKED, public=False, level=2)
def refusals(request: GetRefusals, context: Context) -> Task[Refusals]:
    cycle, scope, lines = context.cycle, scope_of(context.ledger), []
    links = {link.port: link for link in outward(cycle)}
    sessions = sessions_of(cycle, links.values())
    accepted = yield from context.ask_frr(lambda frr: read_routes(frr, sessions, "routes"))
    for session in sessions:
        routes = accepted[session.peer_address]
        policy = policy_of(cycle, link := links[session.port], scope)
        assert policy
        who = f"{describe(link.peer)} on {context.view.record.name}:{link.port}"
        objections = {route.prefix: why for route in routes if (why := policy.objection(*route))}
        if policy.max_prefixes and (count := len(routes) - len(objections)) > policy.max_prefixes:
            lines.append(
                f"  All {count} of {who}, whose session ends for as long as it has over {policy.max_prefixes}."
            )
        lines += [f"  {prefix} of {who} {objections[prefix]}." for prefix in sorted(objections, key=natural)]
    rest = [f"  And {len(lines) - MAX_LINES} more on {context.view.record.name}."] if len(lines) > MAX_LINES else []
    return Refusals((*lines[:MAX_LINES], *rest))
