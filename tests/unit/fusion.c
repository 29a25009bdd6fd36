/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests which layers are fused into a convolution, and which must not be.
 *
 * graph-text.h explains the graphs. The expected text lists the layers after the one that copies
 * the two-channel input. A convolution's fused operations appear in the order in which they run.
 */
#include "common/test-suite.h"
#include "graph-text.h"

#define CONV "c = Conv x [2x2x1x1]; "
/* This convolution has enough output channels for a 2x pixel shuffle. */
#define CONV8 "c = Conv x [8x2x1x1]; "
#define TOKENS "r = Reshape x 2,16; t = Transpose r; "
#define NEAREST "mode=nearest coordinate_transformation_mode=asymmetric nearest_mode=floor"

static const struct {
  const gchar *graph, *layers;
} cases[] = {
  /* Activations */
  { "c = Conv x [2x2x1x1] [2]; y = Relu c", "out = conv x biases=1,2 leaky(0,0)" },
  { CONV "y = LeakyRelu c alpha=0.25", "out = conv x leaky(0.25,0)" },
  { CONV "y = PRelu c [2x1x1]", "out = conv x slopes=1,2 prelu" },
  { CONV "y = Clip c 0 6", "out = conv x clip(0,6)" },
  { CONV "s = Sigmoid c; y = Mul c s", "out = conv x silu" },
  { "s = Sigmoid x; y = Mul s x", "out = silu x" },
  { CONV "p = Softplus c; t = Tanh p; y = Mul c t", "out = conv x mish" },
  { CONV "d = Div c 1.4; e = Erf d; a = Add e 1; m = Mul c a; y = Mul m 0.5",
      "t1 = conv x; t2 = div t1 constant; t3 = erf t2; t4 = add t3 constant; t5 = mul t1 t4; "
      "out = mul t5 constant" },
  { CONV "d = Div c 1.4142135; e = Erf d; a = Add e 1; m = Mul c a; y = Mul m 0.5",
      "out = conv x gelu" },
  /* The Sigmoid's input is not the other factor, so this is not SiLU. */
  { CONV "s = Sigmoid c; y = Mul x s", "out = conv x sigmoid mul:x" },
  /* A convolution has one activation, and it comes before the residuals. */
  { CONV "r = Relu c; y = Sigmoid r", "t1 = conv x leaky(0,0); out = sigmoid t1" },
  { CONV "s = Sigmoid c; y = PRelu s [2x1x1]", "t1 = conv x sigmoid; out = prelu t1 constant" },
  { CONV "a = Add c x; y = Sigmoid a", "t1 = conv x +1*x; out = sigmoid t1" },
  /* Here the convolution's output is PRelu's slope input. */
  { CONV "y = PRelu [2x1x1] c", "t1 = conv x; out = prelu constant t1" },
  /* Another layer needs the result from before the activation. */
  { CONV "r = Relu c; y = Add r c", "t1 = conv x; t2 = leaky(0,0) t1; out = add t2 t1" },

  /* A clamp is the last operation that can be fused. */
  { CONV "s = Sigmoid c; y = Clip s 0 0.5", "out = conv x sigmoid clamp(0,0.5)" },
  { CONV "a = Add c x; y = Clip a 0 1", "out = conv x +1*x clamp(0,1)" },
  { CONV "a = Add c x; y = Relu a", "out = conv x +1*x clamp(0,inf)" },
  { CONV "a = Add c x; y = LeakyRelu a alpha=0.25", "t1 = conv x +1*x; out = leaky(0.25,0) t1" },
  { CONV "a = Add c x; b = Clip a 0 1; y = Mul b 2",
      "t1 = conv x +1*x clamp(0,1); out = mul t1 constant" },

  /* Scalars become a gain and an offset, and go into the weights only before an activation. */
  { CONV "m = Mul c 0.5; y = Add m 3", "out = conv x gain=0.5 offset=3" },
  { CONV "s = Sub c 1; y = Div s 4", "out = conv x gain=0.25 offset=-0.25" },
  { CONV "y = Sub 1 c", "out = conv x gain=-1 offset=1" },
  { CONV "s = Sigmoid c; y = Mul s 2", "out = conv x sigmoid gain=2" },
  { CONV "m = Mul c 2; a = Add m 3; y = Sigmoid a", "out = conv x scales=2,2 biases=3,3 sigmoid" },
  /* These are not affine. */
  { CONV "y = Div 4 c", "t1 = conv x; out = div constant t1" },
  { CONV "y = Pow c 2", "t1 = conv x; out = pow t1 constant" },

  /* A per-channel constant goes into the weights, except after an activation or a residual. */
  { CONV "a = Add c [2x1x1]; y = Mul a [2x1x1]", "out = conv x scales=1,2 biases=1,4" },
  { CONV "y = BatchNormalization c [2] [2] 1,1 4,4 epsilon=0",
      "out = conv x scales=0.5,1 biases=0.5,1" },
  { CONV "s = Sigmoid c; y = Mul s [2x1x1]", "t1 = conv x sigmoid; out = mul t1 constant" },
  { CONV "a = Add c x; y = Mul a [2x1x1]", "t1 = conv x +1*x; out = mul t1 constant" },
  /* This constant differs from pixel to pixel. */
  { CONV "y = Add c [2x4x4]", "t1 = conv x; out = add t1 constant" },

  /* Residuals */
  { CONV "y = Add x c", "out = conv x +1*x" },
  { CONV "y = Sub c x", "out = conv x -1*x" },
  { CONV "a = Add c x; y = Sub x a", "out = conv x gain=-1 -1*x +1*x" },
  /* This is the end of an ESRGAN residual block. */
  { CONV "m = Mul c 0.5; a = Add m x; n = Mul a 0.5; y = Add n x",
      "out = conv x gain=0.25 +0.5*x +1*x" },
  /* A product, or SPAN's gate, takes the place of the first residual, and nothing follows it. */
  { CONV "y = Mul x c", "out = conv x mul:x" },
  { CONV "m = Mul c x; y = Add m x", "t1 = conv x mul:x; out = add t1 x" },
  { CONV "a = Add c x; y = Mul a x", "t1 = conv x +1*x; out = mul t1 x" },
  { CONV "a = Add x c; s = Sigmoid c; g = Sub s 0.5; y = Mul g a", "out = conv x span-gate:x" },
  { CONV "a = Add x c; s = Sigmoid x; g = Sub s 0.5; y = Mul a g",
      "t1 = conv x; out = span-gate x t1" },
  /* The convolution moves after the layer that produces its residual. */
  { CONV "s = Sigmoid x; y = Add c s", "t1 = sigmoid x; out = conv x +1*t1" },
  /* At most two residuals are fused, and only if neither operand is broadcast. */
  { CONV "a = Add c x; b = Add a x; y = Add b x", "t1 = conv x +1*x +1*x; out = add t1 x" },
  { CONV "y = Div c x", "t1 = conv x; out = div t1 x" },
  { CONV "p = GlobalAveragePool x; y = Add c p", "t1 = conv x; t2 = resample x; out = add t1 t2" },
  { "c = Conv x [1x2x1x1]; y = Add c x", "t1 = conv x; out = add t1 x" },

  /* Pixel shuffles. A per-channel constant is expanded in the order of the shuffle's mode. */
  { CONV8 "d = DepthToSpace c blocksize=2 mode=CRD; y = Mul d [2x1x1]",
      "out = conv x scales=1,1,1,1,2,2,2,2 shuffle=2x2" },
  { CONV8 "d = DepthToSpace c blocksize=2 mode=DCR; y = Mul d [2x1x1]",
      "out = conv x scales=1,2,1,2,1,2,1,2 shuffle=2x2,DCR" },
  { CONV8 "r = Reshape c 1,2,2,2,4,4; t = Transpose r perm=0,1,4,2,5,3; y = Reshape t 1,2,8,8",
      "out = conv x shuffle=2x2" },
  { "y = ConvTranspose x [2x2x2x3] strides=2,3", "out = conv x shuffle=3x2" },
  /* This has the shape of a pixel shuffle, but another order. */
  { CONV8 "r = Reshape c 1,2,2,2,4,4; t = Transpose r perm=0,1,4,3,5,2; y = Reshape t 1,2,8,8",
      "t1 = conv x; out = permute t1" },
  /* A shuffle is not fused after a residual, a shuffle or a grouped convolution, or above 16x. */
  { CONV8 "e = Conv x [8x2x1x1]; a = Add c e; y = DepthToSpace a blocksize=2",
      "t1 = conv x; t2 = conv x +1*t1; out = permute t2" },
  { "c = ConvTranspose x [2x4x2x2] strides=2,2; y = DepthToSpace c blocksize=2",
      "t1 = conv x shuffle=2x2; out = permute t1" },
  { "c = Conv x [8x1x1x1] group=2; y = DepthToSpace c blocksize=2",
      "t1 = conv x; out = permute t1" },
  { "c = Conv x [289x2x1x1]; y = DepthToSpace c blocksize=17", "t1 = conv x; out = permute t1" },

  /* Nearest-neighbour upsampling of the input, or of a residual as in SRVGG */
  { "u = Resize x _ 1,1,2,2 " NEAREST "; y = Conv u [2x2x1x1]", "out = conv upsample2(x)" },
  { CONV8 "d = DepthToSpace c blocksize=2 mode=CRD; u = Resize x _ 1,1,2,2 " NEAREST
          "; y = Add d u",
      "out = conv x shuffle=2x2 +1*upsample2(x)" },
  /* Only a non-constant tensor whose pixels are repeated by one integer up to 16 is fused. */
  { "u = Resize x _ 1,1,2,2 mode=linear; y = Conv u [2x2x1x1]", "t1 = resample x; out = conv t1" },
  { "u = Pad x 0,0,0,0,0,0,4,4 mode=edge; y = Conv u [2x2x1x1]", "t1 = resample x; out = conv t1" },
  { "u = Resize x _ 1,1,2,3 " NEAREST "; y = Conv u [2x2x1x1]", "t1 = resample x; out = conv t1" },
  { "u = Resize x _ 1,1,1.5,1.5 " NEAREST "; y = Conv u [2x2x1x1]",
      "t1 = resample x; out = conv t1" },
  { "u = Resize x _ 1,1,17,17 " NEAREST "; y = Conv u [2x2x1x1]",
      "t1 = resample x; out = conv t1" },
  { CONV "u = Resize [1x2x2x2] _ 1,1,2,2 " NEAREST "; y = Add c u",
      "t1 = resample constant; out = conv x +1*t1" },

  /* A transformer works on transposed views, with no copy until they are transposed back. */
  { TOKENS "m = MatMul t [2x2]; a = Add m [2]; g = Sigmoid a; s = Add t g; y = Transpose s",
      "out = conv x biases=1,2 sigmoid +1*x" },
  { TOKENS "s = Sigmoid t; m = Mul s [2]; y = Transpose m",
      "t1 = sigmoid x; out = mul t1 constant" },

  /* The last layer writes the output directly, unless its result is sliced or reordered first. */
  { CONV "y = Flatten c", "out = conv x" },
  { CONV "y = Transpose c perm=0,1,3,2", "t1 = conv x; out = permute t1" },
  { CONV "y = Slice c starts=0 ends=1 axes=1", "t1 = conv x; out = permute t1" },
  { CONV "y = Concat c x axis=1",
      "t1 = conv x; t2 = permute t1; t2 = permute x; out = permute t2" },
};

