/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A model compiled for one input size: layers, each one GPU dispatch, and the tensors between them.
 *
 * vkf_graph_lower () builds it. It is immutable afterwards, so any thread may read it. Arrays of
 * two are indexed by VKF_X and VKF_Y. A planar tensor is NCHW. Any other tensor is a sequence of
 * planes, each of which interleaves VKF_LANES channels.
 */
#pragma once

#include "elementwise-ops.h"
#include "format/rect.h"
#include "graph.h"
#include "layer-interface.h"

typedef enum {
  VKF_PRECISION_FLOAT16,
  VKF_PRECISION_FLOAT32
} VkfPrecision;

typedef enum {
  VKF_ALLOC_ARENA, /* in the arena, which is the GPU memory that all intermediate tensors share */
  VKF_ALLOC_PARENT, /* an alias of some planes of `parent`, which has as many pixels */
  VKF_ALLOC_CONSTANT, /* the elements of `constant`, always stored as float32 */
  VKF_ALLOC_INPUT,
  VKF_ALLOC_OUTPUT
} VkfAllocationType;

typedef struct VkfLayer VkfLayer;

struct VkfTensor {
  VkfExtent extent;
  VkfAllocationType allocation;
  gboolean is_planar;
  gboolean is_float32; /* even with VKF_PRECISION_FLOAT16; an alias follows its parent */
  gboolean is_boolean; /* the result of a comparison, so that every element is 0 or 1 */
  gboolean is_exact; /* it holds integers, or is computed from some, so it must not be float16 */
  VkfTensor *parent;
  gint first_plane; /* the plane of `parent` at which this tensor starts */
  const VkfValue *constant;

  /* vkf_compiled_graph_prune () sets these. A use of an alias counts for its outermost parent. */
  VkfLayer *producer; /* NULL unless one layer writes the entire tensor */
  guint n_readers;
  guint first_use, last_use; /* the indices of the first and last layer that write or read it */

  /* With VKF_ALLOC_ARENA: which of the arena's buffers holds the tensor, and the byte offset. */
  guint arena_chunk;
  guint64 offset;
};

typedef struct {
  gint id; /* a VKF_OP_ constant from elementwise-ops.h, which also explains alpha and beta */
  gfloat alpha, beta;
} VkfElementwiseOp;

/* A convolution with the operations that are fused into it. Output channel n is
 *
 *   activation (scales[n] * sum + biases[n]) * gain + offset
 *
 * The shader then applies the pixel shuffle (DepthToSpace), adds the residuals (the layer's inputs
 * after the first) times residual_gains, and clamps to low..high if `clamps` is set. If
 * residual_op is not VKF_OP_ADD, there is one residual, which is that op's second operand. */
typedef struct {
  gint kernel[2], stride[2], dilation[2], pad[2];
  gint n_groups, n_outputs;
  gint size[2]; /* the output size before the pixel shuffle */
  const VkfValue *weights; /* shape: n_outputs x input channels per group x kernel y x kernel x */
  gint upsample[3]; /* for each layer input, the factor of a fused nearest-neighbour upsampling */

  gfloat *scales, *biases, *slopes; /* n_outputs entries each; only VKF_OP_PRELU uses the slopes */
  VkfElementwiseOp activation;
  gfloat gain, offset, residual_gains[2];
  gint residual_op; /* VKF_OP_ADD, VKF_OP_MUL or VKF_OP_SPAN_GATE */
  gboolean clamps;
  gfloat low, high;

  gint shuffle[2]; /* the factors of the pixel shuffle */
  gint crop[2]; /* the pixels that are cut from the left and top after the shuffle */
  gboolean is_dcr; /* ONNX's DCR mode: the outputs are ordered y, x, channel, not channel, y, x */
} VkfConv;

typedef struct {
  gint n_taps[2];
  const VkfResampleTap *taps[2]; /* n_taps (index, weight) pairs per output column, and per row */
  gboolean takes_max; /* take the maximum of the taps instead of their weighted sum */
  gfloat fill; /* the value of a tap whose index is -1 */
} VkfResample;

typedef struct {
  VkfIndexing indexing; /* selects the input elements, by their indices in CHW order */
  VkfExtent origin, box; /* the position and size of the output region that is written */
} VkfPermute;

typedef struct {
  gint op; /* a VKF_ACROSS_ constant from layer-interface.h, which also explains `parameter` */
  gfloat parameter;
} VkfAcrossChannels;

typedef struct {
  VkfIndexing indexing; /* for each output element, the input element that the index 0 stands for */
  gint axis_size, axis_stride; /* of the input's axis along which the indices count */
} VkfLookup;

typedef struct {
  gint op; /* a VKF_RANKING_ constant from layer-interface.h */
  VkfRankingParams params;
} VkfRanking;

