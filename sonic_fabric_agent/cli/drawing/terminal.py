"""The picture as text: a box for each group, under the names of the switches above it."""

import shutil
from collections.abc import Iterator

import click

from ...core.api.views import SwitchView
from ...core.model.text import some
from ..output import fault_lines, paragraph
from .picture import Group, Picture, layer_name

_MARGIN = 10


def as_text(picture: Picture) -> str:
    width = shutil.get_terminal_size().columns - _MARGIN - 4
    layers = []
    for layer, groups in picture.layers.items():
        first, *rest = (line for group in groups for line in _box(picture, group, width))
        title = click.style(layer_name(layer).ljust(_MARGIN), bold=True)
        layers.append("\n".join([title + first, *(" " * _MARGIN + line for line in rest)]))
    details = [*fault_lines(picture.faults), *paragraph("Switches that are not ready", picture.troubles)]
    return "\n\n".join([picture.summary, *layers, *details])


def _box(picture: Picture, group: Group, width: int) -> Iterator[str]:
    bundles = {upper: count for (upper, lower), count in picture.bundles.items() if lower is group}
    if count := sum(bundles.values()):
        names = [switch.name for upper in bundles for switch in upper.switches]
        yield f"  ^ {count} cable{'s' * (count > 1)} to {some(names, 4)}"
    rows: list[str] = []
    for label in (_label(picture, switch) for switch in group.switches):
        if rows and _length(rows[-1]) + 2 + _length(label) <= width:
            rows[-1] += f"  {label}"
        else:
            rows.append(label)
    inside = max(map(_length, rows))
    yield f"+-{'-' * inside}-+"
    yield from (f"| {row}{' ' * (inside - _length(row))} |" for row in rows)
    yield f"+-{'-' * inside}-+"


def _label(picture: Picture, switch: SwitchView) -> str:
    if marks := picture.marks(switch):
        return click.style(f"{switch.name} ({', '.join(marks)})", fg="blue" if marks == ["drained"] else "red")
    return switch.name


def _length(text: str) -> int:
    return len(click.unstyle(text))
