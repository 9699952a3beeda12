"""SONiC's databases through redis-py, for machines without swsscommon."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis

from .database import DatabaseDown, Db
from .redis_layout import DATABASE_CONFIG, POLL, TIMEOUT, RedisLayout

_Connection: Any = redis.UnixDomainSocketConnection  # its type hints are incomplete


class RedisDatabase(RedisLayout):
    def __init__(self, config: str | Path = DATABASE_CONFIG) -> None:
        super().__init__(_Client(Path(config)))


class _Client:
    def __init__(self, config: Path) -> None:
        self._config = config

    def locate(self, db: Db) -> tuple[int, str]:
        number, separator, _ = self._look_up(db)
        return number, separator

    def evaluate(self, db: Db, script: str, argument: str) -> str:
        with self._connect(db) as connection:
            connection.send_command("EVAL", script, 0, argument)
            return _decode(connection.read_response())

    @contextmanager
    def subscribe(self, db: Db, pattern: str) -> Iterator[Callable[[], str | None]]:
        with self._connect(db) as connection:
            connection.send_command("PSUBSCRIBE", pattern)
            connection.read_response()
            yield lambda: _decode(connection.read_response()[2]) if connection.can_read(POLL) else None

    @contextmanager
    def _connect(self, db: Db) -> Iterator[Any]:
        number, _, path = self._look_up(db)
        connection = _Connection(path, db=number, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT, protocol=2)
        try:
            yield connection
        except (redis.RedisError, OSError) as error:
            raise DatabaseDown(f"{db}: {error}") from error
        finally:
            connection.disconnect()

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


def _decode(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")
