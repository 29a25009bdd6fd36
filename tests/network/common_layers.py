# SPDX-License-Identifier: LGPL-2.1-or-later
"""Short graphs with the convolutions of common models. A function returns a graph's output."""

from builder import Graph


def compact(g, features=64):
    x = g.prelu(g.conv(g.input, features))
    x = g.prelu(g.conv(x, features))
    return g.Add(g.shuffle(g.conv(x, 48), 4), g.enlarge(g.input, 4))


def esrgan(g):
    first = g.conv(g.input, 64)
    dense = [first]
    for _ in range(2):
        x = g.Concat(*dense, axis=1) if len(dense) > 1 else first
        dense.append(g.LeakyRelu(g.conv(x, 32), alpha=0.2))
    x = g.Add(g.Mul(g.conv(g.Concat(*dense, axis=1), 64), 0.2), first)
    x = g.Add(g.conv(x, 64), first)
    return g.conv(g.LeakyRelu(g.conv(g.enlarge(x, 2), 64), alpha=0.2), 3)


def span(g):
    first = g.conv(g.input, 48)
    x = g.conv(g.silu(g.conv(first, 48)), 48)
    x = g.Mul(g.Add(x, first), g.Sub(g.Sigmoid(x), 0.5))
    return g.shuffle(g.conv(g.conv(g.Concat(first, x, axis=1), 48, (1, 1)), 12), 2)


def other_kernel_sizes(g):
    x = g.Relu(g.conv(g.input, 32, (5, 5)))
    x = g.Relu(g.conv(x, 16, (2, 2), strides=[2, 2], pads=[0] * 4))
    x = g.conv(g.conv(x, 16, (17, 17)), 16, group=16)
    return g.deconv(x, 3, (4, 4), strides=[2, 2], pads=[1] * 4)


def classifier(g):
    """A dilation or a stride of 4 rules out the kernels for large pictures."""
    x = g.Relu(g.conv(g.input, 64, (4, 4), strides=[4, 4], pads=[0] * 4))
    x = g.Add(g.conv(x, 64, dilations=[2, 2], pads=[2] * 4), x)
    return g.conv(g.Clip(g.conv(x, 64, group=64, strides=[2, 2]), 0.0, 6.0), 16, (1, 1), group=2)


MODELS = [compact, esrgan, span, other_kernel_sizes, classifier]


def build(model, rng, height, width):
    g = Graph(rng, (1, 3, height, width))
    return g, model(g)
