"""Made-up predictions whose items come in groups. The benchmark of the limits uses them too."""

from typing import NamedTuple

import numpy as np
from scipy import special


class Population(NamedTuple):
    shares: tuple = (0.5, 0.5)  # of the classes
    skill: float = 1.5
    correlation: float = 0.5  # of the evidence within a group
    size: int = 10  # the mean size of a group
    unequal: bool = False
    one_class: bool = True  # whether a group's items share their class, as a patient's scans do
    sureness: float = 1.0  # 1 is calibrated

    def draw(self, count, random):
        """The true classes, probabilities and group codes of the items of `count` groups."""
        classes = len(self.shares)
        sizes = random.geometric(1 / self.size, count) if self.unequal else np.full(count, self.size)
        groups = np.repeat(np.arange(count), sizes)
        if self.one_class:
            truth = random.choice(classes, count, p=self.shares)[groups]
        else:
            truth = random.choice(classes, len(groups), p=self.shares)
        return truth, self.probabilities(truth, groups, random), groups

    def probabilities(self, truth, groups, random):
        classes = len(self.shares)
        shared = random.normal(size=(groups.max() + 1, classes))[groups]
        own = random.normal(size=(len(groups), classes))
        noise = np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own
        evidence = noise + self.skill * np.eye(classes)[truth]
        return special.softmax(self.sureness * (self.skill * evidence + np.log(self.shares)), axis=1)

    def draw_all(self, random, items=400_000):
        """So many single items that their statistics are the population's."""
        return self._replace(size=1, unequal=False).draw(items, random)[:2]
