"""The picture as SVG, alone or for the page."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from textwrap import wrap

from ...cabling.observed import SeenCable, SeenEnd
from ...core.api.views import SwitchView
from ...core.model.records import PortState
from .layout import DOT, LONGEST_NAME, Box, Layout
from .picture import Picture, layer_name

LEGEND = (
    "A frame holds switches that are cabled alike, a grey line is all the cables between two frames, and a square is "
    "a server. Red marks a fault, orange a link that loses packets, and blue what is drained."
)
_STYLE = """<style>
text { font: 12px ui-monospace, monospace; text-anchor: middle; fill: #1f2933 }
.detail { font-size: 10px; fill: #52606d }
.layer, .caption { font: 13px system-ui, sans-serif; text-anchor: start } .layer { fill: #52606d }
.group { fill: #f0f3f6; stroke: #cbd2d9 } .bundle { stroke: #9aa5b1; fill: none }
.switch > rect, .border > rect { fill: #fff; stroke: #3f9142 } .border > rect { fill: #f3effa }
.drained > rect { fill: #dceefb; stroke: #186faf; stroke-dasharray: 4 2; stroke-width: 2 }
.cabling > rect { stroke: #cf1124; stroke-width: 2 }
.waiting > rect, .degraded > rect { fill: #fff3c4; stroke: #cb6e17; stroke-width: 2 }
.held > rect, .unreachable > rect, .down > rect { fill: #ffd6d6; stroke: #cf1124; stroke-width: 2 }
.server { fill: #7bc47f } .server.unwell { fill: #cf1124 } .server.idle { fill: #186faf }
.fault path, .drain path { stroke: #cf1124; stroke-width: 2; fill: none }
.missing-uplink, .link-down, .drain path, .auto-drained { stroke-dasharray: 6 4 }
.fault .link-lossy, .fault .large-frames-dropped { stroke: #f08c00; stroke-width: 3 }
.drain path, .fault .auto-drained { stroke: #186faf } .drain circle { fill: #186faf }
.fault circle { fill: #cf1124 }
.fault circle.link-lossy, .fault circle.large-frames-dropped { fill: #d97700; stroke: none }
.fault text, .drain text { fill: #fff; font-size: 10px; font-weight: bold; cursor: default }
.crossing { opacity: .3; pointer-events: none } g:hover > .crossing { opacity: 1 }
</style>"""
_LINE, _CAPTION_LETTER = 18, 7
_MOST_NUMBERED = 99  # what fits in a badge; borders and the list still show every fault
_BADGE = 8  # its radius


def as_svg(picture: Picture, at: str) -> str:
    """With the faults as its caption, since their numbers mean nothing without."""
    faults = [f"{number}. [{fault.code}] {fault.message}" for number, fault in enumerate(picture.faults, 1)]
    drained = [f"D. {' to '.join(map(cable.label, cable.ends))} is drained." for cable in picture.drained]
    caption = [f"{picture.summary}, as of {at}.", LEGEND, *faults[:_MOST_NUMBERED], *drained, *picture.troubles]
    return as_ascii(drawing(picture, *caption))


def drawing(picture: Picture, *caption: str, is_linked: bool = False) -> str:
    layout = Layout(picture)
    width = max(layout.width, 720) if caption else layout.width
    lines = [line for text in caption for line in wrap(text, width // _CAPTION_LETTER)]
    size = f'width="{width}" height="{layout.height + _LINE * (len(lines) + 1)}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} aria-label="{picture.summary}">{_STYLE}',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *_frames(picture, layout),
        *(
            part
            for each in zip(picture.borders, layout.borders, strict=True)
            for part in _border(*each, layout, is_linked)
        ),
        *(_switch(picture, switch, layout.switches[key], is_linked) for key, switch in picture.switches.items()),
        *_marks(picture, layout),
        *(
            f'<text class="caption" x="8" y="{layout.height + _LINE * number}">{escape(line)}</text>'
            for number, line in enumerate(lines, 1)
        ),
    ]
    return "\n".join([*parts, "</svg>"])


def anchor(chassis_id: str | None) -> str:
    return escape(f"switch-{chassis_id}".replace(":", ""))


def as_ascii(text: str) -> str:
    """Entities keep it right whatever the encoding of the shell that saves it."""
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _frames(picture: Picture, layout: Layout) -> Iterator[str]:
    for layer, y in layout.layers.items():
        yield f'<text class="layer" x="0" y="{y + 28}">{layer_name(layer)}</text>'
    for box in layout.borders[:1]:
        yield f'<text class="layer" x="0" y="{box.y + 22}">Outside</text>'
    for (upper, lower), count in picture.bundles.items():
        top, foot = layout.groups[upper], layout.groups[lower]
        yield (
            f'<path class="bundle" stroke-width="{min(count.bit_length(), 5)}" '
            f'd="M{top.middle} {top.bottom}L{foot.middle} {foot.y}"><title>Cables: {count}</title></path>'
        )
    for box in layout.groups.values():
        yield f'<rect class="group" {_place(box)} rx="6"/>'


def _switch(picture: Picture, switch: SwitchView, box: Box, is_linked: bool) -> str:
    marks, servers = picture.marks(switch), picture.servers[switch.chassis_id]
    usual = f"{len(servers)} server{'s' * (len(servers) > 1)}" if servers else switch.role or ""
    detail = next((mark for mark in marks if mark != "cabling"), "edge-leaf" if switch.role == "edge-leaf" else usual)
    facts = [switch.name, switch.chassis_id, switch.loopback_v4, switch.asn and f"AS{switch.asn}", ", ".join(marks)]
    inside = _labelled(box, "\n".join(str(fact) for fact in facts if fact), switch.name, detail)
    inside += "".join(_server(cable, *box.dot(place)) for place, cable in enumerate(servers))
    return _node(["switch", *marks], switch.chassis_id if is_linked else None, inside)


def _server(cable: SeenCable, x: int, y: int) -> str:
    kind = " idle" if cable.drained else " unwell" if cable.reason or cable.state is not PortState.UP else ""
    square = Box(x, y, DOT - 2, DOT - 2)
    return f'<g class="server{kind}"><title>{escape(_about(cable))}</title><rect {_place(square)}/></g>'


def _border(cable: SeenCable, box: Box, layout: Layout, is_linked: bool) -> Iterator[str]:
    near, far = cable.ends
    leaf = layout.switches[str(near.chassis_id)]
    # A line that passed behind other switches would seem to be theirs.
    if not any(other.y > leaf.y and abs(other.x - leaf.x) < leaf.width for other in layout.switches.values()):
        yield f'<path class="bundle" d="M{leaf.middle} {leaf.bottom}L{box.middle} {box.y}"/>'
    inside = _labelled(box, _about(cable), far.name or "edge", f"on {_short(str(near.name))}")
    state = "drained" if cable.drained else cable.state
    yield _node(["border", state], near.chassis_id if is_linked else None, inside)


def _about(cable: SeenCable) -> str:
    return cable.reason.message if cable.reason else f"{cable.label(cable.ends[1])} on {cable.label(cable.ends[0])}"


def _node(classes: list[str], chassis_id: str | None, inside: str) -> str:
    tag, link = ("a", f' href="#{anchor(chassis_id)}"') if chassis_id else ("g", "")
    return f'<{tag} class="{" ".join(classes)}"{link}>{inside}</{tag}>'


def _labelled(box: Box, tip: str, name: str, detail: str) -> str:
    return (
        f'<title>{escape(tip)}</title><rect {_place(box)} rx="4"/>'
        f'<text x="{box.middle}" y="{box.y + 16}">{escape(_short(name))}</text>'
        f'<text class="detail" x="{box.middle}" y="{box.y + 29}">{escape(detail)}</text>'
    )


def _short(name: str) -> str:
    name = name if len(name) <= LONGEST_NAME else name.partition(".")[0]
    # Without their domain, long names tend to differ at the end.
    return name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]


def _marks(picture: Picture, layout: Layout) -> Iterator[str]:
    """A fault's number, or a D for a drained link, goes on each of its switches, for as long as there is room."""
    marks: list[tuple[str, object, str, str, tuple[SeenEnd, ...]]] = [
        ("fault", number, fault.code, fault.message, fault.ends)
        for number, fault in enumerate(picture.faults[:_MOST_NUMBERED], 1)
    ]
    marks += [("drain", "D", "drained", _about(cable), cable.ends) for cable in picture.drained]
    badges: Counter[Box] = Counter()
    for kind, label, code, message, seen in marks:
        boxes = (layout.switches.get(str(end.chassis_id)) for end in seen)
        ends = sorted(dict.fromkeys(filter(None, boxes)), key=lambda box: box.y)
        yield f'<g class="{kind}"><title>{escape(message)}</title>'
        yield from (_line(layout, *pair, code) for pair in pairwise(ends))
        for box in ends:
            x, y = box.x + box.width - 2 * _BADGE * badges[box] - _BADGE // 2, box.y - 2
            badges[box] += 1
            if x > box.x:
                yield f'<circle class="{escape(code)}" cx="{x}" cy="{y}" r="{_BADGE}"/>'
                yield f'<text x="{x}" y="{y + 4}">{label}</text>'
        yield "</g>"


def _line(layout: Layout, upper: Box, lower: Box, code: str) -> str:
    """One that would strike through other switches is faint until its number is pointed at."""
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
