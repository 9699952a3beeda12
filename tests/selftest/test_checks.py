import pytest

from sonic_fabric_agent.cabling.model import with_manager
from sonic_fabric_agent.core.api.views import GetFabric
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.selftest import forwarding, services
from sonic_fabric_agent.selftest.checks import run_checks
from sonic_fabric_agent.selftest.results import Result, outcome_of
from sonic_fabric_agent.sonic.asic import Asic
from tests.scenarios import fabrics as f

STATUS = """\
bgpcfgd                          RUNNING   pid 61, uptime 2 days, 3:10:05
dependent-startup                EXITED    Dec 24 07:01 AM
staticroutebfd                   {}
zebra                            RUNNING   pid 35, uptime 2 days, 3:10:20
"""


@pytest.mark.parametrize(
    ("state", "found"),
    [
        ("RUNNING   pid 62, uptime 2 days, 3:10:05", []),
        ("RUNNING   pid 90210, uptime 0:00:01", ["staticroutebfd in bgp has restarted"]),
        ("BACKOFF   Exited too quickly", ["staticroutebfd in bgp is backoff"]),
    ],
)
def test_a_program_that_supervisord_restarted_is_found(state, found):
    assert list(services.restarted("bgp", STATUS.format(state))) == found


def test_a_container_that_does_not_answer_is_no_pass():
    outcome = outcome_of("programs", "", lambda: services.restarted("bgp", "Error: No such container: bgp"))
    assert outcome.result is Result.FAIL and "No such container" in outcome.message


def test_no_check_passes_where_nothing_can_be_asked(monkeypatch):
    def refuse(*_, **__):
        raise OSError("nothing runs here")

    def no_agent():
        raise Refused("No agent answers.")

    monkeypatch.setattr("sonic_fabric_agent.sonic.host._directly", refuse)
    outcomes = run_checks(no_agent, None, None)
    assert len(outcomes) == 14 and {outcome.result for outcome in outcomes} == {Result.FAIL}


def test_an_asic_that_differs_from_the_kernel_is_named(monkeypatch):
    world = f.running(two_tiers(2, 2))
    leaf, other = world.switches["leaf1"], f"{f.record(world, 'leaf2').lease.loopback_v4}/32"
    asic = Asic({other: 1, "10.0.0.8/31": 1}, frozenset(), frozenset({"Ethernet0"}), 25)
    monkeypatch.setattr(forwarding, "read_asic", lambda database: asic)
    monkeypatch.setattr(forwarding, "HostKernel", lambda: leaf.swss)
    monkeypatch.setattr(forwarding, "_learnt_routes", lambda: {other: 2})
    checks = forwarding.Forwarding(world.ask("leaf1", GetFabric()), leaf.database)
    assert list(checks.router_interfaces()) == ["Ethernet4 has no router interface"]
    assert sum(finding.endswith("of Ethernet0 is not in ASIC_DB") for finding in checks.addresses()) == 2
    first, *rest = checks.routes()
    assert first == f"{other} has 2 next hops in the kernel and 1 in ASIC_DB" and len(rest) == 2
    assert list(checks.leftovers()) == ["10.0.0.8/31 is stranded"]
    assert list(checks.hash_seed()) == [f"spine{number} in layer 0 has seed 25 too" for number in (1, 2)]


@pytest.mark.parametrize("manager", ["bgpcfgd", "frrcfgd"])
def test_the_blackholes_are_those_that_the_manager_writes(monkeypatch, manager):
    world = f.running(with_manager(two_tiers(1, 1), manager))
    leaf = world.switches["leaf1"]
    routes = {key.rpartition("|")[2]: 0 for key in leaf.database.config["STATIC_ROUTE"]}
    monkeypatch.setattr(forwarding, "read_asic", lambda database: Asic(routes, frozenset(), frozenset(), 25))
    checks = forwarding.Forwarding(world.ask("leaf1", GetFabric()), leaf.database)
    assert list(checks.blackholes()) == []
    lost = {f"{prefix} has no drop route" for prefix in routes}
    routes.clear()
    assert set(checks.blackholes()) == lost
