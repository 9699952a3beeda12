"""Management, power and console ports, by the names that people give them.

Only known names count. Any other that the switch lacks may be a mistyped front-panel port, and must be reported.
"""

import re

from .model import Unchecked

# In lower case, without spaces or punctuation.
_NAMES = {
    Unchecked.CONSOLE: re.compile(r"console|serial|rs232|^tty|^(con|cons|com|aux|usb)[0-9abc]?$"),
    Unchecked.POWER: re.compile(r"power|pwr|psu|inlet|outlet|^(ps|pem|ac|dc)[0-9ab]?$"),
    Unchecked.MANAGEMENT: re.compile(r"management|mgmt|mgnt|mgt|oob|bmc|ipmi|^(eth0|m1|m[ae][01])$"),
}
_FRONT_PANEL = re.compile(r"^e|th|gig|swp")


def out_of_band(port: str, far_port: str = "") -> Unchecked | None:
    """What a port is that is not on its switch's front panel. `far_port` is that of a device outside the fabric."""
    port, far_port = (re.sub("[^a-z0-9]", "", name.lower()) for name in (port, far_port))
    if own := _kind(port):
        return own
    # An outlet or a console server tells what the cable is. A management port does not: a leaf may serve a BMC.
    far = _kind(far_port)
    return None if far is Unchecked.MANAGEMENT or _FRONT_PANEL.search(port) else far


def _kind(name: str) -> Unchecked | None:
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(name)), None)
