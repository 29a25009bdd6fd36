#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Converts a PyTorch upscaler or denoiser to a single ONNX file for vknetwork and vkupscale.

The spandrel library identifies the architecture from the weights. The ONNX model accepts every
height and width that the architecture accepts, and does not clamp its output. It is written only if
both ONNX Runtime and vknetwork give PyTorch's result with it. For denoisers that need a noise map,
such as DRUNet, spandrel's noise level of 15/255 is built into the model. Only tensors are read from
the weights file, so no code in that file is executed.

needs:
  pip install torch spandrel onnx onnxscript onnxruntime huggingface_hub
  gst-launch-1.0 and the plugin, unless --no-plugin-check is given

examples:
  export-onnx.py RealESRGAN_x4plus.pth
  export-onnx.py OWNER/REPO -o model.onnx
  export-onnx.py OWNER/REPO/weights/x2.safetensors --opset 18
"""

import argparse
import collections
import contextlib
import io
import logging
import os
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

try:
    # torch is imported first, because conda's torch needs a newer libstdc++ than the one that
    # pip's onnxruntime would load.
    import torch  # isort: skip

    import onnxruntime
    import safetensors.torch
    import spandrel
except ImportError as missing:
    sys.exit(
        f"{Path(sys.argv[0]).name}: {missing}. "
        "Run: pip install torch spandrel onnx onnxscript onnxruntime huggingface_hub"
    )

WEIGHT_SUFFIXES = (".safetensors", ".pth", ".pt", ".ckpt")
HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+))?")
OLDEST_OPSET = 11
# PyTorch's dynamo exporter supports this opset and later. Older opsets use TorchScript's exporter.
FIRST_DYNAMO_OPSET = 18
TOLERANCE = 0.5 / 255
ZIP_MAGIC = b"PK\3\4"
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class Failure(Exception):
    """An error that the user can fix. It is printed without a traceback."""


class Network(NamedTuple):
    module: torch.nn.Module
    channels: int
    scale: int
    # The input's width and height must be multiples of `multiple`, and at least `minimum`.
    multiple: int = 1
    minimum: int = 0


class Unclamped(torch.nn.Module):
    """Runs the model as spandrel's descriptor does, but without padding or clamping."""

    def __init__(self, descriptor: spandrel.ImageModelDescriptor) -> None:
        super().__init__()
        self.model = descriptor.model
        # _call_fn adds a noise map, or selects one of several outputs. It has no public equivalent.
        self.call = descriptor._call_fn

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        # Exportable is active only during the export, so check() runs the unmodified model.
        with Exportable() if torch.onnx.is_in_onnx_export() else contextlib.nullcontext():
            # RCAN scales its input in place.
            return self.call(self.model, image.clone())