typedef enum {
  VKF_LAYER_NONE,
  VKF_LAYER_CONV,
  VKF_LAYER_ELEMENTWISE,
  VKF_LAYER_RESAMPLE,
  VKF_LAYER_PERMUTE,
  VKF_LAYER_ACROSS_CHANNELS,
  VKF_LAYER_MATMUL,
  VKF_LAYER_GRID_SAMPLE,
  VKF_LAYER_LOOKUP,
  VKF_LAYER_RANKING
} VkfLayerKind;

#define VKF_MAX_LAYER_INPUTS 3

struct VkfLayer {
  VkfLayerKind kind;
  const gchar *label;
  gint n_inputs;
  VkfTensor *inputs[VKF_MAX_LAYER_INPUTS]; /* a convolution adds inputs 1 and 2 as residuals */
  VkfTensor *output; /* the consecutive permute layers of one Concat share their output */
  union {
    VkfConv conv;
    VkfElementwiseOp elementwise;
    VkfResample resample;
    VkfPermute permute;
    VkfAcrossChannels across_channels;
    VkfMatmulParams matmul;
    VkfGridSampleParams grid_sample;
    VkfLookup lookup;
    VkfRanking ranking;
  };
};

typedef struct {
  VkfGraph *graph;
  VkfPrecision precision;
  GPtrArray *tensors; /* the VkfTensors, which `memory` owns */
  GArray *layers;
  VkfTensor *input; /* planar */
  /* The outputs are planar. The last `n_outputs` layers write one each, in this order. */
  guint n_outputs;
  VkfTensor *outputs[VKF_MAX_OUTPUTS];
  VkfIndexing output_shapes[VKF_MAX_OUTPUTS];
  /* The only output is a picture in the type of `precision`. Otherwise each output's `is_float32`
   * gives its type, and the layer that writes it is a copy. */
  gboolean outputs_picture;
  GArray *arena_chunk_sizes; /* guint64 sizes of the buffers that make up the arena */
  GPtrArray *memory; /* every allocation of vkf_lowering_allocate () */
} VkfCompiledGraph;

VkfCompiledGraph *vkf_compiled_graph_new (VkfGraph *graph, VkfPrecision precision);
void vkf_compiled_graph_free (VkfCompiledGraph *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfCompiledGraph, vkf_compiled_graph_free)

/* Removes layers of the kind VKF_LAYER_NONE and layers whose output is never read. Then updates the
 * producer and the uses of every tensor. */
void vkf_compiled_graph_prune (VkfCompiledGraph *compiled);
/* Fuses adjacent layers into the convolutions, and removes the final copy to the output where the
 * layer before it can write there. Call it before planning memory. It is in fuse.c. */
void vkf_compiled_graph_fuse (VkfCompiledGraph *compiled);
/* Sets each tensor's `is_float32`. Call it between fusing and planning. It is in precision.c. */
void vkf_compiled_graph_choose_precisions (VkfCompiledGraph *compiled);
/* Chooses each tensor's layout and arena offset. No buffer of the arena exceeds `max_bytes`: a
 * larger tensor makes it fail with VKF_ERROR_NO_SPACE. It is in memory-plan.c. */
gboolean vkf_compiled_graph_plan_memory (
    VkfCompiledGraph *compiled, guint64 max_bytes, GError **error);

/* Returns the root: the outermost tensor that contains `tensor`, possibly `tensor` itself.
 * `first_plane`, if not NULL, receives the plane of the root at which `tensor` starts. */
VkfTensor *vkf_tensor_find_root (VkfTensor *tensor, gint *first_plane);

/* Returns the tensor's data type and layout as VKF_STORED_ flags. */
gint vkf_compiled_graph_get_format (const VkfCompiledGraph *compiled, const VkfTensor *tensor);
guint64 vkf_compiled_graph_get_bytes (const VkfCompiledGraph *compiled, const VkfTensor *tensor);
guint64 vkf_compiled_graph_get_arena_bytes (const VkfCompiledGraph *compiled);

/* Returns the n-th layer. Adding or pruning layers invalidates the pointer. */
static inline VkfLayer *
vkf_compiled_graph_layer (const VkfCompiledGraph *compiled, guint n)
{
  return &g_array_index (compiled->layers, VkfLayer, n);
}

/* Such a layer can run on cooperative matrices only if its inputs are packed float16. */
static inline gboolean
vkf_layer_multiplies_matrices (const VkfLayer *layer)
{
  return layer->kind == VKF_LAYER_CONV || layer->kind == VKF_LAYER_MATMUL;
}

static inline gint64
vkf_divide_up (gint64 number, gint64 divisor)
{
  return (number + divisor - 1) / divisor;
}

static inline gint
vkf_extent_planes (VkfExtent extent)
{
  return (gint) vkf_divide_up (extent.channels, VKF_LANES);
}

static inline gint64
vkf_extent_pixels (VkfExtent extent)
{
  return (gint64) extent.width * extent.height;
}

static inline gint64
vkf_extent_count (VkfExtent extent)
{
  return vkf_extent_pixels (extent) * extent.channels;
}

static inline gboolean
vkf_extent_is_equal (VkfExtent a, VkfExtent b)
{
  return a.width == b.width && a.height == b.height && a.channels == b.channels;
}
