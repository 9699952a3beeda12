"""The `fabric-lab` command. What only one command needs is imported there, to keep `exec` quick."""

import functools
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ..cabling.containerlab import read_containerlab
from ..cabling.limits import MAX_LAB_NODES, check_size
from ..cabling.model import Topology, flag_top_spines, leaf_spine, with_manager
from ..config.environment import prepare_grpc
from ..core.model.errors import BadInput, Refused
from ..core.model.types import MAX_PORTS, Manager
from .impairment import Impairment
from .lab import DEFAULT_NAME, DEFAULT_TIMEOUT, Lab
from .progress import Ticker
from .sonic_root import DAEMONS, VARIABLE, SonicRoot
from .timing import TIMINGS

Command = Callable[..., None]
INTERRUPTED = 130
LOSSES_SHOWN = 20
TIER = click.IntRange(1, MAX_PORTS)  # each switch of a tier takes a port of every switch in the other
ROUNDS = click.IntRange(1, 1_000_000)
SIMULATED = click.IntRange(1, 6000)  # soon after that, the benchmark's top spines run out of ports


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BadInput, Refused, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, BadInput) else 1)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)


def seconds_option(name: str, least: float, default: float, text: str) -> Callable[[Command], Command]:
    return click.option(name, type=click.FloatRange(least), default=default, metavar="S", show_default=True, help=text)


def from_option(text: str) -> Callable[[Command], Command]:
    return click.option("--from", "checkout", type=Path, metavar="DIR", help=text)


lab_option = click.option("--lab", metavar="NAME", help=f"Which lab. Default: $FABRIC_LAB, or '{DEFAULT_NAME}'.")
timeout_option = seconds_option("--timeout", 0, DEFAULT_TIMEOUT, "Seconds.")
timing_option = click.option(
    "--timing", type=click.Choice(list(TIMINGS)), default="quick", help="'sonic' polls as slowly as SONiC."
)
daemons_option = click.option(
    "--daemons",
    type=click.Choice(["stand-ins", "sonic"]),
    default="stand-ins",
    help=f"'sonic' runs SONiC's own, from the folder ${VARIABLE}.",
)
bgp_option = click.option(
    "--bgp",
    type=click.Choice([each.value for each in Manager]),
    help="The BGP manager that switches leave the factory with. Default: bgpcfgd.",
)
output_option = click.option(
    "-o", "--output", type=click.Choice(["table", "json", "yaml"]), default="table", show_default=True
)
nodes_argument = click.argument("nodes", nargs=-1, required=True)


def with_lab(command: Command) -> Command:
    """--lab may come before the command or after it."""

    @lab_option
    @functools.wraps(command)
    def wrapper(lab: str | None, **options: Any) -> None:
        outer = click.get_current_context().find_root().params["lab"]
        command(lab=Lab(lab or outer or os.environ.get("FABRIC_LAB") or DEFAULT_NAME), **options)

    return wrapper


def with_topology(command: Command) -> Command:
    @click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
    @click.option("--spines", type=TIER, metavar="S", help="With --leaves, in place of a file.")
    @click.option("--leaves", type=TIER, metavar="L", help="Each is cabled to every spine.")
    @click.option("--top-spine", multiple=True, metavar="GLOB", help="Flag the switches with such names. Repeatable.")
    @bgp_option
    @functools.wraps(command)
    def wrapper(
        file: Path | None, spines: int, leaves: int, top_spine: tuple[str, ...], bgp: str | None, **options: Any
    ) -> None:
        if file and not spines and not leaves:
            topology = read_containerlab(file, top_spine)
        elif spines and leaves and not file:
            topology = flag_top_spines(leaf_spine(spines, leaves), top_spine)
        else:
            raise click.UsageError("Give either a topology file, or both --spines and --leaves.")
        command(topology=with_manager(topology, bgp), **options)

    return wrapper


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="sonic-fabric-agent")
@lab_option
def main(lab: str | None) -> None:
    """Run a fabric in network namespaces, with real Redis, lldpd and FRR on every switch."""
    prepare_grpc()


@main.command()
@with_lab
@with_topology
@timing_option
@daemons_option
@timeout_option
@click.option("--keep", is_flag=True, help="Leave a lab that does not converge running, to look into it.")
def up(lab: Lab, topology: Topology, timing: str, daemons: str, timeout: float, keep: bool) -> None:
    """Build and start a lab, and wait until it has converged."""
    check_size("this lab", len(topology.nodes), "nodes", MAX_LAB_NODES)
    sonic = SonicRoot.find(DAEMONS) if daemons == "sonic" else None
    _clean_up_when_interrupted()
    ticker = Ticker()
    powered = [node for node in topology.nodes.values() if node.powered]
    servers = sum(node.server for node in powered)
    ticker.say(f"booting lab '{lab.name}': switches {len(powered) - servers}, servers {servers}")
    if not any(node.top_spine for node in topology.nodes.values()):
        ticker.say("warning: no top spine is flagged. Use --top-spine GLOB, or the label fabric.top-spine")
    lab.up(topology, timing, timeout, ticker, keep, sonic)
    ticker.converged()


