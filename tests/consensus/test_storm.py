import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.consensus import stock
from tests.consensus.cluster import Unsafe
from tests.consensus.storm import Storm

SEEDS = range(int(os.environ.get("RAFT_SEEDS", 20)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_group_stays_safe_and_recovers(seed):
    storm = Storm(seed)
    storm.rage(60)
    storm.calm(20)
    for _ in range(5):  # a power cut may still be waiting for a write on each disk
        for leader in storm.leading():
            storm[leader].propose(b"after")
        storm.calm(6)
    (leader,) = storm.leading()
    assert storm[leader].idle_leader
    assert storm.history[-1] == b"after"
    for voter in storm.voters(leader):
        assert storm.applied[voter] == storm.history


def test_the_group_stays_safe_when_voters_are_wiped():
    commits = 0
    for seed in SEEDS:
        storm = Storm(seed, wipes=True)  # these can cost the quorum for good, so recovery is not asked for
        storm.rage(60)
        commits += len(storm.history)
    assert commits > 10 * len(SEEDS)


def test_the_storm_is_rough_enough_to_find_a_missing_rule(monkeypatch):
    stock.truncate_on_every_append(monkeypatch)
    with pytest.raises(Unsafe):
        for seed in range(50):
            Storm(seed).rage(60)


def test_a_run_does_not_depend_on_the_hash_seed():
    program = "from tests.consensus.storm import Storm; s = Storm(1); s.rage(30); print(s.trace.hexdigest())"
    here = Storm(1)
    here.rage(30)
    for hash_seed in "12":
        there = subprocess.run(
            [sys.executable, "-c", program],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            check=True,
        )
        assert there.stdout.strip() == here.trace.hexdigest()
