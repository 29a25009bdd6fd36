# SPDX-License-Identifier: LGPL-2.1-or-later
"""vknetwork with models that make no picture: masks, classifiers and several outputs."""

import networks
import numpy as np
import pytest
import reference
from builder import Graph
from compare import assert_close
from pipelines import PipelineError, contents, field, run
from sets import thin

WIDTH, HEIGHT = 13, 7
VIDEO = f"appsrc name=in caps=video/x-raw,format=RGBx,width={WIDTH},height={HEIGHT},framerate=5/1"


@pytest.fixture
def pixels(rng):
    return rng.integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)


def as_input(pixels):
    return pixels[None, ..., :3].transpose(0, 3, 1, 2) / 255


def batch_source(count):
    return (
        "appsrc name=in caps=other/tensors,format=static,num_tensors=1,types=float32,"
        f"dimensions={WIDTH}:{HEIGHT}:3:{count},framerate=5/1"
    )


def save(folder, g, *outputs):
    (folder / "model.onnx").write_bytes(g.model(*outputs).SerializeToString())
    return folder / "model.onnx"


def tensors_of(sample):
    """Reads each tensor with the type and the shape that the caps give."""
    fields = (field(sample, name).split(",") for name in ("types", "dimensions"))
    data, result = contents(sample), []
    for dtype, dimensions in zip(*fields, strict=True):
        shape = [int(size) for size in reversed(dimensions.split(":"))]
        result.append(np.frombuffer(data, dtype, np.prod(shape)).reshape(shape))
        data = data[result[-1].nbytes :]
    assert not data
    assert field(sample, "num_tensors") == len(result)
    return result


def several_outputs(g):
    features = g.Relu(g.conv(g.input, 6))
    logits = g.Flatten(g.GlobalAveragePool(features))
    return [logits, g.Reshape(features, [1, 2, 3, HEIGHT, WIDTH]), g.Reshape(logits, [2, 3])]


@thin(quick=2)
@pytest.mark.parametrize(
    ("elements", "dtype", "tolerance"),
    [
        ("vknetwork", "float32", 4e-3),
        ("vknetwork precision=float32", "float32", 1e-5),
        ("vknetwork precision=float32 tensor-type=float16", "float16", 2e-3),
        ('vknetwork ! other/tensors,types="float16,float16,float16"', "float16", 6e-3),
    ],
)
def test_several_outputs_become_tensors(tmp_path, rng, pixels, elements, dtype, tolerance):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    outputs = several_outputs(g)
    model = save(tmp_path, g, *outputs)
    (sample,) = run(f"{VIDEO} ! {elements} ! fakesink name=out", pixels.tobytes(), model=model)

    assert field(sample, "dimensions") == f"6:1,{WIDTH}:{HEIGHT}:3:2:1,3:2"
    for result, output in zip(tensors_of(sample), outputs, strict=True):
        assert result.dtype == dtype
        assert_close(result, reference.run(g.model(output), as_input(pixels)), tolerance)


@thin(quick=1)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_batch_is_the_first_axis_or_a_new_one(tmp_path, rng, dtype):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    outputs = several_outputs(g)
    outputs.append(g.ReduceMax(outputs[0], keepdims=0))
    images = rng.random((3, 1, 3, HEIGHT, WIDTH), np.float32)
    (sample,) = run(
        f"{batch_source(3)} ! vknetwork precision=float32 tensor-type={dtype} ! fakesink name=out",
        images.tobytes(),
        model=save(tmp_path, g, *outputs),
    )

    assert field(sample, "dimensions") == f"6:3,{WIDTH}:{HEIGHT}:3:2:3,3:2:3,3"
    for result, output in zip(tensors_of(sample), outputs, strict=True):
        expected = [reference.run(g.model(output), image) for image in images]
        assert_close(result, np.reshape(expected, result.shape), 2e-3)


def check_batch(folder, g, output, images, properties, tolerance):
    (sample,) = run(
        f"{batch_source(len(images))} ! vknetwork {properties} ! fakesink name=out",
        images.tobytes(),
        model=save(folder, g, output),
    )
    expected = np.concatenate([reference.run(g.model(output), image[None]) for image in images])
    assert_close(tensors_of(sample)[0], expected, tolerance * np.abs(expected).max())


