/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Operator fusion: merges layers (GPU dispatches) into a convolution. The order is fixed:
 * upsampling of the inputs, the convolution, a scale and bias per channel, an activation, a scalar
 * gain and offset, a pixel shuffle, the combination with other tensors (residuals), and a clamp.
 */
#include <math.h>

#include "nn/ops/operators.h"

#define MAX_FACTOR 16

static gboolean
is_elementwise (const VkfLayer *layer, gint op)
{
  return layer && layer->kind == VKF_LAYER_ELEMENTWISE && layer->elementwise.id == op;
}

/* ---- Activations that exporters write as x times a function of x (the gate) ---- */

/* If `tensor` is `op` of another tensor, returns that tensor. A binary op's second operand must be
 * the constant `scalar`, as nearly as float16 can hold it. Otherwise, or for NULL, returns NULL. */
static VkfTensor *
undo (const VkfTensor *tensor, gint op, gdouble scalar)
{
  const VkfLayer *layer = tensor ? tensor->producer : NULL;
  const VkfValue *constant;

  if (!is_elementwise (layer, op))
    return NULL;
  if (layer->n_inputs == 1)
    return layer->inputs[0];
  constant = layer->inputs[1]->constant;
  return constant && vkf_value_count (constant) == 1 &&
          fabs (vkf_value_get (constant, 0) - scalar) < 2e-4
      ? layer->inputs[0]
      : NULL;
}

/* Returns the activation that `x` times `gate` is, or VKF_OP_IDENTITY. */
static gint
find_gated_activation (const VkfTensor *x, const VkfTensor *gate)
{
  if (undo (gate, VKF_OP_SIGMOID, 0) == x)
    return VKF_OP_SILU;
  if (undo (undo (gate, VKF_OP_TANH, 0), VKF_OP_SOFTPLUS, 0) == x)
    return VKF_OP_MISH;
  return VKF_OP_IDENTITY;
}

static void
set_unary (VkfLayer *layer, gint op, VkfTensor *x)
{
  layer->inputs[0] = x;
  layer->n_inputs = 1;
  layer->elementwise = (VkfElementwiseOp){ op };
}

/* Turns `layer` into VKF_OP_SPAN_GATE if it is (x + y) * (Sigmoid (x) - 0.5), in any order. */
static void
fuse_span_gate (VkfLayer *layer)
{
  for (gint i = 0; i < 4 && is_elementwise (layer, VKF_OP_MUL); i++) {
    const VkfLayer *sum = layer->inputs[i / 2]->producer;
    VkfTensor *x = undo (undo (layer->inputs[1 - i / 2], VKF_OP_SUB, 0.5), VKF_OP_SIGMOID, 0);

    if (is_elementwise (sum, VKF_OP_ADD) && sum->inputs[i % 2] == x &&
        vkf_extent_is_equal (x->extent, layer->output->extent)) {
      layer->inputs[0] = x;
      layer->inputs[1] = sum->inputs[1 - i % 2];
      layer->elementwise = (VkfElementwiseOp){ VKF_OP_SPAN_GATE };
    }
  }
}

static void
fuse_gate (VkfLayer *layer)
{
  const VkfTensor *doubled = undo (layer->output, VKF_OP_MUL, 0.5);
  const VkfLayer *product = doubled ? doubled->producer : NULL;

  for (gint i = 0; i < 2 && is_elementwise (layer, VKF_OP_MUL); i++) {
    gint op = find_gated_activation (layer->inputs[i], layer->inputs[1 - i]);

    if (op != VKF_OP_IDENTITY)
      set_unary (layer, op, layer->inputs[i]);
  }
  /* Before opset 20, PyTorch writes GELU as x * (Erf (x / sqrt (2)) + 1) * 0.5. */
  if (is_elementwise (product, VKF_OP_MUL) &&
      undo (undo (undo (product->inputs[1], VKF_OP_ADD, 1), VKF_OP_ERF, 0), VKF_OP_DIV, G_SQRT2) ==
          product->inputs[0])
    set_unary (layer, VKF_OP_GELU, product->inputs[0]);
}

/* ---- Layers before the convolution ---- */

/* If input `input` comes from a nearest-neighbour upsampling, reads that layer's input instead. */
static void
fuse_upsample (VkfLayer *layer, gint input)
{
  const VkfLayer *producer = layer->inputs[input]->producer;
  VkfExtent from, to;
  gint factor;

  if (!producer || producer->kind != VKF_LAYER_RESAMPLE ||
      producer->inputs[0]->allocation == VKF_ALLOC_CONSTANT)
    return;
  from = producer->inputs[0]->extent;
  to = producer->output->extent;
  factor = to.width / from.width;
  if (factor > MAX_FACTOR || to.width != factor * from.width ||
      to.height != (gint64) factor * from.height)
    return;
  for (gint d = VKF_X; d <= VKF_Y; d++)
    for (gint n = 0; n < (d == VKF_X ? to.width : to.height); n++)
      if (producer->resample.n_taps[d] != 1 || producer->resample.taps[d][n].index != n / factor ||
          producer->resample.taps[d][n].weight != 1)
        return;
  layer->inputs[input] = producer->inputs[0];
  layer->conv.upsample[input] = factor;
}

