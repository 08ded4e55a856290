"""What hiding part of a picture costs a model. benchmarks/explanations.py measures real photos with it too."""

from typing import NamedTuple

import cv2
import numpy as np

from cifar_report.datasets.dataset import StreamedImages
from cifar_report.networks.pretrained import hub
from cifar_report.networks.pretrained.dinov2_weights import dinov2_layers
from cifar_report.training.head_fitting import fit_head
from cifar_report.training.patch_maps import PatchMapper, answer_gradients
from cifar_report.training.solved_model import feature_function
from cifar_report.workflow.choosing import load_and_choose
from cifar_report.workflow.jobs import plan_job
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.preparing import with_paths


class Costs(NamedTuple):
    """The mean loss of the answer's probability when a fifth of the cells is hidden."""

    hottest: float
    scattered: float  # as many cells, drawn at random
    moved: float  # the hottest cells' shape, at a random place


def planned(**options):
    chosen, data, _ = load_and_choose(with_paths(RunOptions(**options)))
    return plan_job(chosen, data)


def images_of(job, rows):
    return StreamedImages(job.dataset, job.image_size)[rows]


def trained_model(job):
    """Two functions: from images to probabilities, and from images and answers to maps."""
    return _solved(job) if job.recipe.is_solved else _from_scratch(job)


def _from_scratch(job):
    from cifar_report.workflow.folds import _train, new_checkpoint

    session = _train(job, job.recipe, job.plan.final, new_checkpoint(job), lambda: None)
    session.score()
    return lambda images: session._probabilities(session._score_images(images)[:, 0]), session.heat_maps


def _solved(job):
    layers = dinov2_layers(hub.weights_file("dinov2", None), job.image_size, job.recipe.network.side)
    features_of, train = feature_function(layers, job.image_size, grayscale=False), job.plan.final.train
    features, boosts = features_of(images_of(job, train)), np.zeros(len(job.dataset.classes), np.float32)
    fitted = fit_head(features, np.arange(len(train)), job.dataset.labels[train], job.groups[train], boosts, 0)
    mapper = PatchMapper(layers, job.image_size, 3)
    return (
        lambda images: fitted.probabilities(features_of(images), np.arange(len(images))),
        lambda images, answers: mapper(images, answer_gradients(fitted, features_of(images), answers)),
    )


def hiding_costs(probabilities_of, images, maps, cover="mean", draws=3):
    """`cover` is "mean" for each picture's mean colour, or "blur"."""
    random, side, before = np.random.default_rng(0), images.shape[1], probabilities_of(images)
    if cover == "mean":
        covers = images.mean(axis=(1, 2), keepdims=True).astype(np.uint8)
    else:
        covers = np.stack([cv2.GaussianBlur(image, (0, 0), side / 8) for image in images])
    cell = np.arange(side) * maps.shape[1] // side

    def cost(heats):
        is_hot = np.stack([heat > np.quantile(heat, 0.8) for heat in heats])
        after = probabilities_of(np.where(is_hot[:, cell][:, :, cell, None], covers, images))
        return (before - after)[np.arange(len(images)), before.argmax(axis=1)].mean()

    scattered = [cost(random.random(maps.shape)) for _ in range(draws)]
    moved = [cost([np.roll(heat, random.integers(len(heat), size=2), (0, 1)) for heat in maps]) for _ in range(draws)]
    return Costs(cost(maps), np.mean(scattered), np.mean(moved))