@thin(quick=1)
@pytest.mark.parametrize(("precision", "tolerance"), [("float16", 5e-3), ("float32", 1e-5)])
def test_the_images_of_a_batch_stay_apart_in_every_layer(tmp_path, rng, precision, tolerance):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    first = g.Relu(g.conv(g.input, 16))
    x = g.Add(g.conv(g.conv(first, 16, group=16), 16, (1, 1), group=2), first)
    x = g.Concat(g.Mul(x, g.random(1, 16, HEIGHT, WIDTH)), g.Softmax(first, axis=1), axis=1)
    tokens = g.Reshape(g.MaxPool(x, kernel_shape=[2, 2]), [1, 32, -1])
    output = g.Flatten(g.MatMul(tokens, g.Transpose(tokens, perm=[0, 2, 1])))
    images = rng.random((5, 3, HEIGHT, WIDTH), np.float32)
    check_batch(tmp_path, g, output, images, f"precision={precision}", tolerance)


@pytest.mark.full
def test_a_batch_that_needs_much_memory_runs_in_parts(tmp_path, rng):
    """An image takes over 200 MiB, so two run at once, and the third alone."""
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    large = g.enlarge(g.enlarge(g.conv(g.input, 8), 14), 20)
    output = g.Flatten(g.MaxPool(large, kernel_shape=[1, 1], strides=[280, 280]))
    images = rng.random((3, 3, HEIGHT, WIDTH), np.float32)
    check_batch(tmp_path, g, output, images, "precision=float32", 1e-5)


def test_mean_and_std_are_not_undone(tmp_path):
    (sample,) = run(
        f'{VIDEO} ! vknetwork mean="<0.1,0.2,0.3>" std="<0.5>" channel-order=bgr ! '
        "other/tensors,dimensions=3:1:1:1 ! fakesink name=out",
        bytes([255, 0, 51, 0]) * (WIDTH * HEIGHT),
        model=networks.save_colour_classifier(tmp_path / "colour.onnx", None),
    )
    assert_close(tensors_of(sample)[0].ravel(), np.array([0.2, -0.4, 1.4]), 3e-3)


@pytest.mark.long
def test_video_and_vkscales_tensors_give_the_same_result(tmp_path, rng):
    source = (
        "appsrc name=in caps=video/x-raw,format=P010_10LE,width=16,height=8,colorimetry=bt2100-pq"
    )
    g = Graph(rng, (1, 3, 8, 16))
    model, data = save(tmp_path, g, g.Flatten(g.input)), rng.bytes(16 * 8 * 3)
    results = [
        tensors_of(run(f"{source} ! {elements} ! fakesink name=out", data, model=model)[0])[0]
        for elements in (
            "vknetwork",
            "vkscale ! other/tensors ! vknetwork",
            "vknetwork color-conversion=never",
        )
    ]
    assert_close(results[0], results[1], 0)
    assert np.abs(results[0] - results[2]).mean() > 0.05


@pytest.mark.long
def test_nhwc_input(tmp_path, rng, pixels):
    g = Graph(rng, (1, HEIGHT, WIDTH, 3))
    model = save(tmp_path, g, g.Flatten(g.input))
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)
    assert_close(tensors_of(sample)[0], pixels[..., :3].reshape(1, -1) / 255, 5e-4)


@pytest.mark.long
def test_a_row_longer_than_a_picture_may_be(tmp_path, rng, pixels):
    values = rng.random((1, 50021), np.float32)
    model = networks.save_constant(tmp_path / "m.onnx", None, {"a": values, "b": values[:, ::-1]})
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)
    assert_close(np.stack(tensors_of(sample)), np.stack([values, values[:, ::-1]]), 0)


# ---- Masks ----


def grey_of(sample, dtype=np.uint8):
    rows = np.frombuffer(contents(sample), dtype).reshape(field(sample, "height"), -1)
    return rows[:, : field(sample, "width")]


@thin(quick=1)
@pytest.mark.parametrize("shape", [(1, 1, -1, WIDTH), (1, -1, WIDTH), (1, -1, WIDTH, 1)])
def test_a_mask_becomes_grey_video(tmp_path, rng, pixels, shape):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    mask = g.Reshape(g.Add(g.conv(g.input, 1, bias=False), 0.5), shape)
    model = save(tmp_path, g, mask, g.Neg(mask))
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)

    expected = reference.run(g.model(mask), as_input(pixels)).reshape(HEIGHT, WIDTH)
    assert field(sample, "format") == "GRAY8"
    assert_close(grey_of(sample), expected.clip(0, 1) * 255, 0.501)


