"""The gossiped table: the newest record of every switch."""

from collections.abc import Callable

from ..model.records import SwitchRecord
from ..model.types import MAX_PORTS, MAX_SWITCHES
from ..topology.convergence import Convergence
from ..topology.graph import Graph

_MASK = 2**64 - 1


class Table:
    def __init__(self) -> None:
        self.records: dict[str, SwitchRecord] = {}
        self.by_boot: dict[int, SwitchRecord] = {}
        self.versions: dict[int, int] = {}  # by boot id. Pulls compare these, with no need to read each record
        self.hash = 0
        self.convergence = Convergence()
        self._drawn: tuple[SwitchRecord, Graph] | None = None  # the last graph, and the record that it is around
        self._changed: set[int] = set()  # the switches for which it may no longer hold

    def put(self, record: SwitchRecord, now: float) -> bool:
        """Keep a record if it is news. Versions need no clock; the boot id only breaks ties."""
        old = self.records.get(record.chassis_id)
        if old is record or (old and (record.version, record.boot) <= (old.version, old.boot)):
            return False
        if len(record.listed) > MAX_PORTS or (old is None and len(self.records) >= MAX_SWITCHES):
            return False
        if self.by_boot.get(record.boot, old) is not old:  # another chassis has this boot id
            return False
        self.set(record, now)
        return True

    def set(self, record: SwitchRecord, now: float) -> None:
        old = self.records.get(record.chassis_id)
        if old:
            self.convergence.note(old, record, now)
        if old and old.boot != record.boot:
            self._drop(old)
            old = None
        self._note(old, record)
        self.records[record.chassis_id] = self.by_boot[record.boot] = record
        self.versions[record.boot] = record.version
        self.hash = (self.hash + record.digest - (old.digest if old else 0)) & _MASK

    def keep(self, wanted: Callable[[SwitchRecord], bool]) -> None:
        for record in [record for record in self.records.values() if not wanted(record)]:
            self._drop(record)

    def repack(self) -> None:
        for record in self.records.values():
            record.repack()

    def graph(self, me: SwitchRecord) -> Graph:
        """The graph around `me`, which need not be in the table. It is kept until a record changes its shape."""
        earlier, changed = None, self._changed
        if self._drawn:
            was, earlier = self._drawn
            if not changed and (was.shape, was.uplinks) == (me.shape, me.uplinks):
                return earlier
            changed |= {me.boot} | (was.hears ^ me.hears)
        self._drawn, self._changed = (me, Graph(me.boot, self.by_boot | {me.boot: me}, earlier, changed)), set()
        return self._drawn[1]

    def _note(self, old: SwitchRecord | None, new: SwitchRecord) -> None:
        """A stream that comes or goes changes the graph at both of its ends."""
        if self._drawn and not (old and self._drawn[1].outlasts(old, new)):
            self._changed.add(new.boot)
            self._changed.update(old.hears ^ new.hears if old else new.hears)

    def _drop(self, record: SwitchRecord) -> None:
        self._drawn = None
        del self.records[record.chassis_id], self.by_boot[record.boot], self.versions[record.boot]
        self.hash = (self.hash - record.digest) & _MASK
