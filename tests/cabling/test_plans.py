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
    ' - endpoints: ["s1:p3", "l2:p4"]\n - endpoints: ["s1:p5", "host:x"]',
    "extended": "topology:\n nodes: {s1:, l1:, l2:}\n links:\n - endpoints: [s1:p1, l1:p2]\n - {type: dummy}\n"
    " - {type: veth, endpoints: [{node: s1, interface: p3}, {node: l2, interface: p4}]}",
}
PLANS = SHEETS | GRAPHS | LABS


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
        ("a.yml", "kind: Switch", "line 1: there are no nodes"),
    ],
)
def test_a_mistake_names_its_line(read, name, text, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        read(text, name)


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
