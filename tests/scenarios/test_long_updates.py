"""Gossip that does not fit in one message, and so falls behind."""

from sonic_fabric_agent.lab.sim.releases import OWN
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.wire.convert import encode

from . import fabrics as f


def test_a_long_answer_comes_in_parts_and_only_the_last_is_marked_whole(monkeypatch):
    monkeypatch.setattr("sonic_fabric_agent.core.gossip.protocol.MAX_UPDATE", 2500)
    world, updates = f.running(two_tiers(1, 12)), []
    world.streams.tap = lambda end, message: end.node == "leaf1" and updates.append(message.body)
    world.switches["leaf1"].install(OWN)
    f.settle(world)
    updates = [body for body in updates if hasattr(body, "records")]
    whole = next(count for count, update in enumerate(updates, 1) if update.answers_pull)
    assert len({record.chassis_id for update in updates[:whole] for record in update.records}) == 13
    assert sum(update.resume_at is not None for update in updates) >= 2
    assert all(sum(len(encode(record)) for record in update.records[2:]) <= 2500 for update in updates)


def test_news_that_does_not_fit_in_one_message_follows_without_being_asked_for(monkeypatch):
    world, sent = f.running(two_tiers(1, 12)), []
    world.clock.run(60)
    monkeypatch.setattr("sonic_fabric_agent.core.gossip.protocol.MAX_UPDATE", 1)
    world.streams.tap = lambda end, message: sent.append(type(message.body).__name__)
    for name, switch in world.switches.items():
        metadata = switch.database.config["DEVICE_METADATA"]["localhost"]
        f.put(world, name, "DEVICE_METADATA|localhost", {**metadata, "hostname": f"new-{name}"})
    world.clock.run(2)
    for agent in world.agents().values():
        assert {record.name for record in agent.view.table.records.values()} == {f"new-{n}" for n in world.switches}
    assert "Pull" not in sent


def test_a_new_layer_goes_straight_to_each_neighbour_since_the_tree_may_be_behind():
    pod = [(spine, f"leaf{n}") for spine in ("spine1", "spine2") for n in (1, 2, 3)]
    world, told = f.running(cabled([("top1", "spine1"), *pod], ["top1"])), set()
    assert f.record(world, "spine2").layer == 3

    def note(end, message):
        records = getattr(message.body, "records", ())
        if world.far_ends(end)[0].node == "spine2" and ("spine2", 1) in {(each.name, each.layer) for each in records}:
            told.add(end.node)

    world.streams.tap = note
    f.plug(world, "spine2:12", "top1:4")
    world.clock.run(3)
    assert told == {"top1", "leaf1", "leaf2", "leaf3"}
