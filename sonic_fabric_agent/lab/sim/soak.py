"""Many chaos runs, on every core."""

import gc
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .chaos import Chaos
from .commands import CommandChaos
from .invariants import Broken
from .releases import release_in
from .run import quiet_agents


def run_seed(seed: int, tell: Callable[[str], None] = lambda line: None, earlier: Path | None = None) -> str | None:
    """What went wrong under this seed, if anything. `earlier` is a checkout of release 0.1 to upgrade from."""
    if earlier:
        return verdict_of(Chaos(seed, tell, release_in(earlier)))
    return verdict_of(CommandChaos(seed, tell) if seed % 2 else Chaos(seed, tell))


def verdict_of(trial: Chaos | CommandChaos) -> str | None:
    try:
        with quiet_agents():
            trial.run()
    except Broken as broken:
        return str(broken)
    except Exception:
        return f"an agent crashed:\n{traceback.format_exc()}"
    return None


def soak(seeds: range, jobs: int | None, earlier: Path | None) -> Iterator[tuple[int, str | None]]:
    with ProcessPoolExecutor(jobs, initializer=partial(gc.set_threshold, 100_000)) as pool:
        try:
            yield from zip(seeds, pool.map(partial(run_seed, earlier=earlier), seeds, chunksize=5), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
