"""Commands to one switch. Most just edit its agent.toml, so they outlast a reboot and even a wiped state."""

from collections.abc import Callable
from dataclasses import replace

from ..config.editor import edited
from ..config.loader import read_settings
from ..config.paths import SETTINGS_FILE
from ..core.api.requests import (
    Drain,
    ExcludePort,
    Forget,
    IncludePort,
    Pause,
    ReleasePort,
    Report,
    Resume,
    Unconfigure,
    Undrain,
)
from ..core.gossip.relay import Task
from ..core.model.errors import Refused
from ..core.model.local_state import LocalState, Released
from ..core.model.records import PeerType, PortState, SwitchRecord, describe
from ..core.model.text import natural, some
from ..core.topology.redundancy import cut_off_without
from ..sonic.db.interface import DatabaseDown, Db
from ..sonic.reconcile import UNDRAIN
from .context import Context
from .diff import row_changes
from .forwarding import on_switch
from .status import ViewBuilder

ROWS_SHOWN = 40


def change_local_config(
    context: Context,
    dry_run: bool,
    lines: list[str],
    amend: Callable[[LocalState], LocalState] | None = None,
    **settings: object,
) -> Task[Report]:
    """Change this switch's settings and memory, and list the rows that change with them."""
    agent, cycle = context.agent, context.cycle
    data = edited(context.disk.read(SETTINGS_FILE), SETTINGS_FILE, settings) if settings else None
    local_config = cycle.local_config if data is None else read_settings(data)
    if local_config.paused and not settings.get("paused"):
        lines.append(f"{agent.record.name} is paused, so no row changes until `fabricctl resume`.")
    elif not local_config.paused:
        local_state = amend(cycle.local_state) if amend else cycle.local_state
        changes = row_changes(replace(cycle, local_config=local_config, local_state=local_state), context).changes
        lines += [f"  {change}" for change in changes[:ROWS_SHOWN]]
        lines += [f"  and {len(changes) - ROWS_SHOWN} more rows"] if len(changes) > ROWS_SHOWN else []
    if not dry_run:
        if data is not None:
            context.replace_file(SETTINGS_FILE, data)
        yield from context.run_cycle(amend)
    return Report(tuple(lines))


@on_switch
def pause(request: Pause, context: Context) -> Task[Report]:
    line = f"Pause {context.agent.record.name}. Its rows stay, and the agent neither writes nor repairs any."
    return change_local_config(context, request.dry_run, [line], paused=True)


@on_switch
def resume(request: Resume, context: Context) -> Task[Report]:
    line = f"Let the agent configure {context.agent.record.name}."
    return change_local_config(context, request.dry_run, [line], paused=False, unconfigured=False)


@on_switch
def unconfigure(request: Unconfigure, context: Context) -> Task[Report]:
    lines = [
        f"Remove all that the agent wrote on {context.agent.record.name}, which stops forwarding. It keeps its lease.",
        "To undo this, run `fabricctl resume` on that switch itself: its neighbours may no longer reach it.",
    ]
    return change_local_config(context, request.dry_run, lines, unconfigured=True, paused=False)


@on_switch
def drain(request: Drain, context: Context) -> Task[Report]:
    me, records = context.agent.record, ViewBuilder(context.agent).reachable()
    if context.cycle.local_config.paused:
        raise Refused(f"{me.name} is paused, and would go on carrying traffic. Resume it first.")
    lines = [
        f"Drain {me.name}: it announces only its loopback, so traffic takes other paths.",
        "BGP needs some seconds more to move the traffic. Let the port counters settle before you power it off.",
    ]
    stranded = [rack.name for rack in cut_off_without(me, records)] + _only_here(me, records)
    if stranded and not request.force:
        raise Refused(f"{me.name} is the last path of {some(stranded)}. Give --force to cut them off.")
    if stranded:
        lines.append(f"This cuts off {some(stranded)}.")
    return change_local_config(context, request.dry_run, lines, drained=True)