def _clean_up_when_interrupted() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt_once)


def _interrupt_once(number: int, frame: object) -> None:
    # A second Ctrl-C must not cut the cleaning up short.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


@main.command()
@with_topology
@click.option("--seed", type=int, default=0, show_default=True, help="Picks the order of events.")
@output_option
def simulate(topology: Topology, seed: int, output: str) -> None:
    """Bring a fabric up in the simulator, without root, and show its switches."""
    from ..cli.output import show_switches
    from .sim import run

    fabric, problems = run.simulate(topology, seed)
    show_switches(fabric.switches, output)
    if problems:
        raise Refused("\n  ".join(["The fabric has not converged:", *problems]))


@main.command()
@with_lab
@timeout_option
def wait(lab: Lab, timeout: float) -> None:
    """Wait until the lab has converged, or say why it has not."""
    ticker = Ticker()
    lab.wait(timeout, ticker)
    ticker.converged()


@main.command()
@with_lab
def ping(lab: Lab) -> None:
    """Ping over every link, and from every node to every other by every path."""
    from .checks.ping import ping_all

    report = ping_all(lab)
    for line in report.summary():
        click.echo(line)
    if not report.clean:
        lines = [f"{what} has no fabric address" for what in report.unaddressed] + [f"lost: {p}" for p in report.lost]
        heading = (
            f"{len(report.lost)} of {len(report.sent)} pings were lost, {len(report.unaddressed)} targets skipped:"
        )
        raise Refused("\n  ".join([heading, *lines[:LOSSES_SHOWN]]))
    click.echo(f"All {len(report.sent)} pings were answered.")


@main.command("exec", context_settings={"allow_interspersed_args": False})
@with_lab
@click.argument("node")
@click.argument("command", nargs=-1, required=True)
def exec_(lab: Lab, node: str, command: tuple[str, ...]) -> None:
    """Run a command on a node: exec leaf1 -- fabricctl status."""
    command = command[1:] if command[0] == "--" else command
    if not command:
        raise click.UsageError("Give a command after --.")
    line = lab.command(node, *command)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execvp(line[0], line)


@main.command()
@with_lab
@nodes_argument
def stop(lab: Lab, nodes: tuple[str, ...]) -> None:
    """Cut the power of nodes. Unsaved CONFIG_DB rows are lost."""
    lab.stop(*nodes)


@main.command()
@with_lab
@nodes_argument
def start(lab: Lab, nodes: tuple[str, ...]) -> None:
    """Power nodes on."""
    lab.start(*nodes)


@main.command()
@with_lab
@nodes_argument
def reboot(lab: Lab, nodes: tuple[str, ...]) -> None:
    """Power nodes off and on."""
    lab.reboot(*nodes)


@main.command("reset-config")
@with_lab
@nodes_argument
def reset_config(lab: Lab, nodes: tuple[str, ...]) -> None:
    """Reload the factory CONFIG_DB of switches."""
    lab.reset_config(*nodes)


@main.command("wipe-state")
@with_lab
@nodes_argument
def wipe_state(lab: Lab, nodes: tuple[str, ...]) -> None:
    """Erase the agent's state, but not its key or settings, and reboot."""
    lab.wipe_state(*nodes)


@main.command()
@with_lab
@nodes_argument
@from_option("A source checkout. Default: the lab's own release.")
def install(lab: Lab, nodes: tuple[str, ...], checkout: Path | None) -> None:
    """Change the release on switches and restart their agents, as a package upgrade does."""
    lab.install(*nodes, checkout=checkout)


def _percent(context: click.Context, parameter: click.Parameter, text: str | None) -> float:
    with suppress(ValueError):
        if 0 <= (share := float((text or "0").removesuffix("%"))) <= 100:
            return share
    raise click.BadParameter("Write a number from 0 to 100, such as 2 or 0.5.")


@main.group()
def link() -> None:
    """Plug, pull, impair or mend a cable."""


@link.command("add")
@with_lab
@click.argument("ends", nargs=2, metavar="A:PORT B:PORT")
def link_add(lab: Lab, ends: tuple[str, str]) -> None:
    """Plug a cable into two free ports."""
    lab.plug(*ends)


@link.command("del")
@with_lab
@click.argument("ends", nargs=2, metavar="A:PORT B:PORT")
def link_del(lab: Lab, ends: tuple[str, str]) -> None:
    """Pull the cable between two ports."""
    lab.unplug(*ends)


@link.command("impair")
@with_lab
@click.argument("ends", nargs=2, metavar="A:PORT B:PORT")
@click.option("--loss", callback=_percent, metavar="PERCENT", help="Lose this share of the frames, each way.")
@click.option("--one-way", is_flag=True, help="Pass frames only from A to B.")
@click.option("--max-frame", type=click.IntRange(64, 65535), metavar="BYTES", help="Drop longer frames.")
def link_impair(lab: Lab, ends: tuple[str, str], loss: float, one_way: bool, max_frame: int | None) -> None:
    """Make a cable drop frames, while its carrier stays up."""
    if not (loss or one_way or max_frame):
        raise click.UsageError("Give --loss, --one-way or --max-frame. 'link mend' ends an impairment.")
    lab.impair(*ends, Impairment(loss, one_way, max_frame))


