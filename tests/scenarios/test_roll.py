"""Rolls in the simulator, judged by which switches are off or drained at each moment."""

from dataclasses import replace

import pytest

from sonic_fabric_agent.cli.rolling import Roller
from sonic_fabric_agent.core.api.requests import Drain, FinalizeUpgrade, Pause
from sonic_fabric_agent.core.api.roll import AbortRoll, AdvanceRoll, BeginRoll
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sim.releases import OWN
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.lab.sim.traffic import cut_off

from . import fabrics as f


def roll(world, command, token=1, on="leaf1", watch=lambda: None, **options):
    """`command` is given a switch, and gives an exit status. Returns the names in the order of their commands."""
    ran = []

    def ask(request):
        return world.ask(on, request) if world.switches[on].runtime else "away"

    def start(visit):
        ran.append(visit.name)
        status = command(world.switches[visit.name]) or 0
        return lambda: status

    def sleep(seconds):
        world.clock.run(seconds)
        watch()

    world.ask(on, BeginRoll(token, "command", **options))
    Roller(AdvanceRoll(token, settle=2), ask, start, print, lambda: world.clock.now, sleep, 40).run()
    return ran


def reboot(switch):
    switch.power_off()
    switch.world.clock.after(5, switch.power_on)


def drained(world):
    return [name for name, switch in world.switches.items() if switch.is_shifted]


def preview(world, **options):
    return "\n".join(world.ask("leaf1", BeginRoll(1, "command", dry_run=True, **options)).lines)


def with_servers(spines, leaves, *pairs):
    peering = {f"spine{n + 1}": f.SERVERS_PEER for n in range(spines)}
    world = f.running(two_tiers(spines, leaves, 3), settings=peering)
    for number, pair in enumerate(pairs, 1):
        f.rack(world, f"server{number}", *(f"{leaf}:{4 * spines}" for leaf in pair), server=True)
        world.run_bgp(f"server{number}", 65001)
    f.settle(world)
    return world


def test_a_roll_takes_a_canary_then_batches_and_the_leader_last():
    world = with_servers(4, 6, ("leaf1", "leaf2"), ("leaf3", "leaf4"), ("leaf5", "leaf6"))
    leader, voters, off = f.status(world).leader, {*f.voters(world)}, []

    def watch():
        assert not cut_off(world, {"server1", "server2", "server3"})
        now = {name for name, switch in world.switches.items() if not switch.powered}
        assert len(now & voters) <= 1
        off.extend([now] if now else [])

    ran = roll(world, reboot, watch=watch)
    assert sorted(ran) == sorted(world.switches)
    assert (off[0], ran[-1], max(map(len, off))) == ({"leaf1"}, leader, 3)
    assert not drained(world)
    assert f.status(world).healthy and not f.status(world).warnings


def test_a_failure_halts_it_and_any_switch_resumes_it():
    world = f.running(two_tiers(2, 3))
    with pytest.raises(Refused, match="failed for leaf3, with exit status 3"):
        roll(world, lambda switch: 3 * (switch.name == "leaf3"))
    world.clock.run(1)
    assert drained(world) == ["leaf3"]
    assert "roll-unfinished" in [each.code for each in f.status(world, "spine2").warnings]
    with pytest.raises(Refused, match="Another command is unfinished"):
        world.ask("spine1", BeginRoll(2, "another"))
    ran = roll(world, lambda switch: 0, token=2, on="spine2")
    assert ran[0] == "leaf3" and "leaf2" not in ran and {"spine1", "spine2"} < {*ran}
    world.clock.run(1)
    assert not drained(world) and not f.status(world).warnings


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda switch: switch.power_off(), "leaf2 cannot be reached"),
        (lambda switch: switch.world.unplug(f.end("leaf2:8")), "leaf2 lacks its links on Ethernet8"),
        (lambda switch: switch.world.run_bgp("server1", None), "leaf2 lacks its"),
    ],
)
def test_a_switch_that_is_not_back_with_all_it_had_stays_drained(damage, said):
    world = with_servers(2, 2, ("leaf1", "leaf2"))
    with pytest.raises(Refused, match=f"After 40 s: {said}"):
        roll(world, damage, switches=("leaf2",))
    assert drained(world) == ["leaf2"]
    assert "leaf2" in world.ask("spine1", AbortRoll()).lines[1]
    with pytest.raises(Refused, match="unfinished roll"):
        world.ask("spine1", AbortRoll())


