"""How long a link loses packets before `status` names it. There is no baseline: BGP never notices."""

import time

from ...cabling.model import leaf_spine
from ...core.model.reasons import ReasonCode
from ..impairment import Impairment
from ..lab import Lab
from .fabric import Figures, built
from .stopwatch import TIMEOUT, until

ENDS = "spine1:Ethernet0", "leaf1:Ethernet0"


def measure(lab: Lab, timing: str) -> Figures:
    def is_named() -> bool:
        return any(problem.code == ReasonCode.LINK_LOSSY.code for problem in lab.status("leaf2").problems)

    figures = {}
    with built(lab, leaf_spine(2, 2), timing):
        lab.start(*lab.nodes)
        lab.wait(TIMEOUT)
        for loss in (10, 2):
            until(lambda: not is_named(), "the link to be clean", pause=0.5)
            began = time.monotonic()
            lab.impair(*ENDS, Impairment(loss))
            until(is_named, "the link to be named", pause=0.1)
            figures[f"seconds_at_{loss}_percent"] = time.monotonic() - began
            lab.mend()
    return {"lossy_link": figures}
