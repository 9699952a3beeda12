import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.cabling.ports import DEFAULT_PORTS, PortSpec, read_port_file
from sonic_fabric_agent.core.model.errors import BadInput

PLAIN = "# name lanes alias index\nEthernet0 1,2 etp1 1\nEthernet2 7,5 etp2 2\n"
PORTS = (PortSpec("Ethernet0", (1, 2), "etp1", {"index": "1"}), PortSpec("Ethernet2", (7, 5), "etp2", {"index": "2"}))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("ports") / "ports.ini"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_port_file(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(" ", "\t").rstrip(),
        PLAIN.replace("# name lanes alias index\n", ""),
        PLAIN.replace("# name lanes alias index", "Name Lanes Alias Index"),
        PLAIN.replace(",", ", "),
        PLAIN.replace("1,2", "1,2,"),
        PLAIN.replace(" 1\n", " 1  # uplink\n\n  # the name and lanes of the next are odd\n"),
        "## Copyright, in whose name\n#name index alias lanes\nEthernet0 1 etp1 1,2\nEthernet2 2 etp2 7,5\n",
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == PORTS


def test_a_short_row_has_its_name_as_its_alias(read):
    assert read("# name lanes alias\nEthernet4 9\n") == (PortSpec("Ethernet4", (9,), "Ethernet4", {}),)


def test_a_stray_comma_does_not_swallow_the_next_column(read):
    assert read("# name lanes index\nEthernet4 1,2, 5\n") == (
        PortSpec("Ethernet4", (1, 2), "Ethernet4", {"index": "5"}),
    )


def test_only_front_panel_ports_have_numbers(read):
    ports = read("# name lanes role\nEthernet8 1 Ext\nEthernet9 2 Dpc\nEthernet-Rec0 3 Rec\nEthernet10 4\n")
    assert [port.number for port in ports] == [8, None, None, 10]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("# nothing\n", "line 1: there are no ports"),
        (PLAIN + "Ethernet0 9", "line 4: Ethernet0 is listed twice"),
        (PLAIN + "Ethernet4", "line 4: the lanes of Ethernet4 are ''"),
        (PLAIN + "Ethernet4 1-4", "line 4: the lanes of Ethernet4 are '1-4'. Write numbers"),
        (PLAIN + "Ethernet4 3,3", "line 4: Ethernet4 lists a lane twice"),
        (PLAIN + "Ethernet4 3 etp3 3 100000", "line 4: Ethernet4 has 5 values"),
        (PLAIN + "eth\x1b[0m 3", "line 4: 'eth?[0m' is not a port name"),
        (PLAIN + "Ethernet4 3 a\x07", "line 4: the line of Ethernet4 holds a control character"),
        (PLAIN + "Ethernet4 3 3 etp3", "line 4: the index of Ethernet4 is 'etp3'"),
        ("# name lanes lanes\n", "line 1: the header names a column twice"),
    ],
)
def test_a_mistake_names_the_file_and_the_line(read, content, says):
    with pytest.raises(BadInput) as caught:
        read(content)
    assert f"ports.ini, {says}" in str(caught.value)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "none.ini", tmp_path):
        with pytest.raises(BadInput, match="cannot be read"):
            read_port_file(path)


def test_vendors_files_give_a_port_for_every_row(public_data):
    files = sorted((public_data / "port_config").iterdir())
    assert files
    for file in files:
        listed = [line.split()[0] for line in file.read_text().splitlines() if line.startswith("Ethernet")]
        assert [port.name for port in read_port_file(file)] == listed


def test_the_default_switch():
    assert [port.number for port in DEFAULT_PORTS] == list(range(0, 128, 4))
    assert all(len(port.lanes) == 4 and "Ethernet" not in port.alias for port in DEFAULT_PORTS)


@given(
    st.dictionaries(st.integers(0, 999), st.lists(st.integers(0, 999), min_size=1, unique=True), min_size=1),
    st.permutations(["name", "lanes", "alias", "index", "speed"]),
    st.sampled_from([" ", "\t", "     "]),
)
def test_what_is_written_is_read_in_any_column_order(read, lanes, columns, gap):
    ports = tuple(PortSpec(f"Ethernet{n}", tuple(lanes[n]), f"p/{n}", {"index": str(n), "speed": "1"}) for n in lanes)
    rows = [{"name": p.name, "lanes": ",".join(map(str, p.lanes)), "alias": p.alias, **p.fields} for p in ports]
    lines = [["#", *columns], *([row[column] for column in columns] for row in rows)]
    assert read("\n".join(gap.join(line) for line in lines)) == ports


@given(st.integers(0, len(PLAIN)), st.integers(0, 5), st.binary(max_size=6))
def test_damage_gives_ports_or_a_printable_message(read, at, cut, junk):
    try:
        ports = read(PLAIN.encode()[:at] + junk + PLAIN.encode()[at + cut :])
    except BadInput as error:
        assert "ports.ini" in str(error) and str(error).isprintable()
    else:
        assert all(port.lanes and len(port.name) < 16 for port in ports)
