"""SONiC's databases through redis-py, for machines without swsscommon."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import redis

from .interface import DatabaseDown, Db
from .redis_layout import DATABASE_CONFIG, POLL, TIMEOUT, RedisLayout

_Connection: Any = redis.UnixDomainSocketConnection  # its type hints are incomplete


class RedisDatabase(RedisLayout):
    def __init__(self, config: str | Path = DATABASE_CONFIG) -> None:
        super().__init__(_Client(Path(config)))


class _Client:
    def __init__(self, config: Path) -> None:
        self._config = config
        self._idle: dict[Db, Any] = {}

    def locate(self, db: Db) -> tuple[int, str]:
        number, separator, _ = self._look_up(db)
        return number, separator

    def evaluate(self, db: Db, script: str, argument: str) -> str:
        connection = self._idle.pop(db, None)
        with _failing_as_down(db):
            if connection is None or not _still_open(connection):
                connection = self._connect(db)
            connection.send_command("EVAL", script, 0, argument)
            answer = _decode(connection.read_response())
        self._idle[db] = connection
        return answer

    @contextmanager
    def subscribe(self, db: Db, pattern: str) -> Iterator[Callable[[], str | None]]:
        with _failing_as_down(db), ExitStack() as cleanup:
            connection = self._connect(db)
            cleanup.callback(connection.disconnect)
            connection.send_command("PSUBSCRIBE", pattern)
            connection.read_response()
            yield lambda: _decode(connection.read_response()[2]) if connection.can_read(POLL) else None

    def _connect(self, db: Db) -> Any:
        number, _, path = self._look_up(db)
        return _Connection(path, db=number, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT, protocol=2)

    def _look_up(self, db: Db) -> tuple[int, str, str]:
        """Number, separator and socket. The file is written when Redis starts, which may be after we do."""
        try:
            config = json.loads(self._config.read_bytes())
            entry = config["DATABASES"][db]
            return int(entry["id"]), entry["separator"], config["INSTANCES"][entry["instance"]]["unix_socket_path"]
        except OSError as error:
            raise DatabaseDown(f"{self._config}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise DatabaseDown(f"{self._config} does not say where {db} is") from error


@contextmanager
def _failing_as_down(db: Db) -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OSError) as error:
        raise DatabaseDown(f"{db}: {error}") from error


def _still_open(connection: Any) -> bool:
    """False if Redis has restarted since the last call."""
    try:
        return not connection.can_read(0)
    except redis.ConnectionError:
        return False


def _decode(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")
