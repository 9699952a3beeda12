"""A quick set of chaos seeds, and proof that the checks catch bugs planted on purpose."""

import subprocess
import sys
from dataclasses import replace

import pytest

from sonic_fabric_agent.admin import upgrade
from sonic_fabric_agent.config import loader
from sonic_fabric_agent.core.allocator import pools, voter
from sonic_fabric_agent.core.decision import addresses, life_cycle
from sonic_fabric_agent.core.model import ledger, records
from sonic_fabric_agent.core.topology import graph
from sonic_fabric_agent.lab.sim.soak import run_seed
from sonic_fabric_agent.runtime.state_file import StateFile
from sonic_fabric_agent.sonic import reconcile


@pytest.mark.parametrize("seed", range(40))
def test_the_promises_hold(seed):
    assert run_seed(seed) is None


@pytest.mark.parametrize("seed", range(40, 70))
def test_the_promises_hold_beside_release_0_1(seed, release_0_1):
    assert run_seed(seed, earlier=release_0_1) is None


def test_a_seed_replays_exactly_in_another_process():
    script = (
        "from sonic_fabric_agent.lab.sim.chaos import Chaos\n"
        "run = Chaos(3, print)\nrun.run()\n"
        "print(run.world.rng.random(), [s.disk.files['state'] for s in run.world.switches.values()])"
    )
    one, other = (
        subprocess.run(
            [sys.executable, "-c", script], env={"PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    )
    assert one == other and b"the faults stop" in one


def allocator_forgets_earlier_leases(patch):
    real = pools.Allocator.__init__
    patch.setattr(pools.Allocator, "__init__", lambda self, settings, leases: real(self, settings, ()))


def silence_retires_a_link(patch):
    patch.setattr(life_cycle, "_moved_away", lambda *_: True)


def a_lost_uplink_stops_counting(patch):
    patch.setattr(records.SwitchRecord, "uplinks", {})
    patch.setattr(addresses, "FLIP_HOLD_DOWN", 0)


def rows_are_written_before_they_are_stored(patch):
    real = StateFile.save
    patch.setattr(StateFile, "save", lambda file, state: real(file, replace(state, ownership=reconcile.Ownership())))


def every_static_route_is_taken_for_ours(patch):
    real = reconcile.sample_rows
    patch.setattr(
        reconcile, "sample_rows", lambda c: real(c) | {("STATIC_ROUTE", key): None for key in c["STATIC_ROUTE"]}
    )


def every_key_file_gives_the_same_key(patch):
    patch.setattr(loader, "parse_keys", lambda text, name: (bytes(32),))


def finalize_asks_only_the_leader(patch):
    patch.setattr(upgrade, "_deciding", lambda context: [context.view.record])


def the_journal_is_compacted_at_level_1(patch):
    patch.setattr(voter, "COMPACTION_LEVEL", 1)


def a_snapshot_leaves_the_leases_out(patch):
    real = ledger.LedgerEntry
    patch.setattr(ledger, "LedgerEntry", lambda *given, objects=(), **more: real(*given, objects=objects[:1], **more))


def layers_are_plain_distance(patch):
    real = graph.assign_layers
    patch.setattr(graph, "assign_layers", lambda cables, tops, lost, _: real(cables, tops, lost, set(cables)))


def a_waiting_port_gives_no_reason(patch):
    patch.setattr("sonic_fabric_agent.core.decision.cycle.Cycle.why", lambda *_, **__: None)


@pytest.mark.parametrize(
    ("plant", "first_seed", "promise"),
    [
        (allocator_forgets_earlier_leases, 0, 1),
        (silence_retires_a_link, 0, 2),
        (a_lost_uplink_stops_counting, 82, 2),
        (rows_are_written_before_they_are_stored, 0, 3),
        (every_static_route_is_taken_for_ours, 0, 4),
        (every_key_file_gives_the_same_key, 0, 5),
        (layers_are_plain_distance, 18, 6),
        (a_waiting_port_gives_no_reason, 0, 7),
        (a_snapshot_leaves_the_leases_out, 0, 1),
        (finalize_asks_only_the_leader, 0, 11),
        (the_journal_is_compacted_at_level_1, 0, 11),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, plant, first_seed, promise):
    plant(monkeypatch)
    verdicts = ((seed, run_seed(seed)) for seed in range(first_seed, first_seed + 150))
    caught = next((seed for seed, verdict in verdicts if verdict and verdict.startswith(f"promise {promise}:")), None)
    assert caught is not None
