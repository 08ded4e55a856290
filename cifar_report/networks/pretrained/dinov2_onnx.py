"""DINOv2 in ONNX Runtime, with 8-bit products. It needs no TensorFlow."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from cifar_report.networks.pretrained.dinov2 import EPSILON, Block, Tensor, dinov2, features_and_blocks
from cifar_report.networks.pretrained.dinov2_weights import WIDTH, Array, Layers, eight_bits

_RUNTIMES_OWN = "com.microsoft"  # the operators that ONNX Runtime adds to the standard's
_ERRORS_ONLY = 3


class Extractor:
    """A function from (n, size, size, channels) bytes to rows of features.

    Each image goes through alone, on one core. An 8-bit product scales its input by the largest value in it, so
    in a batch an image's features would depend on the others.
    """

    def __init__(self, layers: Layers, size: int, channels: int) -> None:
        graph = _OnnxOperations(layers)
        features = dinov2(graph, graph.pixels(), layers, channels)
        self._session = _start(graph.model((1, size, size, channels), [features]))

    def __call__(self, images: NDArray[np.uint8]) -> Array:
        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            return np.concatenate(list(pool.map(self._features, images)))

    def _features(self, image: NDArray[np.uint8]) -> Array:
        return self._session.run(None, {"pixels": image[None]})[0]


class Inspector:
    """A function from one image to what goes on in each block."""

    def __init__(self, layers: Layers, size: int, channels: int) -> None:
        graph = _OnnxOperations(layers)
        _, blocks = features_and_blocks(graph, graph.pixels(), layers, channels)
        self._session = _start(graph.model((1, size, size, channels), [name for block in blocks for name in block]))

    def __call__(self, image: NDArray[np.uint8]) -> list[Block]:
        outputs = self._session.run(None, {"pixels": image[None]})
        step = len(Block._fields)
        return [Block(*outputs[start : start + step]) for start in range(0, len(outputs), step)]


def _start(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class _OnnxOperations:
    """Collects a graph. A tensor is the name of a node's output."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def pixels(self) -> Tensor:
        """The model's input, from 0 to 1."""
        return self.node("Div", self.node("Cast", "pixels", to=TensorProto.FLOAT), np.float32(255))

    def model(self, input_shape: Sequence[int], output_names: Sequence[str]) -> bytes:
        inputs = [helper.make_tensor_value_info("pixels", TensorProto.UINT8, input_shape)]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in output_names]
        graph = helper.make_graph(self._nodes, "dinov2", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIMES_OWN, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def dense(self, x: Tensor, name: str, *, gelu: bool = False) -> Tensor:
        kernel, bias = self._layers[name]
        if name.startswith("block"):
            steps, step = eight_bits(kernel)
            zero = np.zeros(len(step), np.int8)
            x = self.node("DynamicQuantizeMatMul", x, steps, step, zero, bias, domain=_RUNTIMES_OWN)
        else:
            x = self.add(self.matmul(x, kernel), bias)
        return self.node("Gelu", x, domain=_RUNTIMES_OWN) if gelu else x

    def rescale(self, x: Tensor, scale: Array, offset: Array) -> Tensor:
        return self.add(self.node("Mul", x, scale), offset)

    def standardize(self, x: Tensor) -> Tensor:
        return self.node("LayerNormalization", x, np.ones(WIDTH, np.float32), epsilon=EPSILON)

    def prepend_zeros(self, x: Tensor) -> Tensor:
        return self.node("Pad", x, [0, 1, 0, 0, 0, 0])

    def tokens(self, x: Tensor, start: int, stop: int) -> Tensor:
        return self.node("Slice", x, [start], [stop], [1])

    def pool(self, x: Tensor, kind: str) -> Tensor:
        return self.node("ReduceMean" if kind == "mean" else "ReduceMax", x, axes=[1], keepdims=0)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self.node("Reshape", x, shape)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return self.node("Transpose", x, perm=axes)

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        return self.node("Concat", *parts, axis=-1)

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return self.node("Add", first, second)

    def matmul(self, first: Tensor, second: Tensor) -> Tensor:
        return self.node("MatMul", first, second)

    def softmax(self, x: Tensor) -> Tensor:
        return self.node("Softmax", x)