/* ---- Layers after the convolution `layer`. If fusion fails, `layer` is unchanged. ---- */

/* Returns whether no activation and no residual has been fused into the convolution so far. */
static gboolean
is_linear (const VkfLayer *layer)
{
  return layer->conv.activation.id == VKF_OP_IDENTITY && layer->n_inputs == 1;
}

static gfloat
get_for_output (const VkfConv *conv, const VkfValue *constant, gint output)
{
  gint n_subpixels = conv->shuffle[VKF_X] * conv->shuffle[VKF_Y];
  gint channel = conv->is_dcr ? output % (conv->n_outputs / n_subpixels) : output / n_subpixels;

  return (gfloat) vkf_value_get (constant, vkf_value_count (constant) > 1 ? channel : 0);
}

/* Moves the gain and offset into the per-channel scales and biases. Call this only when necessary:
 * the weights are multiplied by the scales, and very small weights lose precision in float16. */
static void
move_gain_into_weights (VkfConv *conv)
{
  for (gint n = 0; n < conv->n_outputs; n++) {
    conv->scales[n] *= conv->gain;
    conv->biases[n] = conv->biases[n] * conv->gain + conv->offset;
  }
  conv->gain = 1;
  conv->offset = 0;
}

static gboolean
fuse_activation (VkfLayer *layer, VkfElementwiseOp op)
{
  VkfConv *conv = &layer->conv;

  if (is_linear (layer)) {
    move_gain_into_weights (conv);
    conv->activation = op;
    return TRUE;
  }
  /* ResNets apply ReLU after they add the residual. */
  if (op.id == VKF_OP_LEAKY && op.alpha == 0)
    op = (VkfElementwiseOp){ VKF_OP_CLIP, 0, HUGE_VALF };
  if (op.id != VKF_OP_CLIP)
    return FALSE;
  conv->clamps = TRUE;
  conv->low = op.alpha;
  conv->high = op.beta;
  return TRUE;
}

/* Rewrites a binary `op` of x and `constant` as x * gain + offset, or returns FALSE if it is not
 * affine. Here and below, `operand` is 0 if x is the left operand, and 1 if x is the right one. */
static gboolean
as_affine (gint op, gint operand, gfloat constant, gfloat *gain, gfloat *offset)
{
  *gain = op == VKF_OP_SUB && operand == 1 ? -1 : 1;
  *offset = 0;
  if (op == VKF_OP_ADD || op == VKF_OP_SUB)
    *offset = op == VKF_OP_SUB && operand == 0 ? -constant : constant;
  else if (op == VKF_OP_MUL || (op == VKF_OP_DIV && operand == 0))
    *gain = op == VKF_OP_MUL ? constant : 1 / constant;
  else
    return FALSE;
  return TRUE;
}

static gboolean
fuse_constant (VkfLayer *layer, gint op, gint operand, const VkfValue *constant)
{
  VkfConv *conv = &layer->conv;
  gfloat gain, offset;

  if (op == VKF_OP_PRELU && operand == 0 && is_linear (layer)) {
    for (gint n = 0; n < conv->n_outputs; n++)
      conv->slopes[n] = get_for_output (conv, constant, n);
    return fuse_activation (layer, (VkfElementwiseOp){ VKF_OP_PRELU });
  }
  if (!as_affine (op, operand, get_for_output (conv, constant, 0), &gain, &offset))
    return FALSE;
  if (vkf_value_count (constant) == 1) {
    conv->gain *= gain;
    conv->offset = conv->offset * gain + offset;
    conv->residual_gains[0] *= gain;
    conv->residual_gains[1] *= gain;
    return TRUE;
  }
  if (!is_linear (layer))
    return FALSE;

  move_gain_into_weights (conv);
  for (gint n = 0; n < conv->n_outputs; n++) {
    as_affine (op, operand, get_for_output (conv, constant, n), &gain, &offset);
    conv->scales[n] *= gain;
    conv->biases[n] = conv->biases[n] * gain + offset;
  }
  return TRUE;
}

static gboolean
fuse_residual (VkfLayer *layer, gint op, gint operand, VkfTensor *residual)
{
  VkfConv *conv = &layer->conv;
  gint input = layer->n_inputs;
  gboolean multiplies = op == VKF_OP_MUL || (op == VKF_OP_SPAN_GATE && operand == 0);

  if (!(multiplies ? input == 1 : op == VKF_OP_ADD || op == VKF_OP_SUB) ||
      input == VKF_MAX_LAYER_INPUTS ||
      !vkf_extent_is_equal (residual->extent, layer->output->extent))
    return FALSE;
  if (multiplies)
    conv->residual_op = op;
  if (op == VKF_OP_SUB && operand == 1) {
    conv->gain = -conv->gain;
    conv->offset = -conv->offset;
    conv->residual_gains[0] = -conv->residual_gains[0];
  }
  conv->residual_gains[input - 1] = op == VKF_OP_SUB && operand == 0 ? -1 : 1;
  layer->inputs[layer->n_inputs++] = residual;
  fuse_upsample (layer, input);
  return TRUE;
}

