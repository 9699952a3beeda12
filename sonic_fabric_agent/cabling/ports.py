"""A switch model's ports, as SONiC's port_config.ini lists them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..core.model.types import MAX_PORTS, MAX_SLOT
from .files import mistake, read_text

# What SONiC assumes when a file has no header.
DEFAULT_COLUMNS = ("name", "lanes", "alias", "index")

# Front-panel ports, and a chassis's inner ones such as Ethernet-Rec0. Linux allows 15 characters.
PORT_NAME = re.compile(r"Ethernet(0|[1-9][0-9]{0,4}|-[A-Za-z]{1,3}[0-9]{1,3})")


@dataclass(frozen=True)
class PortSpec:
    name: str
    lanes: tuple[int, ...]
    alias: str
    fields: Mapping[str, str] = field(hash=False)  # the other columns

    @property
    def number(self) -> int | None:
        """The N of EthernetN, or None for a port that is not on the front panel."""
        digits = self.name.removeprefix("Ethernet")
        return int(digits) if digits.isdigit() and self.fields.get("role", "Ext") == "Ext" else None


def four_lane_ports(count: int) -> tuple[PortSpec, ...]:
    return tuple(
        PortSpec(
            name=f"Ethernet{4 * i}",
            lanes=tuple(range(4 * i + 1, 4 * i + 5)),
            alias=f"etp{i + 1}",
            fields={"index": str(i + 1), "speed": "100000"},
        )
        for i in range(count)
    )


DEFAULT_PORTS = four_lane_ports(32)


def read_port_file(path: Path | str) -> tuple[PortSpec, ...]:
    """The ports in file order. As in SONiC, a row may stop short and two ports may share a lane."""
    path = Path(path)
    columns: tuple[str, ...] = DEFAULT_COLUMNS
    ports: dict[str, PortSpec] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if header := _header(line):
                columns = header
            elif cells := _cells(line):
                port = _port(columns, cells)
                if port.name in ports:
                    raise ValueError(f"{port.name} is listed twice. Remove one of its lines.")
                if len(ports) == MAX_PORTS:
                    raise ValueError(f"a switch has at most {MAX_PORTS:,} ports. Remove this one and those after it.")
                if (port.number or 0) > MAX_SLOT:
                    raise ValueError(f"{port.name} is past the limit. Use names up to Ethernet{MAX_SLOT}.")
                ports[port.name] = port
        except ValueError as error:
            raise mistake(path, number, str(error)) from None
    if not ports:
        raise mistake(path, 1, "there are no ports. Add a line for each, such as 'Ethernet0 1,2,3,4 etp1 1'.")
    return tuple(ports.values())


def _header(line: str) -> tuple[str, ...] | None:
    titles = tuple(line.lower().strip("#; \t").split())
    # A comment may mention names and lanes too, but does not open with them.
    if not {"name", "lanes"} <= set(titles) or titles[0] not in (*DEFAULT_COLUMNS, "speed"):
        return None
    if not all(re.fullmatch(r"\w+", title) for title in titles):
        return None
    if len(set(titles)) < len(titles):
        raise ValueError("the header names a column twice. Remove one of them.")
    return titles


def _cells(line: str) -> list[str]:
    line = re.sub(r"(^|\s)[#;].*", "", line)
    # "1, 2, 3, 4" is one cell. In "1,2,3,4, 5" the last comma is a stray one, as vendors ship.
    return line.split() if re.search("[0-9],[0-9]", line) else re.sub(r"(?<=[0-9]) ?, (?=[0-9])", ",", line).split()


def _port(columns: tuple[str, ...], cells: list[str]) -> PortSpec:
    row = dict(zip(columns, cells, strict=False))
    name, lanes = row.pop("name", cells[0]), row.pop("lanes", "")
    if not PORT_NAME.fullmatch(name):
        raise ValueError(f"'{name}' is not a port name. Write EthernetN, with spaces between the columns.")
    if len(cells) > len(columns):
        raise ValueError(
            f"{name} has {len(cells)} values for the columns '{' '.join(columns)}'. "
            "Name every column in a header such as '# name lanes alias index speed'."
        )
    if not re.fullmatch(r"[0-9]{1,6}(,[0-9]{1,6})*,?", lanes):
        raise ValueError(f"the lanes of {name} are '{lanes}'. Write numbers with commas, such as 1,2,3,4.")
    numbers = tuple(int(lane) for lane in lanes.rstrip(",").split(","))
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"{name} lists a lane twice. Remove the repeat.")
    for column in ("index", "speed"):
        if not re.fullmatch("-?[0-9]+", row.get(column, "0")):
            raise ValueError(f"the {column} of {name} is '{row[column]}'. Write a number, in the header's order.")
    if not "".join(cells).isprintable():
        raise ValueError(f"the line of {name} holds a control character. Type it again.")
    return PortSpec(name, numbers, row.pop("alias", name), row)
