"""Hedgehog's wiring: Kubernetes objects, of which each Connection lists cables.

The shapes are those of api/wiring/v1beta1 in github.com/githedgehog/fabric.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..document import Value, read_documents
from .model import Plan, PlannedCable, PlannedEnd, Unchecked

SIGNATURE = re.compile(r"""^[^#\n]*apiVersion["']? *: *["']?wiring\.githedgehog\.com/""", re.M)

_KINDS = ("Switch", "Connection", "SwitchList", "SwitchGroup", "ConnectionList")
_ONE_ENDED = ("external", "staticExternal")
_PORT = re.compile(r"E1/([1-9][0-9]{0,3})(?:/([1-9][0-9]?))?", re.I)  # a cage, and one of its ports if it is split
_BREAKOUT = re.compile(r"E?1/([0-9]{1,4}):([1-9][0-9]?)x[^+]+", re.I)


def read_wiring(path: Path) -> Plan:
    objects = [each for root in read_documents(path) for each in _field(root, "items").items("'items'") or [root]]
    switches = {_field(each, "metadata", "name").text("a name"): each for each in objects if _is(each, "switch")}
    cables = (cable for each in objects if _is(each, "connection") for cable in _cables(each, switches))
    return Plan(path, tuple(cables))


def _field(value: Value, *keys: str) -> Value:
    for key in keys:
        value = value.get(key, f"whatever has '{key}'")
    return value


def _is(thing: Value, kind: str) -> bool:
    return _field(thing, "kind").kind(_KINDS) == kind


def _cables(connection: Value, switches: Mapping[str, Value]) -> Iterator[PlannedCable]:
    links = [
        (kind, link)
        for kind, settings in _field(connection, "spec").entries("'spec'").items()
        for key, value in settings.entries(f"'{kind}'").items()
        if key.lower().endswith(("link", "links"))  # an MCLAG domain has peerLinks and sessionLinks
        for link in ([value] if value.is_mapping else value.items(f"'{key}'"))
    ]
    if not links:
        raise connection.mistake("this Connection has no link. Check the spelling and indentation under 'spec'.")
    for kind, link in links:
        ends = [_end(_field(side, "port"), switches) for side in link.entries("a link").values()]
        if kind in _ONE_ENDED:
            ends.append(PlannedEnd(kind, "", unchecked=Unchecked.NO_DEVICE))
        if len(ends) != 2:
            raise link.mistake("a link needs two ends. Give it two sides, such as 'spine' and 'leaf', with a 'port'.")
        yield PlannedCable(link.line, (ends[0], ends[1]))


def _end(value: Value, switches: Mapping[str, Value]) -> PlannedEnd:
    node, _, port = (part.strip() for part in value.text("'port'").partition("/"))
    if not (node and port):
        raise value.mistake("this end is incomplete. Write 'port: DEVICE/PORT', such as leaf1/E1/1.")
    spec = _field(switches.get(node, Value(value.path, value.line)), "spec")
    mac = _field(spec, "boot", "mac").text("'mac'")
    match, position = _PORT.fullmatch(port), None
    if match:
        cage, nth, split = int(match[1]), int(match[2] or 1), _breakouts(spec)
        if nth > split.get(cage, 1):
            raise value.mistake(f"{node} has no port {port}. Correct it, or split E1/{cage} in its 'portBreakouts'.")
        position = cage + sum(ports - 1 for other, ports in split.items() if other < cage) + nth - 1
    return PlannedEnd(node, port, (mac,) if mac else (), position)


def _breakouts(spec: Value) -> dict[int, int]:
    """How many ports each split cage has."""
    split = {}
    for cage, mode in _field(spec, "portBreakouts").entries("'portBreakouts'").items():
        match = _BREAKOUT.fullmatch(f"{cage}:{mode.text('a breakout')}")
        if match is None:
            raise mode.mistake("this is not a breakout. Write one such as 'E1/55: 4x25G'.")
        split[int(match[1])] = int(match[2])
    return split
