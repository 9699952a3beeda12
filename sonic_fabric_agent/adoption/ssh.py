"""SSH to the far end of a cable. A login is held in memory only, and no file of root's is read."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from logging import WARNING
from shlex import quote
from typing import Any

import asyncssh

from ..core.api.adoption import PACE, Login
from ..core.model.errors import BadInput, Refused
from ..core.model.text import printable
from ..runtime.installer import Host

PATIENCE = 8.0
MOST_OUTPUT = 1 << 20
_ALONE: dict[str, Any] = {"config": None, "agent_path": None, "gss_host": None, "x509_trusted_certs": None}

asyncssh.set_log_level(WARNING)


async def greet(address: str | None) -> Host:
    """Learns the host key, and sends no login."""
    with suppress(OSError, asyncssh.Error):
        async with asyncio.timeout(PATIENCE):
            if address and (key := await asyncssh.get_server_host_key(address, config=None)):
                return Host(address, key.export_public_key(), key.get_fingerprint())
    raise Refused(
        "No SSH server answers on the cable. The switch may still be booting, or an ACL may block SSH. With SONiC's "
        "l2 preset, its ports are not routed: load the t1 or l3 preset, or install the agent by hand."
    )


class Shell:
    def __init__(self, connection: asyncssh.SSHClientConnection) -> None:
        self._connection = connection

    async def run(self, script: str, *arguments: object, parts: Iterable[bytes] = ()) -> str:
        """As root. `parts` are its standard input, paced under the policer. Gives what it printed."""
        words = "sudo", "-n", "sh", "-ec", script, "sh", *map(str, arguments)
        line = f'{" ".join(map(quote, words))} "$SSH_CONNECTION"'
        process: Any = await self._connection.create_process(line, encoding=None, stderr=asyncssh.STDOUT)
        async with process:
            with suppress(BrokenPipeError):  # it has failed, and says why
                for part in parts:
                    process.stdin.write(part)
                    await process.stdin.drain()
                    await asyncio.sleep(len(part) / PACE)
                process.stdin.write_eof()
            output = b""
            while len(output) < MOST_OUTPUT and (more := await process.stdout.read(MOST_OUTPUT)):
                output += more
            if len(output) < MOST_OUTPUT:
                await process.wait_closed()
        if process.returncode is None:
            raise ConnectionError
        if process.returncode:
            said = " ".join(output.decode(errors="replace").split())[-400:]
            raise Refused(f"The switch says: {printable(said, 400) or 'nothing, and fails.'}")
        return output.decode(errors="replace")


@asynccontextmanager
async def logged_in(host: Host, login: Login, seconds: float) -> AsyncIterator[Shell]:
    try:
        keys = [asyncssh.import_private_key(login.private_key)] if login.private_key else None
    except ValueError:
        raise BadInput("The SSH key cannot be read.") from None
    connecting = asyncssh.connect(
        host.address,
        username=login.user,
        password=login.password.decode(errors="replace") or None,
        client_keys=keys,
        known_hosts=([asyncssh.import_public_key(host.key)], [], []),
        connect_timeout=2 * PATIENCE,
        keepalive_interval=PATIENCE / 4,
        **_ALONE,
    )
    try:
        async with asyncio.timeout(seconds), connecting as connection:
            yield Shell(connection)
    except asyncssh.PermissionDenied:
        raise Refused(f"The {'SSH key' if keys else 'password'} is wrong for the user {login.user}.") from None
    except asyncssh.HostKeyNotVerifiable:
        raise Refused("The host key is not that of the preview, so the login was not sent.") from None
    except (OSError, asyncssh.Error):
        raise Refused("The connection was cut off, or took too long. Run this again to go on from there.") from None
