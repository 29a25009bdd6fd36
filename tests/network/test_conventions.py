# SPDX-License-Identifier: LGPL-2.1-or-later
"""Models that are not from NCHW to NCHW in 0..1: other layouts, residuals and other ranges."""

import itertools

import numpy as np
import onnxruntime
import pytest
from builder import Graph
from checks import assert_close
from ncnn_runtime import load_network, run_network
from ncnn_writer import Net, raw, tagged
from pipelines import Gst, Pipeline, PipelineError, run_without_warnings
from sets import thin
from test_pipelines import save

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


def run_planes(model, planes):
    """Sends an array of (channels, height, width) through vknetwork, and returns a flat array."""
    dimensions = ":".join(map(str, planes.shape[::-1]))
    data = run_without_warnings(
        "appsrc name=in ! other/tensors,format=static,num_tensors=1,types=float32,"
        f"dimensions={dimensions}:1,framerate=0/1 ! vknetwork precision=float32 input-layout=nchw",
        planes.astype(np.float32).tobytes(),
        model=model,
    )
    return np.frombuffer(data, np.float32)


def declare(model, shape):
    """Sets the input's shape. A string is a dynamic dimension, and None declares no shape."""
    model.graph.output[0].type.tensor_type.ClearField("shape")
    tensor = model.graph.input[0].type.tensor_type
    tensor.ClearField("shape")
    for size in shape or []:
        tensor.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
    return model


@thin(quick=2)
@pytest.mark.parametrize(
    ("layouts", "channels", "shape"),
    [
        ("nhwc-nhwc", 3, ["n", "h", "w", 3]),
        ("nhwc-nhwc", 3, ["n", "h", "w", "c"]),
        ("nhwc-nhwc", 3, [1, 6, 9, 3]),
        ("nhwc-nhwc", 3, [1, 6, "w", "c"]),
        ("nhwc-nhwc", 1, ["n", "h", "w", 1]),
        ("nhwc-nhwc", 4, None),
        ("nhwc-nchw", 1, [1, "h", "w", 1]),
        ("nchw-nhwc", 3, [1, 3, "h", "w"]),
    ],
    ids=str,
)
def test_layout_is_told_from_the_shapes(tmp_path, rng, layouts, channels, shape):
    """Like TensorFlow's exports, the model transposes around its convolution."""
    reads_nhwc, writes_nhwc = (layout == "nhwc" for layout in layouts.split("-"))
    planes = rng.uniform(0, 1, (1, channels, 6, 9)).astype(np.float32)
    g = Graph(rng, array=planes.transpose(TO_NHWC) if reads_nhwc else planes)
    x = g.Transpose(g.input, perm=TO_NCHW) if reads_nhwc else g.input
    y = g.Add(g.Mul(g.shuffle(g.conv(x, 4 * channels), 2, "DCR"), 0.25), g.enlarge(x, 2))
    y = g.Transpose(y, perm=TO_NHWC) if writes_nhwc else y
    path = save(tmp_path, declare(g.model(y), shape))

    given = g.input.array.astype(np.float32)
    (expected,) = onnxruntime.InferenceSession(str(path)).run(None, {"input": given})
    expected = expected.transpose(TO_NCHW) if writes_nhwc else expected
    result = run_planes(path, (given.transpose(TO_NCHW) if reads_nhwc else given)[0])
    assert_close(result.reshape(expected.shape), expected, 1e-5)


def test_an_input_without_a_channel_axis_is_refused(tmp_path, rng):
    g = Graph(rng, (1, 8, 8, 8))
    with pytest.raises(PipelineError, match="NCHW or NHWC"):
        run_planes(save(tmp_path, g.model(g.Relu(g.input))), np.zeros((3, 8, 8)))


