import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.config.loader import read_settings
from sonic_fabric_agent.config.schema import FABRIC_KEYS, LOCAL_KEYS
from sonic_fabric_agent.core.model.config import LocalConfig
from sonic_fabric_agent.core.model.errors import BadInput

EDGE = '[[edge]]\nport = "Ethernet0"\naddress = "192.0.2.1/30"\npeer = "192.0.2.2"\nasn = 64500\n'


@pytest.mark.parametrize(
    "data",
    [
        b"top_spine = true\ntop_spine_count = 4\n",
        b'\xef\xbb\xbftop_spine = "true"\r\ntop_spine_count = "4"\r\n',
        b"Top-Spine=True # yes\n\n\ttop-spine-count=4.0",
        "version = 1\ntop_spine = yes\ntop_spine_count = 4\n".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(data):
    assert read_settings(data) == LocalConfig(top_spine=True, top_spine_count=4)


def test_a_quoted_false_is_false():
    assert not read_settings(b'top_spine = "false"').top_spine


@pytest.mark.parametrize(
    ("text", "place", "fix"),
    [
        ("\ntop_spine true", "line 2", "name = value"),
        ("top_spin = true", "line 1", "Did you mean top_spine?"),
        ('top_spine = "maybe"', "line 1", "true or false"),
        ("top_spine_count = 0", "line 1", "from 1 to"),
        ("top_spine_count = true", "line 1", "whole number"),
        ("[fabric]\ntop_spine = true", "line 2", "above the first line in [brackets]"),
        ("ipv6 = false", "line 1", "below a [fabric] line"),
        ("[fabrik]", "line 1", "Did you mean fabric?"),
        ('[fabric]\npools_v4 = "10.0.0.1/8"', "line 2", '"10.0.0.0/8"'),
        ('[fabric]\npools_v4 = ["10.0.0.0/8", "10.1.0.0/16"]', "line 2", "overlap"),
        ('[fabric]\nloopback_pools = "127.0.0.0/16"', "line 2", "cannot be routed"),
        ('[fabric]\npool_v6 = "10.0.0.0/8"', "line 2", "IPv6 prefix"),
        ("[fabric]\n\nbgp_keepalive = 30", "line 3", "90 or more"),
        ('exclude_ports = ["etp1"]', "line 1", "not aliases"),
        ('[[edge]]\nport = "Ethernet0"', "line 1", "no address"),
        (EDGE + EDGE.replace("192.0.2.2", "198.51.100.1"), "line 6", "not on this link"),
        (EDGE + EDGE.replace("Ethernet0", "Ethernet4"), "line 6", "clashes"),
        (EDGE + EDGE.replace("64500", "0"), "line 10", "whole number"),
        ("version = 2", "line 1", "upgrade"),
    ],
)
def test_a_mistake_names_the_file_the_place_and_the_fix(text, place, fix):
    with pytest.raises(BadInput) as error:
        read_settings(text.encode(), "/x/agent.toml")
    assert all(part in str(error.value) for part in ("/x/agent.toml", place, fix))


values = st.sampled_from(
    ["true", "1", "-1", "1e9", "[]", "[[1]]", "{}", "1979-05-27", '"::/0"', '"10.0.0.0/33"', '"\\u001b"']
)
lines = st.tuples(st.sampled_from([*LOCAL_KEYS, *FABRIC_KEYS, "fabric", "edge", "address", "peer"]), values).map(
    " = ".join
)


@given(
    st.lists(lines | st.sampled_from(["[fabric]", "[edge]", "[[edge]]", EDGE]) | st.text(max_size=10), max_size=4)
    .map("\n".join)
    .map(str.encode)
    | st.binary()
)
def test_any_file_gives_settings_or_one_plain_line(data):
    try:
        assert isinstance(read_settings(data), LocalConfig)
    except BadInput as error:
        assert str(error).startswith("agent.toml") and str(error).isprintable()
