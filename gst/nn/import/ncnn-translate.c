/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates each type of ncnn layer into ONNX operators. The layers that select or rearrange
 * elements are in ncnn-shapes.c.
 */
#include <float.h>

#include "ncnn-layer.h"

typedef VkfNcnnLayer Layer;

static gint
load_per_channel (Layer *layer, gint count)
{
  return vkf_ncnn_load (layer, FALSE, 3, (gint64[]){ count, 1, 1 });
}

/* Marks parameters that have no effect as read, since an unread nonzero one is an error. */
static void
accept_parameters (Layer *layer, const gint *keys, guint n_keys)
{
  for (guint i = 0; i < n_keys; i++)
    vkf_ncnn_get_array (layer, keys[i]);
}

/* ---- Activations ---- */

/* Translates a layer that maps to one node with one input. Its parameters become attributes. */
static gint
translate_simple (Layer *layer, gint x, const gchar *op)
{
  static const struct {
    const gchar *op, *names[2];
    gdouble fallbacks[2];
  } activations[] = {
    { "LeakyRelu", { "alpha" }, { 0 } },
    { "Elu", { "alpha" }, { 0.1 } },
    { "Selu", { "alpha", "gamma" }, { 1.67326324, 1.050700987 } },
    { "HardSigmoid", { "alpha", "beta" }, { 0.2, 0.5 } },
    { "HardSwish", { "alpha", "beta" }, { 0.2, 0.5 } },
    { "Clip", { "min", "max" }, { -FLT_MAX, FLT_MAX } },
  };

  x = EMIT (op, x);
  for (guint i = 0; i < G_N_ELEMENTS (activations); i++)
    for (gint key = 0; key < 2; key++)
      if (g_str_equal (activations[i].op, op) && activations[i].names[key])
        SET (activations[i].names[key], FLOAT (key, activations[i].fallbacks[key]));
  if (g_str_equal (op, "Gelu") && INT (0, 0))
    vkf_ncnn_set_string (layer, "approximate", "tanh");
  return x;
}

static gint
translate_prelu (Layer *layer, gint x, const gchar *op)
{
  return EMIT (op, x, load_per_channel (layer, INT (0, 0)));
}

static gint
translate_softmax (Layer *layer, gint x, const gchar *op)
{
  gint axis = INT (0, 0);

  /* Old files lack key 1 (fixbug0) and number the axes differently. ncnn rejects them too. */
  if (!INT (1, 0) && axis != 0)
    vkf_ncnn_fail (layer, "is from a converter that is too old");
  x = EMIT (op, x);
  SET ("axis", vkf_ncnn_convert_axis (layer, axis));
  return x;
}

/* Emits the activation that a convolution or InnerProduct layer specifies in its keys 9 and 10. */
static gint
add_activation (Layer *layer, gint x)
{
  static const struct {
    const gchar *op, *names[2];
  } types[] = { { "Identity" }, { "Relu" }, { "LeakyRelu", { "alpha" } },
    { "Clip", { "min", "max" } }, { "Sigmoid" }, { "Mish" }, { "HardSwish", { "alpha", "beta" } } };
  gint type = vkf_ncnn_get_enum (layer, 9, G_N_ELEMENTS (types));
  const GArray *values = vkf_ncnn_get_array (layer, 10);

  x = EMIT (types[type].op, x);
  for (guint i = 0; i < 2 && types[type].names[i]; i++) {
    if (i < values->len)
      SET (types[type].names[i], vkf_ncnn_item (values, i));
    else
      vkf_ncnn_fail (layer, "lacks the parameters of its activation");
  }
  return x;
}

/* ---- Layers with weights ---- */

