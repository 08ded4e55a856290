"""The public names explain themselves. tests/test_docs.py runs their examples."""

import inspect
import re

import pytest

from cifar_report import metrics


@pytest.mark.parametrize("name", metrics.__all__)
def test_docstrings_name_every_parameter(name):
    public = getattr(metrics, name)
    assert ">>>" in public.__doc__
    members = [getattr(public, member) for member in vars(public) if not member.startswith("_")]
    for documented in (public, *members):
        assert documented.__doc__, documented
        if inspect.isfunction(documented) or inspect.ismethod(documented):
            assert "Returns\n" in documented.__doc__
            for parameter in inspect.signature(documented).parameters.keys() - {"self"}:
                assert re.search(rf"^ *(\w+, )*{parameter}(, \w+)* : ", documented.__doc__, re.MULTILINE), parameter
