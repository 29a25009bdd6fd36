# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads one small model from each form of .pth and .safetensors, and refuses bad files."""

import gzip
import itertools
import lzma
import pickle
import struct
import zipfile

import numpy as np
import pytest
from checks import TOLERANCES, assert_close
from runner import ModelError
from weight_writer import (
    TYPES,
    Call,
    Global,
    Storage,
    archive,
    convert,
    pytorch_legacy,
    pytorch_zip,
    safetensors,
    state_dict,
    tensor,
    view,
    with_header,
    zip_records,
)

# The smallest Compact. Each data type other than the unsigned ones holds these numbers exactly.
SHAPES = {
    "body.0.weight": (4, 3, 3, 3),
    "body.0.bias": (4,),
    "body.1.weight": (4,),
    "body.2.weight": (3, 4, 3, 3),
    "body.2.bias": (3,),
}
RNG = np.random.default_rng(1)
WEIGHTS = {name: RNG.integers(-9, 10, shape).astype("f4") for name, shape in SHAPES.items()}
OTHER_WEIGHTS = {name: array + 1 for name, array in WEIGHTS.items()}
INPUT = RNG.random((1, 3, 6, 6))

both_formats = pytest.mark.parametrize("save", [pytorch_zip, pytorch_legacy])


def compact(weights):
    def conv(x, layer):
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
        sums = np.einsum("nihwyx,oiyx->nohw", windows, weights[f"{layer}.weight"])
        return sums + weights[f"{layer}.bias"][:, None, None]

    x = conv(INPUT, "body.0")
    return conv(np.where(x < 0, x * weights["body.1.weight"][:, None, None], x), "body.2") + INPUT


def prefixed(prefix, arrays=WEIGHTS):
    return {prefix + name: array for name, array in arrays.items()}


@pytest.fixture
def reads(runner, tmp_path):
    def expect(contents, name="model.pth", weights=WEIGHTS):
        (tmp_path / name).write_bytes(contents)
        output = runner.run(tmp_path / name, INPUT, "float32").output
        assert_close(output, compact(weights), TOLERANCES["float32"])

    return expect


@pytest.fixture
def refuses(runner, tmp_path):
    def expect(contents, cause, name="bad.pth", model=None):
        (tmp_path / name).write_bytes(contents)
        with pytest.raises(ModelError) as error:
            runner.run(tmp_path / (model or name), INPUT, "float32", timeout=60)
        # The folder is named after the test, so its path may contain the cause.
        message = str(error.value).replace(str(tmp_path), "")
        assert name in message and cause in message and len(message) < 1000

    return expect


@both_formats
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_checkpoint(reads, save, protocol):
    cycle = []
    cycle.append(cycle)
    plain = [None, True, -1, 2**40, 2**70, 0.5, "é" * 300, (), {1: (2, 3)}, {4}, cycle]
    optimizer = {"state": {0: {"step": tensor(np.ones(()), "I64")}}}
    checkpoint = {"epoch": 7, "state_dict": state_dict(WEIGHTS), 1: plain, "optimizer": optimizer}
    reads(save(checkpoint, protocol))


def test_python2(reads):
    reads(pytorch_legacy(state_dict(WEIGHTS), is_python2=True))


@pytest.mark.parametrize("dtype", TYPES)
def test_data_type(reads, dtype):
    weights = WEIGHTS
    if dtype in ("U8", "BOOL"):
        weights = {name: convert(abs(array), dtype) for name, array in WEIGHTS.items()}
    for save in pytorch_zip, pytorch_legacy:
        reads(save(state_dict(weights, lambda array: tensor(array, dtype))), weights=weights)
    reads(safetensors(weights, dtype), weights=weights)


