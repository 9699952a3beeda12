"""That the benchmark measures what it says. How fast anything is, no test asks."""

import json
import os

import pytest
from click.testing import CliRunner

from sonic_fabric_agent.core.gossip import protocol
from sonic_fabric_agent.lab.bench import fabric, growth
from sonic_fabric_agent.lab.bench.command import summarise
from sonic_fabric_agent.lab.main import main
from sonic_fabric_agent.lab.sim.shapes import three_tiers, two_tiers
from sonic_fabric_agent.lab.sim.world import World

from .helpers import AGENT


@pytest.fixture(autouse=True)
def own_signals(monkeypatch):
    monkeypatch.setattr("sonic_fabric_agent.lab.main._clean_up_when_interrupted", lambda: None)


def bench(*options):
    result = CliRunner().invoke(main, ["--lab", f"test-bench-{os.getpid()}", "bench", *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_ratio_is_that_of_the_medians():
    runs = [{"cold_start": {"seconds": ours, "baseline_seconds": base}} for ours, base in ((9, 2), (6, 5), (7, 4))]
    spread = {"seconds": [6, 9], "baseline_seconds": [2, 5]}
    assert summarise(runs) == {"cold_start": {"seconds": 7, "baseline_seconds": 4, "ratio": 1.75, "spread": spread}}


@pytest.mark.parametrize("shape", [two_tiers(8, 12), three_tiers(4, 2, 3, 10)], ids=["two tiers", "three tiers"])
@pytest.mark.parametrize("pace", [protocol.PACE_PER_SWITCH, 1], ids=["small", "at the pace of the largest fabrics"])
def test_a_flap_seldom_brings_a_record_more_than_three_times(monkeypatch, shape, pace):
    """A record that crosses a change of the tree can be stranded. Then several neighbours pull it at once."""
    monkeypatch.setattr(protocol, "PACE_PER_SWITCH", pace)
    deliveries = []
    for seed in range(4):
        world = World(shape, seed)
        world.power_on(spread=1.0)
        assert world.settle() == []
        deliveries.append(growth.flaps(world))
    *usual, worst = sorted(deliveries)
    assert {*usual} <= {1, 2, 3} and worst < 8  # flooding would bring one from each neighbour


def test_the_simulated_benchmark_prints_a_table():
    rows = [line.split() for line in bench("--simulate", "--switches", "20", "--servers", "2").splitlines()]
    assert ["29", "switches", "links", "100"] in rows and ["29", "switches", "servers", "42"] in rows


@pytest.mark.lab
def test_every_measure_is_reported_and_the_baseline_has_no_agent(monkeypatch):
    agents, cold_start = [], fabric.Run._cold_start

    def watched(run):
        figures = cold_start(run)
        agents.append((run.lab.folder.disk("leaf1") / f"var/log/{AGENT}.log").exists())
        return figures

    monkeypatch.setattr(fabric.Run, "_cold_start", watched)
    small = "--spines", "2", "--leaves", "2", "--neighbours", "2", "--runs", "1", "--watch", "1", "--churn", "1"
    report = json.loads(bench(*small, "-o", "json"))
    assert agents == [True, False]
    for measure in (report["cold_start"], report["leaf_join"], report["silent_link"], report["bgp_restart"]):
        assert measure["ratio"] == pytest.approx(measure["seconds"] / measure["baseline_seconds"], abs=0.01)
    phases = {name: value for name, value in report["phases"].items() if name != "spread"}
    assert list(phases) == ["boot", "lldp", "handshake", "founding", "lease", "bgp_restart", "routes"]
    assert sum(phases.values()) == pytest.approx(report["cold_start"]["seconds"], abs=0.01)
    assert min(report[name]["seconds"] for name in ("status", "row_repair", "flush_repair", "failover")) > 0
    assert min(report["cpu_packets"]["per_second"], report["idle_agent"]["resident_mb"]) > 0
    assert min(report["lossy_link"][f"seconds_at_{loss}_percent"] for loss in (10, 2)) > 0
    assert report["member_reboot"]["bgp_starts"] == 1
    assert report["bgp_restart"]["unnumbered_seconds"] > 0
    assert min(report["churn"][name] for name in ("faults", "resident_mb_halfway", "resident_mb_after")) > 0
