"""Cables as rows of CSV, the way sonic-mgmt and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from ..files import mistake
from .model import Plan, PlannedCable, PlannedEnd

_SEPARATORS = ",;\t|"
_NEAR = "(start|from|source|src|local|(side|end)?a(side|end)?|1)"
_FAR = "(end|to|dest|destination|dst|target|remote|peer|neighbou?r|(side|end)?[bz](side|end)?|2)"
_DEVICE = "(device|switch|node|host)(name)?"
_PORT = "(port|interface|termination)(name)?"
# The four columns that matter, by their headings in lower case without spaces or punctuation.
_HEADINGS = [
    re.compile(f"{_NEAR}{_DEVICE}|{_DEVICE}{_NEAR}?|from|source"),
    re.compile(f"{_NEAR}{_PORT}|{_PORT}{_NEAR}?"),
    re.compile(f"{_FAR}{_DEVICE}|{_DEVICE}{_FAR}|to|destination|peer|neighbou?r"),
    re.compile(f"{_FAR}{_PORT}|{_PORT}{_FAR}"),
]


def read_sheet(path: Path, text: str) -> Plan:
    # The separator is the one that makes a header of some line; sniffing is misled by titles and notes.
    lines = text.split("\n")
    for number, line in enumerate(lines[:100], 1):
        for separator in _SEPARATORS:
            _, cells = next(_rows(path, line, separator, number, strict=False), (number, []))
            if columns := _columns(path, number, cells):
                return _cables(path, _rows(path, "\n".join(lines[number:]), separator, number + 1), columns)
    raise mistake(path, 1, "no row names the columns. Add the header StartDevice,StartPort,EndDevice,EndPort.")


def _rows(path: Path, text: str, separator: str, first: int, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    # Strictly, since an unclosed quote would swallow the cables after it. Padding after a closed one is harmless.
    text = re.sub(rf'" +(?=[{separator}]|$)', '"', text, flags=re.M)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        raise mistake(path, line, f"this is not valid CSV ({error}). Check its quotes.") from None


def _columns(path: Path, line: int, cells: list[str]) -> list[int] | None:
    headings = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in cells]
    found = [[i for i, heading in enumerate(headings) if pattern.fullmatch(heading)] for pattern in _HEADINGS]
    if [len(places) for places in found] == [2, 2, 0, 0]:  # Device, Port, Device, Port
        (device, far_device), (port, far_port) = found[:2]
        found = [[device], [port], [far_device], [far_port]]
    if not all(found):
        return None
    if twice := next((places for places in found if len(places) > 1), None):
        names = " and ".join(f"'{cells[i]}'" for i in twice)
        raise mistake(path, line, f"the columns {names} mean the same. Rename or remove one.")
    return [places[0] for places in found]


def _cables(path: Path, rows: Iterator[tuple[int, list[str]]], columns: list[int]) -> Plan:
    cables, skipped = [], []
    for line, cells in rows:
        if header := _columns(path, line, cells):  # of another table, perhaps in another order
            columns = header
            continue
        device, port, far_device, far_port = values = [cells[i] if i < len(cells) else "" for i in columns]
        # In a column of cable labels, "#12" starts no comment.
        if not any(cells) or (cells[0].startswith("#") and (0 in columns or not all(values))):
            continue
        if all(values):
            cables.append(PlannedCable(line, (PlannedEnd(device, port), PlannedEnd(far_device, far_port))))
        elif (device or port) and (far_device or far_port):
            lacking = ("first device", "first port", "second device", "second port")[values.index("")]
            raise mistake(path, line, f"this cable lacks its {lacking}. Fill in every row, with no merged cells.")
        else:  # a spare port, a subtitle or a total
            skipped.append(line)
    return Plan(path, tuple(cables), tuple(skipped))
