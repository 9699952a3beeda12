"""Commands that hand a switch, or one of its ports, to its operator and back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..core.api.requests import ExcludePort, Forget, IncludePort, Pause, ReleasePort, Resume, Unconfigure
from ..core.model.errors import Refused
from ..core.model.local_state import ForgetLink, ReclaimPorts, Released, ReleasePorts
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, describe
from ..core.model.site import Role
from ..core.model.text import natural
from .context import Context
from .local_changes import at_both_ends, change_local_config, giving_up
from .operations import Change, RunsOn, Task, operation
from .roles import edit_role, has_site

FINISHING = 40.0
_HALF_WAY = ReasonCode.BGP_NOT_RUNNING.code, ReasonCode.SONIC_AT_WORK.code, ReasonCode.CONVERTING.code


@operation(RunsOn.NAMED, exclusive=True)
def pause(request: Pause, context: Context) -> Change:
    line = f"Pause {context.view.record.name}. Its rows stay, and the agent neither writes nor repairs any."
    change = change_local_config(context, [line], paused=True)

    def commit() -> Task[Sequence[str]]:
        """Its neighbours follow a new lease at once, so it must not stop half way to that, nor drained."""
        assert change.commit
        yield from context.run_cycle()
        with suppress(Refused):  # an operator may be pausing it because it is stuck
            yield from context.wait(lambda: not context.view.record.says(*_HALF_WAY), FINISHING, "")
        return (yield from change.commit())

    return replace(change, commit=commit)


@operation(RunsOn.NAMED, exclusive=True)
def resume(request: Resume, context: Context) -> Change:
    line = f"Let the agent configure {context.view.record.name}."
    return change_local_config(context, [line], paused=False, unconfigured=False)


@operation(RunsOn.NAMED, exclusive=True)
def unconfigure(request: Unconfigure, context: Context) -> Change:
    lines = [
        f"Remove all that the agent wrote on {context.view.record.name}, which stops forwarding. It keeps its lease.",
        "To undo this, run `fabricctl resume` on that switch itself: its neighbours may no longer reach it.",
    ]
    return change_local_config(context, lines, unconfigured=True, paused=False)


@operation(RunsOn.NAMED, exclusive=True)
def exclude_port(request: ExcludePort, context: Context) -> Change:
    port = context.port(request.port).name
    line = f"Exclude {context.view.record.name}:{port}: the agent removes its rows and then leaves the port alone."
    if has_site(context):
        peers = context.cycle.rules[port].peers if port in context.cycle.rules else ()
        return giving_up(edit_role(context, [line], port, Role.EXCLUDED, peers), context, [port])
    ports = sorted(context.cycle.local_config.exclude_ports | {port}, key=natural)
    return giving_up(change_local_config(context, [line], port=port, exclude_ports=ports), context, [port])


@operation(RunsOn.NAMED)
def include_port(request: IncludePort, context: Context) -> Change:
    port, cage = context.port(request.port).name, frozenset(context.cage(request.port))
    ports = sorted(context.cycle.local_config.exclude_ports - {port}, key=natural)
    line = f"Let the agent use {context.view.record.name}:{port} again."
    if not has_site(context):
        return change_local_config(context, [line], ReclaimPorts(cage), port=port, exclude_ports=ports)
    if (rule := context.cycle.rules.get(port)) is None or rule.role is not Role.EXCLUDED:
        return change_local_config(context, [line], ReclaimPorts(cage), port=port)
    return edit_role(context, [line], port, Role.EDGE if rule.peers else Role.AUTO, rule.peers, ReclaimPorts(cage))


@operation(RunsOn.NAMED, exclusive=True)
def release_port(request: ReleasePort, context: Context) -> Change:
    cage = context.cage(request.port)
    released = ReleasePorts(tuple(Released(name, port.lanes) for name, port in cage.items()))
    lines = [
        f"Release {context.view.record.name}:{', '.join(cage)} for `config interface breakout`.",
        "The agent takes up the new ports by itself. `fabricctl port include` calls the release off.",
    ]
    return giving_up(change_local_config(context, lines, released, port=next(iter(cage))), context, cage)


@operation(RunsOn.NAMED)
def forget(request: Forget, context: Context) -> Change:
    me, cycle = context.view.record, context.cycle
    link = next((link for link in cycle.local_state.links if link.port == request.port), None)  # its port may be gone
    link = link or context.port(request.port).link
    if link is None:
        raise Refused(f"{me.name}:{request.port} has no link to forget.")
    here = f"{me.name}:{link.port}"
    if link.peer.type is PeerType.EDGE:
        raise Refused(f"{here} is declared as an edge. `fabricctl edge remove` ends that.")
    port = next((port for port in cycle.ports if port.name == link.port), None)
    disputed = link.port in me.port and me.port[link.port].says(ReasonCode.LLDP_SHOWS_SWITCH.code)
    cabled_server = port is not None and port.observed.up and not (link.to_switch or disputed)
    if port and (port.far or cycle.working(port) or (cabled_server and not link.had_session)):
        raise Refused(f"The cable in {here} is in use. Unplug it, or use `fabricctl port exclude`.")
    what = "that there were BGP sessions" if cabled_server else "the cable"
    lines = [f"Forget {what} from {here} to {describe(link.peer)}."]
    if port and port.observed.admin_up is False:
        lines.append(f"{here} is shut down, so its rows stay until it is brought up.")
    far = (
        context.views().records.get(str(link.peer.chassis_id)) if link.to_switch and not request.this_end_only else None
    )
    far_port = far.port.get(str(link.peer.port)) if far else None
    if far and far.boot not in context.view.graph:
        lines.append(f"{far.name} cannot be reached. If it returns, forget its end too.")
    elif far and far_port and far_port.link and far_port.link.far_end == (me.chassis_id, link.port):
        lines.append(f"{far.name} forgets its end too.")
        other_end = Forget("", far_port.name, this_end_only=True, by=request.by)
        return at_both_ends(
            context, change_local_config(context, lines, ForgetLink(link.port), port=link.port), far, other_end
        )
    return change_local_config(context, lines, ForgetLink(link.port), port=link.port)
