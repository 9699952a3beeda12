"""SONiC's databases through its own library, swsscommon."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from swsscommon import swsscommon

from .interface import DatabaseDown, Db
from .redis_layout import DATABASE_CONFIG, POLL, TIMEOUT, RedisLayout


class SwssDatabase(RedisLayout):
    """swsscommon keeps one database_config.json for the whole process, so the newest instance's is used by all."""

    def __init__(self, config: str | Path = DATABASE_CONFIG) -> None:
        super().__init__(_Client(str(config)))


class _Client:
    def __init__(self, config: str) -> None:
        self._config = config
        self._configured = False
        self._configuring = threading.Lock()
        self._turn = threading.Lock()

    def locate(self, db: Db) -> tuple[int, str]:
        with _as_database_down(db):
            self._configure()
            return swsscommon.SonicDBConfig.getDbId(db.value), swsscommon.SonicDBConfig.getSeparator(db.value)

    def evaluate(self, db: Db, script: str, argument: str) -> str:
        # swsscommon's timeout covers only connecting, so a thread does the waiting. It keeps the turn until Redis
        # answers or dies: a hung Redis collects no more threads, and a late write cannot overtake a newer one.
        reply: Future[str] = Future()

        def run() -> None:
            try:
                with _as_database_down(db):
                    connector, command = self._connect(db), swsscommon.RedisCommand()
                    command.format(swsscommon.VectorString(["EVAL", script, "0", argument]))
                    # to_string has a static overload, so SWIG does not bind it to the instance.
                    reply.set_result(swsscommon.RedisReply.to_string(swsscommon.RedisReply(connector, command)))
            except Exception as error:
                reply.set_exception(error)
            finally:
                self._turn.release()

        try:
            if not self._turn.acquire(timeout=TIMEOUT):
                raise TimeoutError
            threading.Thread(target=run, name=db, daemon=True).start()
            return reply.result(TIMEOUT)
        except TimeoutError:
            raise DatabaseDown(f"{db}: Redis did not answer in {TIMEOUT:g} s") from None

    @contextmanager
    def subscribe(self, db: Db, pattern: str) -> Iterator[Callable[[], str | None]]:
        # Not SubscriberStateTable, which scans for its keys, fails on one of the wrong type, and misses lone hashes.
        with _as_database_down(db):
            connector = self._connect(db)  # must outlive the PubSub, which holds a bare pointer to it
            subscription = swsscommon.PubSub(connector)
            subscription.psubscribe(pattern)
            yield lambda: dict(subscription.get_message(POLL)).get("channel")

    def _connect(self, db: Db) -> swsscommon.DBConnector:
        self._configure()
        return swsscommon.DBConnector(db.value, int(TIMEOUT * 1000))

    def _configure(self) -> None:
        """The file is written when Redis starts, which may be after we do."""
        with self._configuring:
            if not self._configured:
                swsscommon.SonicDBConfig.reset()
                swsscommon.SonicDBConfig.initialize(self._config)
                self._configured = set(Db) <= set(swsscommon.SonicDBConfig.getDbList())


@contextmanager
def _as_database_down(db: Db) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, SystemError, IndexError, ValueError) as error:  # SWIG's names for C++ exceptions
        # The cause comes last, after the whole of the command that failed.
        raise DatabaseDown(f"{db}: {str(error)[-200:]}") from error
