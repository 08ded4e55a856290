import numpy as np
import pytest
from scipy import stats

from cifar_report.metrics import choose_threshold
from tests.metrics.grouped_data import Population

pytestmark = pytest.mark.filterwarnings("error")
STATISTICS = ["sensitivity", "specificity", "precision"]


def rate(statistic, truth, called):
    return {"sensitivity": called[truth], "specificity": ~called[~truth], "precision": truth[called]}[statistic].mean()


def overlapping(count):
    scores = np.concatenate([np.linspace(0, 1, 20 * count) ** 1.1, np.linspace(0.01, 0.99, count)])
    return np.repeat([False, True], [20 * count, count]), scores


@pytest.mark.parametrize("new_items", [None, 60, 1000])
@pytest.mark.parametrize("count", [150, 700])
def test_the_cut_is_the_boldest_order_statistic_that_is_safe(count, new_items):
    found = np.arange(1, count + 1)
    chance = stats.beta.sf(0.95, found, count - found + 1)
    if new_items:
        chance = np.minimum(
            chance, stats.betabinom.sf(round(0.95 * new_items) - 1, new_items, found, count - found + 1)
        )
    rule = {"statistic": "sensitivity", "target": 0.95, "new_items": new_items}
    chosen = choose_threshold(*overlapping(count), positive=True, **rule)
    assert chosen.promised and chosen.achieved == found[chance >= 0.9].min() / count


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("new_items", [None, 50])
def test_as_many_items_as_it_asks_for_are_enough(statistic, new_items):
    def choose(count):
        truth, scores = np.repeat([False, True], count), np.linspace(0, 1, 2 * count)
        return choose_threshold(truth, scores, positive=True, statistic=statistic, target=0.9, new_items=new_items)

    few = choose(5)
    assert not few.promised and few.achieved == 1
    assert choose(few.items_needed).promised
    assert not choose(few.items_needed - 1).promised


@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_target_holds_nine_times_in_ten_with_groups(statistic):
    population, random = Population(skill=1.8, correlation=0.8, size=3, unequal=True), np.random.default_rng(0)
    new_truth, new_probabilities = population.draw_all(random, 30_000)
    rates = []
    for _ in range(100):
        truth, probabilities, groups = population.draw(250, random)
        chosen = choose_threshold(truth, probabilities, positive=1, statistic=statistic, target=0.85, groups=groups)
        assert chosen.achieved == rate(statistic, truth == 1, probabilities[:, 1] >= chosen.threshold)
        if chosen.promised:
            rates.append(rate(statistic, new_truth == 1, new_probabilities[:, 1] >= chosen.threshold))
    assert len(rates) >= 90 and np.mean(np.less(rates, 0.85)) <= 0.13 and np.mean(rates) < 0.92


@pytest.mark.parametrize("statistic", STATISTICS)
def test_copies_promise_nothing_more(statistic):
    truth, probabilities, groups = Population(size=1).draw(30, np.random.default_rng(0))
    rule = {"positive": 1, "statistic": statistic, "target": 0.9}
    once = choose_threshold(truth, probabilities, **rule)
    often = choose_threshold(truth.repeat(25), probabilities.repeat(25, 0), groups=groups.repeat(25), **rule)
    assert (often.threshold, often.promised, often.items_needed) == (once.threshold, False, 25 * once.items_needed)


@pytest.mark.parametrize("highest", [0.7, 1])
def test_negatives_with_the_highest_score(highest):
    truth, scores = np.repeat([False, True], 100), np.full(200, highest, np.float32)
    chosen = choose_threshold(truth, scores, positive=True, statistic="specificity", target=0.9)
    assert 0 <= chosen.threshold <= 1
    assert chosen.promised == (highest < 1)
    assert chosen.achieved == rate("specificity", truth, scores >= chosen.threshold)


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([0, 1], {"statistic": "f1"}, "statistic must be"),
        ([0, 1], {"target": 95}, "between 0 and 1"),
        ([0, 1], {"new_items": 0}, "at least 1"),
        ([1, 1], {"statistic": "specificity"}, "other than 1"),
    ],
)
def test_mistakes_are_named(truth, options, message):
    with pytest.raises(ValueError, match=message):
        choose_threshold(truth, [0.2, 0.8], **{"positive": 1, "statistic": "sensitivity", "target": 0.9} | options)
