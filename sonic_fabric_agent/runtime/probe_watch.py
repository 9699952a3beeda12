"""How many probes each link gets, and what their returns say of it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence

from ..core.model.probes import ALL, Batch, LinkQuality, ProbeTarget
from .platform import Probes

MAX_PER_ROUND = 80  # probes, for the whole switch
MAX_ROUTINE_PER_ROUND = 16  # those of them that are sent without suspicion
ROUTINE_PER_LINK = 4
SUSPECT_PER_LINK = 40
LARGE_EVERY = 4  # one probe in so many is large
MAX_LARGE_PER_LINK = 4
EPISODES = 6  # of loss, each soon after the last, make a link lossy. A restart at either end is one
SILENCE = 6  # rounds
CLEAN_SMALL, CLEAN_LARGE = 500, 100  # this many in a row end a suspicion


class _Series:
    """The probes of one size on one link."""

    def __init__(self, clean: int) -> None:
        self.has_returned = False
        self.episodes = self.silent_rounds = 0
        self._clean, self._streak = clean, 0
        self._suspect: deque[tuple[int, int]] = deque(maxlen=60)

    def add(self, sent: int, returned: int) -> None:
        if returned == sent:
            self._streak += sent
        else:
            self.episodes += bool(returned or self._streak)  # rounds of silence are one episode together
            self._streak = 0
        self.has_returned |= returned > 0
        self.silent_rounds = 0 if returned else self.silent_rounds + 1
        if self.episodes and self._streak >= self._clean:
            self.episodes = 0
            self._suspect.clear()
        elif self.episodes and self.silent_rounds < SILENCE:
            self._suspect.append((sent, sent - returned))

    @property
    def loss(self) -> int:
        if self.episodes < EPISODES:
            return 0
        sent, lost = map(sum, zip(*self._suspect, strict=True))
        return min(max(1, ALL * lost // sent), ALL - 1)


class _Link:
    def __init__(self, target: ProbeTarget) -> None:
        self.target = target
        self.small, self.large = _Series(CLEAN_SMALL), _Series(CLEAN_LARGE)
        self.quality = LinkQuality()
        self._count = 0

    def batches(self, count: int) -> Iterator[Batch]:
        large = min((self._count + count) // LARGE_EVERY - self._count // LARGE_EVERY, MAX_LARGE_PER_LINK)
        self._count += count
        if count > large:
            yield Batch(self.target, False, count - large)
        if large:
            yield Batch(self.target, True, large)

    @property
    def is_suspect(self) -> bool:
        """More probes would tell nothing new of a link that returns none, or no large one."""
        small, large = self.small, self.large
        if not small.has_returned or small.silent_rounds >= SILENCE:
            return False
        return bool(small.episodes or ((large.episodes or large.silent_rounds) and large.silent_rounds < SILENCE))

    def add(self, batch: Batch) -> bool:
        """Says whether its quality has changed."""
        small, large, old = self.small, self.large, self.quality
        if not batch.is_large:
            small.add(batch.sent, batch.returned)
        elif batch.returned or (small.has_returned and not small.silent_rounds):  # else its size is not the cause
            large.add(batch.sent, batch.returned)
        if batch.returned == batch.sent and old == _CLEAN:
            return False
        # Every change is gossiped, so the figure follows only one that matters.
        loss = small.loss or large.loss
        if loss and old.loss and (batch.returned == batch.sent or old.loss / 1.5 <= loss <= old.loss * 1.5):
            loss = old.loss
        drops_large = large.silent_rounds >= SILENCE and (old.drops_large or small.episodes <= 1)
        self.quality = LinkQuality(small.has_returned, small.silent_rounds >= SILENCE, loss, drops_large)
        return self.quality != old


_CLEAN = LinkQuality(has_returned=True)


class ProbeWatch:
    def __init__(self, probes: Probes) -> None:
        self.sent: Counter[tuple[str, bool]] = Counter()  # by port, and whether they were large
        self.lost: Counter[tuple[str, bool]] = Counter()
        self._probes = probes
        self._links: dict[ProbeTarget, _Link] = {}
        self._dealt = [0, 0]  # to all links, and to the suspects

    @property
    def qualities(self) -> Mapping[str, LinkQuality]:
        return {target.port: link.quality for target, link in self._links.items()}

    def want(self, targets: Sequence[ProbeTarget]) -> None:
        self._links = {target: self._links.get(target) or _Link(target) for target in targets}

    def follow(self) -> bool:
        """Takes one round, and says whether the qualities have changed. Call it about once a second."""
        has_changed = False
        for batch in self._probes.exchange(self._round()):
            if link := self._links.get(batch.target):
                has_changed |= link.add(batch)
                self.sent[batch.target.port, batch.is_large] += batch.sent
                self.lost[batch.target.port, batch.is_large] += batch.sent - batch.returned
        return has_changed

    def _round(self) -> list[Batch]:
        links = list(self._links.values())
        suspects = [link for link in links if link.is_suspect]
        counts: Counter[_Link] = Counter()
        routine = links, ROUTINE_PER_LINK, MAX_ROUTINE_PER_ROUND
        further = suspects, SUSPECT_PER_LINK - ROUTINE_PER_LINK, MAX_PER_ROUND
        for kind, (among, each, most) in enumerate((routine, further)):
            first, total = self._dealt[kind], min(each * len(among), most - counts.total())
            counts.update(among[turn % len(among)] for turn in range(first, first + total))
            self._dealt[kind] += total
        return [batch for link, count in counts.items() for batch in link.batches(count)]
