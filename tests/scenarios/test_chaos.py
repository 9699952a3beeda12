"""A quick set of chaos seeds, and proof that the checks catch bugs planted on purpose."""

import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest

from sonic_fabric_agent.admin import decommission, local_changes, lock, roll_steps, upgrade
from sonic_fabric_agent.admin.context import Context
from sonic_fabric_agent.admin.operations import OPERATIONS
from sonic_fabric_agent.config import loader
from sonic_fabric_agent.core.allocator import pools, voter
from sonic_fabric_agent.core.api.requests import Command
from sonic_fabric_agent.core.decision import addresses, life_cycle
from sonic_fabric_agent.core.decision.forecast import Forecast
from sonic_fabric_agent.core.model import ledger, records
from sonic_fabric_agent.core.topology import layers
from sonic_fabric_agent.core.topology.service import Kind, Service
from sonic_fabric_agent.lab.sim.chaos import Chaos
from sonic_fabric_agent.lab.sim.command_checks import CommandChecks
from sonic_fabric_agent.lab.sim.commands import CommandChaos
from sonic_fabric_agent.lab.sim.invariants import Broken
from sonic_fabric_agent.lab.sim.lifecycle_checks import COMMANDS as LIFECYCLE
from sonic_fabric_agent.lab.sim.lifecycle_checks import Lifecycle
from sonic_fabric_agent.lab.sim.operator import any_command, edge_of
from sonic_fabric_agent.lab.sim.releases import release_in
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.lab.sim.soak import run_seed, verdict_of
from sonic_fabric_agent.runtime import supervision
from sonic_fabric_agent.runtime.state_file import StateFile
from sonic_fabric_agent.sonic import hash_seed, reconcile
from tests.scenarios import fabrics as f


@pytest.mark.parametrize("seed", [*range(60), 7582])  # in the last, the founder cannot see a switch that went back
def test_the_promises_hold(seed):
    assert run_seed(seed) is None


@pytest.mark.parametrize("seed", range(40, 70))
def test_the_promises_hold_beside_release_0_1(seed, release_0_1):
    assert verdict_of(Chaos(seed, earlier=release_in(release_0_1))) is None


