"""Cables as rows of CSV, the way sonic-mgmt, NetBox and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..files import mistake
from . import netbox
from .model import Ends, Plan, PlannedCable, PlannedEnd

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
_PARTS = ("first device", "first port", "second device", "second port")


class _Table(NamedTuple):
    columns: dict[str, int]
    read: netbox.RowReader


def read_sheet(path: Path, text: str) -> Plan:
    # The separator is the one that makes a header of some line; sniffing is misled by titles and notes.
    lines = text.split("\n")
    for number, line in enumerate(lines[:100], 1):
        for separator in _SEPARATORS:
            _, cells = next(_rows(path, line, separator, number, strict=False), (number, []))
            if table := _table(path, number, cells):
                return _cables(path, _rows(path, "\n".join(lines[number:]), separator, number + 1), table)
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


def _table(path: Path, line: int, cells: list[str]) -> _Table | None:
    """The table of which this row is the header, if it is one."""
    headings = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in cells]
    found = [[i for i, heading in enumerate(headings) if pattern.fullmatch(heading)] for pattern in _HEADINGS]
    if [len(places) for places in found] == [2, 2, 0, 0]:  # Device, Port, Device, Port
        (device, far_device), (port, far_port) = found[:2]
        found = [[device], [port], [far_device], [far_port]]
    if all(found) and (twice := next((places for places in found if len(places) > 1), None)):
        names = " and ".join(f"'{cells[i]}'" for i in twice)
        raise mistake(path, line, f"the columns {names} mean the same. Rename or remove one.")
    try:
        reader = netbox.row_reader(headings, all(found))
    except ValueError as error:
        raise mistake(path, line, str(error)) from None
    if reader:
        return _Table({heading: i for i, heading in reversed(list(enumerate(headings)))}, reader)
    return _Table({part: at[0] for part, at in zip(_PARTS, found, strict=True)}, _plain) if all(found) else None


def _plain(row: netbox.Row) -> list[Ends]:
    device, port, far_device, far_port = values = [row[part] for part in _PARTS]
    if all(values):
        return [(PlannedEnd(device, port), PlannedEnd(far_device, far_port))]
    if (device or port) and (far_device or far_port):
        raise ValueError(f"this cable lacks its {_PARTS[values.index('')]}. Fill in every row, with no merged cells.")
    return []  # a spare port, a subtitle or a total


def _cables(path: Path, rows: Iterator[tuple[int, list[str]]], table: _Table) -> Plan:
    cables, skipped = [], []
    for line, cells in rows:
        if header := _table(path, line, cells):  # of another table, perhaps in another order
            table = header
            continue
        if not any(cells):
            continue
        marked = cells[0].startswith("#")
        try:
            found = table.read({name: cells[i] if i < len(cells) else "" for name, i in table.columns.items()})
        except ValueError as error:
            if marked:
                continue
            raise mistake(path, line, str(error)) from None
        # In a column of cable labels, "#12" starts no comment.
        if marked and (not found or any("#" in (end.node[:1], end.port[:1]) for ends in found for end in ends)):
            continue
        cables += [PlannedCable(line, ends) for ends in found]
        if not found:
            skipped.append(line)
    return Plan(path, tuple(cables), tuple(skipped))
