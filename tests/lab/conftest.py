import pytest

from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sonic_root import DAEMONS, SonicRoot


@pytest.fixture(scope="module", params=["stand_ins", "originals"])
def sonic(request):
    """The `sonic` argument of Lab.create and Lab.up. A test that uses it runs on both kinds of daemons."""
    if request.param == "stand_ins":
        return None
    try:
        return SonicRoot.find(DAEMONS)
    except Refused as why:
        pytest.skip(f"SONiC's own daemons are absent: {why}")
