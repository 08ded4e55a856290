"""Converts a graph to a LiteRT (TensorFlow Lite) file that needs only the runtime's built-in operations."""

import re
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from cifar_report.exporting.eight_bits import FEWEST_WEIGHTS, Rounded, round_some
from cifar_report.exporting.graph import Graph
from cifar_report.networks.backend import tf

_OPERATIONS = schema.BuiltinOperator
# The axis of the output channels in each operation's second input, which holds its weights.
_CHANNEL_AXES = {_OPERATIONS.FULLY_CONNECTED: 0, _OPERATIONS.CONV_2D: 0, _OPERATIONS.BATCH_MATMUL: -1}
_DEQUANTIZE_BY_CHANNEL = 5  # the version of that operation


def convert(graph: Graph) -> bytes:
    owner = tf.Module()
    owner.weights = graph.variables
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph.function.get_concrete_function()], owner)
    try:
        return converter.convert()
    except Exception as error:  # the converter's own class of error is not public
        if missing := sorted(set(re.findall(r"'tf\.(\w+)' op is neither", str(error)))):
            raise NotImplementedError(f"it has no {', '.join(missing)}") from error
        raise


def shrink(content: bytes, target_bytes: int) -> bytes:
    """The same model, with enough of its weights in 8 bits to reach a size if they can."""
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    graph = model.subgraphs[0]
    axes = _large_weights(model, graph)
    # Mirrored views and ensembles have several tensors with one buffer.
    buffers = {
        graph.tensors[index].buffer: (_values(model, graph.tensors[index]), axis) for index, axis in axes.items()
    }
    rounded = round_some(buffers, len(content) - target_bytes)
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = _OPERATIONS.DEQUANTIZE
    code.version = _DEQUANTIZE_BY_CHANNEL
    model.operatorCodes.append(code)
    places = {}
    for buffer, each in rounded.items():
        places[buffer] = len(graph.tensors)
        graph.tensors.append(_rounded_tensor(model, each, axis=buffers[buffer][1]))
    for index in axes:
        tensor = graph.tensors[index]
        if tensor.buffer not in rounded:
            continue
        restore = schema.OperatorT()
        restore.opcodeIndex = len(model.operatorCodes) - 1
        restore.inputs = [places[tensor.buffer]]
        restore.outputs = [index]
        graph.operators.insert(0, restore)
        tensor.buffer = 0  # the empty buffer, which marks a computed tensor
    still_used = {tensor.buffer for each in model.subgraphs for tensor in each.tensors}
    for buffer in rounded.keys() - still_used:
        model.buffers[buffer].data = None
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _large_weights(model: Any, graph: Any) -> dict[int, int]:
    """Each one's place among the tensors → the axis of its output channels."""
    found = {}
    for operator in graph.operators:
        axis = _CHANNEL_AXES.get(model.operatorCodes[operator.opcodeIndex].builtinCode)
        if axis is None:
            continue
        tensor = graph.tensors[operator.inputs[1]]
        is_stored = model.buffers[tensor.buffer].data is not None
        if is_stored and tensor.type == schema.TensorType.FLOAT32 and np.prod(tensor.shape) >= FEWEST_WEIGHTS:
            found[int(operator.inputs[1])] = axis % len(tensor.shape)
    return found


def _values(model: Any, tensor: Any) -> Any:
    return np.frombuffer(model.buffers[tensor.buffer].data, np.float32).reshape(tensor.shape)


def _rounded_tensor(model: Any, rounded: Rounded, axis: int) -> Any:
    integers, scales = rounded
    buffer = schema.BufferT()
    buffer.data = integers.ravel().view(np.uint8)
    model.buffers.append(buffer)
    tensor = schema.TensorT()
    tensor.name = f"int8_weights_{len(model.buffers)}"
    tensor.shape = list(integers.shape)
    tensor.type = schema.TensorType.INT8
    tensor.buffer = len(model.buffers) - 1
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale = scales.ravel()
    tensor.quantization.zeroPoint = np.zeros(scales.size, np.int64)
    tensor.quantization.quantizedDimension = axis
    return tensor