/* Loads `count` weights of shape `sizes` (outputs, inputs, height, width). Derives sizes[1]. */
static gint
load_weights (Layer *layer, gint count, gint64 sizes[4])
{
  gint64 left = count;

  if (INT (8, 0))
    vkf_ncnn_fail (layer, "is quantized to int8, which is not supported");
  for (gint axis = 0; axis < 4; axis++) {
    if (axis != 1 && (sizes[axis] < 1 || left % sizes[axis] != 0))
      vkf_ncnn_fail (layer, "has a count of weights that does not fit its outputs and kernel");
    else if (axis != 1)
      left /= sizes[axis];
  }
  sizes[1] = left;
  return vkf_ncnn_load (layer, TRUE, 4, sizes);
}

static void
set_pair (Layer *layer, const gchar *name, gint x_key, gint y_key, gint fallback)
{
  gint x = INT (x_key, fallback);

  SET (name, INT (y_key, x), x);
}

/* Sets the attribute "pads" and returns FALSE, or only returns TRUE if padding is automatic. */
static gboolean
set_pads (Layer *layer, gint left_key, gint right_key, gint top_key, gint bottom_key)
{
  gint left = INT (left_key, 0), top = INT (top_key, left);
  gint right = INT (right_key, left), bottom = INT (bottom_key, top);

  if (left != VKF_NCNN_AUTO && left != VKF_NCNN_SAME_LOWER) {
    SET ("pads", top, left, bottom, right);
    return FALSE;
  }
  return TRUE;
}

static gint
translate_convolution (Layer *layer, gint x, const gchar *op)
{
  gboolean is_transposed = g_str_equal (op, "ConvTranspose"), is_automatic;
  gint64 sizes[4] = { INT (0, 0), 0, INT (11, INT (1, 0)), INT (1, 0) };
  gint weights = load_weights (layer, INT (6, 0), sizes), groups = INT (7, 1);
  gint bias = INT (5, 0) ? vkf_ncnn_load (layer, FALSE, 1, sizes) : VKF_NO_EDGE;
  const gdouble n_inputs = (gdouble) sizes[1], height = (gdouble) sizes[2],
                width = (gdouble) sizes[3];

  if (is_transposed) {
    weights = EMIT (
        "Transpose", EMIT ("Reshape", weights, CONSTANT (groups, -1, n_inputs, height, width)));
    SET ("perm", 0, 2, 1, 3, 4);
    weights = EMIT ("Reshape", weights, CONSTANT (groups * n_inputs, -1, height, width));
  }
  x = EMIT (op, x, weights, bias);
  SET ("group", groups);
  set_pair (layer, "dilations", 2, 12, 1);
  set_pair (layer, "strides", 3, 13, 1);
  is_automatic = set_pads (layer, 4, 15, 14, 16);
  if (is_transposed) {
    set_pair (layer, "output_padding", 18, 19, 0);
    is_automatic &= INT (20, 0) > 0;
    if (is_automatic)
      set_pair (layer, "output_shape", 20, 21, 0);
    else if (INT (20, 0) > 0 && INT (4, 0) == 0)
      vkf_ncnn_refuse_parameter (layer, 20);
  } else {
    SET ("pad_value", FLOAT (18, 0));
  }
  if (is_automatic)
    vkf_ncnn_set_string (
        layer, "auto_pad", INT (4, 0) == VKF_NCNN_AUTO ? "SAME_UPPER" : "SAME_LOWER");
  return add_activation (layer, x);
}

static gint
translate_inner_product (Layer *layer, gint x, const gchar *op)
{
  gint64 sizes[4] = { INT (0, 0), 0, 1, 1 };
  gint weights = load_weights (layer, INT (2, 0), sizes);
  gint bias = INT (1, 0) ? vkf_ncnn_load (layer, FALSE, 1, sizes) : VKF_NO_EDGE;

  layer->rank = 1;
  return add_activation (
      layer, EMIT (op, EMIT ("Reshape", x, CONSTANT (1, -1, 1, 1)), weights, bias));
}

