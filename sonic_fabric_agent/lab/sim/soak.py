"""Many chaos runs, on every core."""

import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

from .chaos import Chaos
from .invariants import Broken
from .run import quiet_agents


def run_seed(seed: int, tell: Callable[[str], None] = lambda line: None) -> str | None:
    """What went wrong under this seed, if anything."""
    try:
        with quiet_agents():
            Chaos(seed, tell).run()
    except Broken as broken:
        return str(broken)
    except Exception:
        return f"an agent crashed:\n{traceback.format_exc()}"
    return None


def soak(seeds: range, jobs: int | None) -> Iterator[tuple[int, str | None]]:
    with ProcessPoolExecutor(jobs) as pool:
        try:
            yield from zip(seeds, pool.map(run_seed, seeds, chunksize=5), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
