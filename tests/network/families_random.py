# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives a PyTorch module random weights that behave like trained ones, and compress well."""

import torch
from torch import nn

# A kernel's values are multiples of one step, from -LEVELS to LEVELS steps.
LEVELS = 3
PICTURE_SPREAD = 0.15
# Little would be seen of these layers at a spread of 1: HAT's convolution branch, of which it takes
# a hundredth, and DAT's position bias and attention gates.
SPREADS = {"cab.2": 100.0, "pos3.2": 4.0, "channel_interaction.4": 2.0}
# Without any one of its kernels, a model's result must be worse than float16 may make it.
VISIBLE_DB = 50
MAX_DRAWS = 10


def levels(tensor):
    return torch.randint(-LEVELS, LEVELS + 1, tensor.shape) / LEVELS


def draw(module):
    for name, parameter in module.named_parameters():
        # RCAN's MeanShift is a convolution with fixed weights.
        if "_mean." in name:
            continue
        if parameter.dim() > 1 and "temperature" not in name:
            parameter.copy_(levels(parameter))
        else:
            middle = 0 if name.endswith("bias") else 3 if "temperature" in name else 1
            parameter.copy_(middle + torch.rand_like(parameter) / 2 - 0.25)
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.uniform_(-0.25, 0.25)
            layer.running_var.uniform_(0.5, 1.5)


def calibrate(module, image):
    """Scales each layer's result to a spread of 1, and the last layer's to that of a picture."""
    called = []

    def scale(layer, inputs):
        if layer not in called:
            called.append(layer)
            result = layer.forward(*inputs)
            spread = next((s for end, s in SPREADS.items() if names[layer].endswith(end)), 1)
            layer.weight *= spread / result.square().mean().sqrt()

    names = {
        layer: name
        for name, layer in module.named_modules()
        if isinstance(layer, nn.Conv2d | nn.Linear) and not name.endswith("_mean")
    }
    hooks = [layer.register_forward_pre_hook(scale) for layer in names]
    module(image.clone())
    for hook in hooks:
        hook.remove()

    last = called[-1]
    last.bias.zero_()
    kernel, result = last.weight.clone(), module(image.clone())
    last.weight.zero_()
    rest = module(image.clone())
    last.bias += 1
    gain = (module(image.clone()) - rest).mean()
    last.weight.copy_(kernel * PICTURE_SPREAD / (result - rest).std())
    last.bias.copy_(levels(last.bias) * 0.02 / gain)
    last.bias += (0.5 - module(image.clone()).mean()) / gain


def invisible_kernels(module, image):
    expected = module(image.clone())
    for name, parameter in module.named_parameters():
        if parameter.dim() > 1:
            kernel = parameter.clone()
            parameter.zero_()
            error = (module(image.clone()) - expected).square().mean()
            parameter.copy_(kernel)
            if not -10 * error.log10() < VISIBLE_DB:
                yield name


@torch.no_grad()
def randomise(module, every_kernel_matters=False):
    """Returns the module in eval mode. `every_kernel_matters` runs it once for each kernel."""
    torch.manual_seed(1)
    image = torch.rand(1, 3, 32, 32)
    module.eval()
    for _ in range(MAX_DRAWS):
        draw(module)
        calibrate(module, image)
        if not every_kernel_matters or not (names := list(invisible_kernels(module, image))):
            return module
    raise RuntimeError(f"these kernels hardly matter: {names}")