class Exportable(torch.overrides.TorchFunctionMode):
    """Replaces the calls that PyTorch exports badly, or for only one input size."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        # Real-CUGAN has `x += y` on a slice, which the dynamo exporter converts to ScatterND.
        if function is torch.Tensor.add_ and arguments[0]._base is not None:
            function = torch.Tensor.add
        elif function is torch.nn.functional.adaptive_max_pool2d:
            function = max_pool_evenly
        # DySample has torch.tensor([width, height]), which tracing records as a constant.
        elif function is torch.tensor and is_traced_size(arguments[0]):
            return torch.stack(arguments[0]).to((keywords or {}).get("dtype"))
        return function(*arguments, **(keywords or {}))


def is_traced_size(data: Any) -> bool:
    return isinstance(data, list | tuple) and {type(item) for item in data} == {torch.Tensor}


def max_pool_evenly(image: torch.Tensor, size: Any, **_: Any) -> torch.Tensor:
    """SAFMN's adaptive_max_pool2d, which ONNX has only for windows of one size."""
    kernel = [int(whole // part) for whole, part in zip(image.shape[2:], size, strict=True)]
    # The Reshape fails at sizes that need uneven windows, so the plugin pads such an input.
    image = image.reshape(1, int(image.shape[1]), size[0] * kernel[0], size[1] * kernel[1])
    return torch.nn.functional.max_pool2d(image, kernel)


def summary(error: BaseException) -> str:
    """Returns the first line of the message of the innermost exception."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0] or type(error).__name__


def download(repository: str, file: str | None) -> Path:
    try:
        import huggingface_hub
    except ImportError as error:
        raise Failure("a model hub's name needs: pip install huggingface_hub") from error

    try:
        names = [file] if file else huggingface_hub.list_repo_files(repository)
        names = [name for name in names if name.lower().endswith(WEIGHT_SUFFIXES)]
        if len(names) == 1:
            return Path(huggingface_hub.hf_hub_download(repository, names[0]))
    except Exception as error:  # huggingface_hub and its HTTP client share no error base class.
        raise Failure(f"no such file, and cannot fetch {repository}: {summary(error)}") from error
    if names:
        choices = ", ".join(f"{repository}/{name}" for name in names)
        raise Failure(f"{repository} has several weight files. Name one of: {choices}")
    raise Failure(f"found no {' or '.join(WEIGHT_SUFFIXES)} file at {file or repository}")


def locate(source: str) -> Path:
    if Path(source).is_file():
        return Path(source)
    match = HUB_NAME.fullmatch(source)
    # A name such as models/x4.pth is a mistyped local path, so do not send it to Hugging Face.
    if not match or match[1].lower().endswith(WEIGHT_SUFFIXES) or Path(match[1]).exists():
        raise Failure(f"no such file: {source}")
    return download(match[1], match[2])


class View(NamedTuple):
    """A tensor of a legacy file, whose storage has not been read yet."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class LegacyUnpickler(pickle.Unpickler):
    """Builds only plain containers and Views. It imports nothing, and calls nothing of PyTorch."""

    def __init__(self, file: BinaryIO, storage_types: dict[str, str]) -> None:
        super().__init__(file, encoding="utf-8")
        self.storage_types = storage_types

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return collections.OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: View(*arguments[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda view, *_: view
            case "torch", _ if name in STORAGE_TYPES:
                return name
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed")

    def persistent_load(self, saved: Any) -> Any:
        match saved:
            case "storage", storage_type, key, _, _, None:
                self.storage_types[key] = storage_type
                return key
        raise pickle.UnpicklingError("unknown persistent id")


def read_legacy(file: BinaryIO) -> Any:
    """Reads the format from before PyTorch 1.6, which torch.load refuses with weights_only=True."""
    types: dict[str, str] = {}
    if LegacyUnpickler(file, types).load() != LEGACY_MAGIC:
        raise pickle.UnpicklingError("wrong magic number")
    _version, _system, weights, keys = (LegacyUnpickler(file, types).load() for _ in range(4))
    storages = {}
    for key in keys:
        count, dtype = int.from_bytes(file.read(8), "little"), STORAGE_TYPES[types[key]]
        data = bytearray(file.read(count * dtype.itemsize))
        if len(data) < count * dtype.itemsize:
            raise pickle.UnpicklingError("the file is truncated")
        storages[key] = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)

    def resolve(value: Any) -> Any:
        if isinstance(value, View):
            # as_strided checks that the view lies inside the storage.
            return storages[value.storage].as_strided(value.shape, value.strides, value.offset)
        return {k: resolve(v) for k, v in value.items()} if isinstance(value, dict) else value

    return resolve(weights)


def read_weights(path: Path) -> Any:
    if path.suffix.lower() not in WEIGHT_SUFFIXES:
        raise Failure(f"{path} is not a {' or '.join(WEIGHT_SUFFIXES)} file")
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        with path.open("rb") as file:
            if not file.peek().startswith(ZIP_MAGIC):
                return read_legacy(file)
        # Before PyTorch 2.6, a crafted file can execute code despite weights_only=True.
        if torch.__version__ < "2.6":
            raise Failure("reading it safely needs PyTorch 2.6 or later")
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise Failure(f"{path} is damaged, or holds objects other than tensors") from error
    except Exception as error:  # A damaged file can raise almost any type of exception.
        raise Failure(f"cannot read {path}: {summary(error).partition('. ')[0]}") from error


def recognise(weights: Any) -> Network:
    try:
        descriptor = spandrel.ModelLoader().load_from_state_dict(
            spandrel.canonicalize_state_dict(weights)
        )
    except spandrel.UnsupportedModelError as error:
        raise Failure("spandrel knows no architecture with these weights") from error
    except Exception as error:  # Missing weights raise a different error in each architecture.
        raise Failure(f"spandrel cannot load these weights: {summary(error)}") from error
    if not isinstance(descriptor, spandrel.ImageModelDescriptor):
        raise Failure(f"{descriptor.architecture.name} needs a mask as well as a picture")

    sizes = descriptor.size_requirements
    module = Unclamped(descriptor).float().eval()
    return Network(
        module, descriptor.input_channels, descriptor.scale, sizes.multiple_of, sizes.minimum
    )


def noise(network: Network, height: int, width: int) -> torch.Tensor:
    generator = torch.Generator().manual_seed(1)
    return torch.rand(1, network.channels, height, width, generator=generator)


def samples(network: Network, height: int, width: int) -> list[torch.Tensor]:
    """Returns test inputs of about this size.

    The first input meets the architecture's size requirements. If the model pads its own input,
    a second input has a size that needs such padding.
    """
    height, width = (
        -(-(network.minimum + side) // (4 * network.multiple)) * 4 * network.multiple
        for side in (height, width)
    )
    whole, ragged = noise(network, height, width), noise(network, height - 1, width - 1)
    with contextlib.suppress(RuntimeError, AssertionError, ValueError), Exportable():
        size = network.module(ragged).shape[2:]
        if size == ((height - 1) * network.scale, (width - 1) * network.scale):
            return [whole, ragged]
    return [whole]


def freeze(network: Network) -> None:
    """Makes SPAN merge its training branches only once, so that the merge is not exported."""
    network.module(samples(network, 16, 16)[0])
    for module in network.module.modules():
        if hasattr(module, "update_params"):
            module.update_params = lambda: None


def trace(network: Network, opset: int) -> bytes:
    # Tracing records only one branch of a test on the input size. Trace an input that needs
    # padding, because the branch that pads and crops works for every size.
    example = samples(network, 32, 48)[-1]
    names = {"input_names": ["input"], "output_names": ["output"], "opset_version": opset}
    if opset >= FIRST_DYNAMO_OPSET:
        free = torch.export.Dim.DYNAMIC
        program = torch.onnx.export(
            network.module, (example,), dynamo=True, dynamic_shapes=({2: free, 3: free},), **names
        )
        return bytes(program.model_proto.SerializeToString())
    axes = {"input": {2: "height", 3: "width"}, "output": {2: "out_height", 3: "out_width"}}
    file = io.BytesIO()
    torch.onnx.export(network.module, (example,), file, dynamo=False, dynamic_axes=axes, **names)
    return file.getvalue()


def run_onnx_runtime(model: bytes, image: torch.Tensor) -> torch.Tensor:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        return torch.from_numpy(session.run(None, {"input": image.numpy()})[0])
    except Exception as error:  # ONNX Runtime's errors have no narrower base class.
        raise Failure(f"ONNX Runtime cannot run the export: {summary(error)}") from error


def launch(pipeline: str, folder: str | None = None) -> str | None:
    """Runs a pipeline in the folder, and returns its error message if it fails."""
    # A relative GST_PLUGIN_PATH would not be found from another folder.
    plugins = filter(None, os.environ.get("GST_PLUGIN_PATH", "").split(os.pathsep))
    search_path = os.pathsep.join(map(os.path.abspath, plugins))
    try:
        process = subprocess.run(
            ["gst-launch-1.0", "--quiet", "--no-fault", *pipeline.split()],
            cwd=folder,
            env=os.environ | {"GST_PLUGIN_PATH": search_path, "LC_ALL": "C.UTF-8"},
            capture_output=True,
            errors="replace",
        )
    except FileNotFoundError:
        return "gst-launch-1.0 is not installed"
    if process.returncode == 0:
        return None
    match = re.search(r"(?:ERROR: from element \S+|erroneous pipeline:) (.+)", process.stderr)
    return match[1] if match else f"gst-launch-1.0 ended with status {process.returncode}"


def run_plugin(model: bytes, image: torch.Tensor) -> torch.Tensor:
    """Returns vknetwork's result as a flat tensor."""
    dimensions = ":".join(map(str, reversed(image.shape)))
    # gst-launch-1.0 parses every argument, so the files get fixed names in a folder of their own.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model)
        Path(folder, "input").write_bytes(image.numpy().tobytes())
        if message := launch(
            f"filesrc location=input blocksize={image.nbytes} ! other/tensors,format=static,"
            f"num_tensors=1,types=float32,dimensions=(string){dimensions},framerate=0/1 ! "
            "vknetwork model=model.onnx precision=float32 ! filesink location=output",
            folder,
        ):
            raise Failure(f"vknetwork cannot run the export: {message}")
        return torch.frombuffer(bytearray(Path(folder, "output").read_bytes()), dtype=torch.float32)


def check(network: Network, model: bytes, with_plugin: bool) -> None:
    for image in samples(network, 72, 20):
        size = f"{image.shape[3]}x{image.shape[2]}"
        expected = network.module(image)
        results = [("ONNX Runtime", run_onnx_runtime(model, image), expected)]
        if with_plugin:
            results.append(("vknetwork", run_plugin(model, image), expected.flatten()))
        for runtime, result, reference in results:
            if result.shape != reference.shape:
                raise Failure(f"{runtime}'s result at {size} has the wrong size")
            difference = float((result - reference).abs().max())
            if not difference <= TOLERANCE * max(1, float(reference.abs().max())):
                raise Failure(f"{runtime} differs from PyTorch by {difference:.2g} at {size}")


def export(network: Network, opset: int, with_plugin: bool = False) -> bytes:
    """Returns the ONNX model after checking it. The network must be in eval mode."""
    with torch.no_grad():
        try:
            freeze(network)
            # Hide the exporters' progress output, and the graphs that they print on failure.
            with (
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                model = trace(network, opset)
        except Exception as error:  # Each stage of the export raises its own exception types.
            raise Failure(f"cannot export at opset {opset}: {summary(error)}") from error
        check(network, model, with_plugin)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "source", help="a .pth or .safetensors file, or OWNER/REPO[/FILE] on Hugging Face"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="the output file (default: the source's name with .onnx, in the current folder)",
    )
    parser.add_argument(
        "--opset",
        type=int,
        default=17,
        help=f"the ONNX opset, {OLDEST_OPSET} or later (default: %(default)s)",
    )
    parser.add_argument(
        "--no-plugin-check",
        dest="with_plugin",
        action="store_false",
        help="do not run the model in vknetwork, for a machine without the plugin",
    )
    arguments = parser.parse_args()
    if arguments.opset < OLDEST_OPSET:
        raise Failure(f"the opset must be {OLDEST_OPSET} or later")
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)

    path = locate(arguments.source)
    output = arguments.output or Path(f"{path.stem}.onnx")
    if output.exists() and output.samefile(path):
        raise Failure(f"the output would overwrite {path}")
    if arguments.with_plugin and (message := launch("fakesrc num-buffers=0 ! vkscale ! fakesink")):
        raise Failure(f"cannot run the plugin: {message}. Install it, or pass --no-plugin-check")
    network = recognise(read_weights(path))
    output.write_bytes(export(network, arguments.opset, arguments.with_plugin))
    print(f"{output}: scale {network.scale}, channels {network.channels}")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
