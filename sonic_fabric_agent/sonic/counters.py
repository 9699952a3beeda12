"""The ports' error counters and FEC figures, as far as the chip gives them to COUNTERS_DB."""

from collections.abc import Iterable
from contextlib import suppress

from .db.interface import Database, Db

COUNTS = {
    "receive_errors": "SAI_PORT_STAT_IF_IN_ERRORS",
    "send_errors": "SAI_PORT_STAT_IF_OUT_ERRORS",
    "fec_corrected": "SAI_PORT_STAT_IF_IN_FEC_CORRECTABLE_FRAMES",
    "fec_uncorrectable": "SAI_PORT_STAT_IF_IN_FEC_NOT_CORRECTABLE_FRAMES",
    "fec_symbol_errors": "SAI_PORT_STAT_IF_IN_FEC_SYMBOL_ERRORS",
}
BIT_ERROR_RATIOS = {"before_fec": "FEC_PRE_BER", "after_fec": "FEC_POST_BER"}
_NAMES = "COUNTERS_PORT_NAME_MAP"


def read_counters(database: Database, ports: Iterable[str]) -> dict[str, dict[str, float]]:
    """Each port's figures, by the names above. Raises DatabaseDown."""
    known = database.read_rows(Db.COUNTERS, [_NAMES]).get(_NAMES, {})
    tables = (("COUNTERS", COUNTS), ("RATES", BIT_ERROR_RATIOS))
    wanted = [(port, f"{table}:{known[port]}", fields) for port in ports if port in known for table, fields in tables]
    rows = database.read_rows(Db.COUNTERS, [key for _, key, _ in wanted])
    found: dict[str, dict[str, float]] = {}
    for port, key, fields in wanted:
        for name, field in fields.items():
            with suppress(KeyError, ValueError):
                if (value := float(rows[key][field])) >= 0:  # SONiC writes -1 for a ratio that it cannot work out
                    found.setdefault(port, {})[name] = value
    return found


def describe_counters(figures: dict[str, float]) -> str:
    counts = (f"{name.replace('_', ' ')} {figures[name]:.0f}" for name in COUNTS if name in figures)
    ratios = (
        f"bit errors {name.replace('_', ' ')} {figures[name]:.1e}" for name in BIT_ERROR_RATIOS if name in figures
    )
    return ", ".join((*counts, *ratios)).replace("fec", "FEC")