def test_a_seed_replays_exactly_in_another_process():
    script = (
        "from sonic_fabric_agent.lab.sim.chaos import Chaos\n"
        "from sonic_fabric_agent.lab.sim.commands import CommandChaos\n"
        "for run in (Chaos(3, print), CommandChaos(3, print)):\n"
        "    run.run()\n"
        "    print(run.world.rng.random(), [s.disk.files['state'] for s in run.world.switches.values()])"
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
    patch.setattr(pools.Allocator, "__init__", lambda self, settings, _, *more: real(self, settings, (), *more))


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
    real = ledger.Ledger._rebase

    def rebase(self, first, hash_):
        real(self, replace(first, objects=first.objects[:1]) if first.hash else first, hash_)

    patch.setattr(ledger.Ledger, "_rebase", rebase)


def layers_are_plain_distance(patch):
    real = layers.assign_layers
    patch.setattr(layers, "assign_layers", lambda cables, tops, lost, _: real(cables, tops, lost, set(cables)))


def bgp_is_restarted_at_once(patch):
    patch.setattr(supervision, "withdrawal", lambda effects: ())


def every_layer_has_one_seed(patch):
    patch.setattr(hash_seed, "SEEDS", (10,))


def a_waiting_port_gives_no_reason(patch):
    patch.setattr("sonic_fabric_agent.core.decision.cycle.Cycle.why", lambda *_, **__: None)


@pytest.mark.parametrize(
    ("plant", "first_seed", "promise"),
    [
        (allocator_forgets_earlier_leases, 0, 1),
        (silence_retires_a_link, 3, 2),
        (a_lost_uplink_stops_counting, 137, 2),
        (rows_are_written_before_they_are_stored, 0, 3),
        (every_static_route_is_taken_for_ours, 0, 4),
        (every_key_file_gives_the_same_key, 12, 5),
        (layers_are_plain_distance, 18, 6),
        (a_waiting_port_gives_no_reason, 0, 7),
        (bgp_is_restarted_at_once, 0, 9),
        (every_layer_has_one_seed, 0, 9),
        (a_snapshot_leaves_the_leases_out, 50, 7),
        (finalize_asks_only_the_leader, 92, 11),
        (the_journal_is_compacted_at_level_1, 77, 11),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, plant, first_seed, promise):
    plant(monkeypatch)
    require_caught(Chaos, first_seed, promise)


def require_caught(trial, first_seed, promise):
    verdicts = ((seed, verdict_of(trial(seed))) for seed in range(first_seed, first_seed + 150))
    caught = next((seed for seed, verdict in verdicts if verdict and verdict.startswith(f"promise {promise}:")), None)
    assert caught is not None


def commands_take_no_lock(patch):
    patch.setattr(lock, "acquire", lambda *_, **__: iter(()))


def previews_leave_the_links_out(patch):
    patch.setattr(Forecast, "link_lines", lambda _: [])


def done_is_said_before_anything_is_stored(patch):
    patch.setattr(Context, "replace_file", lambda *_: None)
    patch.setattr(local_changes, "EFFECT_TIMEOUT", 0)


def the_guard_forgets_the_outside(patch):
    real = Forecast.losses
    patch.setattr(Forecast, "losses", lambda self: {each for each in real(self) if each.kind is not Kind.OUTSIDE})


def status_forgets_traffic(patch):
    patch.setattr(Service, "outages", lambda _: ())
    patch.setattr(Forecast, "losses", lambda _: set())
    patch.setattr(CommandChecks, "given_up", lambda self, _: self.clients() | {"server1", "the outside"})


def a_filtered_row_is_not_closed(patch):
    patch.setattr("sonic_fabric_agent.sonic.bgpcfgd.render._closed", lambda fields, *_: fields)


def bfd_ignores_the_far_end(patch):
    patch.setattr("sonic_fabric_agent.lab.sim.operator._SETTINGS", {"bfd": ("true",)})  # or it is rarely on
    patch.setattr(addresses, "follows_bfd", lambda cycle, link: link.to_switch and addresses.can_bfd(cycle))


def auto_drain_takes_any_link(patch):
    for rule in (
        "admin.auto_drain.obstacle",
        "core.decision.auto_drain.obstacle",
        "core.decision.auto_drain._are_needed",
    ):
        patch.setattr(f"sonic_fabric_agent.{rule}", lambda *_: None)


@pytest.mark.parametrize(
    ("plant", "first_seed", "promise"),
    [
        (auto_drain_takes_any_link, 2, 8),
        (a_filtered_row_is_not_closed, 0, 10),
        (bfd_ignores_the_far_end, 2, 9),
        (commands_take_no_lock, 1, 8),
        (previews_leave_the_links_out, 4, 8),
        (done_is_said_before_anything_is_stored, 5, 8),
        (the_guard_forgets_the_outside, 30, 8),
        (status_forgets_traffic, 1, 9),
    ],
)
def test_a_bug_planted_in_a_command_is_caught(monkeypatch, plant, first_seed, promise):
    plant(monkeypatch)
    require_caught(CommandChaos, first_seed, promise)


def a_roll_does_not_drain(monkeypatch):
    monkeypatch.setattr(roll_steps, "_drain", lambda *_: iter(()))


def decommission_keeps_the_key(monkeypatch):
    monkeypatch.setattr(decommission, "_rotate", lambda context, *_: (yield from context.sleep(0)) or ())


@pytest.mark.parametrize(("plant", "promise"), [(a_roll_does_not_drain, 8), (decommission_keeps_the_key, 5)])
def test_a_bug_planted_in_a_roll_or_a_decommission_is_caught(monkeypatch, plant, promise):
    plant(monkeypatch)
    with pytest.raises(Broken) as broken:
        for seed in range(10):
            Lifecycle(f.watched(f.site(seed)), Random(seed), print).run()
    assert broken.value.promise == promise


def test_the_operator_gives_every_command():
    world, rng = f.world_of(two_tiers(2, 2)), Random(0)
    given = {type(any_command(world, rng, None, [edge_of("leaf1", "Ethernet8")])) for _ in range(2000)}
    assert given | {*LIFECYCLE} == {
        request for request, each in OPERATIONS.items() if each.public and issubclass(request, Command)
    }