def test_a_command_that_returns_before_the_switch_goes_down_is_waited_for():
    world = f.running(two_tiers(2, 2))

    def watch():
        assert world.switches["spine2"].powered or drained(world) == ["spine2"]

    roll(world, lambda switch: world.clock.after(1.5, lambda: reboot(switch)), switches=("spine2",), watch=watch)
    assert f.status(world).healthy


def test_only_one_roll_runs_and_one_whose_client_is_gone_is_taken_over():
    world = f.running(two_tiers(2, 2))
    answers = f.at_once(world, ("leaf1", BeginRoll(1, "command")), ("leaf2", BeginRoll(2, "command")))
    (refusal,) = (each for each in answers if isinstance(each, Refused))
    assert "Only one runs at a time" in str(refusal)
    assert world.ask("spine1", BeginRoll(3, "command", dry_run=True)).lines[0].startswith("Resume")
    world.ask("spine1", BeginRoll(3, "command"))
    for token, name in enumerate(("leaf1", "leaf2"), 1):
        with pytest.raises(Refused, match="taken over"):
            world.ask(name, AdvanceRoll(token))


def test_single_homed_servers_are_listed_and_their_leaves_go_one_at_a_time():
    world = with_servers(2, 4, ("leaf1",), ("leaf2",), ("leaf3",))
    assert all(f"server{n} on leaf{n}:Ethernet8" in preview(world) for n in (1, 2, 3))

    def watch():
        assert len({*drained(world)} & {"leaf1", "leaf2", "leaf3"}) <= 1

    assert roll(world, reboot, watch=watch)[0] == "leaf4"


def test_any_other_last_path_needs_force_or_no_drain():
    world = f.site()
    with pytest.raises(Refused, match=r"leaf1 is the last path of the .*--force"):
        preview(world)
    assert "leaf1 is the last path" in preview(world, force=True)
    assert "leaf1" not in preview(world, skip=("leaf1",))

    def restart(switch):
        assert not drained(world)
        switch.install(switch.release)

    assert len(roll(world, restart, no_drain=True)) == 4
    world.unplug(f.end("leaf1:8"))
    f.settle(world)
    with pytest.raises(Refused, match="leaf2 is the last path of server1"):  # it is not single-homed by design
        preview(world, switches=("leaf2",))


def test_a_path_that_fails_meanwhile_holds_the_roll_up():
    world = f.running(two_tiers(2, 2))
    with pytest.raises(Refused, match="is the last path of"):
        roll(world, lambda switch: world.ask("leaf1", Drain("spine1")) and 0, switches=("leaf2", "spine2"))
    assert drained(world) == ["spine1"]


def test_a_switch_that_was_drained_stays_so_and_unfit_ones_are_named():
    world = f.running(two_tiers(3, 2))
    world.ask("leaf1", Drain("spine3"))
    assert roll(world, reboot, switches=("spine3",)) == drained(world) == ["spine3"]
    world.ask("leaf1", Pause("leaf2"))
    world.clock.run(1)
    with pytest.raises(Refused, match="leaf2 is paused"):
        preview(world)
    world.switches["leaf2"].power_off()
    world.clock.run(2)
    with pytest.raises(Refused, match=r"cannot be reached: leaf2.*--skip"):
        preview(world)


def test_a_roll_upgrades_a_fabric_from_0_1(release_0_1):
    shape = two_tiers(2, 2)
    world = f.running(replace(shape, nodes={n: replace(e, agent=str(release_0_1)) for n, e in shape.nodes.items()}))
    world.switches["leaf1"].install(OWN)
    f.settle(world)
    assert len(roll(world, lambda switch: switch.install(OWN), no_drain=True)) == 4
    world.ask("leaf1", FinalizeUpgrade())
    world.clock.run(1)
    assert f.known(world, "leaf1").ledger.level == 2
