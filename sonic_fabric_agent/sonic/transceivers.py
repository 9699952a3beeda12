"""What the module in a port says of itself, as xcvrd publishes it."""

import ast
import re

from ..core.model.text import printable, some
from .db.interface import Row

TABLE = "TRANSCEIVER_INFO"


def describe_module(row: Row | None) -> str:
    if not row:
        return "SONiC reports no module in this port."
    name = " ".join(filter(None, (row.get(field, "").strip() for field in ("manufacturer", "model")))) or "unnamed"
    modes = _applications(row) or _compliance(row)
    supports = f"supports {some(modes)}" if modes else "does not say what it supports"
    return printable(f"The module, {name[:64]}, {supports}. Nothing tells the far end's FEC.", 600)


def _applications(row: Row) -> list[str]:
    """A CMIS module lists each with its lanes."""
    found = (each for each in _literal(row, "application_advertisement").values() if isinstance(each, dict))
    modes = ((str(each.get("host_electrical_interface_id")), each.get("host_lane_count")) for each in found)
    return [f"{name.partition(' (')[0]} on {lanes} lanes" for name, lanes in modes]


def _compliance(row: Row) -> list[str]:
    codes = [str(code) for code in _literal(row, "specification_compliance").values()]
    codes = [code for code in codes if code.lower() not in ("", "unknown", "n/a", "extended", "unspecified")]
    rate = re.fullmatch("[1-9][0-9]{0,3}", row.get("nominal_bit_rate", ""))
    # In units of 100 Mb/s. 255 says only that it is above 25.4 Gb/s.
    return codes + ([f"{int(rate[0]) / 10:g} Gb/s a lane"] if rate and rate[0] != "255" else [])


def _literal(row: Row, field: str) -> dict[object, object]:
    """These are Python's literals, not JSON."""
    try:
        value = ast.literal_eval(row.get(field, "")[:16384])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return {}
    return value if isinstance(value, dict) else {}
