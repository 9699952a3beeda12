"""Checking that the kernel, FRR and the ASIC have just what the agent's rows stand for, and mending that."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf

from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.text import natural, printable, some
from ..sonic.asic import read_asic
from ..sonic.db.interface import DatabaseDown, Db, Tables, Write
from ..sonic.effects import Effects
from ..sonic.frr_config import Statement, commands
from ..sonic.jobs import Job
from ..sonic.rows import DesiredRow, RowId, RowProducer, Running
from .event_log import EventLog
from .platform import Platform
from .renewals import Renewals
from .waits import POLL

log = logging.getLogger(__name__)

INTERVAL = 30.0
MANY_ROWS = 200  # with more, a look costs so much that it is taken half as often
SETTLING = 10.0  # after a write or a start of BGP, SONiC's daemons may still be at work
CONFIRMING = 3.0  # a loss counts once two looks this far apart have found it
SLOWEST_REPAIR = 600.0


@dataclass(frozen=True)
class _Look:
    running: Running
    stranded: frozenset[str]


class Audit:
    def __init__(self, platform: Platform, events: EventLog, renewals: Renewals) -> None:
        self.trouble: Reason | None = None  # a row that is lost though it was applied again
        self.stranded: Reason | None = None
        self.job = Job[_Look](platform.submit)
        self._platform = platform
        self._events = events
        self._renewals = renewals
        self._settled = -inf
        self._read_routes = True  # that is costly, so it is done only when addresses changed or something was found
        self._lost: set[RowId] = set()
        self._stale_routes: frozenset[str] = frozenset()
        self._renewed: set[RowId] = set()
        self._next_repair, self._pause = -inf, SETTLING
        self._leftovers: set[Statement] = set()
        self._to_remove: set[Statement] = set()  # by the next look

    def unsettle(self, now: float, writes: Sequence[Write] = ()) -> None:
        self._settled = self.job.due = now + SETTLING
        self._lost, self._stale_routes = set(), frozenset()
        self._leftovers, self._to_remove = set(), set()
        self._read_routes |= any("INTERFACE" in write.table for write in writes)

    def suspect(self, now: float) -> None:
        self.job.by(max(now, self._settled))

    def keep(
        self, rows: Mapping[RowId, str | None], producers: Sequence[RowProducer], config: Tables, now: float
    ) -> None:
        """`rows` are in CONFIG_DB, each with its port, and should be in effect."""
        ended = self.job.poll(now, partial(self._look, config, self._read_routes, self._to_remove))
        if ended is None or now < self._settled:
            return
        self.job.by(now + INTERVAL * (2 if len(rows) > MANY_ROWS else 1))
        has_removed, self._to_remove = bool(self._to_remove), set()
        with suppress(OSError, DatabaseDown):  # a BGP or a Redis that is down has a reason of its own
            look = ended.result()
            by_table = {table: producer for producer in producers for table in producer.ranks}
            known = (row for row in rows if row[0] in by_table and row[1] in config[row[0]])
            held = {row: DesiredRow(config[row[0]][row[1]], rows[row]) for row in known}
            lost = {row: by for row in held if (by := by_table[row[0]].lost_by(row, held[row].fields, look.running))}
            is_catching_up = bool(self._lost - lost.keys())  # a slow daemon, which a repair would only set back
            confirmed = {row: by for row, by in lost.items() if row in self._lost and not is_catching_up}
            if lost.keys() - confirmed.keys() or look.stranded - self._stale_routes:
                self.job.by(now + CONFIRMING)
            self._judge(lost, confirmed, look.stranded)
            leftovers = {each for producer in producers for each in producer.leftovers(config, look.running)}
            if not has_removed:  # else what is still there waits for the next regular look
                self._plan_removal(leftovers, now)
            self._leftovers = leftovers
            if confirmed and now >= self._next_repair:
                writes = [write for row in confirmed for write in by_table[row[0]].renew(row, held[row].fields)]
                writes += [write for producer in producers for _, write in producer.follow_ups(writes, held)]
                self._repair(confirmed, self._renewals.first_half(writes, producers, now), now)

    def _plan_removal(self, leftovers: set[Statement], now: float) -> None:
        self._to_remove = leftovers & self._leftovers
        if leftovers:
            self.job.by(now + (POLL if self._to_remove else CONFIRMING))

    def _remove(self, leftovers: set[Statement]) -> None:
        lines = [*commands(Statement(context, f"no {line}") for context, line in sorted(leftovers))]
        log.info("Removing from FRR what no row stands for: %s", "; ".join(lines))
        try:
            self._platform.bgp.configure(lines)
        except OSError as error:
            log.warning("FRR did not take that: %s", error)

    def _look(self, config: Tables, read_routes: bool, to_remove: set[Statement]) -> _Look:
        platform = self._platform
        if to_remove:
            self._remove(to_remove)
        frr = platform.bgp.running_config()
        asic = read_asic(platform.database) if read_routes else None
        stranded = Effects(platform.database, config).stale_routes if read_routes else ()
        return _Look(Running(platform.kernel.addresses(), frr, asic), frozenset(stranded))

    def _judge(self, lost: dict[RowId, str], confirmed: dict[RowId, str], stale_routes: frozenset[str]) -> None:
        if lasting := [row for row in confirmed if row in self._renewed]:
            self.trouble = ReasonCode.NOT_IN_EFFECT(row="|".join(lasting[0]), part=lost[lasting[0]])
        elif not lost:
            self.trouble, self._renewed, self._next_repair, self._pause = None, set(), -inf, SETTLING
        if stranded := sorted(stale_routes & self._stale_routes, key=natural):
            self.stranded = ReasonCode.STRANDED_ROUTES(routes=printable(some(stranded, 3)))
        elif not stale_routes:
            self.stranded = None
        self._lost, self._stale_routes = set(lost), stale_routes
        self._read_routes = bool(lost or stale_routes)

    def _repair(self, lost: dict[RowId, str], writes: list[Write], now: float) -> None:
        if not self._platform.database.config_loaded():
            return
        # All deletions come first: bgpcfgd announces static routes anew only when it has had none.
        self._platform.database.write(Db.CONFIG, sorted(writes, key=lambda write: write.fields is not None))
        named = some([f"{'|'.join(row)}, which {part} had lost" for row, part in lost.items()], 3)
        self._events.add(f"Repaired {named}", logging.WARNING)
        self._renewed |= lost.keys()
        self._next_repair, self._pause = now + self._pause, min(4 * self._pause, SLOWEST_REPAIR)
        self.unsettle(now)