static gint
translate_scale (Layer *layer, gint x, const gchar *op)
{
  gint count = INT (0, 0);

  x = EMIT (op, x,
      count == VKF_NCNN_AUTO ? vkf_edge_at (layer->inputs, 1) : load_per_channel (layer, count));
  return INT (1, 0) ? EMIT ("Add", x, load_per_channel (layer, count)) : x;
}

static gint
translate_batch_norm (Layer *layer, gint x, const gchar *op)
{
  gint params[4]; /* scale, mean, variance, bias */

  for (guint i = 0; i < G_N_ELEMENTS (params); i++)
    params[i] = load_per_channel (layer, INT (0, 0));
  x = EMIT (op, x, params[0], params[3], params[1], params[2]);
  SET ("epsilon", FLOAT (1, 0));
  return x;
}

static gint
translate_group_norm (Layer *layer, gint x, const gchar *op)
{
  gint channels = INT (1, 0), is_affine = INT (3, 1);
  gint scale = is_affine ? load_per_channel (layer, channels)
                         : EMIT ("Expand", CONSTANT (1), CONSTANT (channels));
  gint bias = is_affine ? load_per_channel (layer, channels) : EMIT ("Sub", scale, scale);

  x = EMIT (op, x, scale, bias);
  SET ("num_groups", INT (0, 1));
  SET ("epsilon", FLOAT (2, 0.001));
  return x;
}

/* ---- Arithmetic ---- */

/* Emits Squeeze or Unsqueeze for the axes by which a 4D tensor exceeds a blob of `rank`. */
static gint
emit_for_extra_axes (Layer *layer, const gchar *op, gint x, gint rank)
{
  static const gdouble axes[] = { 0, 3, 2, 1 };

  return EMIT (op, x, vkf_ncnn_constant (layer, axes, G_N_ELEMENTS (axes) - (guint) rank));
}

static gint
translate_matmul (Layer *layer, gint x, const gchar *op)
{
  gint rank, y;

  if (layer->inputs->len != 2) {
    vkf_ncnn_fail (layer, "needs two inputs");
    return x;
  }
  rank = g_array_index (layer->input_ranks, gint, 1);
  x = emit_for_extra_axes (layer, "Squeeze", x, layer->rank);
  y = emit_for_extra_axes (layer, "Squeeze", vkf_edge_at (layer->inputs, 1), rank);
  x = EMIT (op, x, y);
  SET ("transB", INT (0, 0));
  /* As in NumPy, a vector adds no axis to the product. */
  rank = layer->max_rank - (MIN (layer->rank, rank) == 1);
  layer->rank = MAX (rank, 1);
  return emit_for_extra_axes (layer, "Unsqueeze", x, rank);
}

static gint
translate_dropout (Layer *layer, gint x, const gchar *op)
{
  return EMIT (op, x, CONSTANT (FLOAT (0, 1)));
}

static gint
translate_unary (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const operators[] = { "Abs", "Neg", "Floor", "Ceil", "Mul", "Sqrt", "Sqrt",
    "Exp", "Log", [15] = "Reciprocal", "Tanh" };
  const gint square = 4, inverse_root = 6,
             type = vkf_ncnn_get_enum (layer, 0, G_N_ELEMENTS (operators));

  if (!operators[type]) {
    vkf_ncnn_refuse_parameter (layer, 0);
    return x;
  }
  x = type == square ? EMIT (operators[type], x, x) : EMIT (operators[type], x);
  return type == inverse_root ? EMIT ("Reciprocal", x) : x;
}

static gint
translate_binary (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const operators[] = { "Add", "Sub", "Mul", "Div", "Max", "Min", "Pow", "Sub",
    "Div", "Pow" };
  const gint first_swapped = 7, type = vkf_ncnn_get_enum (layer, 0, G_N_ELEMENTS (operators));
  gint scalar = CONSTANT (FLOAT (2, 0)), y = INT (1, 0) ? scalar : vkf_edge_at (layer->inputs, 1);

  layer->rank = layer->max_rank;
  return type < first_swapped ? EMIT (operators[type], x, y) : EMIT (operators[type], y, x);
}

