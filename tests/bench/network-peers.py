#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a model in vknetwork's peers, and prints NAME<TAB>milliseconds for each.

  pytorch        float16, channels_last, cudnn.benchmark, data on the device, CUDA events
  torch-compile  the same through torch.compile. Compilation is regional: ESRGAN's repeated
                 block is compiled once, and nothing is fused across two blocks.
  ncnn-vulkan    ncnn's Python wheel with float16 on, by the wall clock. Its API cannot keep
                 frames on the device, so the time includes the input's upload. An added last
                 layer cuts the result to 4x4 pixels, which keeps the download out of it.

A Real-ESRGAN model is given as ncnn's .param. For any other file, the .pth of the same name is
loaded with spandrel, and only timed as `pytorch`, in the faster of PyTorch's two memory formats.

Each is first checked against PyTorch in float32, and gives its median after a warm-up. Each runs
in a process of its own. Why one is left out goes to stderr, and the exit status is still 0.
"""

import argparse
import contextlib
import functools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from clocks import cuda_clock, median_time, wall_clock

# ncnn sums in float16.
MIN_DB = 35
# Every seventh row and column is compared, which meets each phase of a pixel shuffle.
SAMPLE = (..., slice(None, None, 7), slice(None, None, 7))
NCNN_CPU_DEVICE = 3


class LeftOut(Exception):
    pass


def make_input(job):
    """Flat squares: edges give the model work, and noise would exaggerate float16's errors."""
    import numpy as np

    squares = np.random.default_rng(1).random((3, job.height // 8 + 1, job.width // 8 + 1))
    picture = squares.repeat(8, 1).repeat(8, 2)[:, : job.height, : job.width]
    return np.ascontiguousarray(picture, np.float32)


def load_model(job, device, dtype, **options):
    if job.model.suffix == ".param":
        from ncnn_to_torch import Model

        return Model(job.model, device, dtype, **options)

    import spandrel
    import torch

    weights = torch.load(job.model.with_suffix(".pth"), weights_only=True)
    model = spandrel.ModelLoader().load_from_state_dict(weights).model.eval().to(device, dtype)
    # SwinIR would compute its attention masks on the CPU for each frame, and in float32.
    for block in model.modules():
        if compute := getattr(block, "calculate_mask", None):
            block.calculate_mask = functools.cache(
                lambda size, compute=compute: compute(size).to(device, dtype)
            )
    return model


def reference(job):
    """A sample of PyTorch's float32 result, which the first peer leaves for the others."""
    import numpy as np

    path = job.scratch / "reference.npy"
    if not path.exists():
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        image = torch.from_numpy(make_input(job))[None].to(device)
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            result = load_model(job, device, torch.float32)(image)[0][SAMPLE].cpu().numpy()
        torch.cuda.empty_cache()
        np.save(path, result)
    return np.load(path)


def check(job, sample, expected):
    import numpy as np

    if sample.shape != expected.shape:
        raise LeftOut("its result has the wrong size")
    decibels = -10 * np.log10(np.mean((sample.clip(0, 1) - expected.clip(0, 1)) ** 2) + 1e-20)
    if not decibels >= MIN_DB:
        raise LeftOut(f"its result is only {decibels:.1f} dB from PyTorch's in float32")
    print(f"{job.peer}: {decibels:.1f} dB from PyTorch in float32", file=sys.stderr)


def time_pytorch(job, compiled):
    import torch
    from ncnn_to_torch import place

    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu" and not job.allow_cpu:
        raise LeftOut("PyTorch finds no CUDA device")
    expected = reference(job)
    torch.backends.cudnn.benchmark = True
    wrap = functools.partial(torch.compile, fullgraph=True, dynamic=False, disable=not compiled)
    model = load_model(job, device, torch.float16, wrap=wrap)
    image = place(torch.from_numpy(make_input(job))[None], device, torch.float16)

    @torch.no_grad()
    def measure(model, image):
        check(job, model(image)[0][SAMPLE].float().cpu().numpy(), expected)
        return median_time(cuda_clock if device == "cuda" else wall_clock, lambda: model(image))

    if job.model.suffix == ".param":
        return measure(model, image)
    return min(
        measure(model.to(memory_format=layout), image.contiguous(memory_format=layout))
        for layout in (torch.contiguous_format, torch.channels_last)
    )


def add_corner(param):
    """The text of a .param with one more layer, and the name of the model's own output."""
    magic, counts, *layers = param.strip().splitlines()
    layer_count, blob_count = map(int, counts.split())
    words = layers[-1].split()
    output = words[4 + int(words[2])]
    corner = f"Crop corner 1 1 {output} corner 0=0 1=0 2=0 3=4 4=4 5=3"
    return "\n".join([magic, f"{layer_count + 1} {blob_count + 1}", *layers, corner, ""]), output


# Options to switch off, since on some drivers ncnn's fastest ways give a wrong picture
NCNN_ARRANGEMENTS = [
    [],
    ["winograd_convolution"],
    ["subgroup_ops"],
    ["fp16_arithmetic"],
    ["winograd_convolution", "sgemm_convolution"],
    ["fp16_arithmetic", "fp16_packed", "fp16_storage"],
]


def time_ncnn(job):
    """Its fastest arrangement that is correct."""
    import ncnn

    if ncnn.get_gpu_count() == 0:
        raise LeftOut("ncnn finds no Vulkan device")
    device = ncnn.get_gpu_info(ncnn.get_default_gpu_index())
    if device.type() == NCNN_CPU_DEVICE and not job.allow_cpu:
        raise LeftOut(f"ncnn finds no GPU, only {device.device_name()}")
    # Taking a network down can crash, and the process ends without doing so.
    job.keep_alive = []
    times = []
    for switched_off in NCNN_ARRANGEMENTS:
        try:
            times.append(time_ncnn_without(job, switched_off))
            outcome = f"{times[-1]:.1f} ms"
        except LeftOut as reason:
            outcome = reason
        print(f"{job.peer} without {switched_off}: {outcome}", file=sys.stderr)
    if not times:
        raise LeftOut("no arrangement is correct")
    return min(times)


def time_ncnn_without(job, switched_off):
    import ncnn
    import numpy as np

    expected = reference(job)
    network = ncnn.Net()
    job.keep_alive.append(network)
    for option in ("vulkan_compute", "fp16_packed", "fp16_storage", "fp16_arithmetic"):
        setattr(network.opt, f"use_{option}", True)
    for option in switched_off:
        setattr(network.opt, f"use_{option}", False)
    param, output = add_corner(job.model.read_text())
    if network.load_param_mem(param) or network.load_model(str(job.model.with_suffix(".bin"))):
        raise LeftOut("ncnn cannot load the model")
    planes = make_input(job)
    image = ncnn.Mat(planes).clone()

    def run(name):
        with network.create_extractor() as extractor:
            extractor.input(network.input_names()[0], image)
            status, result = extractor.extract(name)
            if status != 0:
                raise LeftOut(f"ncnn fails with status {status}")
            return np.array(result)

    check(job, run(output)[SAMPLE], expected)
    return median_time(wall_clock, lambda: run("corner"))


PEERS = {
    "pytorch": functools.partial(time_pytorch, compiled=False),
    "torch-compile": functools.partial(time_pytorch, compiled=True),
    "ncnn-vulkan": time_ncnn,
}


def be_peer(job):
    try:
        (job.scratch / job.peer).write_text(f"{PEERS[job.peer](job):.3f}")
    except (LeftOut, ImportError) as reason:
        print(f"{job.peer} is left out: {reason}", file=sys.stderr, flush=True)
    # Drivers and their users can hang or crash in their exit handlers.
    os._exit(0)


def run_peer(job, peer, scratch):
    command = [sys.executable, __file__, "--peer", peer, "--scratch", scratch, *sys.argv[1:]]
    # In a group of its own, so that its compilers end with it.
    process = subprocess.Popen(command, stdout=sys.stderr, start_new_session=True)
    try:
        status = process.wait(job.timeout)
        trouble = status and f"it ended with status {status}"
    except subprocess.TimeoutExpired:
        trouble = f"it took over {job.timeout:g} s"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    if (scratch / peer).exists():
        print(peer, (scratch / peer).read_text(), sep="\t", flush=True)
    elif trouble:
        print(f"{peer} is left out: {trouble}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, help="a .param with its .bin beside it, or a .pth")
    parser.add_argument("width", type=int)
    parser.add_argument("height", type=int)
    parser.add_argument("--only", choices=PEERS, action="append", help="time this peer alone")
    parser.add_argument(
        "--timeout", type=float, default=240, help="seconds for each peer (default: %(default)s)"
    )
    parser.add_argument("--allow-cpu", action="store_true", help="to try this without a GPU")
    parser.add_argument("--peer", choices=PEERS, help=argparse.SUPPRESS)
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    job = parser.parse_args()
    is_ncnn = job.model.suffix == ".param"
    for path in (job.model, job.model.with_suffix(".bin" if is_ncnn else ".pth")):
        if not path.is_file():
            parser.error(f"no such file: {path}")
    if min(job.width, job.height) < 2:
        parser.error("the width and the height must be at least 2")

    if job.peer:
        be_peer(job)
    with tempfile.TemporaryDirectory() as scratch:
        for peer in (job.only or PEERS) if is_ncnn else ["pytorch"]:
            run_peer(job, peer, Path(scratch))


if __name__ == "__main__":
    main()