def transposed_with_gaps(array):
    spread = np.full((*array.shape[::-1], 2), np.nan, "f4")
    spread[..., 1] = array.T
    return view(Storage(spread), 1, array.shape, tuple(s // 4 for s in spread[..., 1].T.strides))


TENSORS = {
    "cuda": lambda array: tensor(array, device="cuda:1"),
    "version-1": lambda array: Call("torch._utils._rebuild_tensor", *tensor(array).arguments[:4]),
    "parameter": lambda array: Call("torch._utils._rebuild_parameter", tensor(array), True, {}),
    "old-parameter": lambda array: Call("torch.nn.parameter.Parameter", tensor(array), True),
    "strided": transposed_with_gaps,
}


@both_formats
@pytest.mark.parametrize("name", TENSORS)
def test_tensor(reads, save, name):
    reads(save(state_dict(WEIGHTS, TENSORS[name])))


@both_formats
def test_shared_storage(reads, save):
    storage = Storage(np.concatenate([array.ravel() for array in WEIGHTS.values()]))
    tensors, offset = {}, 0
    for name, array in WEIGHTS.items():
        tensors[name] = view(storage, offset, *tensor(array).arguments[2:4])
        offset += array.size
    tensors["body.1.weight"] = view(storage, 0, (4,), (0,))
    reads(save(tensors), weights={**WEIGHTS, "body.1.weight": storage.data[[0] * 4]})


KEYS = ["params_ema", "params", "state_dict", "model"]


@pytest.mark.parametrize("module", ["", "module."])
@pytest.mark.parametrize("key", KEYS)
def test_preferred_key(reads, key, module):
    better, worse = KEYS[: KEYS.index(key)], KEYS[KEYS.index(key) + 1 :]
    nested = {**dict.fromkeys(worse, OTHER_WEIGHTS), key: prefixed(module)}
    checkpoint = {name: state_dict(arrays) for name, arrays in nested.items()}
    reads(pytorch_zip({**{name: {} for name in better}, **checkpoint}))
    flat = {f"{k}.{name}": array for k, arrays in nested.items() for name, array in arrays.items()}
    reads(safetensors(flat))


def test_plain_values_beside_the_tensors(reads):
    reads(pytorch_zip({"model": "Compact", "scale": 1, **state_dict(prefixed("module."))}))


@pytest.mark.parametrize("name", ["a.PTH", "a.pt", "a.ckpt", "a.SafeTensors", "a.bin", "a"])
def test_contents_tell_the_format(reads, name):
    reads(pytorch_zip(state_dict(WEIGHTS)), name)
    reads(pytorch_legacy(state_dict(WEIGHTS)), name)
    # This size begins with the same two bytes as a pickle.
    reads(safetensors(WEIGHTS, header_size=0x280), name)


def test_folder_with_a_name_outside_ascii(reads):
    reads(archive(zip_records(state_dict(WEIGHTS)), folder="模型"))


@both_formats
@pytest.mark.parametrize("protocol", [2, 4])
def test_foreign_global(refuses, tmp_path, save, protocol):
    call = Call("os.mkdir", str(tmp_path / "called"))
    refuses(save({"params": state_dict(WEIGHTS), "extra": call}, protocol), "os.mkdir")
    assert not (tmp_path / "called").exists()


GOOD_RECORDS = zip_records(state_dict(WEIGHTS))
FOUR = Storage(np.ones(4))


def with_records(**records):
    return archive({**GOOD_RECORDS, **records})


def with_pickle(opcodes):
    return archive({"data.pkl": b"\x80\x02" + opcodes + b"."})


def with_view(*arguments):
    return pytorch_zip({"culprit": view(FOUR, *arguments)})


def with_directory_field(position, value):
    """Changes the last record's entry in the central directory."""
    data = bytearray(archive(GOOD_RECORDS))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + position, value)
    return data


def with_oversized_record():
    sizes = [struct.pack("<II", size, size) for size in (WEIGHTS["body.0.weight"].nbytes, 2**30)]
    return archive(GOOD_RECORDS).replace(*sizes)


def copied_pairs():
    """Makes many dicts from one long list, which would take quadratic time and memory."""
    pairs = b"ccollections\nOrderedDict\nq\0](" + b"NN\x86" * 20_000 + b"e\x85q\1"
    return with_pickle(pairs + b"h\0h\1R" * 20_000)


def colliding_names():
    """All these names have the same g_str_hash."""
    names = (b"".join(parts) for parts in itertools.product([b"Ez", b"FY"], repeat=16))
    return with_header(b'{"__metadata__":{' + b",".join(b'"%b":""' % n for n in names) + b"}}")


def changed(**members):
    return safetensors({"culprit": np.ones(4)}, changes=members)


BAD_FILES = {
    "empty": (lambda: b"", "cut short"),
    "text": (lambda: b"Entry not found", "neither"),
    "whole-model": (lambda: pytorch_zip(Global("__main__.Net")), "__main__.Net"),
    "complex": (lambda: pytorch_zip(Global("torch.ComplexFloatStorage")), "ComplexFloatStorage"),
    "numpy-pickle": (lambda: pickle.dumps(WEIGHTS), "numpy."),
    "plain-pickle": (lambda: pickle.dumps({}), "not one from torch.save"),
    "no-tensors": (lambda: pytorch_zip({"generator": state_dict(WEIGHTS)}), "no tensors"),
    "one-tensor": (lambda: pytorch_zip(tensor(np.ones(4))), "no tensors"),
    "unknown-architecture": (lambda: pytorch_zip(state_dict(prefixed("x"))), "architectures"),
    "torchscript": (lambda: with_records(**{"constants.pkl": b""}), "TorchScript"),
    "big-endian": (lambda: with_records(byteorder=b"big"), "big-endian"),
    "deflated": (lambda: archive(GOOD_RECORDS, compression=zipfile.ZIP_DEFLATED), "compressed"),
    "gzip": (lambda: gzip.compress(archive(GOOD_RECORDS)), "compressed"),
    "xz": (lambda: lzma.compress(archive(GOOD_RECORDS), preset=0), "compressed"),
    "zipped-model": (lambda: archive({"model.pth": archive(GOOD_RECORDS)}), "unpack"),
    "missing-record": (lambda: archive({"data.pkl": GOOD_RECORDS["data.pkl"]}), "data/0"),
    "short-record": (lambda: with_records(**{"data/0": bytes(8)}), "outside"),
    "record-begins-outside": (lambda: with_directory_field(42, 2**30), "outside"),
    "record-ends-outside": (with_oversized_record, "outside"),
    "offset-outside": (lambda: with_view(1, (4,), (1,)), "outside"),
    "negative-offset": (lambda: with_view(-1, (4,), (1,)), "outside"),
    "stride-outside": (lambda: with_view(0, (4,), (2,)), "outside"),
    "negative-stride": (lambda: with_view(0, (4,), (-1,)), "outside"),
    "stride-wraps-to-zero": (lambda: with_view(0, (5,), (2**62,)), "outside"),
    "too-few-strides": (lambda: with_view(0, (2, 2), (1,)), "culprit"),
    "negative-size": (lambda: with_view(0, (-4,), (1,)), "culprit"),
    "negated": (lambda: with_view(0, (4,), (1,), {"neg": True}), "negated"),
    "too-many-axes": (lambda: with_view(0, (1,) * 9, (1,) * 9), "limit"),
    "huge-expansion": (lambda: with_view(0, (2**30,), (0,)), "limit"),
    "long-name": (lambda: pytorch_zip(state_dict(prefixed("x" * 5000))), "limit"),
    "deep-pickle": (lambda: with_pickle(b")" + b"\x85" * 200_000), "no tensors"),
    "long-pickle": (lambda: with_pickle(b"(" * 1_000_000), "limit"),
    "copied-pairs": (copied_pairs, "limit"),
    "huge-memo-index": (lambda: with_pickle(b"}r\xff\xff\xff\x7f"), "damaged"),
    "unset-memo-index": (lambda: with_pickle(b"h\0"), "damaged"),
    "empty-stack": (lambda: with_pickle(b"R"), "damaged"),
    "huge-string": (lambda: with_pickle(b"X\xff\xff\xff\xff"), "cut short"),
    "offsets-outside": (lambda: changed(data_offsets=[4, 20]), "outside"),
    "negative-offsets": (lambda: changed(data_offsets=[-16, 0]), "outside"),
    "offsets-of-another-shape": (lambda: changed(shape=[3]), "culprit"),
    "size-wraps-to-zero": (lambda: changed(shape=[2**32] * 2, data_offsets=[0, 0]), "limit"),
    "shape-of-strings": (lambda: changed(shape=["4"]), "culprit"),
    "no-type": (lambda: changed(dtype=None), "culprit"),
    "float8": (lambda: changed(dtype="F8_E4M3"), "F8_E4M3"),
    "not-json": (lambda: with_header(b'{"a": }'), "JSON"),
    "two-headers": (lambda: with_header(b"{} {}"), "JSON"),
    "deep-json": (lambda: with_header(b'{"a":' + b"[" * 200_000), "limit"),
    "deep-json-behind-a-comment": (lambda: with_header(b'{/*"*/"a":' + b"[" * 200_000), "JSON"),
    "colliding-names": (colliding_names, "no tensors"),
    "long-json": (lambda: with_header(b'{"a":[' + b"0," * 200_000 + b"0]}"), "limit"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file(refuses, name):
    make, cause = BAD_FILES[name]
    refuses(make(), cause)


@pytest.mark.parametrize("save", [pytorch_zip, pytorch_legacy, safetensors])
def test_truncated(refuses, save):
    data = save(WEIGHTS if save is safetensors else state_dict(WEIGHTS))
    for length in range(len(data) - 1, 0, -37):
        refuses(data[:length], "cut short")


WEB_PAGES = [
    b"\n\n<!DOCTYPE html>\n<html><body>Not found</body></html>\n",
    b"\xef\xbb\xbf<HTML><BODY>Sign in</BODY></HTML>",
    b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>',
]


@pytest.mark.parametrize("extension", ["pth", "pt", "ckpt", "safetensors", "onnx", "param"])
def test_web_page(refuses, extension):
    for page in WEB_PAGES:
        refuses(page, "web page", f"bad.{extension}")


def test_web_page_in_place_of_bin(refuses, tmp_path):
    (tmp_path / "bad.param").write_text("7767517\n1 1\nInput data 0 1 data\n")
    refuses(WEB_PAGES[0], "web page", "bad.bin", model="bad.param")
