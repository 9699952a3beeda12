"""The answering side of control.py, apart so that short-lived commands need not load asyncio."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from pathlib import Path

from ..core.model.errors import BadInput, Refused

Handler = Callable[..., Awaitable[object]]


async def serve(path: Path | str, *handlers: Handler) -> asyncio.Server:
    """A request's verb is the name of its handler."""
    verbs = {handler.__name__: handler for handler in handlers}

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            if line := await reader.readline():
                writer.write(json.dumps(await _carry_out(verbs, *json.loads(line))).encode() + b"\n")

    return await asyncio.start_unix_server(answer, path, limit=1 << 20)


async def _carry_out(verbs: Mapping[str, Handler], verb: str, *arguments: object) -> tuple[str, object]:
    try:
        return "done", await verbs[verb](*arguments)
    except BadInput as error:
        return "bad-input", str(error)
    except Refused as error:
        return "refused", str(error)
    except Exception as error:
        logging.exception("%s failed", verb)
        return "refused", f"{verb} failed: {error!r}"
