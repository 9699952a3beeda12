"""Each of samples/ is a spine's folder and a backup. Every later version must open them: never regenerate them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.cli.backup_file import as_document, read_backup
from sonic_fabric_agent.cli.site_file import SiteFile
from sonic_fabric_agent.config.credentials import certificate_in
from sonic_fabric_agent.config.directory import StateDirectory
from sonic_fabric_agent.core.api.requests import CheckSite, GetBackup, SiteCheck
from sonic_fabric_agent.core.api.roll import AbortRoll
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.lab.sim.disk import MemoryDisk
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.runtime.roll_file import RollFile
from sonic_fabric_agent.runtime.state_file import StateFile
from tests.scenarios import fabrics as f

SAMPLES = Path(__file__).parent / "samples/format-1"
TOPOLOGY = cabled([("spine1", "leaf1"), ("spine1", "server1")], ["spine1"])
CLOSED = {"asn": "23456", "admin_status": "down"}
BACKUP = (SAMPLES / "backup.json").read_bytes()


def booted_from(samples):
    world = f.world_of(TOPOLOGY, seed=99, off=["leaf1", "server1"])
    files = (path for path in samples.iterdir() if path.suffix not in (".json", ".yaml"))
    world.switches["spine1"].disk.files = {path.name: path.read_bytes() for path in files}
    world.power_on()
    f.settle(world)
    return world


@pytest.mark.parametrize(
    ("folder", "first_free"), [("format-1", 3), ("format-2", 3), ("format-2-site", 2), ("format-2-routing", 3)]
)
def test_a_stored_folder_restores_its_rows_and_goes_on_leasing(folder, first_free):
    samples = SAMPLES.with_name(folder)
    world = booted_from(samples)
    stored = json.loads((samples / "rows.json").read_text())
    if folder != "format-1":  # at level 2, the row of a server's session is closed
        stored |= {
            key: row | CLOSED for key, row in stored.items() if isinstance(row, dict) and row.get("asn") == "65001"
        }
    assert f.in_every_release(f.rows(world, "spine1")) == f.in_every_release(stored)
    assert world.ask("spine1", GetBackup()) == read_backup((samples / "backup.json").read_bytes(), "backup.json")
    assert not any(name.endswith(".damaged") for name in world.switches["spine1"].disk.files)

    newcomer = f.rack(world, "leaf2", "spine1:8")
    newcomer.disk.files["fabric.key"] = (samples / "fabric.key").read_bytes()
    newcomer.power_on()
    f.settle(world)
    assert f.record(world, "leaf2").lease.loopback_v4 == f"100.127.0.{first_free}"


def test_a_stored_site_still_matches_its_file_and_is_in_force():
    samples = SAMPLES.with_name("format-2-site")
    world, file = booted_from(samples), SiteFile(samples / "site.yaml")
    file.check()
    found = world.ask("spine1", CheckSite(file.site, file.settings))
    assert found == SiteCheck((), ("leaf1 has not applied revision 1 of the site.",))  # it is switched off
    ports = world.switches["spine1"].database.config["PORT"]
    assert (ports["Ethernet0"]["fec"], ports["Ethernet4"]["mtu"]) == ("rs", "9000")


def test_no_cut_or_changed_byte_of_a_state_file_goes_unnoticed():
    data = (SAMPLES / "state").read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]):
            disk = MemoryDisk({"state": damaged})
            assert StateFile(disk).load() is None and disk.files["state.damaged"] == damaged


def test_a_backup_survives_windows():
    backup = read_backup(BACKUP.decode().replace("\n", "\r\n").encode("utf-16"), "b")
    assert read_backup(json.dumps(as_document(backup)).encode(), "b") == backup == read_backup(BACKUP, "b")


@given(st.data())
def test_an_edited_backup_is_read_or_refused_in_one_line(data):
    document = json.loads(BACKUP)
    part = data.draw(st.sampled_from([document, document["settings"], document["leases"][0]]))
    part[data.draw(st.sampled_from([*part, "extra"]))] = data.draw(
        st.sampled_from([None, -1, 2**70, "\x1b", [], [[]], {}])
    )
    try:
        assert read_backup(json.dumps(document).encode(), "b").leases
    except BadInput as error:
        assert str(error).startswith("b: ") and str(error).isprintable()


def test_the_folder_is_private_and_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    folder = StateDirectory(tmp_path / "agent")
    folder.replace("state", b"old")
    folder.append("journal", b"a")
    folder.append("journal", b"b")

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        folder.replace("state", b"new")
    assert {path.name: path.read_bytes() for path in folder.path.iterdir()} == {"state": b"old", "journal": b"ab"}
    assert not any(path.stat().st_mode & 0o077 for path in (folder.path, *folder.path.iterdir()))


def test_a_backup_of_level_1_has_no_field_that_release_0_1_lacks():
    assert as_document(read_backup(BACKUP, "backup.json")) == json.loads(BACKUP)


def test_a_stored_roll_is_read_and_stored_operators_keep_their_access():
    samples, world = SAMPLES.with_name("format-2-operators"), f.world_of(two_tiers(2, 2))
    world.switches["leaf1"].disk.files |= {name: (samples / name).read_bytes() for name in ("roll", "state", "ledger")}
    world.switches["leaf1"].power_on()
    world.clock.run(2)
    ledger = f.known(world, "leaf1").ledger
    assert certificate_in(ledger.operators["alice"].certificate, "")[0] == "alice" and ledger.endorsements.steps
    assert "It has not finished leaf2, " in world.ask("leaf1", AbortRoll(dry_run=True)).lines[0]


def test_a_later_releases_roll_is_left_untouched():
    disk = MemoryDisk({"roll": b"\x08\x02more"})
    with pytest.raises(Refused, match="later release"):
        RollFile(disk).save(None)
    assert disk.files == {"roll": b"\x08\x02more"}