static gint
translate_eltwise (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const operators[] = { "Mul", "Add", "Max" };
  const gint sum = 1, type = vkf_ncnn_get_enum (layer, 0, G_N_ELEMENTS (operators));
  const GArray *gains = vkf_ncnn_get_array (layer, 1);

  if (gains->len > 0 && gains->len != layer->inputs->len)
    vkf_ncnn_fail (layer, "has not as many coefficients as inputs");
  for (guint i = 0; i < layer->inputs->len; i++) {
    gint term = vkf_edge_at (layer->inputs, i);

    if (type == sum && i < gains->len)
      term = EMIT ("Mul", term, CONSTANT (vkf_ncnn_item (gains, i)));
    x = i > 0 ? EMIT (operators[type], x, term) : term;
  }
  return x;
}

static gint
translate_reduction (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const operators[] = { "ReduceSum", [3] = "ReduceMean", "ReduceMax" };
  const gchar *name = operators[vkf_ncnn_get_enum (layer, 0, G_N_ELEMENTS (operators))];
  const GArray *ncnn_axes = vkf_ncnn_get_array (layer, 3);
  gboolean takes_all = INT (1, 1) != 0, keepdims = INT (4, 0) != 0;
  gint count = takes_all ? layer->rank : (gint) MIN (ncnn_axes->len, 3);
  gdouble axes[3], last_axes[3];

  /* Reject explicit axes in old files, which lack key 5 (fixbug0) and number axes differently. */
  if (!name || count == 0 || (!INT (5, 0) && !takes_all)) {
    vkf_ncnn_fail (layer, "is of a kind that is not supported");
    return x;
  }
  for (gint i = 0; i < count; i++) {
    axes[i] = vkf_ncnn_convert_axis (layer, takes_all ? i : vkf_ncnn_item (ncnn_axes, i));
    last_axes[i] = 3 - i;
  }
  x = EMIT (name, x, vkf_ncnn_constant (layer, axes, count));
  SET ("keepdims", keepdims);
  if (!keepdims) {
    x = EMIT ("Unsqueeze", x, vkf_ncnn_constant (layer, last_axes, count));
    layer->rank = MAX (layer->rank - count, 1);
  }
  return EMIT ("Mul", x, CONSTANT (FLOAT (2, 1)));
}

/* ---- Spatial layers ---- */

static gint
translate_pooling (Layer *layer, gint x, const gchar *op)
{
  gboolean averages = vkf_ncnn_get_enum (layer, 0, 2), is_global = INT (4, 0) != 0;
  const gint full_padding = 0, same_upper = 2, mode = vkf_ncnn_get_enum (layer, 5, 4);

  if (is_global || (INT (7, 0) && INT (8, 0) == 1 && INT (18, 1) == 1)) {
    accept_parameters (layer, LIST (gint, 1, 2, 3, 6, 7, 8, 11, 12, 13, 14, 15, 18));
    layer->rank = is_global ? 1 : 3;
    return EMIT (averages ? "GlobalAveragePool" : "GlobalMaxPool", x);
  }
  vkf_ncnn_get_enum (layer, 7, 1);
  x = EMIT (averages ? "AveragePool" : "MaxPool", x);
  set_pair (layer, "kernel_shape", 1, 11, 0);
  set_pair (layer, "strides", 2, 12, 1);
  set_pads (layer, 3, 14, 13, 15);
  SET ("pads_to_stride", mode == full_padding);
  SET ("count_include_pad", INT (6, 0) || mode >= same_upper);
  if (mode >= same_upper)
    vkf_ncnn_set_string (layer, "auto_pad", mode == same_upper ? "SAME_UPPER" : "SAME_LOWER");
  return x;
}

