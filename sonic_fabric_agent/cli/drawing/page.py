"""The picture as one web page, with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from ...core.api.views import PortView, SwitchView
from ...core.model.probes import loss_text
from ...core.model.records import describe
from .picture import Picture
from .svg import LEGEND, anchor, as_ascii, drawing

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Fabric topology</title>
<style>
body { font: 14px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; margin: 16px 24px }
h1 { font-size: 18px; margin: 0 } h2 { font-size: 15px; margin: 12px 0 2px } p, ol, ul { margin: 0 }
p { color: #52606d } main { overflow-x: auto }
aside { display: none; position: fixed; inset: auto 0 0; max-height: 42vh; overflow: auto; padding: 0 24px 12px;
  background: #fff; box-shadow: 0 -2px 12px #0004 }
aside:target { display: block } body:has(aside:target) { padding-bottom: 45vh } aside a { float: right; margin: 12px }
td, th { padding: 1px 16px 1px 0; text-align: left; vertical-align: top } tr.bad { color: #cf1124 }
</style>"""


def as_page(picture: Picture, at: str) -> str:
    lines = [
        _HEAD,
        f"<h1>{picture.summary}</h1>",
        f"<p>As of <time>{at}</time>. {LEGEND} Click a switch or an edge for details.</p>",
        f"<main>{drawing(picture, is_linked=True)}</main>",
        *_list("Cabling faults", "ol", [f"[{fault.code}] {fault.message}" for fault in picture.faults]),
        *_list("Drained links", "ul", [" to ".join(map(cable.label, cable.ends)) for cable in picture.drained]),
        *_list("Switches that are not ready", "ul", picture.troubles),
        *(_details(picture, switch) for switch in picture.switches.values()),
        "</html>",
    ]
    return as_ascii("\n".join(lines))


def _list(title: str, tag: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"<h2>{title}</h2><{tag}>{''.join(f'<li>{escape(item)}</li>' for item in items)}</{tag}>"


def _details(picture: Picture, switch: SwitchView) -> str:
    facts = switch.chassis_id, switch.role, switch.loopback_v4, switch.asn and f"AS{switch.asn}", switch.subnet_v4
    versions = (
        f"{name} {each}" for name, each in (("agent", switch.agent_version), ("SONiC", switch.sonic_version)) if each
    )
    summary = ", ".join(str(fact) for fact in (*picture.marks(switch), *facts, *versions) if fact)
    ports = sorted((port for port in switch.ports if port.peer or port.reason), key=lambda port: port.reason is None)
    return (
        f'<aside id="{anchor(switch.chassis_id)}"><a href="#none">Close</a><h2>{escape(switch.name)}</h2>'
        f"<p>{escape(summary)}. {escape(switch.reason.message) if switch.reason else ''}</p><table>"
        f"<tr>{_cells('th', ('Port', 'Far end', 'State', 'Address', 'Probes', 'Reason'))}</tr>"
        f"{''.join(map(_row, ports))}</table></aside>"
    )


def _row(port: PortView) -> str:
    probes = f"{loss_text(port.loss_permille)} lost" if port.loss_permille else port.probing
    state = f"{port.state}, drained" if port.drained else port.state
    texts = (
        port.name,
        port.peer and describe(port.peer),
        state,
        port.address_v4,
        probes,
        port.reason and port.reason.message,
    )
    return f'<tr class="{"bad" if port.reason else ""}">{_cells("td", texts)}</tr>'


def _cells(tag: str, texts: Iterable[object]) -> str:
    return "".join(f"<{tag}>{escape(str(text or ''))}</{tag}>" for text in texts)