/* Appends the tensor's name: x for the first tensor in `names`, then t1, t2 and so on. */
static void
append_tensor (GString *text, GPtrArray *names, VkfTensor *tensor)
{
  guint index = names->len;

  if (tensor->allocation == VKF_ALLOC_CONSTANT || tensor->allocation == VKF_ALLOC_OUTPUT) {
    g_string_append (text, tensor->constant ? "constant" : "out");
    return;
  }
  if (!g_ptr_array_find (names, tensor, &index))
    g_ptr_array_add (names, tensor);
  if (index == 0)
    g_string_append (text, "x");
  else
    g_string_append_printf (text, "t%u", index);
}

static void
append_op (GString *text, VkfElementwiseOp op)
{
  static const gchar *const names[VKF_OP_SPAN_GATE + 1] = {
    [VKF_OP_LEAKY] = "leaky",
    [VKF_OP_CLIP] = "clip",
    [VKF_OP_SIGMOID] = "sigmoid",
    [VKF_OP_SPAN_GATE] = "span-gate",
    [VKF_OP_SILU] = "silu",
    [VKF_OP_MISH] = "mish",
    [VKF_OP_GELU] = "gelu",
    [VKF_OP_ERF] = "erf",
    [VKF_OP_ADD] = "add",
    [VKF_OP_MUL] = "mul",
    [VKF_OP_DIV] = "div",
    [VKF_OP_POW] = "pow",
    [VKF_OP_PRELU] = "prelu",
  };

  g_string_append_printf (text, " %s", names[op.id] ? names[op.id] : "another-op");
  if (op.id == VKF_OP_LEAKY || op.id == VKF_OP_CLIP)
    g_string_append_printf (text, "(%g,%g)", op.alpha, op.beta);
}

