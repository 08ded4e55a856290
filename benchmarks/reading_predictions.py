"""Processor seconds to read 1,000,000 rows of 10 scores. Run it with another release on PYTHONPATH to compare."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

try:
    from cifar_report.predictions.reader import read_predictions as read
except ImportError:  # 0.1.0
    from cifar_report.data.matching import match
    from cifar_report.data.predictions import find_predictions

    def read(path):
        return match(find_predictions(path, None, None, None, None), None, None)


ROWS = 1_000_000
random = np.random.default_rng(0)
names = np.array([f"class{number}" for number in range(10)])
scores = random.dirichlet(np.ones(10), ROWS).round(6)
table = pd.DataFrame({"actual": random.choice(names, ROWS), "predicted": names[scores.argmax(axis=1)]})
table = table.join(pd.DataFrame(scores, columns=names).add_prefix("p_"))
with_ids = table.assign(id=[f"item{row}" for row in range(ROWS)])
with_more = with_ids.assign(site=random.choice(["north", "south"], ROWS), patient=np.arange(ROWS) // 4)

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "table.csv")
    for title, content in (("no ids", table), ("ids", with_ids), ("ids and two more columns", with_more)):
        csv.write_csv(pa.table(content), file)
        seconds = []
        for _ in range(3):
            start = time.process_time()
            read(file)
            seconds.append(time.process_time() - start)
        print(f"{title}: {min(seconds):.2f} s")
