"""The `systemctl` and `config` commands of a node. They pass the request to its first process."""

import argparse
import signal
import sys
from typing import Any

from ...core.model.errors import BadInput, Refused
from ..control import NODE_SOCKET, call

NOT_ACTIVE = 3  # systemctl's own exit status


def systemctl() -> int:
    parser = argparse.ArgumentParser(description="The lab's stand-in for systemctl.")
    parser.add_argument("verb", choices=("start", "stop", "restart", "kill", "reset-failed", "is-active", "show"))
    parser.add_argument("unit")
    parser.add_argument("-s", "--signal", type=_signal, default=signal.SIGTERM)
    parser.add_argument("-q", "--quiet", action="store_true")
    parser.add_argument("-p", "--property", help="those to show, with commas between")
    options = parser.parse_args()
    unit = _ask("systemctl", options.verb, options.unit, options.signal)
    if options.verb == "show":
        shown = options.property.split(",") if options.property else unit
        print("\n".join(f"{name}={value}" for name, value in unit.items() if name in shown))
    elif options.verb == "is-active":
        if not options.quiet:
            print(unit["ActiveState"])
        return 0 if unit["ActiveState"] == "active" else NOT_ACTIVE
    return 0


def config() -> None:
    parser = argparse.ArgumentParser(description="The lab's stand-in for SONiC's config command. It asks no questions.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    save = verbs.add_parser("save", help="write CONFIG_DB to /etc/sonic/config_db.json")
    reload = verbs.add_parser("reload", help="load that file again")
    interface = verbs.add_parser("interface", help="split a port: interface breakout Ethernet8 4x25G")
    breakout = interface.add_subparsers(dest="verb", required=True).add_parser("breakout", help="split or join a cage")
    breakout.add_argument("port", help="the first port of the cage")
    breakout.add_argument("mode", help="such as 4x25G, 2x50G or 1x100G")
    breakout.add_argument("-f", "--force-remove-dependencies", dest="force", action="store_true")
    bgp = verbs.add_parser("bgp", help="shut or start sessions: bgp shutdown neighbor 100.64.0.1, or bgp startup all")
    bgp.add_argument("action", choices=("shutdown", "startup"))
    sessions = bgp.add_subparsers(dest="sessions", required=True)
    sessions.add_parser("all").set_defaults(neighbour=None)
    sessions.add_parser("neighbor").add_argument("neighbour", help="its address or name")
    for verb in (save, reload, breakout):
        verb.add_argument("-y", "--yes", action="store_true")
    options = parser.parse_args()
    if options.verb == "breakout":
        ports = _ask("breakout", options.port, options.mode, options.force)
        print(f"The cage now has {', '.join(ports)}. Run `config save` to keep that over a reboot.")
    elif options.verb == "bgp":
        _ask("set_bgp_status", "up" if options.action == "startup" else "down", options.neighbour)
    else:
        _ask(options.verb)


def _signal(text: str) -> int:
    if text.isdigit():
        return signal.Signals(int(text))
    try:
        return signal.Signals["SIG" + text.upper().removeprefix("SIG")]
    except KeyError:
        raise argparse.ArgumentTypeError(f"there is no signal '{text}'") from None


def _ask(verb: str, *arguments: object) -> Any:
    try:
        return call(NODE_SOCKET, verb, *arguments)
    except (BadInput, Refused, OSError) as error:
        sys.exit(str(error))
