#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes tests/data/weights: what spandrel makes of a picture, for state dicts of random weights.

Run by hand, with PyTorch and spandrel. Arguments name the cases to write; the default is all.
"""

import re
import sys
from functools import partial

import torch
from architectures_weights import TOLERANCE, Tensor, draw_picture, draw_tensor, draw_weights, save
from spandrel import ModelLoader
from spandrel.architectures.Compact import Compact
from spandrel.architectures.ESRGAN import ESRGAN
from spandrel.architectures.PLKSR import PLKSR, RealPLKSR
from spandrel.architectures.RealCUGAN import UpCunet2x, UpCunet2x_fast, UpCunet3x, UpCunet4x
from spandrel.architectures.SPAN import SPAN
from torch import nn

# Standard deviations of a convolution's result. The reasons are in families_weights.py.
FEATURE_SPREAD = 1.5
PICTURE_SPREAD = 0.1
DAMPED_SPREAD = 6.0

esrgan = partial(ESRGAN, num_filters=16, num_blocks=1)
span = partial(SPAN, num_in_ch=3, num_out_ch=3, feature_channels=16, upscale=2)
plksr = partial(PLKSR, dim=16, n_blocks=2, upscaling_factor=2, kernel_size=9)
real_plksr = partial(RealPLKSR, dim=16, n_blocks=2, upscaling_factor=2, kernel_size=9)

# The model, and the picture's channels, height and width.
CASES = {
    "compact-x4": (partial(Compact, num_feat=24, num_conv=3), 3, 11, 13),
    "compact-x3-grey": (
        partial(Compact, num_in_ch=1, num_out_ch=1, num_feat=7, num_conv=0, upscale=3),
        *(1, 11, 14),
    ),
    "compact-x1-rgba": (
        partial(Compact, num_in_ch=4, num_out_ch=4, num_feat=16, num_conv=5, upscale=1),
        *(4, 12, 13),
    ),
    "compact-x2-short": (partial(Compact, num_feat=8, num_conv=1, upscale=2), 3, 7, 9),
    "esrgan-x4": (partial(esrgan, num_blocks=2), 3, 9, 11),
    "esrgan-x8-grey": (partial(esrgan, in_nc=1, out_nc=1, num_filters=10, scale=8), 1, 1, 7),
    "esrgan-x1-rgba": (partial(esrgan, in_nc=4, out_nc=4, scale=1), 4, 9, 10),
    "esrgan-x2-plus": (partial(esrgan, scale=2, plus=True), 3, 9, 11),
    "esrgan-x2-short": (partial(esrgan, scale=2), 3, 5, 7),
    "esrgan-x4-bsrgan": (esrgan, 3, 7, 9),
    "esrgan-x2-bsrgan-short": (partial(esrgan, scale=2), 3, 5, 7),
    "esrgan-x4-basicsr": (partial(esrgan, num_blocks=2), 3, 7, 9),
    "esrgan-x2-unshuffle-basicsr": (partial(esrgan, in_nc=12, shuffle_factor=2), 3, 13, 18),
    "esrgan-x1-unshuffle-basicsr": (partial(esrgan, in_nc=48, shuffle_factor=4), 3, 5, 23),
    "esrgan-x2-unshuffle-basicsr-short": (partial(esrgan, in_nc=12, shuffle_factor=2), 3, 8, 12),
    "span-x4": (partial(span, feature_channels=48, upscale=4), 3, 9, 11),
    "span-x3-no-norm": (partial(span, feature_channels=13, upscale=3, norm=False), 3, 11, 12),
    "span-x1-grey-no-norm": (
        partial(span, num_in_ch=1, num_out_ch=1, upscale=1, norm=False),
        *(1, 11, 13),
    ),
    "span-x2-short": (span, 3, 7, 9),
    "plksr-x4": (
        partial(plksr, dim=32, upscaling_factor=4, kernel_size=17, ccm_type="DCCM"),
        3,
        11,
        19,
    ),
    "plksr-x3-sparse": (
        partial(plksr, upscaling_factor=3, lk_type="SparsePLK", ccm_type="ICCM"),
        3,
        11,
        13,
    ),
    "plksr-x1-rectangular": (
        partial(
            plksr, dim=10, upscaling_factor=1, split_ratio=1, lk_type="RectSparsePLK", use_ea=False
        ),
        *(3, 11, 13),
    ),
    "plksr-x2-short": (plksr, 3, 7, 9),
    "realplksr-x4": (partial(real_plksr, dim=64, upscaling_factor=4, kernel_size=17), 3, 11, 19),
    "realplksr-x2-layer-norm": (
        partial(real_plksr, dim=18, layer_norm=True, use_ea=False),
        3,
        11,
        13,
    ),
    "realplksr-x4-dysample": (partial(real_plksr, upscaling_factor=4, dysample=True), 3, 9, 13),
    "realplksr-x3-dysample": (
        partial(real_plksr, upscaling_factor=3, dysample=True, layer_norm=True),
        *(3, 12, 9),
    ),
    # So wide that float16 could not hold the positions.
    "realplksr-x1-dysample": (partial(real_plksr, upscaling_factor=1, dysample=True), 3, 3, 1001),
    "realplksr-x2-dysample-short": (partial(real_plksr, dysample=True), 3, 7, 9),
    "cugan-x2": (UpCunet2x, 3, 33, 35),
    "cugan-x2-pro-short": (partial(UpCunet2x, pro=True), 3, 9, 21),
    "cugan-x2-grey": (partial(UpCunet2x, in_channels=1, out_channels=1), 1, 32, 34),
    "cugan-x2-fast": (UpCunet2x_fast, 3, 13, 41),
    "cugan-x3": (UpCunet3x, 3, 7, 34),
    "cugan-x3-pro": (partial(UpCunet3x, pro=True), 3, 33, 18),
    "cugan-x4": (UpCunet4x, 3, 9, 33),
    "cugan-x4-pro": (partial(UpCunet4x, pro=True), 3, 34, 7),
}

# The names of ESRGAN's layers, in the order of the arguments of rename_esrgan ().
NAMINGS = {
    "bsrgan": ("RRDB_trunk", "RDB", "trunk_conv", "upconv", "HRconv"),
    "basicsr": ("body", "rdb", "conv_body", "conv_up", "conv_hr"),
}


def rename_esrgan(tensors, trunk, block, after_trunk, doubling, before_last):
    last = max(int(key.split(".")[1]) for key in tensors)
    rules = [
        (r"model\.0\.", "conv_first."),
        (r"model\.1\.sub\.(\d+)\.RDB(\d\.conv\d)\.0\.", rf"{trunk}.\1.{block}\2."),
        (r"model\.1\.sub\.\d+\.", f"{after_trunk}."),
        (rf"model\.{last}\.", "conv_last."),
        (rf"model\.{last - 2}\.", f"{before_last}."),
        (r"model\.(\d+)\.", lambda match: f"{doubling}{int(match[1]) // 3}."),
    ]
    for pattern, replacement in rules:
        tensors = {re.sub(pattern, replacement, key): value for key, value in tensors.items()}
    return tensors


def run(weights, picture):
    state = {key: torch.tensor(array) for key, array in weights.items()}
    return ModelLoader().load_from_state_dict(state)(picture.clone()).numpy()


def choose_spread(layer, module, is_last):
    if is_last or re.fullmatch(r"feats\.[1-9]", layer):
        return PICTURE_SPREAD
    if layer == "unet1.conv_bottom" and module.out_channels <= 4:
        return PICTURE_SPREAD
    return DAMPED_SPREAD if layer.endswith("conv5.0") else FEATURE_SPREAD


def calibrate(name, model, picture):
    """Chooses each tensor's distribution, and scales each convolution by what it makes."""
    state = model.state_dict()
    tensors, indices = {}, {key: n for n, key in enumerate(state)}
    convolutions = {
        layer: module
        for layer, module in model.named_modules()
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d)
    }
    last = "to_img.end_conv" if "to_img.end_conv" in convolutions else None
    last = last or [layer for layer in convolutions if not layer.startswith("to_img")][-1]

    def choose(key, mean, spread):
        tensors[key] = Tensor(list(state[key].shape), float(f"{mean:.3g}"), float(f"{spread:.3g}"))
        state[key].copy_(torch.tensor(draw_tensor(name, indices[key], tensors[key])))

    def scale(layer, module, inputs):
        spread = choose_spread(layer, module, layer == last)
        choose(f"{layer}.weight", 0, 1)
        if module.bias is not None:
            choose(f"{layer}.bias", 0, 0)
        choose(f"{layer}.weight", 0, spread / module.forward(*inputs).square().mean().sqrt().item())
        if module.bias is not None:
            choose(f"{layer}.bias", 0, spread / 4)

    # These stay for normalizations, PReLU, DySample's init_pos and SPAN's stale eval_conv.
    for key in state:
        choose(key, 1 if key.endswith("norm.weight") else 0.1, 0.2)
    hooks = [
        module.register_forward_pre_hook(partial(scale, layer))
        for layer, module in convolutions.items()
    ]
    # In training, SPAN runs its branches one by one.
    model.train()(picture)
    for hook in hooks:
        hook.remove()
    choose(f"{last}.bias", 0.5 - model(picture).mean().item(), PICTURE_SPREAD / 4)
    return tensors


def write(name):
    make_model, *shape = CASES[name]
    picture = torch.tensor(draw_picture(name, (1, *shape)))
    # The model alone does not take the smallest pictures.
    sample = torch.tensor(draw_picture(name, (1, shape[0], 40, 40)))
    tensors = calibrate(name, make_model(), sample if "cugan" in name or shape[1] == 1 else picture)
    for naming, layers in NAMINGS.items():
        if naming in name:
            tensors = rename_esrgan(tensors, *layers)

    weights = draw_weights(name, tensors)
    expected = run(weights, picture)
    saturated = ((expected == 0) | (expected == 1)).mean()
    effect, weakest = min(
        (abs(run({**weights, key: array * 0}, picture) - expected).max(), key)
        for key, array in weights.items()
        if not re.search(r"eval_conv|^no_norm$|^pro$", key)
    )
    print(f"{name}: {saturated:.1%} saturated, {weakest} makes {effect * 255:.2f}/255", flush=True)
    assert saturated < 0.15 and expected.std() > 0.05 and effect > TOLERANCE
    save(name, tensors, picture, expected)


if __name__ == "__main__":
    with torch.no_grad():
        for name in sys.argv[1:] or CASES:
            write(name)