class RealCugan(Net):
    """The layers of the official up4x models, with random weights. A value is (blob, channels)."""

    def __init__(self, rng):
        super().__init__()
        self.rng = rng
        x = self.convolve(self.u_net(self.convolve((self.input, 3), 32, 64), 4, 128, 64), 64)
        x, skip = self.fork(self.weighted("Deconvolution", x, 64, 4, {3: 2, 4: 3}))
        x = self.u_net(self.convolve(x, 32, 64), 16, 64, 128, has_inner=True)
        x = self.add(self.weighted("Convolution", self.convolve(x, 64), 64, 3), skip, 20)
        self.layer("PixelShuffle", self.crop(self.weighted("Convolution", x, 12, 3), 1), {0: 2})

    def weighted(self, kind, x, channels, kernel, parameters=None):
        count = x[1] * kernel**2
        weights = self.rng.normal(0, count**-0.5, channels * count)
        sizes = {1: 1, 2: weights.size}
        if kind != "InnerProduct":
            sizes = {1: kernel, 5: 1, 6: weights.size}
        data = tagged(weights), raw(np.zeros(channels))
        return self.layer(kind, x[0], {0: channels, **sizes, **(parameters or {})}, *data), channels

    def convolve(self, x, *widths):
        for channels in widths:
            x = self.weighted("Convolution", x, channels, 3, {9: 2, 10: [0.1]})
        return x

    def fork(self, x):
        return [(blob, x[1]) for blob in self.split(x[0])]

    def crop(self, x, margin):
        return self.layer("Crop", x[0], {9: [margin] * 2, 10: [-margin] * 2, 11: [1, 2]})

    def add(self, x, skip, margin):
        return self.layer("BinaryOp", [x[0], self.crop(skip, margin)]), x[1]

    def excite(self, x):
        x, gate = self.fork(x)
        gate = self.layer("Pooling", gate[0], {0: 1, 4: 1}), x[1]
        gate = self.weighted("InnerProduct", gate, x[1] // 8, 1, {9: 1})
        gate = self.weighted("InnerProduct", gate, x[1], 1, {9: 4})
        return self.layer("BinaryOp", [x[0], gate[0]], {0: 2}), x[1]

    def u_net(self, x, margin, *widths, has_inner=False):
        x, skip = self.fork(x)
        x = self.excite(self.convolve(self.weighted("Convolution", x, x[1], 2, {3: 2}), *widths))
        if has_inner:
            x = self.excite(self.convolve(self.u_net(x, 4, 256, 128), 64, 64))
        return self.add(self.weighted("Deconvolution", x, x[1], 2, {3: 2}), skip, margin)


@pytest.mark.long
def test_real_cugan_4x_gets_its_input_added(tmp_path, rng):
    path, planes = RealCugan(rng).write(tmp_path), rng.uniform(0, 1, (3, 4, 5))
    # The network crops 19 pixels from each side, and needs an even size.
    padded = np.pad(planes, [(0, 0), (19, 19), (19, 20)], "reflect")
    residual = run_network(load_network(path), padded)[:, :, :20]
    assert residual.std() > 0.01
    expected = residual + planes.repeat(4, 1).repeat(4, 2)
    assert_close(run_planes(path, planes).reshape(expected.shape), expected, 1e-4)


def new_pipeline(tmp_path, rng, meaning, elements):
    g = Graph(rng, (1, 3, 8, 8))
    model = save(tmp_path, declare(g.model(meaning(g, g.enlarge(g.input, 2))), [1, 3, "h", "w"]))
    return Pipeline(f"{elements} ! fakesink", model=model)


def warnings_of(*arguments):
    pipeline = new_pipeline(*arguments)
    pipeline.run()
    return pipeline.warnings


def source(pattern, frames=5, width=48):
    caps = f"video/x-raw,format=RGBx,width={width},height=32"
    return f"videotestsrc num-buffers={frames} {pattern} ! {caps}"


GREY = "pattern=solid-color foreground-color=0xff808080"


@thin(quick=2)
@pytest.mark.parametrize(
    ("gain", "colour", "elements"),
    [
        (0.04, "black", f"{source(GREY, 1)} ! vkupscale"),
        (255, "white", f"{source('pattern=smpte')} ! vknetwork precision=float32"),
        (-1, "black", f"{source('pattern=smpte')} ! vkupscale tile-size=16"),
        (255, "white", f"{source(GREY)} ! vktta ! vknetwork ! vkttamerge"),
        (
            0,
            "black",
            f"{source('pattern=black')} ! c. {source(GREY, 9)} ! concat name=c ! vkupscale",
        ),
    ],
    ids=["one-picture", "bars", "tiles", "tensors", "after-black-frames"],
)
def test_grey_that_becomes_black_or_white_gives_one_warning(tmp_path, rng, gain, colour, elements):
    (warning,) = warnings_of(tmp_path, rng, lambda g, x: g.Mul(x, float(gain)), elements)
    assert f"mid-grey into {colour}" in warning
    assert "mean and std" in warning


@pytest.mark.long
def test_a_tensor_may_have_any_range(tmp_path, rng):
    elements = f"{source(GREY)} ! vknetwork ! other/tensors,types=float32"
    assert not warnings_of(tmp_path, rng, lambda g, x: g.Mul(x, 255.0), elements)


@thin(quick=1)
@pytest.mark.parametrize(
    ("pattern", "properties", "count"),
    [
        (GREY, "std=<0.00392157>", 0),
        (GREY, "", 1),
        ("pattern=black", "", 0),
        ("pattern=white", "", 0),
    ],
)
def test_std_suits_a_model_in_0_to_255(tmp_path, rng, pattern, properties, count):
    """The model limits its output to the range of studio video."""
    elements = f"{source(pattern)} ! vkupscale {properties}"
    assert len(warnings_of(tmp_path, rng, lambda g, x: g.Clip(x, 16.0, 235.0), elements)) == count


@pytest.mark.long
@pytest.mark.parametrize("name", ["precision", "model", "std"])
def test_only_a_new_model_or_normalisation_is_checked_again(tmp_path, rng, name):
    sources = f"{source(GREY)} ! c. {source(GREY, width=40)} ! concat name=c"
    pipeline = new_pipeline(
        tmp_path, rng, lambda g, x: g.Mul(x, 0.0), f"{sources} ! vkupscale name=e"
    )
    value = {"precision": "float32", "model": str(tmp_path / "model.onnx"), "std": "<2.0>"}[name]

    def change(pad, _info, frames):
        if next(frames) == 2:
            Gst.util_set_object_arg(pad.get_parent(), name, value)
        return Gst.PadProbeReturn.OK

    pipeline["e"].get_static_pad("sink").add_probe(
        Gst.PadProbeType.BUFFER, change, itertools.count()
    )
    pipeline.run()
    assert len(pipeline.warnings) == (1 if name == "precision" else 2)
