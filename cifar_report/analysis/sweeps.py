"""The runs of a sweep, by recipe."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import pandas as pd

from cifar_report.analysis.alignment import shared_validation
from cifar_report.runs.run import Run


def group_by_recipe(runs: Sequence[Run]) -> pd.DataFrame:
    """Mean and spread over seeds, ordered by validation accuracy alone, on the items that all runs held back.

    Runs are pooled only if they differ in nothing but their seed. Other recipes of the same name get a number.
    """
    validations = shared_validation(runs)
    assert validations is not None, "a sweep gives every run validation data"
    by_settings = defaultdict(list)
    for run, held_back in zip(runs, validations, strict=True):
        result = {"validation": held_back.right.mean(), "test": run.accuracy, "seconds": sum(run.info.seconds.values())}
        name = f"{run.info.settings.recipe} in {'gray' if run.info.settings.grayscale else 'colour'}"
        by_settings[name, msgspec.json.encode(replace(run.info.settings, seed=None))].append(result)
    namesakes, seen, rows = Counter(name for name, _ in by_settings), Counter[str](), []
    for (name, _), results in by_settings.items():
        seen[name] += 1
        table = pd.DataFrame(results)
        rows.append(
            {
                "group": name if namesakes[name] == 1 else f"{name} ({seen[name]})",
                "seeds": len(table),
                "validation": table["validation"].mean(),
                "validation_spread": table["validation"].std(),
                "test": table["test"].mean(),
                "test_spread": table["test"].std(),
                "seconds": table["seconds"].mean(),
            }
        )
    return pd.DataFrame(rows).sort_values("validation", ascending=False, kind="stable", ignore_index=True)
