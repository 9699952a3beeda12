"""What becomes of a simulated switch's probes."""

from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

from ...cabling.model import End
from ...core.model.addressing import far_address
from ...core.model.probes import Batch
from ..impairment import HEADER

if TYPE_CHECKING:
    from .switch import SimSwitch


class SimProbes:
    def __init__(self, switch: "SimSwitch") -> None:
        self.turns_back = True  # whether its chip routes a packet out of the port that it came in by
        self._switch = switch
        self._rng = Random(switch.name)
        self._rounds: list[list[Batch]] = [[], []]

    def exchange(self, batches: Sequence[Batch]) -> list[Batch]:
        ways = {target: self._has_way_back(target.port, target.address) for target in {each[0] for each in batches}}
        self._rounds.append([Batch(*each[:3], self._returned(each) if ways[each.target] else 0) for each in batches])
        return self._rounds.pop(0)

    def _has_way_back(self, port: str, address: str) -> bool:
        world, end = self._switch.world, End(self._switch.name, port)
        if not world.has_carrier(end) or not (far := world.switches.get((far_end := world.far_ends(end)[0]).node)):
            return False
        row = f"{far_end.port}|{far_address(address)}/30"
        is_routed = row in far.database.config["INTERFACE"] and ("INTERFACE", row) not in far.swss.lost
        return is_routed and far.probes.turns_back

    def _returned(self, batch: Batch) -> int:
        if (fault := self._switch.world.impaired.get(End(self._switch.name, batch.target.port))) is None:
            return batch.sent
        if batch.is_large and fault.max_frame and batch.target.mtu + HEADER > fault.max_frame:
            return 0
        return sum(self._rng.random() < (1 - fault.loss / 100) ** 2 for _ in range(batch.sent))
