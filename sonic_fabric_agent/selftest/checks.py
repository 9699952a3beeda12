"""Every check, in the order in which they are shown."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from ..core.api.views import FabricView
from ..core.model.types import TCP_PORT
from ..sonic.db.interface import Database
from . import services
from .forwarding import Forwarding
from .neighbours import Greet, Neighbours
from .results import Check, Outcome, outcome_of


def run_checks(fabric: Callable[[], FabricView], database: Database, greet: Greet) -> list[Outcome]:
    """`fabric` asks the agent. If none answers, the checks that need it fail, and the others are still made."""
    view = cache(fabric)
    cables = cache(lambda: Neighbours(view().local, greet))
    chip = cache(lambda: Forwarding(view(), database))
    # The groups run side by side, so that even with every check timing out the whole takes under a minute.
    groups: list[dict[str, tuple[str, Check]]] = [
        {
            "beacons": ("Each neighbour answers a beacon.", lambda: cables().beacons()),
            "tls": ("Each neighbour accepts this switch's key.", lambda: cables().tls()),
            "mtu": ("Each neighbour answers a ping at full MTU.", lambda: cables().full_frames()),
            "probes": ("Each neighbour routes the agent's probes back.", lambda: cables().probes()),
        },
        {
            "router-interfaces": ("Each port in use has one in ASIC_DB.", lambda: chip().router_interfaces()),
            "addresses": ("Each address is in the kernel, STATE_DB and ASIC_DB.", lambda: chip().addresses()),
            "routes": ("Each remote prefix has all its next hops in ASIC_DB.", lambda: chip().routes()),
            "blackholes": ("The switch's own blocks have drop routes.", lambda: chip().blackholes()),
            "stranded-routes": ("No route is left from an address that is gone.", lambda: chip().leftovers()),
            "hash-seed": ("It differs from those of the layers above and below.", lambda: chip().hash_seed()),
        },
        {
            "firewall": (f"Nothing drops TCP port {TCP_PORT} from neighbours.", services.firewall),
            "services": ("swss, bgp and caclmgrd run, and none has failed.", services.units),
        },
        {
            "programs": ("No program in swss or bgp has restarted.", services.programs),
            "cores": ("No program has dumped core since boot.", services.cores),
        },
    ]
    with ThreadPoolExecutor(len(groups)) as pool:
        done = pool.map(lambda group: [outcome_of(name, *check) for name, check in group.items()], groups)
    return [outcome for outcomes in done for outcome in outcomes]