/* Returns the edge of the output's height and width, or VKF_NO_EDGE if scales determine those. */
static gint
get_interp_sizes (Layer *layer, gint x)
{
  gint height = INT (3, 0), width = INT (4, 0);
  gboolean has_reference = vkf_ncnn_get_enum (layer, 5, 2);
  VkfNcnnSize sizes[2]; /* the width, and then the height unless it stays the same */
  guint count = vkf_ncnn_get_expressions (layer, 9, sizes, G_N_ELEMENTS (sizes));

  if (count > 0) {
    x = EMIT ("Concat",
        count > 1 ? sizes[1].edge : EMIT ("Gather", EMIT ("Shape", x), CONSTANT (2)),
        sizes[0].edge);
    SET ("axis", 0);
    return x;
  }
  if (!has_reference)
    return height && width ? CONSTANT (height, width) : VKF_NO_EDGE;
  if (layer->inputs->len < 2 || g_array_index (layer->input_ranks, gint, 1) != 3)
    vkf_ncnn_fail (layer, "needs a second blob with three axes, whose size it takes");
  return EMIT ("Gather", EMIT ("Shape", vkf_edge_at (layer->inputs, 1)), CONSTANT (2, 3));
}

static gint
translate_interp (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const modes[] = { "", "nearest", "linear", "cubic" };
  const gint nearest = 1, mode = vkf_ncnn_get_enum (layer, 0, G_N_ELEMENTS (modes));
  gint scales = CONSTANT (FLOAT (1, 1), FLOAT (2, 1)), sizes = get_interp_sizes (layer, x);
  gboolean aligns_corners = INT (6, 0) != 0;

  x = EMIT (op, x, VKF_NO_EDGE, sizes == VKF_NO_EDGE ? scales : VKF_NO_EDGE, sizes);
  SET ("axes", 2, 3);
  vkf_ncnn_set_string (layer, "mode", modes[mode]);
  vkf_ncnn_set_string (layer, "nearest_mode", "floor");
  if (mode == nearest || aligns_corners)
    vkf_ncnn_set_string (
        layer, "coordinate_transformation_mode", mode == nearest ? "asymmetric" : "align_corners");
  return x;
}

static gint
translate_padding (Layer *layer, gint x, const gchar *op)
{
  static const gchar *const modes[] = { "constant", "edge", "reflect" };

  x = EMIT (op, x);
  SET ("pads", 0, INT (7, 0), INT (0, 0), INT (2, 0), 0, INT (8, 0), INT (1, 0), INT (3, 0));
  SET ("value", FLOAT (5, 0));
  vkf_ncnn_set_string (layer, "mode", modes[vkf_ncnn_get_enum (layer, 4, G_N_ELEMENTS (modes))]);
  return x;
}

static gint
translate_shuffle (Layer *layer, gint x, const gchar *op)
{
  x = EMIT (op, x);
  SET ("blocksize", INT (0, 1));
  vkf_ncnn_set_string (layer, "mode", vkf_ncnn_get_enum (layer, 1, 2) ? "DCR" : "CRD");
  return x;
}

/* ---- The structure of the graph ---- */

/* ncnn's Noop passes input i to output i. Several inputs with several outputs are not supported. */
static gint
translate_noop (Layer *layer, gint x, const gchar *op)
{
  if (layer->inputs->len > 1 && layer->outputs->len > 1)
    vkf_ncnn_fail (layer, "passes several blobs on, which is not supported");
  return EMIT (op, x);
}

/* The sizes of an Input layer are only a hint, so they are ignored. */
static gint
translate_input (Layer *layer, gint x, const gchar *op)
{
  if (layer->graph->input != VKF_NO_EDGE)
    vkf_ncnn_fail (layer, "is a second input, and a model may have only one");
  layer->graph->input = vkf_edge_at (layer->outputs, 0);
  accept_parameters (layer, LIST (gint, 0, 1, 2, 11));
  layer->rank = 3;
  return VKF_NO_EDGE;
}

