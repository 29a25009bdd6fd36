# SPDX-License-Identifier: LGPL-2.1-or-later
"""ONNX's operators in float64, written from the specification.

A parameter has ONNX's name, so it takes an old opset's attribute as well as a new one's input.
"""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
from onnx import TensorProto, helper, numpy_helper

erf = np.vectorize(math.erf, otypes=[float])


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def hard_sigmoid(x, alpha=0.2, beta=0.5):
    return np.clip(alpha * x + beta, 0, 1)


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def clip(x, min=None, max=None):
    x = x if min is None else np.maximum(x, min)
    return x if max is None else np.minimum(x, max)


def divide(a, b):
    return a / b if a.dtype.kind == "f" else np.trunc(a / b).astype(np.int64)


def cast(x, to, saturate=1):
    if to == TensorProto.BFLOAT16:
        fraction, exponent = np.frexp(x)
        return np.ldexp(np.rint(fraction * 256) / 256, exponent)
    dtype = helper.tensor_dtype_to_np_dtype(to)
    return x.astype(np.float64 if dtype.kind == "f" else dtype)


def batch_normalization(x, scale, bias, mean, variance, epsilon=1e-5, momentum=None):
    scale, bias, mean, variance = (
        array.reshape(-1, *[1] * (x.ndim - 2)) for array in (scale, bias, mean, variance)
    )
    return (x - mean) / np.sqrt(variance + epsilon) * scale + bias


def gemm(a, b, c=0, alpha=1.0, beta=1.0, transA=0, transB=0):
    return alpha * (a.swapaxes(-1, -2) if transA else a) @ (b.T if transB else b) + beta * c


def margin_before(total, auto_pad):
    return total // 2 if auto_pad == "SAME_UPPER" else total - total // 2


def windows(
    x,
    margin,
    beyond,
    kernel_shape,
    strides=(1, 1),
    dilations=(1, 1),
    pads=(0, 0, 0, 0),
    auto_pad="NOTSET",
    ceil_mode=0,
):
    """What each tap of a sliding window sees: `margin` in the padding, and `beyond` past it."""
    taps = []
    for axis, (length, stride) in enumerate(zip(x.shape[2:], strides, strict=True)):
        reach = (kernel_shape[axis] - 1) * dilations[axis] + 1
        before, after = pads[axis], pads[axis + 2]
        if auto_pad.startswith("SAME"):
            total = max(0, (math.ceil(length / stride) - 1) * stride + reach - length)
            before = margin_before(total, auto_pad)
            after = total - before
        count = (length + before + after - reach + (stride - 1) * ceil_mode) // stride + 1
        if ceil_mode and (count - 1) * stride >= length + before:
            count -= 1
        widths = [(before, after) if other == axis + 2 else (0, 0) for other in range(4)]
        x = np.pad(x, widths, constant_values=margin)
        starts = range(0, reach, dilations[axis])
        taps.append([slice(start, start + (count - 1) * stride + 1, stride) for start in starts])
    x = np.pad(x, [(0, 0), (0, 0), (0, strides[0]), (0, strides[1])], constant_values=beyond)
    return [x[:, :, rows, columns] for rows, columns in itertools.product(*taps)]


