"""A seed of the ECMP hash for each layer.

SONiC takes the seed from the switch's type, which is the same on every switch from the factory. With one seed in two
layers, all flows that chose one uplink choose alike again, and other uplinks idle.
"""

from contextlib import suppress
from math import inf

from .db.interface import Database, DatabaseDown, Tables

TABLE, _KEY, _FIELD = "SWITCH_TABLE", "switch", "ecmp_hash_seed"
SEEDS = 25, 10, 0, 5  # the first three are SONiC's own for a spine, a leaf and a top-of-rack switch
RETRY = 10.0


def read_seed(tables: Tables) -> int | None:
    seed = tables[TABLE].get(_KEY, {}).get(_FIELD, "")
    return int(seed) if seed.isascii() and seed.isdigit() and len(seed) < 10 else None


class HashSeed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._asked: tuple[int | None, float] = None, -inf

    def keep(self, layer: int, current: int | None, now: float) -> float:
        """Returns when to look again. Each start of swss sets SONiC's seed, so ours must come after that."""
        wanted = SEEDS[layer % len(SEEDS)]
        if current in (None, wanted):
            self._asked = None, -inf
            return inf
        if self._asked[0] != wanted or now >= self._asked[1]:
            self._asked = wanted, now + RETRY
            with suppress(DatabaseDown):
                self._database.produce(TABLE, _KEY, {_FIELD: str(wanted)})
        return self._asked[1]
