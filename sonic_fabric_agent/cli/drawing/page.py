"""The picture as one web page, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

from ...core.api.views import SwitchView
from .layout import LONGEST_NAME, Box, Layout
from .picture import Picture, layer_name

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Fabric topology</title>
<style>
body { font: 14px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; margin: 16px 24px }
h1 { font-size: 18px; margin: 0 } h2 { font-size: 15px; margin: 12px 0 2px } p, ol { margin: 0 }
p, .layer { color: #52606d; fill: #52606d } main { overflow-x: auto }
text { font: 12px ui-monospace, monospace; text-anchor: middle; fill: #1f2933 }
.layer { font-family: inherit; text-anchor: start } .detail { font-size: 10px; fill: #52606d }
.group { fill: #f0f3f6; stroke: #cbd2d9 } .bundle { stroke: #9aa5b1; fill: none }
.switch rect { fill: #fff; stroke: #3f9142 }
.drained rect { fill: #dceefb; stroke: #186faf; stroke-dasharray: 4 2; stroke-width: 2 }
.cabling rect { stroke: #cf1124; stroke-width: 2 }
.waiting rect, .degraded rect { fill: #fff3c4; stroke: #cb6e17; stroke-width: 2 }
.held rect, .unreachable rect { fill: #ffd6d6; stroke: #cf1124; stroke-width: 2 }
.fault path { stroke: #cf1124; stroke-width: 2; fill: none } .missing-uplink, .link-down { stroke-dasharray: 6 4 }
.fault circle { fill: #cf1124 } .fault text { fill: #fff; font-size: 10px; font-weight: bold; cursor: default }
.crossing { visibility: hidden; pointer-events: none } .fault:hover .crossing { visibility: visible }
</style>"""
_MOST_NUMBERED = 99  # what fits in a badge; borders and the list still show every fault
_BADGE = 8  # its radius


def as_page(picture: Picture) -> str:
    layout = Layout(picture)
    lines = [
        _HEAD,
        f"<h1>{picture.summary}</h1>",
        "<p>A frame holds switches that are cabled alike, and a grey line is all the cables between two frames. "
        "Point at a switch, a line or a number for details.</p>",
        f'<main><svg width="{layout.width}" height="{layout.height}" role="img" aria-label="{picture.summary}">',
        *_frames(picture, layout),
        *(_switch(picture, switch, layout.switches[key]) for key, switch in picture.switches.items()),
        *_faults(picture, layout),
        "</svg></main>",
        *_list("Cabling faults", [f"[{fault.code}] {fault.message}" for fault in picture.faults]),
        *_list("Switches that are not ready", picture.troubles),
        "</html>",
    ]
    # Entities keep the page right whatever the encoding of the shell that saves it.
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()


def _frames(picture: Picture, layout: Layout) -> Iterator[str]:
    for layer, y in layout.layers.items():
        yield f'<text class="layer" x="0" y="{y + 28}">{layer_name(layer)}</text>'
    for (upper, lower), count in picture.bundles.items():
        top, foot = layout.groups[upper], layout.groups[lower]
        yield (
            f'<path class="bundle" stroke-width="{min(count.bit_length(), 5)}" '
            f'd="M{top.middle} {top.bottom}L{foot.middle} {foot.y}"><title>Cables: {count}</title></path>'
        )
    for box in layout.groups.values():
        yield f'<rect class="group" {_place(box)} rx="6"/>'


def _switch(picture: Picture, switch: SwitchView, box: Box) -> str:
    marks, servers = picture.marks(switch), picture.servers[switch.chassis_id]
    name = switch.name if len(switch.name) <= LONGEST_NAME else switch.name.partition(".")[0]
    if len(name) > LONGEST_NAME:  # without their domain, long names tend to differ at the end
        name = "…" + name[1 - LONGEST_NAME :]
    usual = f"{servers} server{'s' * (servers > 1)}" if servers else switch.role or ""
    detail = next((mark for mark in marks if mark != "cabling"), "edge-leaf" if switch.role == "edge-leaf" else usual)
    facts = [switch.name, switch.chassis_id, switch.loopback_v4, switch.asn and f"AS{switch.asn}", ", ".join(marks)]
    tip = "\n".join(str(fact) for fact in facts if fact)
    return (
        f'<g class="{" ".join(["switch", *marks])}"><title>{escape(tip)}</title><rect {_place(box)} rx="4"/>'
        f'<text x="{box.middle}" y="{box.y + 16}">{escape(name)}</text>'
        f'<text class="detail" x="{box.middle}" y="{box.y + 29}">{escape(detail)}</text></g>'
    )


def _faults(picture: Picture, layout: Layout) -> Iterator[str]:
    """A fault's number goes on each of its switches, for as long as there is room."""
    badges: Counter[Box] = Counter()
    for number, fault in enumerate(picture.faults[:_MOST_NUMBERED], 1):
        boxes = (layout.switches.get(str(end.chassis_id)) for end in fault.ends)
        ends = sorted(dict.fromkeys(filter(None, boxes)), key=lambda box: box.y)
        yield f'<g class="fault"><title>{escape(fault.message)}</title>'
        yield from (_line(layout, *pair, fault.code) for pair in pairwise(ends))
        for box in ends:
            x, y = box.x + box.width - 2 * _BADGE * badges[box] - _BADGE // 2, box.y - 2
            badges[box] += 1
            if x > box.x:
                yield f'<circle cx="{x}" cy="{y}" r="{_BADGE}"/><text x="{x}" y="{y + 4}">{number}</text>'
        yield "</g>"


def _line(layout: Layout, upper: Box, lower: Box, code: str) -> str:
    """One that would strike through other switches shows only while its number is pointed at."""
    if upper.y == lower.y:
        top = upper.y - 32
        path = f"M{upper.middle} {upper.y}C{upper.middle} {top} {lower.middle} {top} {lower.middle} {lower.y}"
    else:
        top, path = upper.bottom, f"M{upper.middle} {upper.bottom}L{lower.middle} {lower.y}"
    left, right = sorted((upper.middle, lower.middle))
    crossing = any(
        box.x < right and left < box.x + box.width and box.y < lower.y and top < box.bottom
        for box in layout.switches.values()
    )
    return f'<path class="{escape(code)}{" crossing" * crossing}" d="{path}"/>'


def _place(box: Box) -> str:
    return f'x="{box.x}" y="{box.y}" width="{box.width}" height="{box.height}"'


def _list(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"<h2>{title}</h2><ol>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ol>"
