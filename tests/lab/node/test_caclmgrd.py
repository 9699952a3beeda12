import asyncio

import pytest

from sonic_fabric_agent.lab.node import caclmgrd as stand_in
from sonic_fabric_agent.lab.node.database import Change


def test_an_event_is_read_while_a_rebuild_is_under_way(monkeypatch):
    """Otherwise the firewall could show a rule as gone before its event is read, and its table would go too soon."""
    rebuilding = asyncio.Event()

    async def endless_rebuild():
        rebuilding.set()
        await asyncio.Future()

    async def follow(tables):
        await rebuilding.wait()
        yield [Change("ACL_RULE", "GONE|RULE_1", None)]

    async def no_rows(database, table):
        return {}

    for name, value in (("_rebuild", endless_rebuild), ("follow", follow), ("read_table", no_rows)):
        monkeypatch.setattr(stand_in, name, value)
    with pytest.RaisesGroup(KeyError):
        asyncio.run(asyncio.wait_for(stand_in.caclmgrd(), 60))
