"""`fabricctl adopt`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.api.adoption import LARGEST_PACKAGE, Adopt, Newcomer
from ...core.api.requests import GetSite, SiteExport
from ...core.api.views import SwitchView
from ...core.model.errors import BadInput, Refused
from ...core.model.site import NO_SITE, Site
from ...core.model.site_rules import FACTORY_NAME, Subject, entries_of, entry_of, is_top_spine
from ...core.model.text import parse_mac
from ..arguments import not_empty, optional_port_argument
from ..confirm import change_options
from ..files import read_pem
from ..output import output_option, show, table
from ..target import Target

if TYPE_CHECKING:
    from ...cabling.plans.model import Plan
    from ..adopting import Adoption
    from ..client import Client

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@optional_port_argument
@click.option("--all", "everything", is_flag=True, help="Adopt all that wait, and then those behind them.")
@click.option("--replace", "old", metavar="OLD", callback=not_empty, help="Give it the addresses and ASN of OLD.")
@click.option("--top-spine", "top_spines", metavar="NAME|MAC", multiple=True, help="Flag that one as a top spine.")
@click.option("--site", type=_FILE, help="A site file that names switches and top spines (default: the fabric's).")
@click.option("--cabling", type=_FILE, help="A cabling plan that names switches.")
@click.option("--package", type=_FILE, help="The .deb to install (default: that of the member on the cable).")
@click.option("--user", default="admin", show_default=True, help="Whom to log in as.")
@click.option("--ssh-key", type=_FILE, help="Log in with this private key, and not with a password.")
@click.option("--take-over", is_flag=True, help="Set take_over there, as SONiC's l2 preset needs.")
@click.option("--force", is_flag=True, help="Take a switch that has another fabric's key, or cut a last path.")
@change_options
@output_option
@click.pass_obj
def adopt(target: Target, /, switch: str, port: str, everything: bool, old: str, output: str, **options: Any) -> None:
    """Install the agent and the key on a neighbour, over SSH on its cable. With no port, list those that wait.

    The password is asked for once, or read from standard input. With --yes, --all takes only the switches that
    the site file or the cabling plan names.
    """
    from ..adopting import Adoption, read_login, waiting  # gRPC is slow to import

    if everything and (port or old):
        raise click.UsageError("--all takes no port and no --replace.")
    ssh_key = read_pem(options["ssh_key"]) if options["ssh_key"] else None
    login, package = cache(lambda: read_login(options["user"], ssh_key)), _read_package(options["package"])
    with target.connect() as client:
        if not (everything or port or old):
            found = waiting(client)
            return show(
                {"newcomers": found}, output, lambda: _table(found) if found else "No switch waits to be adopted."
            )
        adoption = Adoption(client, login, package, options["yes"], options["dry_run"])
        wanted = _Wanted(client, **options)
        request = Adopt(switch, port, take_over=options["take_over"], replace=old, force=options["force"])
        if everything:
            return _adopt_all(adoption, wanted, request)
        found, fabric = waiting(client), client.fabric()
        newcomer = _pick(found, fabric.switches, fabric.local, request)
        request = wanted.request(request, newcomer, wanted.name_of(newcomer, fabric.switches)) if newcomer else request
        wanted.require_flags_used()
        return adoption.one(request)


class _Wanted:
    """What the operator's files and options say of newcomers."""

    def __init__(
        self, client: "Client", site: Path | None, cabling: Path | None, top_spines: Sequence[str], **_: object
    ) -> None:
        from ...cabling.plans import read_plan

        self._client, self._top_spines = client, top_spines
        self._plan: Plan | None = read_plan(cabling) if cabling else None
        self._site = _read_site(site, client)
        self.unused = set(top_spines)

    def switches(self) -> Sequence[SwitchView]:
        return self._client.fabric().switches

    def name_of(self, newcomer: Newcomer, switches: Sequence[SwitchView]) -> str | None:
        """A glob names nobody, and nor does a name that a member has."""
        from ...cabling.plans.newcomers import planned_name

        entry = entry_of(self._site, Subject(newcomer.mac, newcomer.name or FACTORY_NAME))
        taken = {FACTORY_NAME, *(each.name for each in switches if each.chassis_id != newcomer.mac)}
        if entry and (entry.chassis_id or entry.name not in taken):
            return entry.name
        return planned_name(self._plan, switches, newcomer) if self._plan else None

    def request(self, request: Adopt, newcomer: Newcomer, name: str | None) -> Adopt:
        names = newcomer.name, newcomer.mac, name
        flagged = {each for each in self._top_spines if (parse_mac(each) or each) in names}
        self.unused -= flagged
        declared = is_top_spine(entries_of(self._site, Subject(newcomer.mac, name or newcomer.name or FACTORY_NAME)))
        place = {"switch": newcomer.chassis_id, "port": newcomer.port, "mac": newcomer.mac}
        return replace(request, top_spine=bool(flagged or declared), **place)  # type: ignore[arg-type]

    def require_flags_used(self) -> None:
        if self.unused:
            raise Refused(
                f"--top-spine {min(self.unused)} is not the switch that waits there. `fabricctl adopt` lists it."
            )