def conv(x, w, b=None, group=1, kernel_shape=None, **geometry):
    weights = w.reshape(group, len(w) // group, w.shape[1], -1)
    taps = windows(x, 0, 0, w.shape[2:], **geometry)
    y = sum(weights[..., n] @ tap.reshape(group, w.shape[1], -1) for n, tap in enumerate(taps))
    y = y.reshape(1, len(w), *taps[0].shape[2:])
    return y if b is None else y + b.reshape(-1, 1, 1)


def conv_transpose(
    x,
    w,
    b=None,
    group=1,
    kernel_shape=None,
    strides=(1, 1),
    dilations=(1, 1),
    pads=(0, 0, 0, 0),
    auto_pad="NOTSET",
    output_padding=(0, 0),
    output_shape=None,
):
    size, strides, dilations = np.array(x.shape[2:]), np.array(strides), np.array(dilations)
    span = (size - 1) * strides + 1
    full = span + (np.array(w.shape[2:]) - 1) * dilations + output_padding
    if output_shape is None and auto_pad.startswith("SAME"):
        output_shape = size * strides
    if output_shape is None:
        top, left = pads[:2]
        height, width = full - pads[:2] - pads[2:]
    else:
        output_shape = output_shape[-2:]
        top, left = margin_before(np.maximum(full - output_shape, 0), auto_pad)
        height, width = output_shape

    y = np.zeros((1, group * w.shape[1], *np.maximum(full, (height, width))))
    for row, column in np.ndindex(w.shape[2:]):
        weights = w[:, :, row, column].reshape(group, -1, w.shape[1]).transpose(0, 2, 1)
        part = (weights @ x.reshape(group, len(w) // group, -1)).reshape(1, -1, *size)
        target = y[:, :, row * dilations[0] :, column * dilations[1] :]
        target[:, :, : span[0] : strides[0], : span[1] : strides[1]] += part
    y = y[:, :, top : top + height, left : left + width]
    return y if b is None else y + b.reshape(-1, 1, 1)


def average_pool(x, count_include_pad=0, **geometry):
    counts = sum(windows(np.ones_like(x), count_include_pad, 0, **geometry))
    return sum(windows(x, 0, 0, **geometry)) / counts


def reduction(function):
    def reduce(x, axes=None, keepdims=1):
        return function(x, axis=None if axes is None else tuple(axes), keepdims=bool(keepdims))

    return reduce


def source_position(index, length, resized, scale, mode):
    """Exact, so that no tie of the nearest modes depends on rounding."""
    centre = (index + Fraction(1, 2)) / scale
    match mode:
        case "half_pixel":
            return centre - Fraction(1, 2)
        case "half_pixel_symmetric":
            return centre - Fraction(1, 2) + (length - resized / scale) / 2
        case "pytorch_half_pixel":
            return centre - Fraction(1, 2) if resized > 1 else 0
        case "align_corners":
            # As in ONNX Runtime and ncnn. ONNX's own tests do not round the new length here.
            return Fraction(index * (length - 1), resized - 1) if resized > 1 else 0
        case "asymmetric":
            return index / scale
        case "tf_half_pixel_for_nn":
            return centre
    raise ValueError(mode)


NEAREST = {
    "round_prefer_floor": lambda position: math.ceil(position - Fraction(1, 2)),
    "round_prefer_ceil": lambda position: math.floor(position + Fraction(1, 2)),
    "floor": math.floor,
    "ceil": math.ceil,
}


def resize_matrix(
    length,
    resized,
    scale,
    mode="nearest",
    coordinate_transformation_mode="half_pixel",
    nearest_mode="round_prefer_floor",
    cubic_coeff_a=-0.75,
    exclude_outside=0,
    antialias=0,
):
    matrix = np.zeros((resized, length))
    stretch = float(max(1, 1 / scale)) if antialias else 1
    reach = math.ceil(2 * stretch) + 1
    for index, row in enumerate(matrix):
        position = source_position(index, length, resized, scale, coordinate_transformation_mode)
        if mode == "nearest":
            row[min(max(NEAREST[nearest_mode](position), 0), length - 1)] = 1
            continue
        taps = math.floor(position) + np.arange(-reach, reach + 1)
        t, a = np.abs(taps - float(position)) / stretch, cubic_coeff_a
        if mode == "linear":
            weights = np.maximum(1 - t, 0)
        else:
            inner, outer = (a + 2) * t**3 - (a + 3) * t**2 + 1, a * (t - 1) * (t - 2) ** 2
            weights = np.select([t < 1, t < 2], [inner, outer])
        if exclude_outside:
            weights *= (taps >= 0) & (taps < length)
        np.add.at(row, taps.clip(0, length - 1), weights / weights.sum())
    return matrix


def resize(x, roi=None, scales=None, sizes=None, axes=None, **method):
    assert method.pop("keep_aspect_ratio_policy", "stretch") == "stretch"
    for n, axis in enumerate(range(x.ndim) if axes is None else axes):
        length = x.shape[axis]
        scale = Fraction(float(scales[n])) if sizes is None else Fraction(int(sizes[n]), length)
        if scale != 1:
            matrix = resize_matrix(length, math.floor(length * scale), scale, **method)
            x = np.moveaxis(np.moveaxis(x, axis, -1) @ matrix.T, -1, axis)
    return x


def upsample(x, scales, mode="nearest"):
    return resize(
        x,
        None,
        scales,
        mode=mode,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def pad(x, pads, value=None, axes=None, mode="constant"):
    widths = np.zeros((x.ndim, 2), int)
    widths[slice(None) if axes is None else axes] = np.reshape(pads, (2, -1)).T
    cuts = np.maximum(-widths, 0)
    x = x[tuple(slice(a, length - b) for length, (a, b) in zip(x.shape, cuts, strict=True))]
    options = {} if value is None else {"constant_values": value}
    return np.pad(x, np.maximum(widths, 0), mode, **options)


def slice_(x, starts, ends, axes=None, steps=None):
    index = [slice(None)] * x.ndim
    for n, axis in enumerate(range(len(starts)) if axes is None else axes):
        index[axis] = slice(int(starts[n]), int(ends[n]), 1 if steps is None else int(steps[n]))
    return x[tuple(index)]


def split(x, split=None, axis=0, num_outputs=None):
    if split is None:
        split = [math.ceil(x.shape[axis] / num_outputs)] * num_outputs
    return np.split(x, np.cumsum(split)[:-1], axis)


def depth_to_space(x, blocksize, mode="DCR"):
    channels, (height, width) = x.shape[1] // blocksize**2, x.shape[2:]
    y = np.empty((1, channels, height * blocksize, width * blocksize))
    for n, (row, column) in enumerate(np.ndindex(blocksize, blocksize)):
        part = x[:, n :: blocksize**2] if mode == "CRD" else x[:, n * channels : (n + 1) * channels]
        y[:, :, row::blocksize, column::blocksize] = part
    return y


def space_to_depth(x, blocksize):
    offsets = np.ndindex(blocksize, blocksize)
    return np.concatenate([x[:, :, row::blocksize, col::blocksize] for row, col in offsets], 1)


def reshape(x, shape):
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def softmax(x, axis=-1):
    exponentials = np.exp(x - x.max(axis, keepdims=True))
    return exponentials / exponentials.sum(axis, keepdims=True)


def flat_softmax(x, axis=1):
    return softmax(x.reshape(*x.shape[:axis], -1)).reshape(x.shape)


def layer_normalization(x, scale, bias=0, axis=-1, epsilon=1e-5):
    axes = tuple(range(axis % x.ndim, x.ndim))
    deviation = np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return (x - x.mean(axes, keepdims=True)) / deviation * scale + bias


def group_normalization(x, scale, bias, num_groups=None, epsilon=1e-5):
    groups = x.reshape(len(x), num_groups or x.shape[1], -1)
    y = layer_normalization(groups, 1, epsilon=epsilon).reshape(len(x), len(scale), -1)
    return (y * scale[:, None] + bias[:, None]).reshape(x.shape)


def scatter_nd(x, indices, updates):
    y = x.copy()
    y[tuple(np.moveaxis(indices, -1, 0))] = updates
    return y


def grid_weights(position, length, mode="linear", padding_mode="zeros", align_corners=0):
    """For each normalized position, the weight of each pixel along one axis."""
    low, high = (0, length - 1) if align_corners else (-0.5, length - 0.5)
    position = low + (position + 1) / 2 * (high - low)
    while padding_mode == "reflection" and ((position < low) | (position > high)).any():
        position = np.where(position < low, 2 * low - position, position)
        position = np.where(position > high, 2 * high - position, position)
    if padding_mode != "zeros":
        position = position.clip(0, length - 1)
    if mode == "nearest":
        position = np.rint(position)
    return np.maximum(1 - np.abs(position[..., None] - np.arange(length)), 0)


def grid_sample(x, grid, **options):
    columns = grid_weights(grid[..., 0], x.shape[3], **options)
    rows = grid_weights(grid[..., 1], x.shape[2], **options)
    return np.einsum("ncyx,nijy,nijx->ncij", x, rows, columns, optimize=True)


def arg_extremum(function):
    def find(x, axis=0, keepdims=1, select_last_index=0):
        if select_last_index:
            return x.shape[axis] - 1 - find(np.flip(x, axis), axis, keepdims)
        return function(x, axis, keepdims=bool(keepdims))

    return find


def top_k(x, k, axis=-1, largest=1, sorted=1):
    order = np.argsort(-x if largest else x, axis, kind="stable")
    indices = order.take(range(np.ravel(k)[0]), axis)
    return [np.take_along_axis(x, indices, axis), indices]


def gather_elements(x, indices, axis=0):
    coordinates = list(np.indices(indices.shape))
    coordinates[axis] = indices
    return x[tuple(coordinates)]


def cumulative_sum(x, axis, exclusive=0, reverse=0):
    axis = int(np.ravel(axis)[0])
    if reverse:
        return np.flip(cumulative_sum(np.flip(x, axis), axis, exclusive), axis)
    return np.cumsum(x, axis) - exclusive * x


def constant(**attributes):
    (value,) = attributes.values()
    return value


OPERATORS = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "ArgMax": arg_extremum(np.argmax),
    "ArgMin": arg_extremum(np.argmin),
    "AveragePool": average_pool,
    "BatchNormalization": batch_normalization,
    "Cast": cast,
    "CastLike": lambda x, like: x.astype(like.dtype),
    "Ceil": np.ceil,
    "Celu": lambda x, alpha=1.0: alpha * elu(x / alpha),
    "Clip": clip,
    "Concat": lambda *pieces, axis: np.concatenate(pieces, axis),
    "Constant": constant,
    "ConstantOfShape": lambda shape, value=0.0: np.full(shape, np.ravel(value)[0]),
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "Cos": np.cos,
    "CumSum": cumulative_sum,
    "DepthToSpace": depth_to_space,
    "Div": divide,
    "Dropout": lambda x, ratio=None: x,
    "Einsum": lambda *operands, equation: np.einsum(equation, *operands),
    "Elu": elu,
    "Equal": np.equal,
    "Erf": erf,
    "Exp": np.exp,
    "Expand": lambda x, shape: x * np.ones(shape, x.dtype),
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Floor": np.floor,
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "GatherElements": gather_elements,
    "GatherND": lambda x, indices: x[tuple(np.moveaxis(indices, -1, 0))],
    "Gelu": gelu,
    "Gemm": gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "GlobalMaxPool": lambda x: x.max((2, 3), keepdims=True),
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "GridSample": grid_sample,
    "GroupNormalization": group_normalization,
    "HardSigmoid": hard_sigmoid,
    "HardSwish": lambda x: x * hard_sigmoid(x, 1 / 6),
    "Identity": lambda x: x,
    "InstanceNormalization": group_normalization,
    "IsNaN": np.isnan,
    "LayerNormalization": layer_normalization,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x < 0, alpha * x, x),
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Log": np.log,
    "MatMul": np.matmul,
    "Max": lambda *terms: functools.reduce(np.maximum, terms),
    "MaxPool": lambda x, **geometry: np.max(windows(x, -np.inf, -np.inf, **geometry), 0),
    "Mean": lambda *terms: sum(terms) / len(terms),
    "Min": lambda *terms: functools.reduce(np.minimum, terms),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "Mod": lambda a, b, fmod=0: np.fmod(a, b) if fmod else a % b,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "PRelu": lambda x, slope: np.where(x < 0, slope * x, x),
    "Pad": pad,
    "Pow": np.power,
    "Range": np.arange,
    "Reciprocal": np.reciprocal,
    "ReduceL2": lambda x, *axes, **options: np.sqrt(reduction(np.sum)(x * x, *axes, **options)),
    "ReduceMax": reduction(np.max),
    "ReduceMean": reduction(np.mean),
    "ReduceProd": reduction(np.prod),
    "ReduceSum": reduction(np.sum),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": reshape,
    "Resize": resize,
    "ScatterND": scatter_nd,
    "Selu": lambda x, alpha=1.6732632423543772, gamma=1.0507009873554805: gamma * elu(x, alpha),
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end]),
    "Sigmoid": sigmoid,
    "Sin": np.sin,
    "Size": lambda x: x.size,
    "Slice": slice_,
    "Softmax": softmax,
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "SpaceToDepth": space_to_depth,
    "Split": split,
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes=None: np.squeeze(x, None if axes is None else tuple(axes)),
    "Sub": np.subtract,
    "Sum": lambda *terms: sum(terms),
    "Swish": lambda x, alpha=1.0: x * sigmoid(alpha * x),
    "Tanh": np.tanh,
    "Tile": np.tile,
    "TopK": top_k,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "Upsample": upsample,
    "Where": np.where,
    "Xor": np.logical_xor,
}


