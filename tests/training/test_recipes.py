from dataclasses import replace

import numpy as np
import pytest

import cifar_report
from cifar_report import Optimizer, Recipe, Stack, augment, build_model, get_recipe, to_grayscale
from cifar_report.analysis.chance import no_better_than_chance
from cifar_report.networks.backend import keras
from cifar_report.networks.build import stock_network
from cifar_report.recipe.builtin import RECIPES
from cifar_report.recipe.schema import Pretrained
from cifar_report.training import schedule
from cifar_report.training.batches import choose_batches
from cifar_report.training.calibration import Calibration
from cifar_report.training.loop import TrainingState
from cifar_report.training.optimizers import make_optimizer
from cifar_report.training.saved_model import Exporter, load_model
from cifar_report.training.trainer import Trainer
from tests.made_up import calibrated, shapes

PUBLISHED_PARAMETERS = {
    "medium-article": 1_150_458,
    "r-baseline": 282_250,
    "r-tuned": 2_730_602,
    "mlp": 855_050,
    "cnn": 1_618_602,
    "cnn-dropout": 1_618_602,
    "cnn-batchnorm": 1_619_754,
    "cnn-augmented": 1_619_754,
}
FROM_SCRATCH = [name for name, recipe in RECIPES.items() if not isinstance(recipe.network, Pretrained)]


@pytest.mark.parametrize(("name", "count"), PUBLISHED_PARAMETERS.items())
def test_parameter_counts_are_the_published_ones(name, count):
    assert build_model(name, (32, 32, 1 if name == "medium-article" else 3)).count_params() == count


@pytest.mark.parametrize(("name", "depth"), [("resnet20", 20), ("resnet56", 56)])
def test_resnets_have_their_depth(name, depth):
    kernels = [
        layer.kernel.shape for layer in build_model(name, images=shapes(2)[0] / 255).layers if hasattr(layer, "kernel")
    ]
    assert sum(shape[0] != 1 for shape in kernels) == depth