/* Appends nothing if all values are `neutral`. */
static void
append_values (GString *text, const gchar *name, const gfloat *values, gint count, gfloat neutral)
{
  gboolean is_neutral = TRUE;

  for (gint i = 0; i < count; i++)
    is_neutral &= values[i] == neutral;
  if (is_neutral)
    return;
  g_string_append_printf (text, " %s", name);
  for (gint i = 0; i < count; i++)
    g_string_append_printf (text, "%c%g", i == 0 ? '=' : ',', values[i]);
}

static void
append_conv_input (GString *text, GPtrArray *names, const VkfLayer *layer, gint input)
{
  gint factor = layer->conv.upsample[input];

  if (factor > 1)
    g_string_append_printf (text, "upsample%d(", factor);
  append_tensor (text, names, layer->inputs[input]);
  if (factor > 1)
    g_string_append (text, ")");
}

static void
append_conv (GString *text, GPtrArray *names, const VkfLayer *layer)
{
  const VkfConv *conv = &layer->conv;

  g_string_append (text, " conv ");
  append_conv_input (text, names, layer, 0);
  append_values (text, "scales", conv->scales, conv->n_outputs, 1);
  append_values (text, "biases", conv->biases, conv->n_outputs, 0);
  append_values (text, "slopes", conv->slopes, conv->n_outputs, 0);
  if (conv->activation.id != VKF_OP_IDENTITY)
    append_op (text, conv->activation);
  append_values (text, "gain", &conv->gain, 1, 1);
  append_values (text, "offset", &conv->offset, 1, 0);
  if (conv->shuffle[VKF_X] * conv->shuffle[VKF_Y] > 1)
    g_string_append_printf (text, " shuffle=%dx%d%s", conv->shuffle[VKF_X], conv->shuffle[VKF_Y],
        conv->is_dcr ? ",DCR" : "");
  for (gint i = 1; i < layer->n_inputs; i++) {
    if (conv->residual_op == VKF_OP_ADD) {
      g_string_append_printf (text, " %+g*", conv->residual_gains[i - 1]);
    } else {
      append_op (text, (VkfElementwiseOp){ conv->residual_op });
      g_string_append_c (text, ':');
    }
    append_conv_input (text, names, layer, i);
  }
  if (conv->clamps)
    g_string_append_printf (text, " clamp(%g,%g)", conv->low, conv->high);
}

