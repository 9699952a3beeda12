import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from sonic_fabric_agent.config.environment import prepare_grpc

prepare_grpc()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

RELEASE_0_1 = "cd2c02f"
LONGEST = (
    "test_managers.py",
    "test_policy.py",
    "test_bench.py",
    "test_stand_ins.py",
    "test_traffic.py",
    "test_upgrade.py",
)
PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """Files from other projects, which are kept beside the checkout and not in it."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("no public sample files beside the checkout")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def release_0_1(tmp_path_factory):
    """A checkout of the first release, from this repository's history."""
    root, folder = Path(__file__).parents[1], tmp_path_factory.mktemp("release-0.1")
    archive = subprocess.run(["git", "-C", root, "archive", RELEASE_0_1], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"git has no commit {RELEASE_0_1}: fetch the history")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("lab") and os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("lab tests need root")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left alone with one at the end."""
    items.sort(
        key=lambda item: (
            LONGEST.index(item.path.name)
            if item.get_closest_marker("lab") and item.path.name in LONGEST
            else len(LONGEST)
        )
    )
