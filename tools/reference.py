"""Prints docs/reference.md, from the commands' definitions, the reasons and the settings' declarations."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping

import click

from sonic_fabric_agent.cabling.faults import Miscabled
from sonic_fabric_agent.cli.commands import SECTIONS
from sonic_fabric_agent.cli.main import fabricctl
from sonic_fabric_agent.config.schema import EDGE_KEYS, FABRIC_KEYS, LOCAL_KEYS, PORT_KEYS, shown_value
from sonic_fabric_agent.core.model.reasons import ReasonCode
from sonic_fabric_agent.core.model.settings import Declaration, declarations
from sonic_fabric_agent.core.model.site import Site
from sonic_fabric_agent.core.model.site_document import name_field, sections
from sonic_fabric_agent.daemon.main import command_line
from sonic_fabric_agent.lab.main import main as fabric_lab

SHARED = {"yes": "`--yes`", "dry_run": "`--dry-run`", "lab": "`--lab`"}  # explained once, above their tables


def table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in (headings, *rows))
    first, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def options(command: click.Command) -> Iterator[tuple[str, str]]:
    """Not click's own help lines, whose form changes with its version."""
    for option in command.params:
        if isinstance(option, click.Option) and option.name not in SHARED:
            choices = option.type.choices if isinstance(option.type, click.Choice) else ()
            kind = "N" if isinstance(option.type, click.types.IntParamType) else option.type.name.upper()
            value = "" if option.is_flag else f" {'|'.join(choices) or option.metavar or kind}"
            notes = (
                "" if option.name == "output" and choices else option.help,
                option.show_default and f"Default: {option.default}.",
                option.required and "Required.",
            )
            yield f"`{', '.join(option.opts)}{value}`", " ".join(filter(None, notes))


def command_rows(command: click.Command, *parents: str) -> Iterator[tuple[str, str, str]]:
    words = (*parents, str(command.name))
    if not isinstance(command, click.Group) or command.invoke_without_command:
        context = click.Context(command)
        arguments = (piece for parameter in command.params for piece in parameter.get_usage_pieces(context))
        shared = ", ".join(SHARED[parameter.name] for parameter in command.params if parameter.name in SHARED)
        own = (f"{option} {text}".strip() for option, text in options(command))
        yield f"`{' '.join((*words, *arguments))}`", command.help or "", "<br>".join(filter(None, (*own, shared)))
    if isinstance(command, click.Group):
        for child in command.commands.values():
            yield from command_rows(child, *words)


def commands(group: Iterable[click.Command]) -> str:
    return table(("Command", "Does", "Options"), (row for command in group for row in command_rows(command)))


def settings(keys: Mapping[str, Declaration]) -> str:
    rows = (
        (f"`{name}`", f"{'' if each.example is None else 'for example '}`{shown_value(each)}`", each.help)
        for name, each in keys.items()
    )
    return table(("Setting", "Default", "Meaning"), rows)


def site_keys(cls: type, path: str = "") -> Iterator[tuple[str, str]]:
    yield from ((f"`{path}{name}`", each.help) for name, each in declarations(cls).items())
    for name, section in sections(cls).items():
        yield f"`{path}{name}`", section.help
        named = name_field(section.cls)
        yield from site_keys(section.cls, f"{path}{name}{f'.{named[0].upper()}' if named else '[]' * section.many}.")


def reasons(members: Iterable[ReasonCode | Miscabled]) -> str:
    def sentence(template: str) -> str:
        return re.sub(r"\{(\w+)[^}]*\}", lambda field: f"*{field[1].replace('_', ' ')}*", template)

    return table(("Code", "Message"), ((f"`{member.code}`", sentence(member.value)) for member in members))


def reason_groups() -> Iterator[str]:
    """The comments in `ReasonCode` divide it."""
    _, *parts = re.split(r"(?m)(?:(?<=:\n)|(?<=\n\n))    # (.*)\n", inspect.getsource(ReasonCode))
    for title, source in zip(parts[::2], parts[1::2], strict=True):
        yield f"### {title}"
        yield reasons(ReasonCode[name] for name in re.findall(r"(?m)^    ([A-Z0-9_]+) = ", source))


def page() -> Iterator[str]:
    yield "# Reference"
    yield "`make docs` writes this page from the code. [Runbooks](runbooks.md) shows the commands at work."
    yield "## fabricctl"
    yield inspect.cleandoc(fabricctl.help or "")
    yield (
        "A SWITCH is a hostname or a chassis id. A command with `--yes` and `--dry-run` shows what will change, and "
        "asks before it goes ahead: `--yes` (`-y`) skips the question, and `--dry-run` stops there."
    )
    yield table(("Before the command", "Meaning"), options(fabricctl))
    for title, group in SECTIONS.items():
        yield f"### {title}"
        yield commands(group.values())

    yield "## sonic-fabric-agent"
    flags = (action for action in command_line()._actions if action.dest != "help")
    yield table(
        ("Option", "Meaning"), ((f"`{flag.option_strings[-1]}`", f"{flag.help}" % vars(flag)) for flag in flags)
    )

    yield "## fabric-lab"
    yield "[The lab](lab.md) has the details. `--lab NAME` picks the lab; the default is `$FABRIC_LAB`, or `default`."
    yield commands(fabric_lab.commands.values())

    yield "## Settings of a switch"
    yield "They are in `/host/fabric-agent/agent.toml`, which the agent follows while it runs. A leaf needs none."
    yield settings(LOCAL_KEYS)
    yield "Each `[[edge]]` table declares a BGP session with a router outside the fabric, and needs all of these."
    yield settings(EDGE_KEYS)
    yield "Each `[[port]]` table gives ports the settings that they need before a link can bring the site file."
    yield settings(PORT_KEYS)
    yield "## Settings of the fabric"
    yield (
        "The `[fabric]` table of the founding spine's `agent.toml` seeds all but `metrics_listen`. "
        "After that, `fabricctl settings set NAME=VALUE` or the site file changes them."
    )
    yield settings(FABRIC_KEYS)

    yield "## Keys of the site file"
    yield "Beside `version: 1` and the fabric's `settings`, [the site file](site.md) has these keys."
    yield table(("Key", "Meaning"), site_keys(Site))

    yield "## Reason codes"
    yield "Whatever is not ready gives one of these. The code is stable; the words in italics are filled in."
    yield from reason_groups()
    yield "### Found by `fabricctl check`"
    yield reasons(Miscabled)


if __name__ == "__main__":
    print(*page(), sep="\n\n")
