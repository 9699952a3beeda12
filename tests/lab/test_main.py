"""What `fabric-lab` does without root."""

import json
import os

import click
import pytest
from click.testing import CliRunner

from sonic_fabric_agent.lab.main import main

from .helpers import EXAMPLES


def fabric_lab(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("up", "either a topology file, or both"),
        ("up --spines 2", "either a topology file, or both"),
        ("simulate lab.yml --spines 2 --leaves 2", "either a topology file, or both"),
        ("simulate --spines 0 --leaves 2", "--spines"),
        ("simulate --spines 2 --leaves 99999999999", "1<=x<=1024"),
        ("simulate --spines 1000 --leaves 1000", "1,000,000 cables, and the limit is 50,000"),
        ("export --spines 99999999999 --leaves 2 --folder f --image i", "1<=x<=1024"),
        ("up --spines 2 --leaves 255", "257 nodes, and the limit is 256"),
        ("bench --spines 2 --leaves 253", "257 nodes, and the limit is 256"),
        ("up no-such-file.yml", "no-such-file.yml: cannot be read"),
        ("simulate --spines 1 --leaves 1 --top-spine top*", "matches no switch"),
        ("down --lab ../etc", "cannot name a lab"),
        ("--lab .. down", "cannot name a lab"),
    ],
)
def test_bad_usage_exits_2(arguments, says):
    result = fabric_lab(*arguments.split())
    assert (result.exit_code, says in result.stderr) == (2, True), result.stderr


def test_every_count_has_a_limit():
    options = [option for command in main.commands.values() for option in command.params]
    counts = [option for option in options if isinstance(option.type, click.types.IntParamType)]
    assert {option.name for option in counts if getattr(option.type, "max", None) is None} == {"seed"}


def test_without_root_the_lab_points_to_the_simulator(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    result = fabric_lab("wait")
    assert (result.exit_code, "fabric-lab simulate" in result.stderr) == (1, True)


def test_simulate_prints_the_switches():
    result = fabric_lab("simulate", str(EXAMPLES / "three-tiers.clab.yml"), "--seed", "3", "-o", "json")
    layers = {switch["name"]: switch["layer"] for switch in json.loads(result.stdout)["switches"]}
    assert (result.exit_code, layers["top1"], layers["a-spine2"], layers["b-leaf1"]) == (0, 0, 1, 2)


def test_simulate_exits_1_with_the_reasons(tmp_path):
    (tmp_path / "lab.yml").write_text("topology: {nodes: {a: , b: }, links: [{endpoints: ['a:eth1', 'b:eth1']}]}")
    result = fabric_lab("simulate", str(tmp_path / "lab.yml"), "-o", "json")
    assert (result.exit_code, "top spine" in result.stderr) == (1, True)
    assert {switch["state"] for switch in json.loads(result.stdout)["switches"]} == {"waiting"}
