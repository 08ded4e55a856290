"""What an expert writes for a CPU: frozen DINOv2-small at 224 pixels in PyTorch, then logistic regression.

python dinov2_probe.py MANIFEST    (columns path, label, split; needs torch, torchvision, transformers and scikit-learn)
"""

# The clock starts before the imports, which are part of what a user waits for.
# ruff: noqa: E402

import time

started = time.perf_counter()

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoImageProcessor, AutoModel

manifest = Path(sys.argv[1])
rows = pd.read_csv(manifest)
prepare = AutoImageProcessor.from_pretrained("facebook/dinov2-small")
network = AutoModel.from_pretrained("facebook/dinov2-small").eval()


@torch.inference_mode()
def describe(paths):
    images = [Image.open(manifest.parent / path).convert("RGB") for path in paths]
    return network(**prepare(images, return_tensors="pt")).pooler_output.numpy()


features = np.concatenate([describe(rows.path[start : start + 8]) for start in range(0, len(rows), 8)])
is_test = (rows.split == "test").to_numpy()
head = LogisticRegression(C=0.1, max_iter=1000).fit(features[~is_test], rows.label[~is_test])
score = head.score(features[is_test], rows.label[is_test])
print(json.dumps({"accuracy": round(score, 4), "seconds": round(time.perf_counter() - started, 1)}))
