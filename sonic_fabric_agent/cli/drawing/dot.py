"""The switches and every cable between them for Graphviz. It is also a plan that `check --cabling` reads."""

from collections import Counter

from ...core.model.text import word
from .picture import Picture


def as_dot(picture: Picture) -> str:
    uses = Counter(switch.name.lower() for switch in picture.switches.values())
    nodes = {
        chassis_id: _quoted(s.name if uses[s.name.lower()] == 1 and word(s.name) == s.name else chassis_id)
        for chassis_id, s in picture.switches.items()
    }
    lines = ["graph fabric {", "  graph [ranksep=1.5, nodesep=0.5]", "  node [shape=box]"]
    lines.append("  edge [color=gray60, fontsize=1, fontcolor=transparent]")  # drawn, the ports would overlap
    for groups in picture.layers.values():
        lines += ["  {", "    rank=same"]
        for switch in (switch for group in groups for switch in group.switches):
            marks = picture.marks(switch)
            colour = "black" if not marks else "blue" if marks == ["drained"] else "red"
            lines.append(f"    {nodes[switch.chassis_id]} [label={_quoted(switch.name, *marks)}, color={colour}]")
        lines.append("  }")
    faulty = {fault.ends for fault in picture.faults}
    for cable in picture.cables:
        near, far = cable.ends
        if far.chassis_id in nodes:
            attributes = f"taillabel={_quoted(str(near.port))}, headlabel={_quoted(str(far.port))}"
            if cable.ends in faulty:
                attributes += ", color=red, penwidth=2"
            lines.append(f"  {nodes[str(near.chassis_id)]} -- {nodes[far.chassis_id]} [{attributes}]")
    if picture.faults:
        caption = _quoted(*(f"[{fault.code}] {fault.message}" for fault in picture.faults))
        lines.append(f"  graph [label={caption}, fontcolor=red]")
    return "\n".join([*lines, "}"])


def _quoted(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes and to HTML's entities."""
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
