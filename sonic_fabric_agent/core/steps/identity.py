"""Whether this switch may take part, and under which chassis id."""

from ..facts import Memory
from ..reasons import Waiting, Why
from .turn import Turn

# Longer than neighbours take to notice that our own previous run has ended.
RIVAL_PATIENCE = 20.0


def identity(turn: Turn) -> str:
    memory = turn.memory
    mac = turn.seen.mac or memory.mac
    holder = turn.reachable(memory.chassis_id)
    rival = holder is not None and holder.boot != turn.boot
    turn.rightful = not (rival or memory.duplicate)

    confirmed = rival and not any(map(turn.working, turn.ports)) and turn.lasted("rival", RIVAL_PATIENCE)
    if confirmed or memory.duplicate:
        # A copied state folder heals by taking the hardware's own MAC. A copied MAC stays held, even while the
        # original is away, since the two would share a lease.
        turn.memory = Memory(mac, mac, duplicate=mac == memory.chassis_id)
        for at in turn.ports:
            at.link = None
    else:
        turn.remember(mac=mac, once_top_spine=memory.once_top_spine or turn.local.top_spine)

    if turn.seen.unsupported:
        raise Waiting(Why.UNSUPPORTED(what=turn.seen.unsupported), held=True)
    if not turn.has_key:
        raise Waiting(Why.NO_KEY(), held=True)
    if not turn.rightful:
        raise Waiting(Why.DUPLICATE_CHASSIS(chassis_id=memory.chassis_id), held=True)
    return f"The chassis id is {memory.chassis_id}."