def _only_here(me: SwitchRecord, records: list[SwitchRecord]) -> list[str]:
    """The servers and the outside world that no other switch has a BGP link to."""
    others = (record for record in records if record.boot != me.boot and not record.drained)
    links = (port.link for record in others for port in record.ports if port.state is PortState.UP)
    elsewhere = {link.peer.chassis_id or link.peer.type for link in links if link and link.peer_asn} - {PeerType.SERVER}
    here = (port.link for port in me.ports if port.link and not port.link.to_switch and port.state is PortState.UP)
    alone = (link for link in here if (link.peer.chassis_id or link.peer.type) not in elsewhere)
    return [f"{describe(replace(link.peer, port=None))} on {link.port}" for link in alone]


@on_switch
def undrain(request: Undrain, context: Context) -> Task[Report]:
    report = yield from change_local_config(
        context, request.dry_run, [f"Undrain {context.agent.record.name}."], drained=False
    )
    if not request.dry_run and context.cycle.observed.drained and not context.cycle.local_config.paused:
        try:  # the shift was not ours, as after a reboot from a file that was saved while drained
            context.database.write(Db.CONFIG, [UNDRAIN])
        except DatabaseDown as error:
            raise Refused(f"Redis does not answer: {error}") from None
    return report


@on_switch
def exclude_port(request: ExcludePort, context: Context) -> Task[Report]:
    port = context.port(request.port).name
    ports = sorted(context.cycle.local_config.exclude_ports | {port}, key=natural)
    line = f"Exclude {context.agent.record.name}:{port}: the agent removes its rows and then leaves the port alone."
    return change_local_config(context, request.dry_run, [line], exclude_ports=ports)


@on_switch
def include_port(request: IncludePort, context: Context) -> Task[Report]:
    cage = context.cage(request.port)
    port = context.port(request.port).name
    ports = sorted(context.cycle.local_config.exclude_ports - {port}, key=natural)

    def amend(local_state: LocalState) -> LocalState:
        return replace(local_state, released=tuple(entry for entry in local_state.released if entry.port not in cage))

    line = f"Let the agent use {context.agent.record.name}:{port} again."
    return change_local_config(context, request.dry_run, [line], amend, exclude_ports=ports)


@on_switch
def release_port(request: ReleasePort, context: Context) -> Task[Report]:
    cage = context.cage(request.port)
    released = [Released(name, port.lanes) for name, port in cage.items()]
    lines = [
        f"Release {context.agent.record.name}:{', '.join(cage)} for `config interface breakout`.",
        "The agent takes up the new ports by itself. `fabricctl port include` calls the release off.",
    ]

    def amend(local_state: LocalState) -> LocalState:
        return replace(local_state, released=tuple(dict.fromkeys((*local_state.released, *released))))

    return change_local_config(context, request.dry_run, lines, amend)


@on_switch
def forget(request: Forget, context: Context) -> Task[Report]:
    agent = context.agent
    link = next((link for link in agent.local_state.links if link.port == request.port), None)  # its port may be gone
    link = link or context.port(request.port).link
    if link is None:
        raise Refused(f"{agent.record.name}:{request.port} has no link to forget.")
    here = f"{agent.record.name}:{link.port}"
    port = next((port for port in context.cycle.ports if port.name == link.port), None)
    if port and (port.far or context.cycle.working(port) or (port.observed.up and not link.to_switch)):
        raise Refused(f"The cable in {here} is in use. Unplug it, or use `fabricctl port exclude`.")

    def amend(local_state: LocalState) -> LocalState:
        return replace(local_state, links=tuple(other for other in local_state.links if other.port != link.port))

    lines = [f"Forget the cable from {here} to {describe(link.peer)}."]
    far = (
        ViewBuilder(agent).records.get(str(link.peer.chassis_id))
        if link.to_switch and not request.this_end_only
        else None
    )
    far_port = far.port.get(str(link.peer.port)) if far else None
    if far and far.boot not in agent.graph:
        lines.append(f"{far.name} cannot be reached. If it returns, forget its end too.")
    elif far and far_port and far_port.link and far_port.link.far_end == (agent.record.chassis_id, link.port):
        yield from context.call(far, replace(request, switch="", port=far_port.name, this_end_only=True))
    return (yield from change_local_config(context, request.dry_run, lines, amend))