@thin(quick=1)
@pytest.mark.parametrize(("properties", "is_exact"), [("", True), ("precision=float16", False)])
def test_a_mask_is_computed_in_float32_by_default(tmp_path, rng, pixels, properties, is_exact):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    mask = g.conv(g.conv(g.input, 8), 1)
    (sample,) = run(
        f"{VIDEO} ! vknetwork {properties} ! other/tensors ! fakesink name=out",
        pixels.tobytes(),
        model=save(tmp_path, g, mask),
    )
    error = np.abs(tensors_of(sample)[0] - reference.run(g.model(mask), as_input(pixels))).max()
    assert (error < 1e-5) == is_exact


@pytest.mark.long
def test_a_mask_of_another_size_in_16_bits(tmp_path, rng, pixels):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    mask = g.Sigmoid(g.conv(g.input, 1, strides=[2, 2]))
    (sample,) = run(
        f"{VIDEO} ! vknetwork precision=float32 ! video/x-raw,format=GRAY16_LE ! fakesink name=out",
        pixels.tobytes(),
        model=save(tmp_path, g, mask),
    )
    expected = reference.run(g.model(mask), as_input(pixels))[0, 0]
    assert_close(grey_of(sample, "<u2"), expected * 65535, 0.6)


@pytest.mark.long
def test_the_mask_of_hdr_video_is_plain_grey(tmp_path, rng):
    source = (
        "appsrc name=in caps=video/x-raw,format=P010_10LE,width=16,height=8,colorimetry=bt2100-pq"
    )
    model, data = networks.save_redness(tmp_path / "m.onnx"), rng.bytes(16 * 8 * 3)
    (video,) = run(f"{source} ! vknetwork ! fakesink name=out", data, model=model)
    (tensor,) = run(f"{source} ! vknetwork ! other/tensors ! fakesink name=out", data, model=model)
    assert field(video, "format") == "GRAY8"
    assert_close(grey_of(video), tensors_of(tensor)[0][0, 0].clip(0, 1) * 255, 0.51)


@pytest.mark.long
@pytest.mark.parametrize(("caps", "count"), [("", 2), (",num_tensors=1", 1)])
def test_a_mask_as_a_tensor(tmp_path, rng, caps, count):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    mask = g.ReduceSum(g.input, [1], keepdims=0)
    images = rng.random((2, 3, HEIGHT, WIDTH), np.float32)
    (sample,) = run(
        f"{batch_source(2)} ! vknetwork ! other/tensors{caps} ! fakesink name=out",
        images.tobytes(),
        model=save(tmp_path, g, mask, g.Neg(mask)),
    )
    assert len(tensors_of(sample)) == count
    assert_close(tensors_of(sample)[0], images.sum(axis=1, keepdims=True), 3e-3)


@pytest.mark.long
def test_the_masks_of_a_batch_become_frames(tmp_path, rng):
    images = rng.random((3, 3, HEIGHT, WIDTH), np.float32)
    samples = run(
        f"{batch_source(3)} ! vknetwork ! video/x-raw ! fakesink name=out",
        images.tobytes(),
        model=networks.save_redness(tmp_path / "m.onnx"),
    )
    assert {field(each, "format") for each in samples} == {"GRAY8"}
    assert_close(np.stack(list(map(grey_of, samples))), images[:, 0] * 255, 0.6)


# ---- Depth maps ----

# How the published models end, and the largest values that they are known to give
DEPTH_HEADS = {
    "depth-anything": lambda g, x: g.Squeeze(g.Mul(g.Relu(g.Mul(x, 7.0)), 1.0), [1]),
    "midas": lambda g, x: g.Squeeze(g.Relu(g.Mul(x, 1e4)), [1]),
    "metric": lambda g, x: g.Mul(80.0, g.Sigmoid(x)),
    "logarithmic": lambda g, x: g.Transpose(g.Div(g.Exp(x), 0.01), perm=[0, 2, 3, 1]),
    "below-one": lambda g, x: g.Mul(g.Relu(x), 0.05),
}


