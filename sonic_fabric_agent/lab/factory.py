"""The configuration that most SONiC switches leave the factory with: the `t1` preset."""

from ipaddress import IPv4Address

from ..cabling.model import Node
from ..core.model.text import natural
from ..core.model.types import Manager

Config = dict[str, dict[str, dict[str, str]]]

HWSKU = "Fabric-Lab"
# What every port's chip reports in STATE_DB.
SUPPORTED = {"supported_speeds": "1000,10000,25000,40000,50000,100000,200000,400000", "supported_fecs": "none,rs,fc"}
SAMPLE_LOOPBACK = "10.1.0.1/32"


def factory_config(node: Node) -> Config:
    """Every port has a sample /31 and a sample peer: the first half upward, the second half downward.

    A real switch starts as `sonic`. This one has the node's hostname, so that views can be told apart.
    """
    identity = {"hostname": node.hostname, "hwsku": HWSKU, "platform": "x86_64-kvm_x86_64-r0", "mac": node.mac}
    if node.bgp == Manager.FRRCFGD:
        identity["frr_mgmt_framework_config"] = "true"
    config: Config = {
        "DEVICE_METADATA": {"localhost": identity | {"type": "LeafRouter", "bgp_asn": "65100"}},
        "LOOPBACK_INTERFACE": {"Loopback0": {}, f"Loopback0|{SAMPLE_LOOPBACK}": {}},
        # From init_cfg.json. Without it, 202405's bgpcfgd creates no peer.
        "BGP_DEVICE_GLOBAL": {"STATE": {"tsa_enabled": "false", "idf_isolation_state": "unisolated"}},
        "PORT": {},
        "INTERFACE": {},
        "BGP_NEIGHBOR": {},
    }
    half = max(len(node.ports) // 2, 1)
    for place, port in enumerate(sorted(node.ports, key=lambda port: natural(port.name))):
        local = IPv4Address("10.0.0.0") + 2 * place
        tier, asn = ("T2", 65200) if place < half else ("T0", 64001 + place - half)
        config["PORT"][port.name] = {
            **port.fields,
            "lanes": ",".join(map(str, port.lanes)),
            "alias": port.alias,
            "admin_status": "up",
            "mtu": "9100",
        }
        config["INTERFACE"] |= {port.name: {}, f"{port.name}|{local}/31": {}}
        config["BGP_NEIGHBOR"][str(local + 1)] = {
            "asn": str(asn),
            "name": f"ARISTA{place % half + 1:02}{tier}",
            "local_addr": str(local),
            "keepalive": "60",
            "holdtime": "180",
            "rrclient": "0",
            "nhopself": "0",
        }
    return config
