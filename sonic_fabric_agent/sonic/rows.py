"""Rows of CONFIG_DB as the agent wants them, and the interface of whatever produces them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..core.model.intent import DesiredState
from .asic import Asic
from .db.interface import Row, Tables, Write
from .effects import Effects, Wait
from .frr_config import Statement, parse
from .kernel import Addresses

RowId = tuple[str, str]
METADATA: RowId = ("DEVICE_METADATA", "localhost")


@dataclass(frozen=True, slots=True)
class DesiredRow:
    fields: Row
    port: str | None = None  # None for a row of the whole switch


DesiredRows = Mapping[RowId, DesiredRow]


class Conflict(NamedTuple):
    """An operator's row that is in the way of a port or, with no port, of the whole switch."""

    port: str | None
    row: RowId
    fix: str


@dataclass(frozen=True)
class Running:
    """What the rows stand for, as the switch has it now."""

    addresses: Addresses
    running_config: str
    asic: Asic | None = None

    @cached_property
    def frr(self) -> frozenset[str]:
        return frozenset(line.strip() for line in self.running_config.splitlines())

    @cached_property
    def statements(self) -> set[Statement]:
        return parse(self.running_config)

    @cached_property
    def within(self) -> Mapping[str, list[str]]:
        """FRR's lines, by the line that opens their part of its configuration."""
        parts: dict[str, list[str]] = {}
        for context, line in self.statements:
            parts.setdefault(context[-1] if context else "", []).append(line)
        return parts

    def has_statement(self, start: str) -> bool:
        """Whether a line of FRR's begins with these words."""
        return start in self.frr or any(line.startswith(f"{start} ") for line in self.frr)


class RowProducer(ABC):
    """Knows some tables of CONFIG_DB: what belongs in them, and the habits of the daemons that read them."""

    # The tables that it writes. Rows are added in the order of these ranks, and deleted in reverse.
    ranks: ClassVar[Mapping[str, int]]
    reads: ClassVar[tuple[str, ...]] = ()  # other tables of CONFIG_DB
    pause_after_deletion: ClassVar[float] = 0  # how long its daemon needs to see that a row has gone

    @abstractmethod
    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows: ...

    def claims(self, desired: DesiredState, config: Tables) -> Mapping[RowId, str | None]:
        """Rows that may be changed or removed although they are not on the agent's list, each with its port."""
        return {}

    def conflicts(self, wanted: DesiredRows, config: Tables, theirs: list[RowId]) -> Iterable[Conflict]:
        return ()

    def rank(self, row: RowId) -> int:
        return self.ranks[row[0]]

    def is_distinctive(self, row: RowId) -> bool:
        """Whether a row that equals a former one of ours must be ours. A flag looks the same whoever set it."""
        return "|" in row[1]

    def serves_gossip(self, row: RowId) -> bool:
        """Such a row is looked after on a held switch too, so that the switch can say why it is held."""
        return False

    def upsert(self, row: RowId, fields: Row, actual: Row | None) -> list[Write]:
        wrong = wrong_fields(fields, actual)
        return [Write(*row, wrong)] if wrong or actual is None else []

    def release_write(self, row: RowId) -> Write | None:
        """For a row that is SONiC's, with only some fields ours: the write that gives those up."""
        return None

    def remove(self, row: RowId, config: Tables, stale: Collection[RowId]) -> list[Write]:
        if (write := self.release_write(row)) is None:
            return [Write(*row, None)]
        actual = config[row[0]][row[1]]
        return [write] if wrong_fields(write.fields or {}, actual) or actual.keys() & write.unset else []

    def follow_ups(self, writes: list[Write], wanted: DesiredRows) -> Iterable[tuple[int, Write]]:
        """Further writes that these call for, each with its rank."""
        return ()

    def waits(self, writes: Sequence[Write], config: Tables, effects: Effects) -> Iterable[Wait]:
        """What must have taken effect before some of these writes are made."""
        return ()

    def maintenance(self, row: RowId) -> Row:
        """The values that SONiC's own maintenance commands give to a row of ours. They are no damage."""
        return {}

    def address_in(self, row: RowId, config: Tables) -> str | None:
        """The address or prefix that the row is about, if an agent on some switch might have written such a row."""
        return None

    def lost_by(self, row: RowId, fields: Row, running: Running) -> str | None:
        """The part of the switch that lacks what the row stands for."""
        return None

    def leftovers(self, config: Tables, running: Running) -> Iterable[Statement]:
        """What FRR still has of rows that have gone. No write to CONFIG_DB could remove it."""
        return ()

    def renew(self, row: RowId, fields: Row) -> list[Write]:
        """The writes that make SONiC apply the row again."""
        return [Write(*row, fields)]


def wrong_fields(fields: Row, actual: Row | None) -> dict[str, str]:
    return {name: value for name, value in fields.items() if (actual or {}).get(name) != value}
