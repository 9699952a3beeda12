"""Adopting switches in waves: all that wait now, and then those that they bring into view."""

import hashlib
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Lock

import click

from ..core.api.adoption import PACE, PART, Adopt, GetNewcomers, Login, Newcomer, Newcomers, Staged, StagePackage
from ..core.api.requests import Report
from ..core.model.errors import BadInput, Refused
from .client import Client
from .confirm import TIMEOUT, ask_to_go_ahead, who

AT_ONCE = 4  # they may share one member's processor
NEWS = 3.0  # for a switch that has just joined to tell of its own ports


def waiting(client: Client) -> Sequence[Newcomer]:
    return client.ask(GetNewcomers(), Newcomers).newcomers


@dataclass
class Adoption:
    client: Client
    login: Callable[[], Login]  # asks at most once
    package: bytes
    yes: bool
    dry_run: bool
    adopted: int = 0
    failures: int = 0
    _staging: Lock = field(default_factory=Lock)

    def one(self, request: Adopt) -> None:
        previewed = self._preview(request)
        if not self.dry_run:
            ask_to_go_ahead(self.yes)
            self._commit(previewed, self.login())
            click.echo("Done.")

    def outward(self, request_for: Callable[[Newcomer], Adopt | None]) -> list[Newcomer]:
        """Gives those for which there was no request."""
        tried: set[str] = set()
        while True:
            rest = [each for each in waiting(self.client) if each.mac not in tried]
            wave = {each.mac: (each, request) for each in reversed(rest) if (request := request_for(each))}
            if not wave:
                return rest
            tried |= wave.keys()
            before = self.adopted
            self._wave(list(wave.values())[::-1])
            time.sleep(NEWS if self.adopted > before else 0)

    def _wave(self, wave: Sequence[tuple[Newcomer, Adopt]]) -> None:
        previewed = []
        for newcomer, request in wave:
            try:
                previewed.append((newcomer, self._preview(request)))
            except Refused as refusal:
                self._failed(refusal)
        if self.dry_run or not previewed:
            return
        ask_to_go_ahead(self.yes)
        login = self.login()

        def adopt(each: tuple[Newcomer, Adopt]) -> None:
            try:
                self._commit(each[1], login)
            except Refused as refusal:
                self._failed(refusal)
            else:
                self.adopted += 1
                click.echo(f"Adopted {each[0].name} on {each[0].switch}:{each[0].port} ({self.adopted} so far).")

        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(adopt, previewed))

    def _failed(self, refusal: Refused) -> None:
        self.failures += 1
        click.echo(f"Not adopted: {refusal}", err=True)

    def _preview(self, request: Adopt) -> Adopt:
        request = replace(request, package=hashlib.sha256(self.package).hexdigest() if self.package else "")
        report = self.client.ask(replace(request, dry_run=True), Report, TIMEOUT)
        click.echo("\n".join(report.lines))
        return replace(request, by=who(), expect=report.digest)

    def _commit(self, request: Adopt, login: Login) -> None:
        if self.package:
            with self._staging:
                self._stage(StagePackage(request.switch, request.package, 0, b""))
        self.client.ask(replace(request, login=login), Report, TIMEOUT)

    def _stage(self, part: StagePackage) -> None:
        while (size := self.client.ask(part, Staged).size) < len(self.package):
            if size < part.offset:
                raise Refused("Another package is being sent to that member. Run this again when it has ended.")
            part = replace(part, offset=size, data=self.package[size : size + PART])
            time.sleep(PART / PACE)


def read_login(user: str, ssh_key: bytes | None) -> Login:
    """Never from an argument or a variable, which other users and programs can read."""
    if ssh_key is not None:
        return Login(user, private_key=_unlocked(ssh_key))
    if not (password := _secret(f"Password of {user}")):
        raise BadInput("The password is empty. Type it, give it on standard input, or use --ssh-key.")
    return Login(user, password.encode())


def _secret(prompt: str) -> str:
    return click.prompt(prompt, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def _unlocked(data: bytes) -> bytes:
    import asyncssh  # slow to import

    try:
        try:
            return asyncssh.import_private_key(data).export_private_key()
        except asyncssh.KeyImportError as error:
            if "assphrase" not in str(error):
                raise
        return asyncssh.import_private_key(data, _secret("Passphrase of the SSH key")).export_private_key()
    except ValueError as error:
        raise BadInput(f"The SSH key cannot be read ({error}). Name the private key, not its .pub file.") from None
