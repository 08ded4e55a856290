"""What a fastai user runs on a folder of photos: a pretrained ResNet-18 at 224 pixels, fine-tuned for three epochs.

python fastai_photos.py MANIFEST    (columns path, label, split; needs fastai and timm)
"""

# The clock starts before the imports, which are part of what a user waits for.
# ruff: noqa: E402

import time

started = time.perf_counter()

import json
import sys
from pathlib import Path

import pandas as pd
from fastai.vision.all import ImageDataLoaders, Resize, accuracy, aug_transforms, set_seed, vision_learner

manifest = Path(sys.argv[1])
rows = pd.read_csv(manifest).assign(is_test=lambda table: table.split == "test")
set_seed(0)
loaders = ImageDataLoaders.from_df(
    rows, manifest.parent, valid_col="is_test", item_tfms=Resize(224), batch_tfms=aug_transforms(), bs=32, num_workers=0
)
learner = vision_learner(loaders, "resnet18.a1_in1k", metrics=accuracy)
with learner.no_bar():
    learner.fine_tune(3)
print(json.dumps({"accuracy": round(learner.final_record[-1], 4), "seconds": round(time.perf_counter() - started, 1)}))
