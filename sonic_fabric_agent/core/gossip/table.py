"""The gossiped table: the newest record of every switch."""

from collections.abc import Callable

from ..model.records import SwitchRecord
from ..model.types import MAX_PORTS, MAX_SWITCHES
from ..topology.graph import Graph

_MASK = 2**64 - 1


def _digest(record: SwitchRecord) -> int:
    return record.boot * (2 * record.version + 1)


class Table:
    def __init__(self) -> None:
        self.records: dict[str, SwitchRecord] = {}
        self.by_boot: dict[int, SwitchRecord] = {}
        self.hash = 0
        self._graph: tuple[object, Graph] | None = None

    def put(self, record: SwitchRecord) -> bool:
        """Keep a record if it is news. Versions need no clock; the boot id only breaks ties."""
        old = self.records.get(record.chassis_id)
        if len(record.listed) > MAX_PORTS:
            return False
        if old is None and len(self.records) >= MAX_SWITCHES:
            return False
        if old and (record is old or (record.version, record.boot) <= (old.version, old.boot)):
            return False
        if self.by_boot.get(record.boot, old) is not old:  # another chassis has this boot id
            return False
        self.set(record)
        return True

    def set(self, record: SwitchRecord) -> None:
        old = self.records.get(record.chassis_id)
        if self._graph and (old is None or not self._graph[1].outlasts(old, record)):
            self._graph = None
        if old:
            self._drop(old)
        self.records[record.chassis_id] = self.by_boot[record.boot] = record
        self.hash = (self.hash + _digest(record)) & _MASK

    def keep(self, wanted: Callable[[SwitchRecord], bool]) -> None:
        for record in [record for record in self.records.values() if not wanted(record)]:
            self._drop(record)
            self._graph = None

    def repack(self) -> None:
        for record in self.records.values():
            record.repack()

    def graph(self, me: SwitchRecord) -> Graph:
        """The graph around `me`, which need not be in the table. It is kept until a record changes its shape."""
        if self._graph is None or self._graph[0] != (me.shape, me.uplinks):
            self._graph = (me.shape, me.uplinks), Graph(me.boot, self.by_boot | {me.boot: me})
        return self._graph[1]

    def _drop(self, record: SwitchRecord) -> None:
        del self.records[record.chassis_id], self.by_boot[record.boot]
        self.hash = (self.hash - _digest(record)) & _MASK