typedef struct {
  const gchar *type;
  VkfNcnnTranslateFunc *translate;
  const gchar *op; /* passed to `translate`; NULL if the layer needs no input */
  gboolean needs_image;
} Translator;

static const Translator translators[] = {
  { "BatchNorm", translate_batch_norm, "BatchNormalization" },
  { "BinaryOp", translate_binary, "" },
  { "Clip", translate_simple, "Clip" },
  { "Concat", vkf_ncnn_translate_concat, "Concat" },
  { "Convolution", translate_convolution, "Conv" },
  { "ConvolutionDepthWise", translate_convolution, "Conv", TRUE },
  { "Crop", vkf_ncnn_translate_crop, "Slice" },
  { "Deconvolution", translate_convolution, "ConvTranspose", TRUE },
  { "DeconvolutionDepthWise", translate_convolution, "ConvTranspose", TRUE },
  { "Dropout", translate_dropout, "Mul" },
  { "ELU", translate_simple, "Elu" },
  { "Eltwise", translate_eltwise, "" },
  { "Flatten", vkf_ncnn_translate_reshape, "Reshape" },
  { "GELU", translate_simple, "Gelu" },
  { "GroupNorm", translate_group_norm, "GroupNormalization" },
  { "HardSigmoid", translate_simple, "HardSigmoid" },
  { "HardSwish", translate_simple, "HardSwish" },
  { "InnerProduct", translate_inner_product, "Conv" },
  { "Input", translate_input },
  { "Interp", translate_interp, "Resize", TRUE },
  { "MatMul", translate_matmul, "MatMul" },
  { "MemoryData", vkf_ncnn_translate_memory_data },
  { "Mish", translate_simple, "Mish" },
  { "Noop", translate_noop, "Identity" },
  { "PReLU", translate_prelu, "PRelu" },
  { "Padding", translate_padding, "Pad", TRUE },
  { "Permute", vkf_ncnn_translate_permute, "Transpose" },
  { "PixelShuffle", translate_shuffle, "DepthToSpace", TRUE },
  { "Pooling", translate_pooling, "", TRUE },
  { "ReLU", translate_simple, "LeakyRelu" },
  { "Reduction", translate_reduction, "" },
  { "Reorg", translate_shuffle, "SpaceToDepth", TRUE },
  { "Reshape", vkf_ncnn_translate_reshape, "Reshape" },
  { "SELU", translate_simple, "Selu" },
  { "Scale", translate_scale, "Mul" },
  { "ShuffleChannel", vkf_ncnn_translate_shuffle_channel, "Transpose", TRUE },
  { "Sigmoid", translate_simple, "Sigmoid" },
  { "Slice", vkf_ncnn_translate_slice, "Slice" },
  { "Softmax", translate_softmax, "Softmax" },
  { "Softplus", translate_simple, "Softplus" },
  { "Split", translate_simple, "Identity" },
  { "Swish", translate_simple, "Swish" },
  { "TanH", translate_simple, "Tanh" },
  { "UnaryOp", translate_unary, "" },
};

static const Translator *
find_translator (const gchar *type)
{
  for (guint i = 0; i < G_N_ELEMENTS (translators); i++)
    if (g_str_equal (translators[i].type, type))
      return &translators[i];
  return NULL;
}

gboolean
vkf_ncnn_is_supported (const gchar *type)
{
  return find_translator (type) != NULL;
}

gint
vkf_ncnn_translate (Layer *layer)
{
  const Translator *translator = find_translator (layer->type);

  if (translator->op && layer->inputs->len == 0)
    vkf_ncnn_fail (layer, "has no input");
  if (translator->needs_image && layer->rank != 3)
    vkf_ncnn_fail (layer, "is supported only on blobs with three axes");
  return layer->error
      ? VKF_NO_EDGE
      : translator->translate (layer, vkf_edge_at (layer->inputs, 0), translator->op);
}
