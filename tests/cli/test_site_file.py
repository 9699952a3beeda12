"""Reading the site file as people write it, and the schema that editors use."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from sonic_fabric_agent.cli.site_file import SiteFile, as_yaml
from sonic_fabric_agent.cli.site_schema import site_schema
from sonic_fabric_agent.core.api.requests import Mistake, SiteExport
from sonic_fabric_agent.core.model.errors import BadInput
from sonic_fabric_agent.core.model.settings import Settings
from sonic_fabric_agent.core.model.site import PortRule, Site, SwitchRule
from sonic_fabric_agent.core.model.site_checks import site_mistakes
from sonic_fabric_agent.core.model.site_rules import Subject, entries_of, rule_for
from sonic_fabric_agent.wire.convert import decode, encode

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY_KEY = """version: 1
dhcp: {dns: [192.0.2.53, "2001:db8::53"], boot: {uefi: "http://boot.example/a.efi", bios: "tftp://192.0.2.1/a"}}
server_groups:
  k8s: {asn: external, accept: ["10.244.0.0/16 le 26"], max_prefixes: 64, send: default, unnumbered: false}
switches:
  "leaf*": {ports: {Ethernet8-Ethernet44: {role: server, group: k8s, mtu: 9100, speed: 2.5G, fec: rs, autoneg: off}}}
  no:
    chassis: 02:00:00:00:04:00
    top_spine: no
    pin: {loopback: 10.0.0.1, subnet: 10.1.0.0/23, asn: 65000}
    ports:
      Ethernet16:
        role: edge
        peers: [{address: 192.0.2.1/29, peer: 192.0.2.6, asn: 64496}]
        accept: [0.0.0.0/0]
        announce: [10.0.0.0/8 ge 16 le 24]
        max_prefixes: 10
"""


@pytest.fixture
def read(tmp_path):
    def run(text):
        (path := tmp_path / "site.yaml").write_text(text if "version" in text else f"version: 1\n{text}")
        file = SiteFile(path)
        file.check(Mistake(*each) for each in site_mistakes(file.site))
        return file.site

    return run


def test_every_key_survives_the_wire_and_an_export_and_fits_the_schema(read):
    site = read(EVERY_KEY)
    entry = site.by_name["no"]
    assert (entry.chassis, entry.top_spine, site.globs[0].ports[0].speed) == ("02:00:00:00:04:00", False, 2500)
    exported = as_yaml(SiteExport(Settings(pool_v6="fd00::/48"), site, ()))
    assert read(exported) == decode(Site, encode(site)) == site
    for text in (exported, (EXAMPLES / "site.yaml").read_text()):
        jsonschema.validate(yaml.safe_load(text), site_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"version": 1, "switches": {"a": {"ports": {"Ethernet0": {"role": "srv"}}}}}, site_schema())


def test_the_shipped_schema_is_current():
    assert json.loads((EXAMPLES / "site.schema.json").read_text()) == site_schema(), "run make docs"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Ethernet0: {fec: off, autoneg: no}", PortRule("Ethernet0", fec="none", autoneg=False)),
        ("ethernet0 - 8: {Speed: 100 Gbps}", PortRule("Ethernet0-Ethernet8", speed=100000)),
        ("Ethernet8, Ethernet0: {speed: 25000}", PortRule("Ethernet0,Ethernet8", speed=25000)),
        ("Ethernet0: {<<: {mtu: 9000, fec: rs}, mtu: '1500'}", PortRule("Ethernet0", mtu=1500, fec="rs")),
    ],
)
def test_spellings(read, typed, meant):
    assert read(f"switches:\n  a:\n    ports:\n      {typed}").switches[0].ports == (meant,)


def test_a_name_beats_a_glob_and_a_port_its_range_field_by_field(read):
    site = read(
        "switches:\n  l*: {ports: {Ethernet4: {mtu: 1500, fec: rs}}}\n"
        "  l1: {ports: {Ethernet4: {speed: 10G}, Ethernet0-Ethernet8: {mtu: 9000, speed: 25G}}}"
    )
    assert rule_for(entries_of(site, Subject("", "l1")), "Ethernet4") == PortRule(
        "Ethernet4", None, None, 9000, 10000, "rs"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 2", "reads version 1"),
        ("# version\n", "is empty"),
        ("dhcp: {} # version", "has no version"),
        ("dhcp:", "Write `dhcp: {}`"),
        ("dhcp: off", "must hold 'name: value' lines"),
        ("dhcp: {relay: 192.0.2.5, dns: 192.0.2.53}", "Remove those, or relay"),
        ("dhcp: {boot: {bios: 'http://a/b'}}", "by TFTP only"),
        ("dhcp: {boot: {uefi: 'tftp://boot.example/b'}}", "by its address"),
        ("swiches: {}", "Did you mean switches"),
        ("switches: [a, b]", "must hold"),
        ("switches: {a b: {}}", "one hostname"),
        ("switches: {a*: {pin: {asn: 1}}}", "a glob cannot have pin"),
        ("switches: {a: {chassis: 020000000400}, b: {chassis: '02:00:00:00:04:00'}}", "is a already"),
        ("switches: {a: {ports: {Ethernet8-Ethernet0: {}}}}", "rising range"),
        ("switches: {a: {ports: {Ethernet0: {}, ethernet0: {}}}}", "already on line"),
        ("switches: {a: {ports: {Ethernet0: {speed: 100}}}}", "with its unit"),
        ("switches: {a: {ports: {Ethernet0: {role: }}}}", "Give it a value"),
        ("switches: {a: {ports: {Ethernet0: {role: edge}}}}", "needs peers"),
        ("switches: {a: {ports: {Ethernet0: {role: edge, peers: [{asn: 1}]}}}}", "no address and no peer"),
        ("switches: {a: {ports: {Ethernet0-8: {mtu: 1500}, Ethernet4-12: {mtu: 9000}}}}", "with another mtu"),
        ("switches: {a*: {top_spine: on}, ab*: {top_spine: off}}", "disagree on top_spine"),
        ("server_groups: {a: {accept: [10.0.0.0/16 le 8]}}", "between 16 and 32"),
    ],
)
def test_a_mistake_has_one_message_with_its_line(read, text, cause):
    with pytest.raises(BadInput, match=r"^\S+site.yaml, line [12]: [^\n]+$") as raised:
        read(text)
    assert cause in str(raised.value)


def test_two_edges_may_share_a_segment_but_not_an_address(read):
    edge = "{ports: {Ethernet0: {role: edge, peers: [{address: 192.0.2.%d/29, peer: 192.0.2.6, asn: 1}]}}}"
    read(f"switches: {{a: {edge % 1}, b: {edge % 2}}}")
    with pytest.raises(BadInput, match=r"192.0.2.1 of b overlaps 192.0.2.1 of a"):
        read(f"switches: {{a: {edge % 1}, b: {edge % 1}}}")


def test_anchors_cannot_make_a_small_file_endless(read):
    ports = ", ".join(f"Ethernet{n}: {{mtu: 9000}}" for n in range(250))
    with pytest.raises(BadInput, match="has over 200,000 values"):
        read(f"switches:\n  s: &a {{ports: {{{ports}}}}}\n" + "".join(f"  s{n}: *a\n" for n in range(3000)))


def test_a_program_gets_the_same_checks_as_a_file():
    site = Site(switches=(SwitchRule("a", ports=(PortRule("Ethernet0", mtu=5, fec="rs; reboot"),)),))
    assert [path[-1] for path, _ in site_mistakes(site)] == ["mtu", "fec"]
