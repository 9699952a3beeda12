"""The commands for people's and programs' own credentials."""

from pathlib import Path

import click

from ...core.api.operators import AddOperator, GetOperators, Operators, RemoveOperator
from ...core.model.operators import Access, certificate_fingerprint
from ..arguments import name_argument
from ..confirm import change, change_options, changes
from ..files import read_pem, write_secret, write_whole
from ..output import output_option, show, table
from ..target import Target


@click.group()
def operator() -> None:
    """Give people and programs credentials of their own."""


@operator.command()
@name_argument("name")
@click.option("--print", "prints", is_flag=True, help="Print what NAME.key would hold, and write no file.")
def new(name: str, prints: bool) -> None:
    """Make NAME.key, which stays secret, and NAME.crt, for `operator add`. It needs no switch."""
    from ...config.credentials import new_credential  # cryptography is slow to import

    private, certificate = new_credential(name)
    if prints:
        return click.echo((private + certificate).decode(), nl=False)
    write_secret(f"{name}.key", (private + certificate).decode())
    write_whole(Path(f"{name}.crt"), certificate.decode())
    click.echo(f"Made {name}.key and {name}.crt, which is certificate {certificate_fingerprint(certificate)}.")
    return click.echo(f"An admin lists it with `fabricctl operator add {name}.crt --role reader`, or `--role admin`.")


@operator.command()
@click.argument("file", type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--role",
    type=click.Choice([role.value for role in Access], case_sensitive=False),
    default=Access.READER.value,
    show_default=True,
    help="A reader runs every view, and an admin every command too.",
)
@change_options
@click.pass_obj
def add(target: Target, file: Path, role: str, yes: bool, dry_run: bool) -> None:
    """List the certificate in FILE, or change its role. Write the fabric's authority beside it, as a .ca file."""
    from ...config.credentials import certificate_in

    is_piped = str(file) == "-"
    name, certificate = certificate_in(read_pem(Path("/dev/stdin") if is_piped else file), str(file))
    change(target, AddOperator(certificate, Access(role)), yes, dry_run)
    if dry_run:
        return
    if is_piped:
        click.echo(f"{name} also needs what `fabricctl operator authority` prints, as {name}.ca beside the key.")
    else:
        write_whole(file.with_suffix(".ca"), _listed(target).authority.decode())
        click.echo(f"Give {name} the file {file.with_suffix('.ca')}, to keep beside the key.")


@operator.command()
@name_argument("name")
@changes(RemoveOperator)
def remove() -> None:
    """Take an operator's access away, and end their open connections."""


@operator.command(name="list")
@output_option
@click.pass_obj
def list_operators(target: Target, output: str) -> None:
    """List the operators, with their roles."""
    listed = _listed(target).operators
    rows = [(each.name, each.role, each.fingerprint) for each in listed]
    show({"operators": listed}, output, lambda: table(("NAME", "ROLE", "CERTIFICATE"), rows))


@operator.command()
@click.pass_obj
def authority(target: Target) -> None:
    """Print the certificate by which operators know this fabric's switches. It is no secret."""
    click.echo(_listed(target).authority.decode(), nl=False)


def _listed(target: Target) -> Operators:
    with target.connect() as client:
        return client.ask(GetOperators(), Operators)
