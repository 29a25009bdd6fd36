# SPDX-License-Identifier: LGPL-2.1-or-later
"""What only a whole pipeline shows: a real clip, and models that take only some sizes."""

import numpy as np
import pytest
from builder import Graph
from compare import psnr
from external import media
from ncnn_runtime import load_network
from pipelines import H264_FILE, PipelineError, contents, run, run_without_warnings
from sets import thin
from test_real_weights import infer_padded, model_path


def save(folder, model):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path


@pytest.fixture
def doubler(tmp_path, rng):
    """A model that takes only 16x16. It repeats each pixel 2x2 times, at half the brightness."""
    g = Graph(rng, (1, 3, 16, 16))
    return save(tmp_path, g.model(g.Mul(g.enlarge(g.input, 2), 0.5)))


def frame(width, height):
    return f"appsrc name=in ! rawvideoparse format=rgbx width={width} height={height}"


@thin(quick=1)
@pytest.mark.parametrize("scaler", ["vkscale", "videoscale"])
def test_a_fixed_size_is_in_the_caps(doubler, scaler):
    data = run_without_warnings(
        f"{frame(50, 30)} ! {scaler} add-borders=false ! vknetwork ! video/x-raw,format=RGB",
        bytes([200]) * (50 * 30 * 4),
        model=doubler,
    )
    assert data == bytes([100]) * (32 * 32 * 3)


@pytest.mark.long
def test_a_source_makes_the_fixed_size(doubler):
    elements = "videotestsrc num-buffers=1 ! vknetwork ! video/x-raw,format=RGB"
    assert len(run_without_warnings(elements, model=doubler)) == 32 * 32 * 3


@pytest.mark.parametrize(
    "elements",
    [
        "vknetwork",
        "videoconvert ! vknetwork",
        "videoscale ! video/x-raw,width=50,height=30 ! vknetwork",
        "vknetwork ! video/x-raw,width=32,height=32",
        "vknetwork ! video/x-raw,width=100,height=60",
        "vkborderfill ! other/tensors ! vknetwork",
    ],
)
def test_another_size_than_the_fixed_one_is_named(doubler, elements):
    with pytest.raises(PipelineError, match=r"takes 16x16, and not 50x30\. Put vkscale"):
        run(f"{frame(50, 30)} ! {elements} ! fakesink", bytes(50 * 30 * 4), model=doubler)


def test_a_fixed_size_becomes_the_tile(doubler, rng):
    picture = rng.integers(0, 128, (9, 26, 4), np.uint8) * 2
    elements = f"{frame(26, 9)} ! vkupscale padding=3 ! video/x-raw,format=RGB"
    expected = picture[..., :3].repeat(2, 0).repeat(2, 1) // 2
    assert run_without_warnings(elements, picture.tobytes(), model=doubler) == expected.tobytes()


@pytest.mark.long
def test_a_frame_of_the_fixed_size_stays_whole(doubler, rng):
    """With the default padding of 10, nothing would be left of the model's input."""
    picture = rng.integers(0, 128, (16, 16, 4), np.uint8) * 2
    elements = f"{frame(16, 16)} ! vkupscale ! video/x-raw,format=RGB"
    expected = picture[..., :3].repeat(2, 0).repeat(2, 1) // 2
    assert run_without_warnings(elements, picture.tobytes(), model=doubler) == expected.tobytes()


@pytest.mark.parametrize(
    ("meaning", "words"),
    [
        (lambda g: g.GlobalAveragePool(g.input), "whole factor"),
        (lambda g: g.conv(g.input, 5), "same channels"),
    ],
)
def test_a_model_that_makes_no_picture_is_refused(tmp_path, rng, meaning, words):
    g = Graph(rng, (1, 3, 8, 8))
    model = save(tmp_path, g.model(meaning(g)))
    with pytest.raises(PipelineError, match=words):
        run(f"{frame(8, 8)} ! vkupscale ! fakesink", bytes(256), model=model)


