"""Commands to one switch. Most just edit its agent.toml, so they outlast a reboot and even a wiped state."""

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
from ..core.model.errors import Refused
from ..core.model.local_state import Amendment, EndDrain, ForgetLink, ReclaimPorts, Released, ReleasePorts
from ..core.model.records import PeerType, PortState, SwitchRecord, describe
from ..core.model.text import natural, some
from ..core.topology.redundancy import cut_off_without
from .context import Context
from .diff import row_changes
from .operations import RunsOn, Task, operation

ROWS_SHOWN = 40


def change_local_config(
    context: Context, dry_run: bool, lines: list[str], *amendments: Amendment, **settings: object
) -> Task[Report]:
    """Change this switch's agent.toml and state, and list the rows that change with them."""
    if "paused" not in settings:  # an outdated agent keeps its rows, so only these commands have an effect there
        context.require_current()
    data = edited(context.read_file(SETTINGS_FILE), SETTINGS_FILE, settings) if settings else None
    config = context.cycle.local_config
    config = config if data is None else read_settings(data)
    if config.paused and not settings.get("paused"):
        lines.append(f"{context.view.record.name} is paused, so no row changes until `fabricctl resume`.")
    elif not config.paused:
        changes = row_changes(context, config, *amendments).changes
        lines += [f"  {change}" for change in changes[:ROWS_SHOWN]]
        lines += [f"  and {len(changes) - ROWS_SHOWN} more rows"] if len(changes) > ROWS_SHOWN else []
    if not dry_run:
        if data is not None:
            context.replace_file(SETTINGS_FILE, data)
        yield from context.run_cycle(*amendments)
        if amendments and context.reconciler.disk_error:
            raise Refused(context.reconciler.disk_error.message)
    return Report(tuple(lines))


@operation(RunsOn.NAMED)
def pause(request: Pause, context: Context) -> Task[Report]:
    line = f"Pause {context.view.record.name}. Its rows stay, and the agent neither writes nor repairs any."
    return change_local_config(context, request.dry_run, [line], paused=True)


@operation(RunsOn.NAMED)
def resume(request: Resume, context: Context) -> Task[Report]:
    line = f"Let the agent configure {context.view.record.name}."
    return change_local_config(context, request.dry_run, [line], paused=False, unconfigured=False)


@operation(RunsOn.NAMED)
def unconfigure(request: Unconfigure, context: Context) -> Task[Report]:
    lines = [
        f"Remove all that the agent wrote on {context.view.record.name}, which stops forwarding. It keeps its lease.",
        "To undo this, run `fabricctl resume` on that switch itself: its neighbours may no longer reach it.",
    ]
    return change_local_config(context, request.dry_run, lines, unconfigured=True, paused=False)


@operation(RunsOn.NAMED)
def drain(request: Drain, context: Context) -> Task[Report]:
    me, records = context.view.record, context.views().reachable()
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


@operation(RunsOn.NAMED)
def undrain(request: Undrain, context: Context) -> Task[Report]:
    # The drain may not be ours, as after a reboot from a file that was saved while drained.
    lines = [f"Undrain {context.view.record.name}."]
    report = yield from change_local_config(context, request.dry_run, lines, EndDrain(), drained=False)
    record = context.view.record
    if not request.dry_run and record.configuration.managed and record.drained:
        why = record.reason.message if record.reason else "`fabricctl status` says why."
        yield from context.wait(lambda: not context.view.record.drained, 3, f"{record.name} is still drained. {why}")
    return report


@operation(RunsOn.NAMED)
def exclude_port(request: ExcludePort, context: Context) -> Task[Report]:
    port = context.port(request.port).name
    ports = sorted(context.cycle.local_config.exclude_ports | {port}, key=natural)
    line = f"Exclude {context.view.record.name}:{port}: the agent removes its rows and then leaves the port alone."
    return change_local_config(context, request.dry_run, [line], exclude_ports=ports)


@operation(RunsOn.NAMED)
def include_port(request: IncludePort, context: Context) -> Task[Report]:
    cage = context.cage(request.port)
    port = context.port(request.port).name
    ports = sorted(context.cycle.local_config.exclude_ports - {port}, key=natural)
    line = f"Let the agent use {context.view.record.name}:{port} again."
    return change_local_config(context, request.dry_run, [line], ReclaimPorts(frozenset(cage)), exclude_ports=ports)


@operation(RunsOn.NAMED)
def release_port(request: ReleasePort, context: Context) -> Task[Report]:
    cage = context.cage(request.port)
    released = tuple(Released(name, port.lanes) for name, port in cage.items())
    lines = [
        f"Release {context.view.record.name}:{', '.join(cage)} for `config interface breakout`.",
        "The agent takes up the new ports by itself. `fabricctl port include` calls the release off.",
    ]
    return change_local_config(context, request.dry_run, lines, ReleasePorts(released))


@operation(RunsOn.NAMED)
def forget(request: Forget, context: Context) -> Task[Report]:
    me, stored = context.view.record, context.cycle.local_state.links
    link = next((link for link in stored if link.port == request.port), None)  # its port may be gone
    link = link or context.port(request.port).link
    if link is None:
        raise Refused(f"{me.name}:{request.port} has no link to forget.")
    here = f"{me.name}:{link.port}"
    port = next((port for port in context.cycle.ports if port.name == link.port), None)
    if port and (port.far or context.cycle.working(port) or (port.observed.up and not link.to_switch)):
        raise Refused(f"The cable in {here} is in use. Unplug it, or use `fabricctl port exclude`.")
    lines = [f"Forget the cable from {here} to {describe(link.peer)}."]
    far = (
        context.views().records.get(str(link.peer.chassis_id)) if link.to_switch and not request.this_end_only else None
    )
    far_port = far.port.get(str(link.peer.port)) if far else None
    if far and far.boot not in context.view.graph:
        lines.append(f"{far.name} cannot be reached. If it returns, forget its end too.")
    elif far and far_port and far_port.link and far_port.link.far_end == (me.chassis_id, link.port):
        yield from context.call(far, replace(request, switch="", port=far_port.name, this_end_only=True))
    return (yield from change_local_config(context, request.dry_run, lines, ForgetLink(link.port)))
