"""The files that repeat what the code says."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from sonic_fabric_agent.config.parsers import parse_settings
from sonic_fabric_agent.config.schema import EDGE_KEYS, FOUNDING_KEYS, LOCAL_KEYS, PORT_KEYS, sample
from sonic_fabric_agent.core.model.config import LocalConfig

ROOT = Path(__file__).parents[2]
SAMPLE = (ROOT / "examples/agent.toml").read_text()
UNCOMMENTED = re.sub(r"(?m)^#(?=\w+ = |\[\[)", "", SAMPLE)


def test_the_sample_is_fresh():
    assert sample() == SAMPLE, "examples/agent.toml is stale: run make docs"


def test_the_sample_names_every_setting():
    sample = tomllib.loads(UNCOMMENTED)
    assert sample.pop("fabric").keys() == FOUNDING_KEYS.keys()
    assert [edge.keys() for edge in sample.pop("edge")] == [EDGE_KEYS.keys()]
    assert [port.keys() for port in sample.pop("port")] == [PORT_KEYS.keys()]
    assert sample.keys() == LOCAL_KEYS.keys()


def test_the_sample_changes_nothing_as_it_stands():
    assert parse_settings(SAMPLE, "sample") == LocalConfig()


def test_the_sample_shows_the_defaults():
    shown = parse_settings(UNCOMMENTED, "sample")
    examples = {"metrics_listen": None, "edges": (), "fabric": replace(shown.fabric, pool_v6=None)}
    assert replace(shown, **examples, ports=(), fabric_keys=(), says_top_spine=False) == LocalConfig()


def test_debian_and_python_agree_on_the_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (ROOT / "debian/changelog").read_text().startswith(f"sonic-fabric-agent ({version}) ")