@pytest.mark.long
def test_a_size_is_found_for_a_deep_u_net(tmp_path, rng):
    """The model needs multiples of 64. The search for that size must cope with large weights."""
    g = Graph(rng, (1, 3, 64, 64))
    wide = g.conv(g.AveragePool(g.input, kernel_shape=[64, 64], strides=[64, 64]), 256, (1, 1))
    y = g.Add(g.Mul(g.deconv(wide, 3, (64, 64), strides=[64, 64], pads=[0] * 4), 0.0), g.input)
    model = g.model(y)
    for dimension in model.graph.input[0].type.tensor_type.shape.dim[2:]:
        dimension.dim_param = "any"
    picture = rng.integers(0, 256, (3, 4, 4), np.uint8)
    elements = f"{frame(4, 3)} ! vknetwork ! video/x-raw,format=RGB"
    data = run_without_warnings(elements, picture.tobytes(), model=save(tmp_path, model))
    assert data == picture[..., :3].tobytes()


@pytest.mark.long
def test_a_real_clip_goes_through_a_real_encoder(tmp_path):
    def decode(path, width, height):
        elements = "filesrc ! decodebin ! videoconvert ! video/x-raw,format=RGB"
        data = run_without_warnings(elements, source=path)
        return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3) / 255

    model = model_path("realesr-animevideov3-x4")
    small, large = tmp_path / "small.mp4", tmp_path / "large.mp4"
    encode = "x264enc pass=quant quantizer=5 ! mp4mux ! filesink"
    run(
        f"{H264_FILE} ! videoconvertscale ! "
        f"video/x-raw,format=Y444,width=32,height=18,colorimetry=bt601 ! {encode}",
        frames=5,
        source=media("cockatoo.mp4"),
        target=small,
    )
    upscale = f"filesrc ! decodebin ! vkupscale padding=2 ! {encode}"
    run(upscale, source=small, target=large, model=model)

    network = load_network(model)
    expected = np.array([infer_padded(network, image, 2) for image in decode(small, 32, 18)])
    assert len(expected) == 5
    # The limit allows for videoconvert's 8-bit matrices and for the encoder.
    assert psnr(decode(large, 128, 72), expected.clip(0, 1)) > 38


HDR_CASES = [
    ("vknetwork", 32),
    ("vkupscale", 32),
    ("vkupscale tta=true padding=2", 32),
    ("vkupscale", 20),
]


@pytest.mark.long
@pytest.mark.parametrize(("element", "side"), HDR_CASES)
def test_hdr_is_converted_after_the_model(tmp_path, rng, element, side):
    g = Graph(rng, (1, 3, 16, 16))
    path = save(tmp_path, g.model(g.Mul(g.enlarge(g.input, 2), 0.75)))
    data = rng.integers(30000, 65536, (16, 16, 4), np.uint16).tobytes()
    source = "video/x-raw,format=RGBA64_LE,width=16,height=16,framerate=1/1,colorimetry=1:1:14:7"
    model, curve = f"appsrc name=in ! {source} ! {element} precision=float32", "tone-mapping=hable"
    sdr = f"video/x-raw,format=RGB,width={side},height={side}"

    direct, in_steps = (
        np.frombuffer(run_without_warnings(elements, data, model=path), np.uint8).astype(int)
        for elements in (
            f"{model} {curve} ! {sdr}",
            f"{model} ! video/x-raw,format=RGBA64_LE ! vkscale method=lanczos {curve} ! {sdr}",
        )
    )
    assert abs(direct - in_steps).max() <= 1


def test_an_overflow_of_float16_sums_is_computed_again(tmp_path, rng):
    """The activations fit float16, but their Winograd transform does not, and Relu hides that."""
    picture = rng.integers(0, 256, (64, 64, 3), np.uint8)
    copy = np.zeros((3, 3, 3, 3), np.float32)
    copy[:, :, 1, 1] = np.eye(3)
    g = Graph(rng, (1, 3, 64, 64))
    large = g.Relu(g.Conv(g.input, copy[:, :, 1:2, 1:2] * 60000))
    small = g.Relu(g.Conv(large, copy / 60000, pads=[1] * 4))
    path = save(tmp_path, g.model(g.Clip(small, 0.0, 1.0)))

    description = (
        "appsrc name=in ! rawvideoparse format=rgb width=64 height=64 ! vkupscale padding=0"
    )
    (sample,) = run(f"{description} ! fakesink name=out", picture.tobytes(), model=path)
    assert contents(sample) == picture.tobytes()
