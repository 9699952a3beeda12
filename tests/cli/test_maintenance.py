"""Drains, shut ports, events and backups, as they are typed."""

import errno
import json

import pytest

from tests.scenarios import fabrics as f


@pytest.fixture
def world(fabricctl):
    fabricctl.world = f.site()
    return fabricctl.world


def test_a_link_is_drained_and_its_port_shut_and_both_are_undone(world, fabricctl):
    before = f.all_rows(world)
    assert "ends its BGP sessions" in fabricctl("drain", "spine1:Ethernet4", "--wait", "--yes").out
    assert "goes down" in fabricctl("port", "shut", "spine1", "Ethernet4", "--yes").out
    assert not world.has_carrier(f.end("spine1:4"))
    fabricctl("port", "unshut", "spine1", "Ethernet4", "--yes")
    fabricctl("undrain", f"{world.nodes['spine1'].mac}:Ethernet4", "--yes")
    f.settle(world)
    assert f.all_rows(world) == before


@pytest.mark.parametrize("name", ["", " "])
@pytest.mark.parametrize(
    "command", ["drain {}", "undrain {}", "pause {}", "unconfigure {}", "remove {}", "port shut {} Ethernet0"]
)
def test_an_empty_name_does_not_mean_this_switch(world, fabricctl, command, name):
    assert "empty" in fabricctl(*(word.format(name) for word in command.split()), "--yes", status=2).err


def test_a_change_that_must_wait_is_not_done(world, fabricctl):
    fabricctl("pause", "leaf2", "--yes")
    out = fabricctl("port", "exclude", "leaf2", "Ethernet0", "--yes").out
    assert out.endswith("Pending: The rows of leaf2 follow when it is resumed.\n") and "Done" not in out


def test_status_fails_with_both_spines_drained(world, fabricctl):
    fabricctl("drain", "spine1", "--yes")
    fabricctl("drain", "spine2", "--yes", "--force")
    world.clock.run(2)
    assert "no working, undrained path" in fabricctl("status", status=1).out


def test_events_of_one_switch_and_since_a_time(world, fabricctl):
    def events(*options):
        return json.loads(fabricctl("events", "-n", 1000, "-o", "json", *options).out)["events"]

    world.clock.run(60)
    since = world.switches["leaf1"].time_of_day()
    fabricctl("drain", "spine1", "--yes")
    assert {event["switch"] for event in events("--switch", "spine2")} == {"spine2"}
    assert events("--since", since) == [event for event in events() if event["at"] >= since] != []
    assert "10m" in fabricctl("events", "--since", "lately", status=2).err


def test_a_backup_onto_a_full_disk_leaves_the_last_one(world, fabricctl, tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (folder := tmp_path / "backups").mkdir()
    (folder / "fabric.json").write_text("the last one")
    monkeypatch.setattr("os.fsync", no_room)
    assert "No space left" in fabricctl("backup", folder / "fabric.json", status=1).err
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"fabric.json": "the last one"}