static void
append_layer (GString *text, GPtrArray *names, const VkfLayer *layer)
{
  append_tensor (text, names, layer->output);
  g_string_append (text, " =");
  if (layer->kind == VKF_LAYER_CONV) {
    append_conv (text, names, layer);
    return;
  }
  if (layer->kind == VKF_LAYER_ELEMENTWISE)
    append_op (text, layer->elementwise);
  else
    g_string_append (text, layer->kind == VKF_LAYER_RESAMPLE ? " resample" : " permute");
  for (gint i = 0; i < layer->n_inputs; i++) {
    g_string_append (text, " ");
    append_tensor (text, names, layer->inputs[i]);
  }
}

GST_START_TEST (test_fused_layers)
{
  const gchar *graph = cases[__i__].graph;
  g_autoptr (GError) error = NULL;
  g_autoptr (VkfCompiledGraph) compiled =
      test_compile_graph (graph, 2, VKF_PRECISION_FLOAT16, G_MAXUINT32, &error);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);

  if (!compiled)
    ck_abort_msg ("%s: %s", graph, error->message);
  fail_unless (vkf_compiled_graph_layer (compiled, 0)->inputs[0] == compiled->input);
  g_ptr_array_add (names, vkf_compiled_graph_layer (compiled, 0)->output);
  for (guint n = 1; n < compiled->layers->len; n++) {
    g_string_append (text, n > 1 ? "; " : "");
    append_layer (text, names, vkf_compiled_graph_layer (compiled, n));
  }
  fail_unless_equals_string (text->str, cases[__i__].layers);
}
GST_END_TEST

static Suite *
fusion_suite (void)
{
  Suite *suite = suite_create ("fusion");
  TCase *tcase = test_suite_add_unit_case (suite, "fusion");

  tcase_add_loop_test (tcase, test_fused_layers, 0, G_N_ELEMENTS (cases));
  return suite;
}

VKF_CHECK_MAIN (fusion)
