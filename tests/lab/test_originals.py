"""`fabric-lab up --daemons sonic`."""

import os

import pytest

from sonic_fabric_agent.lab.sonic_root import BGPMON, DAEMONS, INTFMGRD, VARIABLE

from .helpers import AGENT, TIMEOUT, bgp_starts, fabric_lab, new_lab, output, sound_inside

pytestmark = pytest.mark.lab

UP = ("up", "--spines", "2", "--leaves", "4", "--daemons", "sonic", "--timeout", str(2 * TIMEOUT))


def refusal(folder):
    with new_lab() as lab:
        done = fabric_lab(lab, *UP, env={VARIABLE: str(folder)})
        assert (done.returncode, lab.folder.path.exists()) == (1, False)
    return done.stderr


def test_a_refusal_names_what_is_missing(tmp_path):
    assert f"{VARIABLE} is not set" in refusal("")
    assert "which is not a folder" in refusal(tmp_path / "nowhere")
    for name in set(DAEMONS) - {INTFMGRD, BGPMON}:
        (tmp_path / name).mkdir(parents=True)
    assert f"lacks {INTFMGRD}, {BGPMON}." in refusal(tmp_path)


@pytest.mark.parametrize("sonic", ["originals"], indirect=True)
def test_two_spines_and_four_leaves_answer_on_every_path(sonic):
    with new_lab() as lab:
        up = fabric_lab(lab, *UP, "--keep")
        assert up.returncode == 0, up.stderr
        ping = fabric_lab(lab, "ping")
        assert (ping.returncode, ping.stdout.splitlines()[-1]) == (0, "All 188 pings were answered.")
        assert {bgp_starts(lab, switch) for switch in lab.nodes} == {1}
        sound_inside(lab)

        processes = lab.path("leaf1", "/proc").glob("[0-9]*/cmdline")
        running = {os.path.basename(word) for path in processes for word in command_line(path)}
        assert {"intfmgrd", "bgpcfgd", "bgpmon", "lldp_syncd"} <= running
        assert not sonic.has_asic or {"orchagent", "syncd", "fpmsyncd", "neighsyncd"} <= running
        agent = lab.systemctl("leaf1", "show", AGENT)["MainPID"]
        assert f"{sonic.path}/" in output(lab, "leaf1", "grep", "_swsscommon", f"/proc/{agent}/maps")


def command_line(path):
    try:
        return path.read_text().split("\0")
    except OSError:  # it has ended
        return []
