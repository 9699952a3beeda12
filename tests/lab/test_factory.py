import json
from dataclasses import replace

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.cabling.ports import PortSpec, four_lane_ports
from sonic_fabric_agent.lab.factory import factory_config

SWITCH = leaf_spine(1, 1).nodes["leaf1"]


def test_it_matches_a_real_switchs_factory_file(public_data):
    real = json.loads((public_data / "config_db/factory-sn2700.json").read_text())
    ports = tuple(
        PortSpec(name, tuple(map(int, row["lanes"].split(","))), row["alias"], {k: row[k] for k in ("index", "speed")})
        for name, row in real["PORT"].items()
    )
    ours = factory_config(replace(SWITCH, ports=ports))
    assert ours["PORT"] == real["PORT"]
    assert ours["BGP_NEIGHBOR"] == {
        peer: {field: str(value) for field, value in row.items()} for peer, row in real["BGP_NEIGHBOR"].items()
    }
    # That file is from before SONiC wrote a bare row for each interface.
    assert ours["INTERFACE"].keys() == real["INTERFACE"].keys() | real["PORT"].keys()


def test_sample_addresses_carry_past_128_ports():
    config = factory_config(replace(SWITCH, ports=four_lane_ports(130)))
    assert "Ethernet516|10.0.1.2/31" in config["INTERFACE"]
    assert config["BGP_NEIGHBOR"]["10.0.1.3"]["name"] == "ARISTA65T0"