static gboolean
fuse_elementwise (VkfLayer *layer, const VkfLayer *reader, gint operand)
{
  const VkfTensor *other;

  if (!vkf_extent_is_equal (reader->output->extent, layer->output->extent))
    return FALSE;
  if (reader->n_inputs == 1)
    return fuse_activation (layer, reader->elementwise);
  other = reader->inputs[1 - operand];
  if (other->allocation != VKF_ALLOC_CONSTANT)
    return fuse_residual (layer, reader->elementwise.id, operand, reader->inputs[1 - operand]);
  return vkf_extent_pixels (other->extent) == 1 &&
      fuse_constant (layer, reader->elementwise.id, operand, other->constant);
}

static gboolean
fuse_shuffle (VkfLayer *layer, const VkfLayer *permute)
{
  VkfExtent from = layer->output->extent, to = permute->output->extent;
  gint64 factor = to.width / from.width;
  VkfConv *conv = &layer->conv;

  /* A shuffle reorders the output channels. That rules out grouped convolutions, for which
   * conv-direct.comp needs the output channels in the order of their groups. */
  if (layer->n_inputs > 1 || conv->shuffle[VKF_X] * conv->shuffle[VKF_Y] > 1 ||
      conv->n_groups > 1 || factor < 2 || factor > MAX_FACTOR || to.width != factor * from.width ||
      to.height != factor * from.height || to.channels * factor * factor != from.channels)
    return FALSE;
  for (gboolean is_dcr = FALSE; is_dcr <= TRUE; is_dcr++) {
    VkfIndexing shuffle = vkf_shuffle_indexing (from, (gint) factor, is_dcr);

    if (vkf_indexing_is_equivalent (&shuffle, &permute->permute.indexing)) {
      conv->shuffle[VKF_X] = conv->shuffle[VKF_Y] = (gint) factor;
      conv->is_dcr = is_dcr;
      return TRUE;
    }
  }
  return FALSE;
}

/* Moves the fused `producer` to `reader`'s index in the layer list, where all its inputs exist. */
static void
replace_reader (VkfLayer *producer, VkfLayer *reader)
{
  producer->output = reader->output;
  *reader = *producer;
  producer->kind = VKF_LAYER_NONE;
}

static void
fuse_into_producer (VkfLayer *reader)
{
  for (gint operand = 0; operand < reader->n_inputs; operand++) {
    VkfLayer *producer = reader->inputs[operand]->producer;

    if (!producer || producer->kind != VKF_LAYER_CONV || producer->output->n_readers > 1 ||
        producer->conv.clamps || producer->conv.residual_op != VKF_OP_ADD)
      continue;
    if (reader->kind == VKF_LAYER_ELEMENTWISE ? fuse_elementwise (producer, reader, operand)
                                              : fuse_shuffle (producer, reader)) {
      replace_reader (producer, reader);
      return;
    }
  }
}

/* The last layer copies the model's result to the NCHW output tensor. If it copies all elements in
 * order, the result's producer writes to the output instead. Every shader can write NCHW. */
static void
fuse_output_copy (VkfCompiledGraph *compiled)
{
  VkfLayer *copy = vkf_compiled_graph_layer (compiled, compiled->layers->len - 1);
  VkfLayer *producer = copy->inputs[0]->producer;
  VkfExtent extent = copy->inputs[0]->extent;

  if (producer && vkf_indexing_is_contiguous (&copy->permute.indexing) &&
      vkf_extent_count (extent) == vkf_extent_count (copy->permute.box)) {
    copy->output->extent = extent;
    replace_reader (producer, copy);
  }
}

void
vkf_compiled_graph_fuse (VkfCompiledGraph *compiled)
{
  vkf_compiled_graph_prune (compiled);
  for (guint n = 0; n < compiled->layers->len; n++) {
    fuse_gate (vkf_compiled_graph_layer (compiled, n));
    fuse_span_gate (vkf_compiled_graph_layer (compiled, n));
  }

  vkf_compiled_graph_prune (compiled);
  for (guint n = 0; n + compiled->n_outputs < compiled->layers->len; n++) {
    VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);

    if (layer->kind == VKF_LAYER_CONV)
      fuse_upsample (layer, 0);
    else if ((layer->kind == VKF_LAYER_ELEMENTWISE || layer->kind == VKF_LAYER_PERMUTE) &&
        layer->output->producer && !layer->output->is_exact)
      fuse_into_producer (layer);
  }
  if (compiled->outputs_picture)
    fuse_output_copy (compiled);
  vkf_compiled_graph_prune (compiled);
}
