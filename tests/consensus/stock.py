"""Each function takes one rule out, and leaves the node doing what stock pysyncobj does in its place."""

import functools
import pickle

from sonic_fabric_agent.consensus import engine, journal, messages, node
from sonic_fabric_agent.consensus.engine import Engine
from sonic_fabric_agent.consensus.journal import Journal
from sonic_fabric_agent.consensus.log import Log
from sonic_fabric_agent.consensus.member import Member
from sonic_fabric_agent.consensus.node import RaftNode
from sonic_fabric_agent.wire import framing
from tests.consensus.cluster import Unsafe


def never_sync(patch):
    patch.setattr(Journal, "sync", lambda self: None)


def skip_what_cannot_be_read(patch):
    unseal = framing._unseal

    def lenient(*where):
        try:
            return unseal(*where)
        except ValueError:
            return None

    patch.setattr(framing, "_unseal", lenient)


def no_checksums(patch):
    patch.setattr(framing, "_seal", lambda content: content + bytes(4))


def compact(patch):
    """The library's default compaction, with dumps in the working directory and a journal that loses nothing."""
    start, receive_append = Engine.__init__, Member._receive_append

    def start_with_dump(self, voter_id, *rest):
        patch.setattr(engine, "NEVER_COMPACT", {"fullDumpFile": f"{voter_id[0]}.dump", "useFork": False})
        start(self, voter_id, *rest)

    def receive_snapshots_too(self, leader, append):
        return self.engine.deliver(leader, append) if "serialized" in append else receive_append(self, leader, append)

    journals = {}
    patch.setattr(node, "Journal", lambda name, *rest: journals.setdefault(name, Journal(name, *rest)))
    patch.setattr(journal, "Log", _CompactingLog)
    patch.setattr(Engine, "follow_base", lambda self: None)
    patch.delattr(Engine, "_SyncObj__sendAppendEntries")
    patch.setattr(Engine, "__init__", start_with_dump)
    patch.setattr(Member, "_receive_append", receive_snapshots_too)
    never_sync(patch)
    _carry_any_message(patch)


class _CompactingLog(Log):
    def deleteEntriesTo(self, count):
        del self.entries[:count]

    def clear(self):
        self.entries.clear()


def truncate_on_every_append(patch):
    patch.setattr(Member, "_truncate_only_on_conflict", lambda self, *append: self.engine.deliver(*append))


def ignore_the_terms_of_replies(patch):
    patch.setattr(Member, "_is_stale", lambda self, reply: False)


def count_every_vote(patch):
    patch.setattr(Member, "_is_first_vote", lambda self, sender: True)


def change_voters_at_any_time(patch):
    patch.setattr(RaftNode, "_may_change_voters", lambda self: True)


def forget_recent_voters(patch):
    """The library restores voters up to a commit index that it saves once a second, and no second has passed."""
    replay = Log.replay

    def replay_without_voters(self, change):
        replay(self, change)
        del self._voters_since[1:]

    patch.setattr(Log, "replay", replay_without_voters)


def forward_proposals(patch):
    apply = Engine._SyncObj__doApplyCommand

    def check_answer(asked, answer, _error):
        if answer not in (None, asked):
            raise Unsafe(f"another request's answer: {answer} for {asked}")

    def forward(self, command):
        self.engine._applyCommand(command, functools.partial(check_answer, command))

    patch.setattr(Engine, "_SyncObj__doApplyCommand", lambda self, command: apply(self, command) or command)
    patch.setattr(Member, "append", forward)
    patch.setattr(RaftNode, "_ask", RaftNode._enqueue)
    _carry_any_message(patch)


def keep_the_id_after_a_wipe(patch):
    patch.setattr(journal, "new_incarnation", lambda rng: "same")


def _carry_any_message(patch):
    patch.setattr(messages, "encode", pickle.dumps)
    patch.setattr(messages, "decode", pickle.loads)