@pytest.mark.parametrize("name", FROM_SCRATCH)
def test_each_recipe_steps_in_colour_and_exports_the_same_function_in_gray(name, monkeypatch):
    monkeypatch.setenv("CIFAR_REPORT_PRECISION", "float32")
    recipe, (images, labels) = RECIPES[name], shapes(6)
    assert build_model(name, classes=3, images=images / 255).output_shape == (None, 3)
    trainer = Trainer(recipe, to_grayscale(images), 3, seed=0)
    before = trainer.network.get_weights()
    trainer.step(to_grayscale(images), np.eye(3, dtype=np.float32)[labels], 0.001, 1)
    assert not np.array_equal(trainer.network.get_weights()[-1], before[-1])
    exported = stock_network(recipe, trainer.network, trainer.sample, 3)
    np.testing.assert_allclose(exported(trainer.sample), trainer.network(trainer.sample), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", ["adam", "sgd", "nesterov"])
def test_fused_optimisers_equal_keras(kind):
    results = []
    for stock in (True, False):
        weight, optimizer = keras.Variable([1.0, -2.0, 3.0]), make_optimizer(Optimizer(kind, 0.1), stock=stock)
        for _ in range(4):
            optimizer.apply([keras.ops.square(weight)], [weight])
        results.append(weight.numpy())
    np.testing.assert_allclose(*results, rtol=1e-4)


@pytest.mark.parametrize("shape", [(3, 3, 8, 16), (2, 2, 4, 32)])
def test_muon_steps_along_the_gradient_with_its_singular_values_and_rows_evened_out(shape):
    gradient, start = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    start *= shape[-1] ** 0.5 / np.linalg.norm(start)
    weight = keras.Variable(start)
    make_optimizer(Optimizer("muon", 1.0)).apply([keras.ops.convert_to_tensor(gradient)], [weight])
    left, values, right = np.linalg.svd(gradient.reshape(-1, shape[-1]) / np.linalg.norm(gradient), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    step = left * values @ right
    lengths = np.linalg.norm(step, axis=1, keepdims=True)
    step *= np.sqrt(np.mean(lengths**2)) / lengths
    np.testing.assert_allclose(start - weight.numpy(), step.reshape(shape), atol=1e-3)


def test_the_medium_model_warms_up_in_keras_fit_too():
    optimizer = build_model("medium-article").optimizer
    assert float(optimizer.learning_rate) == pytest.approx(1e-5, rel=1e-3)
    optimizer.iterations.assign(500)
    assert float(optimizer.learning_rate) == pytest.approx(1e-3)


def test_the_saved_model_makes_the_gray_of_opencv_to_the_bit():
    images = np.random.default_rng(0).integers(0, 256, (64, 64, 64, 3), np.uint8)
    exporter = Exporter(
        keras.layers.Flatten(), 64, grayscale=True, mirror=False, shift=False, gives_probabilities=False
    )
    assert np.array_equal(np.rint(exporter.scorer()(images)[:, 0] * 255), to_grayscale(images).reshape(64, -1))


def test_the_saved_model_averages_mirrored_and_moved_views():
    dot = np.zeros((1, 32, 32, 3), np.uint8)
    dot[0, 10, 5] = 255
    exporter = Exporter(keras.layers.Flatten(), 32, grayscale=True, mirror=True, shift=True, gives_probabilities=False)
    averaged, plain = exporter.scorer()(dot)[0].reshape(2, 32, 32)
    assert np.argwhere(averaged).tolist() == [[9, 4], [10, 5], [10, 27], [11, 25]] and averaged.max() == 0.25
    assert np.argwhere(plain).tolist() == [[10, 5]]


def test_a_sure_image_takes_one_view_in_the_scorer_and_in_the_saved_model():
    """The network's logits are the first ten pixels of the top row, whose brightness sets the lead."""
    top_row = keras.Sequential([keras.layers.Cropping2D(((0, 31), (0, 22))), keras.layers.Rescaling(4)])
    network = keras.Sequential([top_row, keras.layers.Flatten()])
    images = np.random.default_rng(0).integers(0, 30, (64, 32, 32, 1), np.uint8).repeat(3, axis=3)
    images[:, 0, 3] = np.arange(0, 256, 4)[:, None]
    exporter = Exporter(network, 32, grayscale=True, mirror=True, shift=True, gives_probabilities=False)
    logits, first = exporter.scorer()(images).transpose(1, 0, 2)
    is_from_one_view = (logits == first).all(axis=1)
    assert not is_from_one_view[:32].any() and is_from_one_view[-10:].all()
    calibration = Calibration(np.zeros(10, np.float32))
    exporter.save("model.keras", calibration)
    np.testing.assert_allclose(load_model("model.keras")(images), calibration.probabilities(logits), atol=1e-5)


def test_the_temperature_undoes_under_confidence():
    truth, probabilities = calibrated(5000, 5, skill=1.5)
    assert Calibration(np.zeros(5)).fitted(np.log(probabilities) * 0.4, truth).temperature == pytest.approx(
        0.4, rel=0.05
    )


def test_each_epoch_has_its_own_order_and_later_ones_favour_hard_images():
    losses, recipe = np.repeat([0.0, 2.0], 2000), get_recipe("balanced")
    first, second, third = (np.concatenate(choose_batches(recipe, losses, 0, epoch)) for epoch in (1, 2, 3))
    assert sorted(first) == sorted(second) == list(range(4000)) and not np.array_equal(first, second)
    assert len(set(third)) == len(third) < 2000 and (third >= 2000).mean() > 0.85


def test_augmentation_does_what_it_says():
    images = shapes(40)[0]
    mirrored = augment(images, flip=True, seed=0)
    kinds = {(np.array_equal(a, b), np.array_equal(a, b[:, ::-1])) for a, b in zip(images, mirrored, strict=True)}
    assert kinds == {(True, False), (False, True)}
    dot = np.zeros((200, 32, 32, 1), np.uint8)
    dot[:, 16, 16] = 255
    assert set(np.nonzero(augment(dot, shift=4 / 32, seed=0))[1]) == set(range(12, 21))
    assert np.array_equal(images, shapes(40)[0])


@pytest.mark.parametrize(
    ("flip", "data_mirrors", "expected"),
    [(None, True, True), (None, None, False), (True, None, True), (False, True, False)],
)
def test_mirroring_is_on_only_for_cifar_or_when_asked(flip, data_mirrors, expected):
    recipe = schedule.with_augmentation(get_recipe("balanced"), augment=True, flip=flip, data_mirrors=data_mirrors)
    assert recipe.augmentation.flip == recipe.mirror_averaging == recipe.shift_averaging == expected


@pytest.mark.usefixtures("no_report")
class TestTraining:
    tiny = Recipe("tiny", Stack("D64"), optimizer=Optimizer("adam", 0.002), epochs=40)

    def test_early_stopping_restores_the_best_weights(self):
        images, labels = shapes(120)
        run = cifar_report.run((images, np.random.default_rng(0).permutation(labels)), recipe=self.tiny, validation=0.3)
        training, held = run.info.training, run.validation
        assert training.stopped_epoch == training.best_epoch + 3 == len(run.history) < 40
        loss = cifar_report.metrics.log_loss(held.actual, held.probabilities)
        assert loss == pytest.approx(run.history["val_loss"].min(), rel=0.01)
        assert no_better_than_chance(run)

    def test_an_epoch_on_smaller_images_is_never_the_one_kept(self):
        losses = [(0.5, 0.1), (0.5, 0.2), (1, 0.9), (1, 0.7), (1, 0.7), (1, 0.8)]
        history = [{"epoch": e, "image_scale": scale, "val_loss": loss} for e, (scale, loss) in enumerate(losses, 1)]
        assert [replace(TrainingState.start(1), history=history[:e]).best_epoch for e in (2, 3, 6)] == [1, 3, 4]

    def test_the_seed_decides_and_the_test_set_does_not(self):
        train, test = shapes(60), shapes(12, seed=1)
        recipe = replace(get_recipe("quick"), epochs=2, min_steps=0)
        first = cifar_report.run((train, test), recipe=recipe)
        other_test = cifar_report.run((train, (test[0], (test[1] + 1) % 3)), recipe=recipe)
        other_seed = cifar_report.run((train, test), recipe=recipe, seed=1)
        assert np.array_equal(first.test.probabilities, other_test.test.probabilities)
        assert not np.array_equal(first.test.probabilities, other_seed.test.probabilities)
        assert list(first.validation.ids) == list(other_seed.validation.ids)

    def test_a_loss_that_turns_nan_is_an_error_and_leaves_nothing(self, tmp_path):
        with pytest.raises(cifar_report.RunError, match="loss became"):
            cifar_report.run(shapes(60), recipe=replace(self.tiny, optimizer=Optimizer("sgd", 1e30)), out="run")
        assert list(tmp_path.iterdir()) == []

    @pytest.mark.parametrize("activation", ["softmax", None])
    def test_your_own_keras_model(self, activation):
        stack = [
            keras.layers.Conv2D(8, 3, activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(10, activation),
        ]
        model = keras.Sequential([keras.Input((8, 8, 1)), *stack])
        model.compile(keras.optimizers.RMSprop(0.005))
        run = cifar_report.run("digits", recipe=model, grayscale=True, image_size=8, epochs=3)
        assert run.accuracy > 0.9 and run.metrics["probabilities"]["log_loss"] < 0.4
        with pytest.raises(cifar_report.InputError, match="does not take images"):
            cifar_report.run("digits", recipe=model)

    @pytest.mark.parametrize("dimming", [1, 30])
    def test_gray_or_dim_images_in_a_colour_run(self, dimming):
        train = cifar_report.load_data("digits").train
        assert cifar_report.run((train.images // dimming, train.labels), recipe="quick", epochs=4).accuracy > 0.93

    def test_few_images_and_heavy_imbalance(self):
        run = cifar_report.run((shapes(150, shares=[0.88, 0.06, 0.06]), shapes(90, seed=1)), recipe="quick")
        assert run.confusion_matrix.by_class["Sensitivity"].min() > 0.6
        assert run.info.training.best_epoch == run.info.training.epochs_planned > 10
        again = cifar_report.predict(run, shapes(90, seed=1)[0]).filter(like="p_")
        np.testing.assert_allclose(again, run.test.probabilities, atol=1e-5)


def test_the_medium_network_does_not_stick_at_chance(shared):
    data = cifar_report.load_data(shared / "cifar-10-batches-bin").train
    recipe, images, targets = get_recipe("medium-article"), to_grayscale(data.images), cifar_report.one_hot(data.labels)
    trainer = Trainer(recipe, images, 10, seed=0)  # as published, this seed never leaves a loss of 2.303
    losses = [
        trainer.step(images[rows], targets[rows], recipe.optimizer.rate_at(step, 1, 0), 1)[0].mean()
        for step, rows in enumerate(choose_batches(recipe, np.zeros(len(images)), 0, 1)[:200])
    ]
    assert np.mean(losses[-30:]) < 2.25
