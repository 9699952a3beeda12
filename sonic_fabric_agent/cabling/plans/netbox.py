"""The rows of NetBox's CSV files: its import of cables, and its exports of cables, connections and interfaces.

The forms are those of dcim/forms/bulk_import.py and dcim/tables/ in github.com/netbox-community/netbox.
"""

import re
from collections.abc import Callable, Collection, Mapping

from .model import Ends, PlannedEnd, Unchecked

Row = Mapping[str, str]  # by heading, in lower case without spaces or punctuation
RowReader = Callable[[Row], list[Ends]]

_TYPES = {
    "interface": None,
    **dict.fromkeys(("consoleport", "consoleserverport"), Unchecked.CONSOLE),
    **dict.fromkeys(("powerport", "poweroutlet", "powerfeed"), Unchecked.POWER),
    **dict.fromkeys(("frontport", "rearport", "circuittermination"), Unchecked.NO_DEVICE),
}
_OWN_PORT = {"interface": None, "consoleport": Unchecked.CONSOLE, "powerport": Unchecked.POWER, "name": None}
_LABEL = re.compile(r" \((?:[^()]|\([^()]*\))*\)")  # a port's label or a device's asset tag, after its name


def row_reader(headings: Collection[str], plain: bool) -> RowReader | None:
    """For a header of NetBox's. `plain` says that it also names two devices and ports. A mistake raises ValueError."""

    def both_sides(*patterns: str) -> bool:
        return all(any(pattern.format(side) in headings for pattern in patterns) for side in "ab")

    if both_sides("side{}name") and both_sides("side{}device", "side{}devicename"):
        return _imported
    if both_sides("termination{}") and both_sides("device{}", "side{}"):  # NetBox 3.2 calls the device "Side A"
        return _exported
    if plain:
        return None
    if both_sides("termination{}"):
        raise ValueError("this export of NetBox's names no devices. Export 'All Data', not 'Current View'.")
    if "device" in headings and "connection" in headings and any(heading in headings for heading in _OWN_PORT):
        return _connected
    return None


def _imported(row: Row) -> list[Ends]:
    if not (row["sideaname"] or row["sidebname"]):
        return []
    return _cables(row, [_imported_end(row, "a")], [_imported_end(row, "b")])


def _imported_end(row: Row, side: str) -> PlannedEnd:
    device, port = row.get(f"side{side}device") or row.get(f"side{side}devicename", ""), row[f"side{side}name"]
    typed = row.get(f"side{side}type") or "interface"
    if (kind := typed.lower().rpartition(".")[2]) not in _TYPES:
        raise ValueError(f"no cable ends on a '{typed}'. Write a type of NetBox's, such as dcim.interface.")
    if not (port and (device or _TYPES[kind])):
        raise ValueError(f"this cable lacks its side_{side}_{'device' if port else 'name'}. Fill in every row.")
    return PlannedEnd(device, port, unchecked=_TYPES[kind])


def _exported(row: Row) -> list[Ends]:
    return _cables(row, _exported_ends(row, "a"), _exported_ends(row, "b"))


def _exported_ends(row: Row, side: str) -> list[PlannedEnd]:
    devices, ports = _names(row.get(f"device{side}", row.get(f"side{side}", ""))), _names(row[f"termination{side}"])
    if devices and not ports:
        raise ValueError(f"this cable lacks its Termination {side.upper()}. Fill in every row.")
    # A circuit or a power feed has no device. Of several devices, the file does not say which has which port.
    unchecked = Unchecked.NO_DEVICE if not devices else Unchecked.SEVERAL_ENDS if len(devices) > 1 else None
    return [PlannedEnd(",".join(devices), port, unchecked=unchecked) for port in ports]


def _connected(row: Row) -> list[Ends]:
    """The far end is written "leaf1 > Ethernet0". NetBox has followed the path through any patch panels."""
    heading = next(heading for heading in _OWN_PORT if heading in row)
    far = []
    for text in _names(row["connection"]):
        device, _, port = (part.strip() for part in text.partition(">"))
        far.append(PlannedEnd(device, port, unchecked=_OWN_PORT[heading] if port else Unchecked.NO_DEVICE))
    device, port = (_LABEL.sub("", row[key]) for key in ("device", heading))
    if far and not (device and port):
        raise ValueError("this connection lacks its device or port. Fill in every row.")
    return _cables(row, [PlannedEnd(device, port, unchecked=_OWN_PORT[heading])], far)


def _names(cell: str) -> list[str]:
    return [name for part in _LABEL.sub("", cell).split(",") if (name := part.strip(" \u2014"))]


def _cables(row: Row, near: list[PlannedEnd], far: list[PlannedEnd]) -> list[Ends]:
    if not (near and far):
        return []
    if row.get("status", "").lower() == "decommissioning":
        why = Unchecked.DECOMMISSIONING
    elif len(near) + len(far) > 2:  # NetBox lists them in no order
        why = Unchecked.SEVERAL_ENDS
    else:
        return [(near[0], far[0])]
    # Each port must still exist, whatever is plugged into it.
    return [
        (end, PlannedEnd(others[0].node, others[0].port, unchecked=why))
        for ends, others in ((near, far), (far, near))
        for end in ends
    ]
