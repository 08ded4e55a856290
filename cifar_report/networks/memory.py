"""How many images a network can take at once."""

import math
from itertools import accumulate
from typing import Any

from cifar_report.errors import InputError
from cifar_report.keywords import option

# It is fixed, and not the machine's free memory, so that a run repeats exactly.
_PASS_BYTES = 2 * 2**30


def images_that_fit(function: Any) -> int:
    """The largest batch for a traced TensorFlow function, whose only unknown dimension is the number of images."""
    image_bytes = _peak_bytes(function.graph.get_operations())
    if image_bytes > _PASS_BYTES:
        raise InputError(
            f"One image of this size needs more memory in this network than the limit of {_PASS_BYTES // 2**30} GB. "
            f"Choose a smaller {option('image_size')}, or another recipe."
        )
    return _PASS_BYTES // max(1, image_bytes)


def _peak_bytes(operations: list[Any]) -> int:
    """For one image, if the operations run in order and each tensor is freed after its last use."""
    last_uses = {tensor.name: place for place, operation in enumerate(operations) for tensor in operation.inputs}
    changes = [0] * (len(operations) + 1)
    for place, operation in enumerate(operations):
        for tensor in operation.outputs:
            size = _bytes_for_each_image(tensor)
            changes[place] += size
            changes[last_uses.get(tensor.name, place) + 1] -= size
    return max(accumulate(changes))


def _bytes_for_each_image(tensor: Any) -> int:
    shape = tensor.shape.as_list() if tensor.shape.rank else []
    if None not in shape or not tensor.dtype.is_numeric:
        return 0
    return math.prod(length for length in shape if length is not None) * tensor.dtype.size
