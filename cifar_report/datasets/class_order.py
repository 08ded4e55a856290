"""A data set's classes, which every split must name alike."""

from collections.abc import Collection, Mapping

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count
from cifar_report.labels.spelling import sort_names
from cifar_report.text import quote


def order_classes(labels: Mapping[str, Collection[str]], listed: list[str] | None = None) -> list[str]:
    """The classes of a data set, from the labels of each split. Training must have seen them all."""
    in_training = set(labels["train"])
    check_class_count(len(in_training))
    if len(in_training) < 2:
        raise InputError(f"Training needs at least two classes; found {quote(in_training) or 'none'}. Add another.")
    classes = listed or sort_names(in_training)
    for split, names in labels.items():
        if unknown := sort_names(set(names) - set(classes)):
            raise InputError(
                f"The {split} data has {quote(unknown)}, not among the training classes {quote(classes)}. "
                "Name the classes alike in every split."
            )
    if "" in classes:
        raise InputError("A class has an empty name. Give it one.")
    return classes
