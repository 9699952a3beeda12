"""Rotating the fabric key. No switch presents the new key until all trust it, so no phase parts two neighbours."""

from ..config.keys import KEY_BYTES, fingerprint, format_keys, new_key
from ..config.paths import KEY_FILE
from ..core.api.requests import Report, RotateKey, SetKeys
from ..core.model.errors import BadInput, Refused
from ..core.model.text import some
from .context import Context
from .operations import RunsOn, Task, operation


@operation(RunsOn.ASKED)
def rotate(request: RotateKey, context: Context) -> Task[Report]:
    views, graph = context.views(), context.view.graph
    switches = [record for record in views.records.values() if record.boot in graph]
    lines = [f"Give {len(switches)} switches a new fabric key, and retire the old one. Links stay up."]
    if missing := some([record.name for record in views.unreachable()]):
        if not request.force:
            raise Refused(f"These switches would miss the new key: {missing}. Bring them back, or give --force.")
        lines.append(f"These switches miss it, and need `fabricctl key install` when they return: {missing}.")
    if not request.dry_run:
        key = new_key()
        try:
            for phase in (SetKeys(key), SetKeys(key, present=True), SetKeys(key, present=True, alone=True)):
                # The last phase reopens streams, so the farthest go first, and a cut path is waited for.
                for record in sorted(switches, key=lambda record: -len(context.view.graph.path(record.boot))):
                    yield from _tell(context, record.chassis_id, record.name, phase)
        except Refused as error:
            raise Refused(f"{error} Every switch still trusts its neighbours; run the command again.") from None
        lines.append(
            f"The new key's fingerprint is {fingerprint(key)}. Copy {KEY_FILE} from any switch to add another."
        )
    return Report(tuple(lines))


def _tell(context: Context, chassis_id: str, name: str, phase: SetKeys, tries: int = 3) -> Task[None]:
    yield from context.wait(lambda: chassis_id in context.view.graph.boot_of, 20, f"{name} cannot be reached.")
    try:
        yield from context.call(context.views().records[chassis_id], phase)
    except Refused:
        if tries == 1:
            raise
        yield from _tell(context, chassis_id, name, phase, tries - 1)


@operation(RunsOn.ASKED, changes=True, public=False)
def set_keys(request: SetKeys, context: Context) -> Report:
    if len(request.key) != KEY_BYTES:
        raise BadInput("That is not a fabric key.")
    others = [] if request.alone else [key for key in context.files.keys if key != request.key]
    keys = [request.key, *others] if request.present else [*others, request.key]
    context.replace_file(KEY_FILE, format_keys(keys).encode())
    return Report()