@thin(quick=1)
@pytest.mark.parametrize("head", DEPTH_HEADS)
@pytest.mark.parametrize(("precision", "tolerance"), [("auto", 0.51), ("float16", 1.5)])
def test_each_depth_map_of_a_batch_fills_the_range(tmp_path, rng, head, precision, tolerance):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    depth = DEPTH_HEADS[head](g, g.conv(g.input, 1, bias=False))
    images = rng.random((3, 3, HEIGHT, WIDTH), np.float32) - 0.5
    images *= np.float32([1, 2, 0])[:, None, None, None]
    source, model = f"{batch_source(3)} ! vknetwork precision={precision}", save(tmp_path, g, depth)
    frames = run(f"{source} ! video/x-raw ! fakesink name=out", images.tobytes(), model=model)
    (tensor,) = run(f"{source} ! other/tensors ! fakesink name=out", images.tobytes(), model=model)

    values = np.stack([reference.run(g.model(depth), image[None]) for image in images])
    values = values.reshape(3, HEIGHT, WIDTH)
    peaks = np.maximum(values.max(axis=(1, 2), keepdims=True), 1)
    assert (peaks.max() > 1) == (head != "below-one")
    assert_close(np.stack(list(map(grey_of, frames))), values / peaks * 255, tolerance)
    assert_close(tensors_of(tensor)[0][:, 0] / peaks, values / peaks, tolerance / 255)


@thin(quick=1)
@pytest.mark.parametrize("size", ["whole patches", "fixed"])
def test_a_depth_map_of_a_transformer_becomes_video(tmp_path, rng, pixels, size):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    patches = g.conv(g.input, 1, (5, 5), strides=[5, 5], pads=[0] * 4)
    enlargement = (None, None, [1, 1, 5, 10]) if size == "fixed" else (None, [1.0, 1.0, 5.0, 5.0])
    depth = g.Squeeze(g.Exp(g.Resize(g.Add(patches, 2.0), *enlargement)), [1])
    model = save(tmp_path, g, depth)
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)

    (expected,) = reference.run(g.model(depth), as_input(pixels))
    assert expected.shape == (5, 10)
    assert_close(grey_of(sample), expected / expected.max() * 255, 0.51)


@pytest.mark.long
def test_the_last_pixel_of_a_large_depth_map_sets_its_scale(tmp_path, rng):
    pixels = rng.integers(0, 100, (1079, 1917, 4), np.uint8)
    pixels[-1, -1] = 200
    source = "appsrc name=in caps=video/x-raw,format=RGBx,width=1917,height=1079"
    model = networks.save_depth_from_red(tmp_path / "m.onnx")
    (sample,) = run(f"{source} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)
    assert_close(grey_of(sample), pixels[..., 0] / 200 * 255, 0.51)


@pytest.mark.long
def test_features_after_a_relu_stay_a_tensor(tmp_path, rng, pixels):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    features = g.Relu(g.Reshape(g.conv(g.input, 8), [1, 8, -1]))
    model = save(tmp_path, g, features)
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)
    assert_close(tensors_of(sample)[0], reference.run(g.model(features), as_input(pixels)), 5e-3)


@thin(quick=1)
@pytest.mark.parametrize("offset", [0.0, 40.0])
def test_the_logits_of_a_mask_are_only_clamped(tmp_path, rng, pixels, offset):
    g = Graph(rng, (1, 3, HEIGHT, WIDTH))
    logits = g.Mul(g.Add(g.conv(g.Relu(g.conv(g.input, 8)), 1), offset), 9.0)
    model = save(tmp_path, g, logits)
    (sample,) = run(f"{VIDEO} ! vknetwork ! fakesink name=out", pixels.tobytes(), model=model)

    expected = reference.run(g.model(logits), as_input(pixels))[0, 0]
    assert_close(grey_of(sample), expected.clip(0, 1) * 255, 0.51)


# ---- Errors ----


@thin(quick=2)
@pytest.mark.parametrize(
    ("elements", "side", "message"),
    [
        ("vknetwork ! video/x-raw", None, "makes 1x3 of .*must be other/tensors"),
        ("vkupscale", None, "makes 1x3 of .*not a picture"),
        ("vknetwork ! other/tensors,types=uint8", None, "is the float32 tensor 3:1 at"),
        ("vknetwork ! other/tensors,dimensions=4:1:1", None, "is the float32 tensor 3:1 at"),
        ("vknetwork", 8, "takes 8x8, and not 13x7"),
        ("vktta ! other/tensors ! vknetwork", None, "one tensor in a buffer, not two"),
    ],
)
def test_mismatches_are_named(tmp_path, pixels, elements, side, message):
    model = networks.save_colour_classifier(tmp_path / "colour.onnx", side)
    with pytest.raises(PipelineError, match=message):
        run(f"{VIDEO} ! {elements} ! fakesink", pixels.tobytes(), model=model)
