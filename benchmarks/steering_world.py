"""Simulated workspaces: what a session is truly worth in each, and the grade that it gets."""

import random
from collections import Counter
from typing import NamedTuple

from trimtab.core.taxonomy import LANES

SESSIONS = 600
MEANS = (0.38, 0.42, 0.46, 0.50, 0.54, 0.58, 0.62, 0.66, 0.69, 0.72)
UPKEEP = ("triage", "cleanup")
RESTRAINT = 0.35


class Work(NamedTuple):
    lane: str
    model: str | None = None


class World:
    """Steady lanes. The seed deals out their means, so no policy gains from a lane's name."""

    at_once = 1
    """Sessions that start together. Their grades arrive only after the next batch has started."""
    prices = {"only": 1.0}
    shows_prices = False

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(f"world {seed}")
        self.means = dict(zip(LANES, self.chance.sample(MEANS, len(MEANS)), strict=True))
        self.step = 0

    def quality(self, work: Work) -> float:
        """The true value to expect of a session that starts now."""
        return self.means[work.lane]

    def value(self, work: Work) -> float:
        """What is scored."""
        return self.quality(work)

    def foresight(self, work: Work) -> float:
        """What the oracle maximises."""
        return self.value(work)

    def padding(self, lane: str) -> float:
        """How far the grader overrates a lane."""
        return 0.0

    def is_empty(self, lane: str) -> bool:
        return False

    def advance(self, lane: str) -> None:
        self.step += 1

    def ranked(self) -> list[str]:
        return sorted(LANES, key=lambda lane: -self.means[lane])


class Drifting(World):
    """Each lane's mean wanders, by about 0.1 in 200 sessions."""

    def advance(self, lane: str) -> None:
        super().advance(lane)
        for name, mean in self.means.items():
            self.means[name] = min(max(mean + self.chance.gauss(0, 0.007), 0.25), 0.8)


class LimitedSupply(World):
    """Work arrives at each lane's own rate, the best is taken first, and the rest goes stale."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.rates = {lane: self.chance.uniform(0.08, 0.35) for lane in LANES}
        self.stock = {lane: [self._item(lane) for _ in range(5)] for lane in LANES}

    def quality(self, work: Work) -> float:
        return max(self.stock[work.lane], default=RESTRAINT)

    def is_empty(self, lane: str) -> bool:
        return not self.stock[lane]

    def advance(self, lane: str) -> None:
        super().advance(lane)
        if stock := self.stock[lane]:
            stock.remove(max(stock))
        for name, stock in self.stock.items():
            arrives, item = self.chance.random() < self.rates[name], self._item(name)
            self.stock[name] = [*stock, item][-8:] if arrives else stock

    def _item(self, lane: str) -> float:
        return min(max(self.chance.gauss(self.means[lane] - 0.05, 0.1), 0.1), 0.9)


class MildNeglect(World):
    """Triage and cleanup grade poorly, but clutter builds without them and drags the rest down."""

    worst_drag = 0.15
    build_up, cleared = 1 / 40, 0.5

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        for lane, poor in zip(UPKEEP, MEANS[1:3], strict=True):
            holder = next(name for name, mean in self.means.items() if mean == poor)
            self.means[holder], self.means[lane] = self.means[lane], poor
        self.clutter = dict.fromkeys(UPKEEP, 0.0)

    def quality(self, work: Work) -> float:
        drag = self.worst_drag * sum(self.clutter.values()) / len(UPKEEP)
        return self.means[work.lane] - (0 if work.lane in UPKEEP else drag)

    def foresight(self, work: Work) -> float:
        """Clearing clutter pays off for as long as it takes to come back."""
        removed = self.clutter.get(work.lane, 0) * self.cleared
        return self.value(work) + self.worst_drag / len(UPKEEP) * removed**2 / self.build_up * 1.5

    def advance(self, lane: str) -> None:
        super().advance(lane)
        for name, clutter in self.clutter.items():
            left = clutter * (1 - self.cleared) if name == lane else clutter + self.build_up
            self.clutter[name] = min(left, 1)


class HeavyNeglect(MildNeglect):
    worst_drag = 0.3


class Models(World):
    """Smaller models fall behind in hard lanes, and each has strengths of its own."""

    prices = {"large": 2.0, "medium": 0.7, "small": 0.2}

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.edge = {}
        for lane in LANES:
            hardness = self.chance.choice((0, 0.5, 1))
            for model, shortfall in zip(self.prices, (-0.06, 0.03, 0.2), strict=True):
                self.edge[Work(lane, model)] = self.chance.gauss(0, 0.03) - hardness * shortfall

    def quality(self, work: Work) -> float:
        return self.means[work.lane] + self.edge[work]


class PricedModels(Models):
    """A dollar is worth 0.03 of a grade."""

    shows_prices = True

    def value(self, work: Work) -> float:
        return self.quality(work) - 0.03 * self.prices[str(work.model)]


class EightAtOnce(World):
    """Each session that is already in a lane takes some of the next one's work."""

    at_once = 8

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.running: Counter[str] = Counter()

    def quality(self, work: Work) -> float:
        return self.means[work.lane] - 0.07 * self.running[work.lane]

    def advance(self, lane: str) -> None:
        super().advance(lane)
        self.running[lane] += 1
        if self.step % self.at_once == 0:
            self.running.clear()


class SplitCommits(World):
    """One poor lane splits its commits, and the grader takes it for the best."""

    def padding(self, lane: str) -> float:
        return 0.35 if self.means[lane] == MEANS[2] else 0.0


class Collapse(World):
    """A third of the way in, the best lane's work becomes worthless. Its commits go on."""

    def advance(self, lane: str) -> None:
        super().advance(lane)
        if self.step == SESSIONS // 3:
            self.means[self.ranked()[0]] = 0.25


WORLDS: dict[str, type[World]] = {
    "Steady lanes": World,
    "Drifting lanes": Drifting,
    "Limited supply": LimitedSupply,
    "Neglect drags, mildly": MildNeglect,
    "Neglect drags, heavily": HeavyNeglect,
    "Models differ": Models,
    "Models differ, with prices": PricedModels,
    "Eight at once, late grades": EightAtOnce,
    "Split commits fool the grader": SplitCommits,
    "A lane collapses, still committing": Collapse,
}
