"""How large a topology or a plan may be. Anything larger is refused before it is built."""

from ..core.model.errors import BadInput
from ..core.model.types import MAX_SWITCHES

MAX_NODES = MAX_SWITCHES
MAX_CABLES = 50_000
MAX_LAB_NODES = 256  # in namespaces, where each switch is several real daemons


def check_size(holder: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise BadInput(f"{holder} has {count:,} {things}, and the limit is {limit:,}. Make it smaller.")