def widen(array):
    array = np.asarray(array)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def attributes_of(node):
    attributes = {}
    for attribute in node.attribute:
        value = helper.get_attribute_value(attribute)
        if isinstance(value, TensorProto):
            value = numpy_helper.to_array(value)
        attributes[attribute.name] = value.decode() if isinstance(value, bytes) else value
    return attributes


def apply(node, inputs, opset):
    """The list of a node's outputs. An input that is left out is None."""
    function, attributes = OPERATORS[node.op_type], attributes_of(node)
    if node.op_type == "Split":
        attributes["num_outputs"] = len(node.output)
    if node.op_type in ("Split", "TopK"):
        return function(*inputs, **attributes)
    if node.op_type == "Resize" and opset == 10:
        function = upsample
    if node.op_type == "Softmax" and opset < 13:
        function = flat_softmax
    return [widen(function(*inputs, **attributes))]


def run(model, array, stored_as=np.float64):
    """The output of a model whose nodes are sorted. Activations are rounded to `stored_as`."""
    graph = model.graph
    values = {tensor.name: widen(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    values |= {"": None, graph.input[0].name: widen(array)}
    for node in graph.node:
        outputs = apply(node, [values[name] for name in node.input], model.opset_import[0].version)
        for name, output in zip(node.output, outputs, strict=True):
            values[name] = widen(output.astype(stored_as)) if output.dtype.kind == "f" else output
    return values[graph.output[0].name]
