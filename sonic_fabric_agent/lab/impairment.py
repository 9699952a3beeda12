"""What can be wrong with a cable that keeps its carrier."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

HEADER = 14  # Ethernet's, which a bridge does not count
_PARTS = 1_000_000


class Impairment(NamedTuple):
    loss: float = 0  # in per cent, each way
    one_way: bool = False  # frames pass only from the first end to the second
    max_frame: int | None = None  # in bytes, without the checksum


def ruleset(impaired: Iterable[tuple[str, str, Impairment]]) -> list[str]:
    """For nft, given the jacks at the ends of each cable. It takes the place of the last."""
    rules = (f"add rule bridge cables forward {match} drop" for each in impaired for match in _matches(*each))
    chain = "add chain bridge cables forward { type filter hook forward priority 0; }"
    return ["add table bridge cables", "flush table bridge cables", chain, *rules]


def _matches(first: str, second: str, impairment: Impairment) -> Iterator[str]:
    if impairment.one_way:
        yield f'iifname "{second}"'
    for jack in (first, second):
        if impairment.loss:
            yield f'iifname "{jack}" numgen random mod {_PARTS} < {round(impairment.loss * _PARTS / 100)}'
        if impairment.max_frame:
            yield f'iifname "{jack}" meta length > {impairment.max_frame - HEADER}'
