import os
from pathlib import Path

import pytest
from hypothesis import settings

from sonic_fabric_agent.config.environment import prepare_grpc

prepare_grpc()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """Files from other projects, which are kept beside the checkout and not in it."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("no public sample files beside the checkout")
    return PUBLIC_DATA


def pytest_runtest_setup(item):
    if item.get_closest_marker("lab") and os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("lab tests need root")
