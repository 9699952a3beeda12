"""APPL_DB's queues, in swsscommon's own format. A row reaches its table only when orchagent takes it from the queue."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing
from typing import Any

from .database import APPL_DB, Change, Row

# A deletion that is followed by a write before either is taken shows as the write alone.
_TAKE = """
local taken = {}
for _, name in ipairs(ARGV) do
  for _, key in ipairs(redis.call('SPOP', name .. '_KEY_SET', 1000000)) do
    local row = name .. ':' .. key
    if redis.call('SREM', name .. '_DEL_SET', key) == 1 then redis.call('DEL', row) end
    local fields = redis.call('HGETALL', '_' .. row)
    if #fields > 0 then redis.call('HSET', row, unpack(fields)) end
    redis.call('DEL', '_' .. row)
    table.insert(taken, {name, key, fields})
  end
end
return taken
"""


async def produce(client: Any, table: str, rows: Iterable[tuple[str, Row | None]]) -> None:
    """None deletes a row."""
    pipeline = client.pipeline()
    for key, row in rows:
        pipeline.sadd(f"{table}_KEY_SET", key)
        if row is None:
            pipeline.sadd(f"{table}_DEL_SET", key).delete(f"_{table}:{key}")
        else:
            pipeline.hset(f"_{table}:{key}", mapping=row or {"NULL": "NULL"})
    if len(pipeline):
        await pipeline.publish(channel(table), "G").execute()


async def consume(tables: Sequence[str]) -> AsyncIterator[list[Change]]:
    """What is queued, at once and then at each producer's signal. A change holds only the fields that were written."""
    async with APPL_DB.connect() as client, aclosing(client.pubsub()) as signals:
        await signals.subscribe(*map(channel, tables))
        while True:
            await signals.get_message(timeout=None)
            while await signals.get_message(timeout=0.005):
                pass
            yield [
                Change(table, key, dict(zip(fields[::2], fields[1::2], strict=True)) or None)
                for table, key, fields in await client.eval(_TAKE, 0, *tables)
            ]


def channel(table: str) -> str:
    return f"{table}_CHANNEL@{APPL_DB.number}"
