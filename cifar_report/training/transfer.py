"""Trains a small head on the cached features of a frozen, pretrained network."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.dataset import Dataset, Split
from cifar_report.datasets.images import Pixels
from cifar_report.datasets.splits import Fold, Rows
from cifar_report.networks.backend import keras
from cifar_report.networks.pretrained import hub
from cifar_report.networks.pretrained.backbones import build_backbone
from cifar_report.recipe.schema import Pretrained, Recipe
from cifar_report.training.embedding import unit_rows
from cifar_report.training.feature_cache import cached_features, feature_folder
from cifar_report.training.saved_model import batched
from cifar_report.training.session import Scorer, Session

_BATCH = 10
_CACHE_VERSION = 1  # raise it when a backbone computes anything differently


class TransferSession(Session):
    has_features = True

    def __init__(
        self, recipe: Recipe, dataset: Dataset, fold: Fold, weights: Path, *, grayscale: bool, seed: int, policy: str
    ) -> None:
        assert isinstance(recipe.network, Pretrained) and recipe.network.head is not None
        self._pretrained, self._policy = recipe.network, policy
        self._weights, self._checksum = weights, hub.checksum(weights)
        self._shape = (*dataset.images.shape[1:3], 1 if grayscale else 3)
        self._backbones: dict[str, Any] = {}
        head = replace(recipe, network=recipe.network.head)
        super().__init__(head, dataset, fold, grayscale=grayscale, seed=seed, policy=policy)

    def embeddings(self, rows: Rows) -> NDArray[np.float32]:
        features = np.zeros((len(rows), self._train.images.shape[1]), np.float32)
        for name, rows_of_split in self._fold.splits.items():
            is_inside = np.isin(rows, rows_of_split)
            if is_inside.any():
                of_split = self._train.images if name == "train" else self._inputs(self.splits[name])
                features[is_inside] = of_split[pd.Index(rows_of_split).get_indexer(pd.Index(rows[is_inside]))]
        return unit_rows(features)

    def heat_maps(self, images: Pixels, answers: NDArray[Any]) -> None:
        """Each would cost the backbone a hundred passes."""

    def _example_features(self) -> NDArray[np.float32]:
        return self._train.images[0].copy()

    def _inputs(self, split: Split) -> NDArray[Any]:
        # Images that are scored get the features that the saved model computes; training can do with rougher ones.
        policy = self._policy if split is self.splits["train"] else "float32"
        network, (size, _, channels) = self._pretrained, self._shape
        folder = feature_folder(network, self._checksum, size, channels, policy, _CACHE_VERSION)
        extractor = cache(lambda: batched(self._backbone(policy), scale=1 / 255, batch=_BATCH))
        return cached_features(folder, super()._inputs(split), lambda part: extractor()(part))

    def _backbone(self, policy: str) -> Any:
        if policy not in self._backbones:
            self._backbones[policy] = build_backbone(self._pretrained, self._weights, self._shape, policy)
        return self._backbones[policy]

    def _whole_network(self, trained: Any) -> Any:
        inputs = keras.Input(self._shape)
        return keras.Model(inputs, trained(self._backbone("float32")(inputs)), name="pretrained_network")

    def _make_scorer(self, trained: Any) -> Scorer:
        head = batched(trained, batch=1024)

        def score(split: Split, rows: Any) -> NDArray[np.float32]:
            features = self._train.images if split is self.splits["train"] else self._inputs(split)
            return head(features[rows])[:, None]

        return score
