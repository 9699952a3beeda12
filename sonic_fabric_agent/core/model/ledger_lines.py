"""How two ledgers differ, in sentences."""

from collections.abc import Iterator, Mapping

from .addressing import loopback_v6
from .ledger import Ledger
from .objects import KINDS
from .operators import operator_lines
from .records import Lease
from .settings import Settings, declarations
from .site_document import site_lines
from .text import as_text


def ledger_lines(before: Ledger, after: Ledger, names: Mapping[str, str]) -> Iterator[str]:
    """A line for each setting, switch and other object that differs. `names` are the hostnames, by chassis id."""
    if moves := settings_moves(before.settings, after.settings):
        yield f"Change {moves}."
    for key, was in before.leases.items():
        who = f"{names.get(key, was.name)} ({key})"
        if key in after.removed:
            yield f"{who} is removed from the fabric."
        elif key not in after.leases:
            yield f"{who} gets no lease, for the pools are full."
        elif line := renumbering(was, after.leases[key], names.get(key, was.name)):
            yield line
    for key, lease in after.leases.items():
        # In a join, the other fabric's switches are no news.
        if key not in before.leases and (key in names or before.origin.fabric_id == after.origin.fabric_id):
            how = "is admitted again, with" if key in before.removed else "gets"
            yield f"{names.get(key, lease.name)} ({key}) {how} {', '.join(_numbers(lease))}."
    for key, stone in before.removed.items():
        if key not in after.removed and key not in after.leases:
            yield f"{stone.name} ({key}) is no longer barred from the fabric."
    yield from site_lines(before.site, after.site)
    yield from operator_lines(before.operators, after.operators)
    old, new = ({(o.kind, o.key): o.data for o in side.objects() if o.kind not in KINDS} for side in (before, after))
    for kind, key in sorted(old.keys() | new.keys()):
        if old.get((kind, key)) != new.get((kind, key)):
            yield f"The {kind} {key!r} is {'set' if (kind, key) in new else 'deleted'}."


def settings_moves(old: Settings, new: Settings) -> str:
    pairs = ((name, getattr(old, name), getattr(new, name)) for name in declarations(Settings))
    return "; ".join(f"{name} from {as_text(was)} to {as_text(now)}" for name, was, now in pairs if was != now)


def renumbering(old: Lease, new: Lease, name: str) -> str | None:
    if old.numbers == new.numbers:
        return None
    moves = (f"{was} -> {now}" for was, now in zip(_numbers(old), _numbers(new), strict=True) if was != now)
    return f"{name} ({old.chassis_id}) is renumbered: {', '.join(moves)}."


def _numbers(lease: Lease) -> tuple[str, ...]:
    return lease.loopback_v4, lease.subnet_v4, loopback_v6(lease) or "no IPv6", f"AS{lease.asn}"