@link.command("mend")
@with_lab
@click.argument("ends", nargs=-1, metavar="[A:PORT B:PORT]")
def link_mend(lab: Lab, ends: tuple[str, ...]) -> None:
    """End the impairment of a cable, or of all."""
    if len(ends) not in (0, 2):
        raise click.UsageError("Name both ends of a cable, or none.")
    lab.mend(*ends)


@main.command()
@with_lab
@click.option("--simulate", is_flag=True, help="In the simulator, without root.")
@click.option("--seed", type=click.IntRange(min=0), help="The first seed. Alone, it replays that one step by step.")
@click.option("--seeds", type=ROUNDS, help="With --simulate: how many runs. Default: 100.")
@click.option("--jobs", type=click.IntRange(1, 256), help="With --simulate: how many at once. Default: one a core.")
@click.option("--faults", type=ROUNDS, default=20, show_default=True, help="In the namespace lab.")
@daemons_option
@from_option("With --simulate: a checkout of release 0.1, for the runs that upgrade from it.")
def chaos(
    lab: Lab,
    simulate: bool,
    seed: int | None,
    seeds: int | None,
    jobs: int | None,
    faults: int,
    daemons: str,
    checkout: Path | None,
) -> None:
    """Strike a fabric with random faults, and check that it keeps its promises."""
    from .chaos import command

    if simulate and daemons == "sonic":
        raise click.UsageError("The simulator cannot run SONiC's daemons. Leave out --simulate or --daemons.")
    if simulate:
        count = seeds or (100 if seed is None else 1)
        command.in_simulator(range(seed or 0, (seed or 0) + count), jobs, checkout)
    elif seeds or jobs or checkout:
        raise click.UsageError("--seeds, --jobs and --from go with --simulate.")
    else:
        _clean_up_when_interrupted()
        command.in_namespaces(lab, seed or 0, faults, SonicRoot.find(DAEMONS) if daemons == "sonic" else None)


@main.command()
@with_topology
@click.option("--folder", required=True, type=Path, metavar="FOLDER", help="Where to write it. It must not exist.")
@click.option("--kind", type=click.Choice(["sonic-vm", "sonic-vs"]), default="sonic-vm", show_default=True)
@click.option("--image", required=True, help="The switches' Docker image: vrnetlab's, or docker-sonic-vs.")
@click.option("--server-image", default="wbitt/network-multitool:alpine-extra", show_default=True, metavar="IMAGE")
@click.option("--package", type=Path, metavar="DEB", help="Default: the amd64 one that 'make deb' put in dist/.")
@click.option("--key-file", type=Path, metavar="FILE", help="The fabric key. Default: a new one.")
@click.option("--name", default="fabric", show_default=True, help="Containers are called clab-NAME-NODE.")
def export(folder: Path, package: Path | None, key_file: Path | None, **choices: Any) -> None:
    """Write a containerlab lab of SONiC's virtual switches, with package, key and flags."""
    from .export import command, plan

    command.export(plan.Plan(**choices), folder, package, key_file)


@main.command()
@with_lab
@click.option("--spines", type=TIER, default=4, metavar="S", show_default=True)
@click.option("--leaves", type=click.IntRange(2, MAX_PORTS), default=16, metavar="L", show_default=True)
@timing_option
@click.option("--runs", type=click.IntRange(1, 1000), default=3, metavar="N", show_default=True)
@click.option(
    "--only",
    type=click.Choice(["cold-start", "fabric", "dhcp", "bgp-restart", "silent-link", "lossy-link", "idle-agent"]),
    help="'fabric' is the cold start and the running fabric.",
)
@bgp_option
@click.option("--neighbours", type=click.IntRange(2, 256), default=64, show_default=True, help="Of the idle agent.")
@seconds_option("--watch", 1, 10, "Seconds to watch an idle fabric, and a busy one.")
@seconds_option("--churn", 0, 30, "Seconds of flaps and restarts round the idle agent.")
@click.option("--simulate", is_flag=True, help="Measure growth in the simulator instead, without root.")
@click.option("--switches", type=SIMULATED, multiple=True, help="With --simulate. Default: 100, 300, 1000.")
@click.option("--servers", type=click.IntRange(0, 128), default=48, show_default=True, help="On each simulated leaf.")
@output_option
def bench(lab: Lab, simulate: bool, switches: tuple[int, ...], servers: int, output: str, **choices: Any) -> None:
    """Time the fabric against a preconfigured one, and measure what an agent costs."""
    from .bench import command

    if simulate:
        report = command.in_simulator(switches or (100, 300, 1000), servers)
    elif switches:
        raise click.UsageError("--switches goes with --simulate.")
    else:
        _clean_up_when_interrupted()
        report = command.Bench(**choices).in_namespaces(lab)
    command.show_report(report, output)


@main.command()
@with_lab
def down(lab: Lab) -> None:
    """Remove the lab, leaving nothing behind."""
    lab.down()


if __name__ == "__main__":
    main()
