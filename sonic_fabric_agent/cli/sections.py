"""Every command, grouped as `fabricctl --help` shows them."""

import click

from . import asking, doctor, edges, hardware, local, managing, recovery, views

SECTIONS: dict[str, list[click.Command]] = {
    "Setting up this switch": [local.key, local.spine, doctor.doctor],
    "Looking": [*views.COMMANDS, *asking.COMMANDS],
    "Hardware changes": [*hardware.COMMANDS, edges.edge],
    "Settings and existing networks": managing.COMMANDS,
    "Founding and disasters": recovery.COMMANDS,
}
