import subprocess
import sys
from pathlib import Path

from sonic_fabric_agent.cabling.faults import Miscabled
from sonic_fabric_agent.config.schema import EDGE_KEYS, FABRIC_KEYS, LOCAL_KEYS
from sonic_fabric_agent.core.model.reasons import ReasonCode

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/reference.md"


def test_the_reference_is_fresh():
    fresh = subprocess.run([sys.executable, ROOT / "tools/reference.py"], stdout=subprocess.PIPE, text=True, check=True)
    assert PAGE.read_text() == fresh.stdout, "docs/reference.md is stale: run make docs"


def test_the_reference_names_every_setting_and_reason():
    names = [*LOCAL_KEYS, *FABRIC_KEYS, *EDGE_KEYS, *(reason.code for reason in (*ReasonCode, *Miscabled))]
    assert [name for name in names if f"`{name}`" not in PAGE.read_text()] == []
