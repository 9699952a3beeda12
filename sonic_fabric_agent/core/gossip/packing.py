"""Packing the quiet ports of this switch's record, which are most of a leaf's. Release 0.1 would take them for gone."""

from dataclasses import replace

from ..model.records import PortList, PortRecord, QuietPorts, SwitchRecord, server_digests
from ..model.storage import Codec

PACKING_LEVEL = 2


class Packer:
    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._ports: tuple[PortRecord, ...] = ()
        self._packed: QuietPorts | None = None

    def packed(self, record: SwitchRecord) -> SwitchRecord:
        if (ports := tuple(port for port in record.ports if port.is_quiet)) != self._ports:
            self._ports, self._packed = ports, self._pack(ports) if ports else None
        return replace(record, listed=tuple(port for port in record.ports if not port.is_quiet), quiet=self._packed)

    def _pack(self, ports: tuple[PortRecord, ...]) -> QuietPorts:
        links = [port.link for port in ports if port.link]
        has_sessions, digests = any(link.peer_asn for link in links), b"".join(sorted(server_digests(ports)))
        return QuietPorts(self._codec.pack(PortList(ports)), bool(links), has_sessions, digests)
