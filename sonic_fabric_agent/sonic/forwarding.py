"""What this switch does with a packet: the kernel's route for it, and whether the ASIC has that too."""

from ..core.api.paths import Forwarding
from ..core.model.prefixes import prefix_length
from .asic import read_asic
from .db.interface import Database, DatabaseDown
from .kernel import Kernel


def look_up(address: str, kernel: Kernel, database: Database) -> Forwarding:
    """Blocks, and raises OSError with the cause."""
    if not (routes := kernel.routes_to(address)):
        return Forwarding()
    route = max(routes, key=lambda route: (route.is_local, prefix_length(route.prefix), -route.metric))
    try:
        asic = read_asic(database)
    except DatabaseDown as error:
        raise OSError(str(error)) from None
    if route.is_local:
        return Forwarding(route.prefix, is_local=True, is_in_asic=address in asic.to_cpu if asic else None)
    return Forwarding(route.prefix, route.ports, is_in_asic=bool(asic.routes.get(route.prefix)) if asic else None)
