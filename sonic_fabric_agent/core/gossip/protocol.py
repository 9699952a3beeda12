"""Keeping the table and the ledger the same on every switch.

News is pushed along a tree: each switch subscribes to its next hop towards the graph's root, and a stream that either
end subscribes to carries news both ways. Whenever a stream opens or joins the tree, each end pulls what it lacks, so
nothing slips through while the tree changes. News that came down the tree is never sent up, or a rack's leaves would
all tell their new parent what their old one said. Keepalives carry the table's hash, and a lasting mismatch starts
a pull.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from math import inf

from ..model.entries import LedgerEntry, LedgerPosition, foreign
from ..model.ledger import Ledger
from ..model.messages import Body, Keepalive, PeerMessage, Pull, Update
from ..model.objects import TOMBSTONE
from ..model.records import SwitchRecord
from ..model.storage import Codec
from ..model.types import MAX_SWITCHES
from ..topology.graph import Graph
from .neighbour import Event, Neighbour, Standing, Sync
from .table import Table

KEEPALIVE = 30.0
LONGEST_LULL_WAIT = 10.0
PULL_TIMEOUT = 10.0  # streams lose nothing, so a late answer means a busy switch, and asking again would add to that
PACE_PER_SWITCH, SLOWEST_PACE = 0.001, 1.0
MAX_PULLS = 4  # at once, from new streams; more would fetch the same records many times
MAX_UPDATE = 4 << 20  # bytes in a message, well within a stream's limit; the rest follows
LEVEL_1_UPDATE = 2000  # release 0.1 cuts an answer at this many records, and still calls it whole

News = dict[Neighbour | None, list[SwitchRecord]]  # by where it came from. None is this switch


class Gossip:
    def __init__(self, chassis_id: str, entries: tuple[LedgerEntry, ...], codec: Codec) -> None:
        self.table = Table()
        self.ledger = Ledger(entries, codec) if entries else None
        self.neighbours: dict[int, Neighbour] = {}
        self.outbox: list[tuple[int, PeerMessage]] = []
        self.synced = False  # a neighbour has shown its table, with any record of our earlier runs
        self.barred: frozenset[str] = frozenset()  # removed switches, which are told nothing but that
        self.next_flush = inf
        self._chassis_id = chassis_id
        self._codec = codec
        self._news: dict[str, Neighbour | None] = {}  # chassis id of a changed record -> where it came from
        self._rested: tuple[object, float] = (None, 0.0)

    @property
    def position(self) -> LedgerPosition | None:
        return self.ledger.position if self.ledger else None

    @property
    def pace(self) -> float:
        """The least time between cycles, and so for each hop of news. A cycle's work grows with the fabric."""
        return min(PACE_PER_SWITCH * len(self.table.records), SLOWEST_PACE)

    @property
    def _settling(self) -> float:
        """How long a table must rest before its hash is worth comparing: until news has crossed the fabric."""
        return max(1.0, 6 * self.pace)

    def standing(self, neighbour: Neighbour) -> Standing:
        return neighbour.standing(self._chassis_id, self.position, self.barred)

    def is_member(self, neighbour: Neighbour) -> bool:
        return self.standing(neighbour) is Standing.MEMBER

    def is_forked(self, neighbour: Neighbour) -> bool:
        return self.ledger is not None and self.ledger.forks_from(neighbour.position)

    def members(self) -> list[Neighbour]:
        return [neighbour for neighbour in self.neighbours.values() if self.is_member(neighbour)]

    def adjacent_fabrics(self) -> tuple[str, ...]:
        heard = (neighbour.position for neighbour in self.neighbours.values())
        return tuple(sorted({theirs.fabric_id for theirs in heard if theirs and foreign(self.position, theirs)}))

    def send(self, session: int, body: Body) -> None:
        self.outbox.append((session, PeerMessage(self.position, body)))

    def receive(self, neighbour: Neighbour, body: Keepalive | Pull | Update, now: float) -> bool:
        """Take a message, and say whether it calls for a cycle."""
        if isinstance(body, Keepalive) and (body.removed or neighbour.bars_us):
            neighbour.heard, neighbour.pull_at = body, -inf
            return True
        if not self.is_member(neighbour):
            # We may have missed its admission. An epoch of its own is another matter.
            if (
                isinstance(body, Update)
                and self._shares_epoch(neighbour)
                and self.standing(neighbour) is Standing.REMOVED
            ):
                self._take_entries(neighbour, body.entries)
                return True
            return False
        if isinstance(body, Keepalive):
            resubscribed = body.subscribe != bool(neighbour.heard and neighbour.heard.subscribe)
            neighbour.heard = body
            if body.subscribe:
                neighbour.note(Event.SUBSCRIBES)
            if self._agrees(neighbour):
                # Nothing is left to pull, except from a new parent: it may not have had our subscription yet.
                if self.synced and not (neighbour.pull_at == -inf and neighbour.on_tree and not body.subscribe):
                    neighbour.pull_at, neighbour.pull_start = inf, 0
                    neighbour.note(Event.AGREED)
                return resubscribed
            neighbour.pull_at = min(neighbour.pull_at, now + self._settling)
        elif isinstance(body, Pull):
            neighbour.asks = body
        else:
            self._take_update(neighbour, body, now)
        return True

    def adopt(self, entries: tuple[LedgerEntry, ...]) -> None:
        """Extend the ledger, or give it up for one that supersedes it. Raises ValueError at a corrupt entry."""
        if not entries:
            return
        if self.ledger and entries[0].group == self.ledger.position.group:
            self.ledger.extend(entries)
        elif entries[0].origin and (offered := Ledger(entries, self._codec)).position.supersedes(self.position):
            self.ledger = offered
            # Forget what was heard of other fabrics before this switch had one.
            self.table.keep(lambda record: offered.position.includes(record.fabric_id))

    def publish(self, record: SwitchRecord, now: float) -> None:
        """Make `record` this switch's own, outranking all before it. Until synced it has version 0 and beats none."""
        old = self.table.records.get(record.chassis_id)
        if self.synced and (old != record or old.version == 0):
            self.table.set(replace(record, version=old.version + 1 if old else 1), now)
            self._news[record.chassis_id] = None
        elif not self.synced and (old is None or old.boot == record.boot):
            self.table.set(replace(record, version=0), now)

    def flush(self, boot: int, graph: Graph, now: float) -> None:
        """Send all that is due."""
        if self._rested[0] != (self.table.hash, self.position):
            self._rested = (self.table.hash, self.position), now + self._settling
        if len(self.table.records) >= MAX_SWITCHES:  # only a flood gets here, and real switches must find room
            self.table.keep(lambda record: record.boot in graph)
        members = self.members()
        towards_root = graph.path(graph.root)[1:2]
        # A switch that is not in the graph yet takes any neighbour as its parent.
        parent = next((n for n in members if n.hello.boot in towards_root or not graph.neighbours), None)
        news = self._take_news()
        rising = {source: records for source, records in news.items() if not (source and source.above)}
        mine = self.table.by_boot.get(boot)
        for neighbour in members:
            child = bool(neighbour.heard and neighbour.heard.subscribe)
            if (child or neighbour is parent) and not neighbour.on_tree:
                neighbour.pull_at = -inf
            neighbour.note(Event.IS_CHILD if child else Event.IS_PARENT if neighbour is parent else Event.IS_NEITHER)
            self._update(neighbour, news if child else rising, mine, neighbour.hello.boot in graph.neighbours)
        self.next_flush = now + self.pace if any(neighbour.backlog for neighbour in members) else inf
        for neighbour in self.neighbours.values():
            if self.standing(neighbour) is Standing.REMOVED:
                self._tell_of_removal(neighbour)
            self._keep_alive(neighbour, neighbour is parent, now)
        self._pull(members, now)

    def _take_news(self) -> News:
        news: News = defaultdict(list)
        for chassis_id, source in self._news.items():
            if record := self.table.records.get(chassis_id):
                news[source].append(record)
        self._news = {}
        return news

    def _shares_epoch(self, neighbour: Neighbour) -> bool:
        ours, theirs = self.position, neighbour.position
        return ours is not None and theirs is not None and ours.group == theirs.group

    def _take_entries(self, sender: Neighbour, entries: tuple[LedgerEntry, ...]) -> None:
        if not self.is_forked(sender):
            with suppress(ValueError):  # a corrupt entry holds up the ledger until a sound copy comes, and nothing else
                self.adopt(entries)

    def _tell_of_removal(self, to: Neighbour) -> None:
        """Keepalives say it to a later release. 0.1 needs the entries up to its removal."""
        ledger, chassis_id = self.ledger, to.hello.chassis_id
        entries: tuple[LedgerEntry, ...] = ()
        if to.bars_us and chassis_id not in self.barred and self._shares_epoch(to):
            entries = self._entries_for(to)  # our admission may be among them
        elif ledger and chassis_id in self.barred and to.hello.level == ledger.level == 1:
            removal = ledger.revision(TOMBSTONE.name, chassis_id)
            entries = tuple(entry for entry in self._entries_for(to) if entry.index < removal)
        if entries:
            self.send(to.session, Update((), entries, False))

    def _take_update(self, sender: Neighbour, update: Update, now: float) -> None:
        self._take_entries(sender, update.entries)
        position, has_news = self.position, False
        for record in update.records:
            if (position is None or position.includes(record.fabric_id)) and self.table.put(record, now):
                self._news[record.chassis_id], has_news = sender, True
        cut_short = (
            update.answers_pull and has_news and sender.hello.level == 1 and len(update.records) >= LEVEL_1_UPDATE
        )
        if update.resume_at is not None or cut_short:
            sender.pull_at, sender.pull_start = -inf, update.resume_at or 0
            sender.note(Event.UNANSWERED)
        elif update.answers_pull:
            self.synced, sender.pull_start = True, 0
            sender.note(Event.ANSWERED)

    def _agrees(self, neighbour: Neighbour) -> bool:
        heard = neighbour.heard
        return bool(heard and heard.table_hash == self.table.hash and neighbour.position == self.position)

    def _update(self, to: Neighbour, news: News, mine: SwitchRecord | None, linked: bool) -> None:
        resume_at = None
        entries = self._entries_for(to) if to.asks or to.on_tree else ()
        room = MAX_UPDATE - sum(len(self._codec.encode(entry)) for entry in entries)
        due = self._news_for(to, news)
        if to.asks:
            has = dict(zip(to.asks.boots, to.asks.versions, strict=False))
            if mine and not to.answered:  # its first pull and our first record cross on the cable
                has[mine.boot] = max(has.get(mine.boot, -1), to.has_my_version)
            to.answered = True
            wanted = (boot for boot, version in self.table.versions.items() if has.get(boot, -1) < version)
            records = [self.table.by_boot[boot] for boot in wanted if boot >= to.asks.start]
            if self._fitting(records, room) < len(records):
                records.sort(key=lambda record: record.boot)
                count = self._fitting(records, room)
                records, resume_at = records[:count], records[count].boot if count < len(records) else None
            left = [each for each in due if each.boot < to.asks.start and has.get(each.boot, -1) < each.version]
        else:
            count = self._fitting(due, room)
            records, left = due[:count], due[count:]
        to.backlog = tuple(record.chassis_id for record in left)
        if mine and to.has_my_version < mine.version and _cannot_wait_for_tree(mine, to, linked):
            to.has_my_version, to.has_my_layer = mine.version, mine.layer
            records = [mine, *(record for record in records if record is not mine)]
        if records or entries or to.asks:
            self.send(to.session, Update(tuple(records), entries, to.asks is not None and resume_at is None, resume_at))
        to.asks = None

    def _news_for(self, to: Neighbour, news: News) -> list[SwitchRecord]:
        if not to.on_tree:
            return []
        due: list[SwitchRecord] = []
        for source, batch in news.items():
            due += batch if not source or source.hello.boot != to.hello.boot else ()
        if not to.backlog:
            return due
        chassis_ids = dict.fromkeys((*to.backlog, *(record.chassis_id for record in due)))
        return [record for record in map(self.table.records.get, chassis_ids) if record]

    def _fitting(self, records: list[SwitchRecord], room: int) -> int:
        """How many of the first records fit in `room` bytes. The very first always goes."""
        if len(records) <= 1:
            return len(records)
        sizes = accumulate(map(len, map(self._codec.encode, records)))
        return next((max(1, count) for count, size in enumerate(sizes) if size > room), len(records))

    def _entries_for(self, neighbour: Neighbour) -> tuple[LedgerEntry, ...]:
        if self.ledger is None or self.is_forked(neighbour):
            return ()
        ours, theirs = self.ledger.position, neighbour.position
        if theirs and theirs.group == ours.group:
            entries = self.ledger.entries_from(theirs.length)
        else:
            entries = self.ledger.entries if ours.supersedes(theirs) else ()
        if entries:
            neighbour.position = ours
        return entries

    def _keep_alive(self, to: Neighbour, subscribe: bool, now: float) -> None:
        removed = to.hello.chassis_id in self.barred and self.standing(to) is Standing.REMOVED
        state = Keepalive(0 if removed else self.table.hash, subscribe, removed), self.position
        due = to.keepalive_at
        if to.told and to.told != state:
            told, position = to.told
            urgent = (told.subscribe, told.removed, position is None) != (subscribe, removed, self.position is None)
            due = now if urgent else min(due, self._rested[1])
        if due <= now:
            self.send(to.session, state[0])
            due = (now // KEEPALIVE + 1) * KEEPALIVE  # the same for all streams, so that an idle agent wakes once
            to.told, to.keepalive_at = state, due
        self.next_flush = min(self.next_flush, due)

    def _pull(self, members: list[Neighbour], now: float) -> None:
        pulling = [each.pull_deadline for each in members if each.pulling and each.pull_deadline > now]
        request = None
        for neighbour in sorted(members, key=lambda neighbour: (neighbour.pull_at, not neighbour.on_tree)):
            if neighbour.pulling and neighbour.pull_deadline <= now:
                neighbour.pull_at = now - LONGEST_LULL_WAIT
                neighbour.note(Event.UNANSWERED)
            due, at_once = (
                neighbour.pull_at,
                MAX_PULLS if self.synced and neighbour.sync in (Sync.NEW, Sync.FIRST_PULL) else 1,
            )
            if -inf < due < inf and self.synced:
                # A mismatch is mostly news still on its way. So wait for a lull, and let one answer settle it for all.
                due, at_once = min(max(due, self._rested[1] + self._settling / 2), due + LONGEST_LULL_WAIT), 1
                if self._agrees(neighbour):
                    due = neighbour.pull_at = inf
            if due > now:
                self.next_flush = min(self.next_flush, due)
            elif not neighbour.pulling and len(pulling) < at_once:
                request = request or Pull(tuple(self.table.versions), tuple(self.table.versions.values()))
                self.send(neighbour.session, replace(request, start=neighbour.pull_start))
                neighbour.pull_at, neighbour.pull_deadline = inf, now + PULL_TIMEOUT
                neighbour.note(Event.PULLED)
                pulling.append(neighbour.pull_deadline)
        self.next_flush = min([self.next_flush, *pulling])


def _cannot_wait_for_tree(mine: SwitchRecord, to: Neighbour, linked: bool) -> bool:
    """A new stream is in nobody's graph until its ends have each other's records.

    And a neighbour that goes by an old layer of ours numbers the link between us from the wrong end.
    """
    return not linked or to.has_my_version < 0 or to.has_my_layer != mine.layer
