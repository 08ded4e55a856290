"""The Python API explains itself."""

import inspect
import re

import pytest

import cifar_report
from cifar_report import Augmentation, InputError, Optimizer, Recipe, Stack, metrics
from cifar_report.cli.commands import commands
from cifar_report.keywords import flag

PUBLIC = [(module, name) for module in (cifar_report, metrics) for name in module.__all__]
ONLY_RETURNED = {"Run", "Comparison", "Dataset"}


@pytest.mark.parametrize(("module", "name"), PUBLIC, ids=[name for _, name in PUBLIC])
def test_each_public_name_documents_its_parameters_and_has_an_example(module, name):
    public = getattr(module, name)
    text = inspect.getdoc(public)
    assert ">>>" in text
    if name in ONLY_RETURNED or name in ("InputError", "RunError"):
        return
    signature = inspect.signature(public)
    documented = {
        word for names in re.findall(r"^([\w*, ]+?)(?: : .*)?$", text, re.M) for word in re.findall(r"\w+", names)
    }
    assert {name for name in signature.parameters if not name.startswith("_")} <= documented
    assert inspect.isclass(public) or "Returns\n---" in text
    annotations = [signature.return_annotation, *(each.annotation for each in signature.parameters.values())]
    assert not any(str(annotation) in ("typing.Any", "Any") for annotation in annotations)


@pytest.mark.parametrize("name", ["run", "evaluate", "predict", "compare", "ensemble"])
def test_each_flag_is_a_keyword(name):
    keywords = set(inspect.signature(getattr(cifar_report, name)).parameters)
    flags = {each.opts[0] for each in commands.commands[name].params if each.opts[0].startswith("--")}
    assert flags - {"--json", "--open"} <= {flag(prefix + each) for each in keywords for prefix in ("", "no_")}
    assert "verbose" in keywords


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_command(cli):
    with pytest.raises(InputError, match=r"^train_size= must lie between 10"):
        cifar_report.run("digits", train_size=3)
    cli("run", "--data", "digits", "--train-size", 3).refused("--train-size must lie between 10")
    with pytest.raises(TypeError, match=r"run\(\) got an unexpected keyword argument 'epoch'"):
        cifar_report.run(epoch=3)


def test_the_list_of_recipes_is_still_a_function_once_everything_is_imported():
    assert cifar_report.get_recipe("quick").name in [recipe["name"] for recipe in cifar_report.recipes()]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Optimizer("adamw"), "kind= must be one of 'adam'.*compiled Keras model"),
        (lambda: Optimizer("rmsprop"), "kind="),
        (lambda: Optimizer("adam", 0), "rate="),
        (lambda: Optimizer("adam", "0.1"), "rate="),
        (lambda: Optimizer(0.001), "kind="),
        (lambda: Stack("C32 pool"), "C32\\+BN"),
        (lambda: Augmentation(shift=4), "shift="),
        (lambda: Augmentation(brightness=0.2), "brightness="),
        (lambda: Augmentation(flip="no"), "flip="),
        (lambda: Recipe("own", "C32 P"), "network="),
        (lambda: Recipe("own", Stack(""), Optimizer()), "description=.*by keyword"),
        (lambda: Recipe("own", Stack(""), optimizer="adam"), "optimizer="),
        (lambda: Recipe("own", Stack(""), optimizer=None), "optimizer="),
        (lambda: Recipe("own", Stack(""), epochs=2.5), "epochs="),
        (lambda: Recipe("own", Stack(""), validation=10), "validation="),
        (lambda: Recipe("own", Stack(""), scales=(0.5,)), "scales="),
    ],
)
def test_a_recipe_is_checked_when_it_is_made(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_an_optimizer_is_what_its_name_says():
    from cifar_report.networks.backend import keras
    from cifar_report.training.optimizers import make_optimizer

    optimizer = make_optimizer(Optimizer("Adam", 5))
    assert isinstance(optimizer, keras.optimizers.Adam) and float(optimizer.learning_rate) == 5
