"""Finding servers, edge routers and ports in the switches' records."""

from collections.abc import Iterator, Mapping
from ipaddress import ip_interface
from typing import NamedTuple

from ..core.model.errors import BadInput
from ..core.model.records import Link, PortRecord, SwitchRecord, describe
from ..core.model.text import natural, parse_mac, printable, some
from .status import ViewBuilder


class Attachment(NamedTuple):
    """One link of a server or an edge router."""

    switch: SwitchRecord
    port: PortRecord
    link: Link

    @property
    def here(self) -> str:
        return f"{self.switch.name}:{self.port.name}"

    @property
    def there(self) -> str:
        return self.port.edge_name or describe(self.link.peer)

    @property
    def name(self) -> str:
        return self.port.edge_name or self.link.peer.name or ""


def attachments(records: Mapping[str, SwitchRecord]) -> Iterator[Attachment]:
    for record in sorted(records.values(), key=lambda record: natural(record.name)):
        yield from (
            Attachment(record, port, port.link) for port in record.ports if port.link and not port.link.to_switch
        )


def address_in(text: str) -> str | None:
    """A prefix stands for the address that it is written with."""
    try:
        return str(ip_interface(text.strip()).ip).partition("%")[0]
    except ValueError:
        return None


def is_switch(views: ViewBuilder, name: str) -> bool:
    return parse_mac(name) in views.records or any(record.name == name for record in views.records.values())


def find_port(views: ViewBuilder, text: str) -> tuple[SwitchRecord, PortRecord]:
    """From SWITCH:PORT. A name wins over an alias."""
    switch, _, name = text.rpartition(":")
    record = views.find(switch)
    found = [port for port in record.ports if port.name.lower() == name.lower()]
    found = found or [port for port in record.ports if name and port.alias.lower() == name.lower()]
    if len(found) != 1:
        raise BadInput(f"{printable(name)} is not one port of {record.name}. `fabricctl switch` lists them.")
    return record, found[0]


def find_peer(views: ViewBuilder, name: str) -> list[Attachment]:
    """The links of the server or edge router with this name or MAC, or the one at SWITCH:PORT."""
    known, wanted = list(attachments(views.records)), {name.lower(), parse_mac(name)} - {None, ""}
    if is_switch(views, name.rpartition(":")[0]):
        record, port = find_port(views, name)
        if port.link is None or port.link.to_switch:
            raise BadInput(f"{record.name}:{port.name} has no server and no edge router.")
        return [Attachment(record, port, port.link)]
    found = [each for each in known if wanted & {each.name.lower(), each.link.peer.chassis_id, each.port.mac}]
    found = found or [each for each in known if each.name.lower().partition(".")[0] in wanted]
    if len({each.link.peer.chassis_id for each in found} - {None}) > 1:
        raise BadInput(
            f"Several hosts are named {printable(name)}. Give a port: {some([each.here for each in found])}."
        )
    return found


def unknown(name: str) -> str:
    return f"No switch, server or edge router is named {printable(name)}. `fabricctl switches` and `servers` list them."
