"""`fabricctl roll` with real commands, on a simulated fabric."""

import signal
from dataclasses import replace

import pytest

from sonic_fabric_agent.cli.commands import roll as command
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from tests.scenarios import fabrics as f


@pytest.fixture
def roll(fabricctl, monkeypatch):
    shape = two_tiers(2, 2)
    odd = replace(shape.nodes["leaf2"], hostname="a;b $(c)")
    fabricctl.world = f.running(replace(shape, nodes={**shape.nodes, "leaf2": odd}))
    start = command._start

    def start_and_wait(*arguments):  # the simulated clock must not run ahead of it
        running = start(*arguments)
        running.__self__.wait()
        return running

    monkeypatch.setattr(command, "_start", start_and_wait)
    monkeypatch.setattr(command.time, "sleep", fabricctl.world.clock.run)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return lambda *arguments, **options: fabricctl("roll", "--settle", 1, *arguments, **options)


def test_it_halts_and_resumes_and_the_command_is_told_the_switch(roll, fabricctl, tmp_path):
    world, log = fabricctl.world, tmp_path / "log"
    script = (
        "--",
        "sh",
        "-c",
        f"echo $FABRIC_SWITCH $FABRIC_LOOPBACK >>{log}; [ $FABRIC_SWITCH != spine2 ] || [ -e {log}.ok ]",
    )
    assert "Give --yes" in roll(*script, status=1).err and roll("--dry-run", *script) and not log.exists()
    assert "failed for spine2, with exit status 1" in roll("--yes", *script, status=1).err
    assert world.switches["spine2"].is_shifted
    assert "--resume" in roll("--yes", "--", "true", status=1).err
    log.with_suffix(".ok").touch()
    assert roll("--yes", *script).out.endswith("Done.\n")
    names = {"leaf1": "leaf1", "leaf2": world.nodes["leaf2"].mac, "spine1": "spine1", "spine2": "spine2"}
    told = {name: f"{shown} {f.record(world, name).lease.loopback_v4}" for name, shown in names.items()}
    assert sorted(log.read_text().splitlines()) == sorted([*told.values(), told["spine2"]])


def test_bad_input_changes_nothing(roll):
    assert "after --" in roll("leaf1", "true", status=2).err
    assert "is no program here" in roll("--", "no-such-program", status=2).err
    assert "No switch has the name" in roll("leaf9", "--", "true", status=1).err
    assert "unfinished roll" in roll("--abort", "--yes", status=1).err
