"""The cabling that was intended: reading it from a file, and comparing a fabric with it."""

import re
from pathlib import Path

from ...core.model.errors import BadInput
from ...core.model.text import printable
from ..files import mistake, read_text
from ..limits import MAX_CABLES, check_size
from . import hedgehog
from .containerlab import read_links
from .dot import read_graph
from .model import Plan
from .sheet import read_sheet


def read_plan(path: Path) -> Plan:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsx", ".ods", ".numbers"):
        raise BadInput(printable(f"{path}: this is a workbook. Save the sheet with the cables as CSV.", 2048))
    text = read_text(path)
    if suffix in (".csv", ".tsv"):
        plan = read_sheet(path, text)
    elif hedgehog.SIGNATURE.search(text):
        plan = hedgehog.read_wiring(path)
    elif suffix in (".yml", ".yaml", ".json") or re.search(r"^topology *:", text, re.M):
        plan = read_links(path)
    elif suffix in (".dot", ".gv") or re.search(r"^[ \t]*(strict +)?(di)?graph\b[^\n]*\s*\{", text, re.I | re.M):
        plan = read_graph(path, text)
    else:
        plan = read_sheet(path, text)
    if not plan.cables:
        raise mistake(path, 1, "there are no cables in this file. Add one for each pair of ports.")
    check_size(printable(str(path), 1024), len(plan.cables), "cables", MAX_CABLES)
    return plan
