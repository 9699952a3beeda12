"""Reading cabling plans."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.cabling.plans import read_plan
from sonic_fabric_agent.cabling.plans.dot import read_graph
from sonic_fabric_agent.cabling.plans.sheet import read_sheet
from sonic_fabric_agent.core.model.errors import BadInput

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = "StartDevice,StartPort,EndDevice,EndPort\n"
ROWS = "s1,p1,l1,p2\ns1,p3,l2,p4\n"
IMPORT = "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name\n"
CABLES = ["s1:p1 l1:p2", "s1:p3 l2:p4"]


@pytest.fixture
def read(tmp_path):
    def read(text, name="plan", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_plan(tmp_path / name)

    return read


def cables(plan):
    return [" ".join(map(str, cable.ends)) for cable in plan.cables]


def test_the_examples_are_one_plan_in_three_formats():
    sheet, graph, lab = (cables(read_plan(EXAMPLES / f"two-racks.{kind}")) for kind in ("csv", "dot", "clab.yml"))
    assert sheet == graph == lab
    assert (len(sheet), sheet[-1]) == (8, "leaf2:Ethernet8 server2:eth1")


SHEETS = {
    **{f"separator {sign!r}": (HEADER + ROWS).replace(",", sign) for sign in ",;\t|"},
    "capitals": HEADER.upper() + ROWS,
    "title and empty rows": f'"Hall 2; rows a, b",,,\n,,,\n\n{HEADER},,,\n{ROWS}\n,,,\n',
    "Excel's hint": "sep=;\r\n" + (HEADER + ROWS).replace(",", ";").replace("\n", "\r\n"),
    "quotes and padding": HEADER + '"s1" , " p1",l1 ,"p2" \n s1,p3,l2,p4',
    "NetBox": "ID,Device A,Termination A,Device B,Termination B\n1,s1,p1,l1,p2\n2,s1,p3,l2,p4\n",
    "NetBox's labels": 'Termination A,Termination B,Device A,Device B\n"p1 (a, b)",p2 (c (d)),s1 (tag 7),l1\n'
    "p3,p4,s1,l2\n,p9,,l2\n",
    "NetBox 3.2": "ID,Side A,Termination A,Side B,Termination B\n1,s1,p1,l1,p2\n2,s1,p3,l2,p4\n",
    "NetBox's import": IMPORT
    + "s1,dcim.interface,p1,l1,dcim.interface,p2\n#s1,dcim.interface,p5,l1,dcim.interface,p5\n"
    "s1,dcim.interface,p3,l2,dcim.interface,p4\n",
    "NetBox's import by name": "side_a_device.name,side_a_name,side_b_device.name,side_b_name\n" + ROWS,
    "NetBox's connections": "Device,Interface,Connection,Reachable\ns1,p1,l1 > p2,True\ns1,p3,l2 (7) > p4 (a),True\n",
    "NetBox's interfaces": "Name,Device,Label,Connection\np1,s1,,l1 > p2\np2,s1,,\np3,s1,,l2 > p4\n",
    "other order": 'To port,To switch,Note,From port,From switch\np2,l1,"a\nb",p1,s1\np4,l2,,p3,s1\n',
    "same headings twice": "Switch,Port,Switch,Port\n" + ROWS,
    "second table": HEADER + "s1,p1,l1,p2\n\nEndDevice,EndPort,StartDevice,StartPort\nl2,p4,s1,p3\n",
    "comment": HEADER + "#s9,p9,l9,p9\n" + ROWS,
    "numbered cables": f"Cable,{HEADER}#1,s1,p1,l1,p2\n# rack 2\n#2,s1,p3,l2,p4\n",
}
GRAPHS = {
    "PTM": 'graph G {\n graph [LLDP="match_type=ifname"];\n "s1":"p1" -- "l1":"p2";\n "s1":"p3" -- "l2":"p4";\n}',
    "bare names": "strict digraph{s1:p1->l1:p2 s1:p3->l2:p4}",
    "comments": "# 1\ngraph { // a:b -- c:d\n s1:p1 -- l1:p2 /* a:b -- c:d\n */ s1:p3 -- l2:p4 }",
    "one pair of quotes": 'graph { "s1:p1" -- "l1:p2"; "s1:p3" -- "l2:p4" }',
    "attributes": "graph { s1 -- l1 [tailport=p1 headport=p2]; s1 -- l2 [taillabel=p3][headlabel=p4] }",
    "compass points": 'graph { s1:p1:s -- l1 [headport="p2:n"]; s1:s -- l2:n [taillabel=p3, headlabel=p4] }',
    "subgraphs": "graph { rankdir=LR; s1 [label=<<b>a</b>>] subgraph x { s1:p1 -- l1:p2 {s1:p3 -- l2:p4} } }",
}
LABS = {
    "brief": 'topology:\n nodes: {s1:, l1:, l2:}\n links:\n - endpoints: ["s1:p1", "l1:p2"]\n'
    ' - endpoints: ["s1:p3", "l2:p4"]',
    "extended": "topology:\n nodes: {s1:, l1:, l2:}\n links:\n - endpoints: [s1:p1, l1:p2]\n"
    " - {type: veth-stitch, endpoints: [{node: s1, interface: p3}, {node: l2, interface: p4}]}",
}
HEDGEHOG = "apiVersion: wiring.githedgehog.com/v1beta1\n"
CONNECTION = HEDGEHOG + "kind: Connection\nspec: "
SPINE = "{spine: {port: s1/p1, ip: 192.0.2.0/31}, leaf: {port: l1/p2}}"
SERVER = "{server: {port: s1/p3}, switch: {port: l2/p4}}"
WIRINGS = {
    "wiring": f"{CONNECTION}{{fabric: {{links: [{SPINE}]}}}}\n---\nkind: VPC\nspec: {{subnets: }}\n---\n"
    f"{CONNECTION}{{unbundled: {{link: {SERVER}, mtu: 9000}}}}",
    "MCLAG domain": f"{CONNECTION}{{mclagDomain: {{peerLinks: [{SPINE}], sessionLinks: [{SERVER}]}}}}",
    "kubectl's list": f"kind: List\nitems:\n- {HEDGEHOG}  kind: Connection\n"
    f"  spec: {{mesh: {{links: [{SPINE}, {SERVER}]}}}}",
}
PLANS = SHEETS | GRAPHS | LABS | WIRINGS


@pytest.mark.parametrize("form", PLANS)
def test_a_plan_is_known_by_its_content(read, form):
    assert cables(read(PLANS[form])) == CABLES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert cables(read(HEADER + "sé,p1,l1,p2", "plan.CSV", encoding)) == ["sé:p1 l1:p2"]


def test_lines_are_those_of_the_file(read):
    plan = read(f'Title\n\nNote,{HEADER}"two\nlines",s1,p1,l1,p2\nspare,s1,p9,,\n,s1,p3,l2,p4\n')
    assert ([cable.line for cable in plan.cables], plan.skipped) == ([4, 7], (6,))
    assert [cable.line for cable in read(GRAPHS["comments"]).cables] == [3, 4]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", ROWS, "line 1: no row names the columns"),
        ("a.csv", HEADER, "line 1: there are no cables"),
        ("a.csv", HEADER + ROWS + ",p5,l3,p1", "line 4: this cable lacks its first device"),
        ("a.csv", HEADER + '"s1,p1,l1,p2\n' + ROWS, "line 2: this is not valid CSV"),
        ("a.csv", "Source," + HEADER, "line 1: the columns 'Source' and 'StartDevice' mean the same"),
        ("a.xlsx", "PK", "Save the sheet with the cables as CSV"),
        ("a.dot", "graph {\n s1 -- l1:p2 }", "line 2: this edge lacks a node or a port"),
        ("a.dot", "graph {\n s1:p1 -- l1:p2\n", "line 3: the end of the file is out of place"),
        ("a.dot", "graph {\n \u201cs1\u201d:p1 -- l1:p2 }", "line 2: \u201c is out of place. Put names in straight"),
        ("a.yml", "topology:\n nodes: {s1:}\n links:\n - endpoints: [s1:p1, l9:p1]", "line 4: there is no node 'l9'"),
        ("a.csv", "ID,Label,Termination A,Termination B,Status\n1,,p1,p2,Connected", "Export 'All Data'"),
        ("a.csv", IMPORT + "s1,dcim.interfce,p1,l1,dcim.interface,p2", "line 2: no cable ends on a 'dcim.interfce'"),
        ("a.csv", IMPORT + "s1,dcim.interface,p1,,dcim.interface,p2", "line 2: this cable lacks its side_b_device"),
        ("a.csv", "Device A,Termination A,Device B,Termination B\ns1,p1,l1,", "lacks its Termination B"),
        ("a.yml", LABS["extended"].replace("veth-stitch", "vteh"), "line 5: there is no link type 'vteh'"),
        ("a.yml", LABS["brief"].replace("links", "link"), "line 3: 'topology' has no section 'link'"),
        ("a.yml", CONNECTION + f"{{fabric: {{lnks: [{SPINE}]}}}}", "line 1: this Connection has no link"),
        ("a.yml", CONNECTION + "{fabric: {links: [{spine: {port: s1/E1/1}}]}}", "line 3: a link needs two ends"),
        ("a.yml", CONNECTION + "{external: {link: {switch: {port: s1}}}}", "line 3: this end is incomplete"),
        ("a.yml", CONNECTION + "{external: {link: {switch: {port: s1/E1/1/2}}}}", "split E1/1 in its 'portBreakouts'"),
        ("a.yml", HEDGEHOG + "kind: Conection", "line 2: there is no kind 'Conection'. Write 'Connection'"),
        ("a.yml", "kind: Switch", "line 1: there are no nodes"),
    ],
)
def test_a_mistake_names_its_line(read, name, text, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        read(text, name)


def test_a_plan_past_the_limit_is_refused(read):
    with pytest.raises(BadInput, match="has 50,001 cables, and the limit is 50,000"):
        read("graph {" + " -- ".join(["a:b"] * 50_002) + "}")


def test_hedgehogs_ports_are_counted_past_split_cages(read):
    switch = f"{HEDGEHOG}kind: Switch\nmetadata: {{name: s1}}\nspec: {{portBreakouts: {{E1/2: 4x25G, E1/4: 2x50G}}}}"
    ports = ["E1/1", "E1/2/1", "E1/2/4", "E1/3", "E1/4/2", "E1/5", "M1"]
    links = (f"{CONNECTION}{{external: {{link: {{switch: {{port: s1/{port}}}}}}}}}" for port in ports)
    plan = read("\n---\n".join([*links, switch]))
    assert [cable.ends[0].position for cable in plan.cables] == [1, 2, 5, 6, 8, 9, None]


def test_sonic_mgmts_file(public_data):
    path = public_data / "topology/sonic_lab_links.csv"
    found = cables(read_plan(path))
    assert len(found) == len(path.read_text().split()) - 1
    assert found[0] == "str-msn2700-01:Ethernet0 str-7260-10:Ethernet1"


def _damaged(samples, signs):
    """A sound file with a stretch of it replaced."""
    junk = st.lists(st.sampled_from(signs) | st.text(max_size=2), max_size=6).map("".join)
    return st.text() | st.builds(
        lambda text, start, length, new: text[:start] + new + text[start + length :],
        st.sampled_from(list(samples.values())),
        st.integers(0, 110),
        st.integers(0, 8),
        junk,
    )


def _gives_a_plan_or_a_clear_error(reader, text):
    lines = range(1, text.count("\n") + 2)
    try:
        plan = reader(Path("plan"), text)
    except BadInput as error:
        assert str(error).isprintable()
        assert int(re.fullmatch(r"plan, line (\d+): .+\. [A-Z].+\.", str(error))[1]) in lines
    else:
        assert all(end.node and end.port and cable.line in lines for cable in plan.cables for end in cable.ends)


@given(_damaged(SHEETS, [*',;\t|"#\n ', HEADER]))
def test_any_sheet_gives_a_plan_or_a_clear_error(text):
    _gives_a_plan_or_a_clear_error(read_sheet, text)


@given(_damaged(GRAPHS, [*'{}[]<>:;,="\\#\n ', "--", "/*", "*/"]))
def test_any_graph_gives_a_plan_or_a_clear_error(text):
    _gives_a_plan_or_a_clear_error(read_graph, text)