def _adopt_all(adoption: "Adoption", wanted: _Wanted, request: Adopt) -> None:
    switches = cache(lambda wave: wanted.switches())

    def request_for(newcomer: Newcomer) -> Adopt | None:
        name = wanted.name_of(newcomer, switches(adoption.adopted))
        return wanted.request(request, newcomer, name) if name or not adoption.yes else None

    left = adoption.outward(request_for)
    if left:
        click.echo(f"No site file or cabling plan names these, so they are left alone:\n{_table(left)}")
    if adoption.dry_run:
        return click.echo("More may come into view once these are adopted.")
    if unflagged := wanted.unused - {name for each in wanted.switches() for name in (each.name, each.chassis_id)}:
        click.echo(f"No switch was found for --top-spine {', '.join(sorted(unflagged))}.", err=True)
    click.echo(f"Adopted {adoption.adopted}" + (f", and {adoption.failures} failed." if adoption.failures else "."))
    sys.exit(1 if adoption.failures or unflagged or (left and not adoption.adopted) else 0)


def _pick(
    found: Sequence[Newcomer], switches: Sequence[SwitchView], asked: SwitchView, request: Adopt
) -> Newcomer | None:
    """None leaves it to the member to say why nothing waits on the port."""

    def named(name: str) -> list[SwitchView]:
        return [each for each in switches if name == each.name or parse_mac(name) == each.chassis_id]

    if request.port:
        members = named(request.switch) if request.switch else [asked]
        ports = [(member.chassis_id, port) for member in members[:1] * (len(members) == 1) for port in member.ports]
        typed = request.port.lower()
        ends = [(key, port.name) for key, port in ports if port.name.lower() == typed]
        ends = ends or [(key, port.name) for key, port in ports if port.alias.lower() == typed]
        return next((each for each in found if (each.chassis_id, each.port) in ends), None)
    olds = {parse_mac(request.replace), *(each.chassis_id for each in named(request.replace))} - {None}
    # After a try that was cut off, the newcomer may have the old name already.
    heirs = {each.mac: each for each in reversed(found) if olds & {each.in_place_of, each.mac}}
    if len(heirs) != 1:
        raise Refused(
            f"{len(heirs)} switches wait on the cables of {request.replace}. Name a port; `fabricctl adopt` lists them."
        )
    return next(iter(heirs.values()))


def _read_site(path: Path | None, client: "Client") -> Site:
    from ..site_file import SiteFile

    if path:
        (read := SiteFile(path)).check()
        return read.site
    with suppress(Refused):  # a fabric that is not founded has none
        return client.ask(GetSite(), SiteExport).site
    return NO_SITE


def _read_package(path: Path | None) -> bytes:
    if path is None:
        return b""
    with path.open("rb") as file:
        data = file.read(LARGEST_PACKAGE + 1)
    if len(data) > LARGEST_PACKAGE or not data.startswith(b"!<arch>\ndebian-binary"):
        raise BadInput(f"{path} is not a Debian package of at most {LARGEST_PACKAGE >> 20} MB. `make deb` builds one.")
    return data


def _table(found: Sequence[Newcomer]) -> str:
    def note(each: Newcomer) -> str | None:
        if each.is_member:
            return "a member with another key" if each.has_other_key else "a member whose agent is silent"
        return "has another key" if each.has_other_key else each.in_place_of and f"in place of {each.in_place_of}"

    rows = ((f"{each.switch}:{each.port}", each.name, each.mac, each.far_port, note(each)) for each in found)
    return table(("PORT", "NAME", "MAC", "ITS PORT", "NOTE"), rows)
