/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Loads a model, and finds its kind, layout, scale and padding by shape inference at a few sizes.
 */
#include "model.h"

#include "adapters.h"
#include "depth-map.h"
#include "error.h"
#include "format/limits.h"
#include "nn/import/import.h"

/* The two input sizes, in pixels, at which find_scale () starts probing. They are divisible by the
 * usual downsampling factors of models, and larger than the borders that models crop. */
#define FIRST_PROBE 192
#define SECOND_PROBE 384
/* The number of consecutive sizes that are tried in search of one that the model accepts. */
#define MAX_SEARCH 192
#define MAX_SCALE 64
/* The largest patch, in pixels, into which a vision transformer cuts its input. */
#define MAX_PATCH 32

/* The first input whose shapes could be inferred, and the first output for it */
typedef struct {
  gint n_channels; /* 0 if there was no such input */
  gboolean is_nhwc;
  gint fixed_size[2];
  gint64 size[2];
  VkfIndexing output;
} AcceptedInput;

/* The state of a series of probes */
typedef struct {
  gint64 budget; /* see VKF_PLANNING_BUDGET */
  gboolean is_input_nhwc;
  AcceptedInput *accepted; /* may be NULL */
  gboolean is_output_nhwc, makes_no_picture; /* set by probe () */
} Search;

/* Returns whether the model accepts an input of `size`, and if so stores the output size. */
static gboolean
probe (
    const VkfModel *self, const gint64 size[2], Search *search, gint64 out_size[2], GError **error)
{
  const gint64 channels = self->n_channels;
  VkfIndexing in = { 4, { 1, channels, size[VKF_Y], size[VKF_X] } }, out;
  g_autofree gchar *from = NULL, *to = NULL;

  if (search->is_input_nhwc)
    in = (VkfIndexing){ 4, { 1, size[VKF_Y], size[VKF_X], channels } };
  if (!vkf_graph_infer_shapes (self->graph, &in, &search->budget, &out, 1, error))
    return FALSE;
  if (search->accepted && search->accepted->n_channels == 0)
    *search->accepted = (AcceptedInput){ self->n_channels, search->is_input_nhwc,
      { self->fixed_size[VKF_X], self->fixed_size[VKF_Y] }, { size[VKF_X], size[VKF_Y] }, out };
  /* The output has the input's layout, unless its channels are not where that layout has them. */
  search->is_output_nhwc =
      search->is_input_nhwc ? out.sizes[3] == channels : out.sizes[1] != channels;
  out_size[VKF_X] = out.sizes[search->is_output_nhwc ? 2 : 3];
  out_size[VKF_Y] = out.sizes[search->is_output_nhwc ? 1 : 2];
  if (out.rank == 4 && out.sizes[0] == 1 && out.sizes[search->is_output_nhwc ? 3 : 1] == channels)
    return TRUE;
  search->makes_no_picture = TRUE;
  from = vkf_indexing_describe (&in);
  to = vkf_indexing_describe (&out);
  return vkf_refuse_format (
      error, "The model makes %s of %s, and not a picture with the same channels", to, from);
}

/* Tries square sizes from `first` upwards until the model accepts one, and stores it in `size`. An
 * axis with a fixed size keeps that size. On failure, reports the first attempt's error. */
static gboolean
probe_from (const VkfModel *self, gint64 first, Search *search, gint64 size[2], gint64 out_size[2],
    GError **error)
{
  gboolean is_fixed = self->fixed_size[VKF_X] && self->fixed_size[VKF_Y];
  g_autoptr (GError) cause = NULL;

  search->makes_no_picture = FALSE;
  for (gint extra = 0; extra < (is_fixed ? 1 : MAX_SEARCH) && (extra == 0 || search->budget > 0);
       extra++) {
    g_autoptr (GError) latest = NULL;

    for (gint d = VKF_X; d <= VKF_Y; d++)
      size[d] = self->fixed_size[d] ? self->fixed_size[d] : first + extra;
    if (probe (self, size, search, out_size, &latest))
      return TRUE;
    if (search->makes_no_picture) {
      g_propagate_error (error, g_steal_pointer (&latest));
      return FALSE;
    }
    if (!cause)
      cause = g_steal_pointer (&latest);
  }
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

/* Solves output size = scale * input size - shrinkage, by probing two input sizes. */
static gboolean
find_scale (VkfModel *self, Search *search, GError **error)
{
  gint64 *small = self->valid_size, large[2], out_small[2], out_large[2];
  gboolean is_integer = TRUE;

  if (!probe_from (self, FIRST_PROBE, search, small, out_small, error) ||
      !probe_from (self, SECOND_PROBE, search, large, out_large, error))
    return FALSE;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gint64 step = self->fixed_size[d] ? small[d] : large[d] - small[d];
    gint64 out_size = self->fixed_size[d] ? out_small[d] : out_large[d] - out_small[d];

    is_integer &= out_size % step == 0 && out_size >= step && out_size / step <= MAX_SCALE &&
        (d == VKF_X || out_size / step == self->scale);
    self->scale = (gint) (out_size / step);
    self->shrinkage[d] = self->scale * small[d] - out_small[d];
  }
  return is_integer ||
      vkf_refuse_format (error,
          "The model makes %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
          "x%" G_GINT64_FORMAT ". It must enlarge both sides by one whole factor, from 1 to %d",
          out_small[VKF_X], out_small[VKF_Y], small[VKF_X], small[VKF_Y], MAX_SCALE);
}

/* Infers the shapes for one layout of the input, and on success adapts the graph to NCHW. If the
 * file does not declare a channel count, uses the first of 3, 1 and 4 that works. */
static gboolean
try_layout (VkfModel *self, gboolean is_nhwc, AcceptedInput *accepted, GError **error)
{
  static const gint channel_counts[] = { 3, 1, 4 };
  const gint64 *declared = self->graph->input_sizes, n_channels = declared[is_nhwc ? 3 : 1];
  const gint64 height = declared[is_nhwc ? 1 : 2], width = declared[is_nhwc ? 2 : 3];
  Search search = { VKF_PLANNING_BUDGET, is_nhwc, accepted };
  g_autoptr (GError) cause = NULL;

  if (MAX (height, width) > VKF_MAX_EXTENT)
    return vkf_refuse_format (
        error, "The model's input is past the limit of %d pixels a side", VKF_MAX_EXTENT);
  self->fixed_size[VKF_X] = (gint) width;
  self->fixed_size[VKF_Y] = (gint) height;

  for (guint i = 0; i < G_N_ELEMENTS (channel_counts); i++) {
    self->n_channels = channel_counts[i];
    if ((n_channels && n_channels != self->n_channels) ||
        !find_scale (self, &search, cause ? NULL : &cause))
      continue;
    if (is_nhwc)
      vkf_graph_transpose_input (self->graph);
    if (search.is_output_nhwc)
      vkf_graph_transpose_output (self->graph);
    return TRUE;
  }
  /* Probe sizes do not depend on the video, so report a bad model, not a frame that is too big. */
  if (cause && cause->code == VKF_ERROR_NO_SPACE)
    cause->code = VKF_ERROR_FORMAT;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static gboolean
is_channel_count (gint64 size)
{
  return size == 1 || size == 3 || size == 4;
}

/* An axis whose declared size is a channel count gives the layout. If both the second and the last
 * axis could hold the channels, tries NCHW and then NHWC, and reports the error for NCHW. */
static gboolean
infer_picture (VkfModel *self, AcceptedInput *accepted, GError **error)
{
  const VkfGraph *graph = self->graph;
  const gint64 second = graph->input_sizes[1], last = graph->input_sizes[3];
  gboolean may_be_nchw = is_channel_count (second) || (!second && !is_channel_count (last));
  gboolean may_be_nhwc =
      is_channel_count (last) || (!last && !is_channel_count (second) && !graph->is_from_ncnn);
  g_autoptr (GError) cause = NULL;

  if ((graph->input_rank != 0 && graph->input_rank != 4) || graph->input_sizes[0] > 1 ||
      !(may_be_nchw || may_be_nhwc))
    return vkf_refuse_format (
        error, "The model's input must be one picture in NCHW or NHWC, with 1, 3 or 4 channels");
  if ((may_be_nchw && try_layout (self, FALSE, accepted, &cause)) ||
      (may_be_nhwc && try_layout (self, TRUE, accepted, cause ? NULL : &cause)))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

/* If `shape` is one channel with a width and a height, stores those and returns TRUE. */
static gboolean
get_mask_size (const VkfIndexing *shape, gint64 size[2])
{
  const gint last = shape->rank == 4 && shape->sizes[1] > 1 ? 2 : shape->rank - 1;

  if (shape->rank != 3 && shape->rank != 4)
    return FALSE;
  size[VKF_X] = shape->sizes[last];
  size[VKF_Y] = shape->sizes[last - 1];
  return vkf_indexing_count (shape) == size[VKF_X] * size[VKF_Y];
}

static VkfIndexing
get_input_shape (const VkfModel *self, const gint size[2])
{
  return (VkfIndexing){ 4, { 1, self->n_channels, size[VKF_Y], size[VKF_X] } };
}

/* Returns whether an input of `size`, or of the model's fixed size, gives an output of nearly the
 * input's size. Pass the size of an earlier output: a vision transformer leaves out incomplete
 * patches, and torch.onnx.export may have fixed the output's size. */
static gboolean
covers_its_input (const VkfModel *self, const gint64 size[2])
{
  gint64 budget = VKF_PLANNING_BUDGET, out_size[2];
  VkfIndexing input, output;
  gint in_size[2];

  for (gint d = VKF_X; d <= VKF_Y; d++)
    in_size[d] = self->fixed_size[d] ? self->fixed_size[d] : (gint) MIN (size[d], VKF_MAX_EXTENT);
  input = get_input_shape (self, in_size);
  return vkf_graph_infer_shapes (self->graph, &input, &budget, &output, 1, NULL) &&
      get_mask_size (&output, out_size) && ABS (in_size[VKF_X] - out_size[VKF_X]) < MAX_PATCH &&
      ABS (in_size[VKF_Y] - out_size[VKF_Y]) < MAX_PATCH;
}

/* 1xHxW and 1xHxWx1 are also shapes of a detector's boxes, so they must have the input's size. */
static gboolean
makes_mask (const VkfModel *self, const AcceptedInput *accepted)
{
  const VkfIndexing *shape = &accepted->output;
  gint64 size[2];

  if (!get_mask_size (shape, size))
    return FALSE;
  if (shape->rank == 4 && shape->sizes[1] == 1)
    return size[VKF_X] > 1 && size[VKF_Y] > 1;
  return (size[VKF_X] == accepted->size[VKF_X] && size[VKF_Y] == accepted->size[VKF_Y]) ||
      (vkf_graph_makes_depth_map (self->graph) && covers_its_input (self, size));
}

/* Completes a model that takes the input `accepted`, but makes no picture of it. */
static gboolean
infer_tensors (VkfModel *self, const AcceptedInput *accepted, GError **error)
{
  self->n_channels = accepted->n_channels;
  self->scale = 0;
  memcpy (self->fixed_size, accepted->fixed_size, sizeof self->fixed_size);
  if (!vkf_graph_load_further_outputs (self->graph, error))
    return FALSE;
  if (accepted->is_nhwc)
    vkf_graph_transpose_input (self->graph);
  self->kind = makes_mask (self, accepted) ? VKF_MODEL_MASK : VKF_MODEL_TENSORS;
  return TRUE;
}

VkfModel *
vkf_model_new (VkfGraph *graph, GError **error)
{
  g_autoptr (VkfModel) self = g_atomic_rc_box_new0 (VkfModel);
  g_autoptr (GError) cause = NULL;
  AcceptedInput accepted = { 0 };

  self->graph = vkf_graph_ref (graph);
  if (!infer_picture (self, &accepted, &cause)) {
    if (accepted.n_channels == 0) {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }
    self->why_no_picture = g_strdup (cause->message);
    return infer_tensors (self, &accepted, error) ? g_steal_pointer (&self) : NULL;
  }
  self->kind = VKF_MODEL_PICTURE;
  if (vkf_graph_is_real_cugan_residual (graph))
    vkf_graph_add_enlarged_input (graph, self->shrinkage[VKF_X] / self->scale / 2, self->scale);
  return g_steal_pointer (&self);
}

VkfModel *
vkf_model_load (const gchar *path, GError **error)
{
  g_autoptr (VkfGraph) graph = vkf_graph_load (path, error);
  VkfModel *self = graph ? vkf_model_new (graph, error) : NULL;

  if (graph && !self)
    g_prefix_error (error, "Cannot use the model %s: ", path);
  return self;
}

VkfModel *
vkf_model_ref (VkfModel *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_model (gpointer data)
{
  VkfModel *self = data;

  vkf_graph_unref (self->graph);
  g_free (self->why_no_picture);
}

void
vkf_model_unref (VkfModel *self)
{
  g_atomic_rc_box_release_full (self, clear_model);
}

gboolean
vkf_model_infer_outputs (
    const VkfModel *self, const gint size[2], VkfModelOutputs *outputs, GError **error)
{
  const VkfIndexing input = get_input_shape (self, size);
  gint64 budget = VKF_PLANNING_BUDGET, mask[2];

  outputs->count = vkf_graph_count_outputs (self->graph);
  if (!vkf_graph_infer_shapes (
          self->graph, &input, &budget, outputs->shapes, outputs->count, error)) {
    g_prefix_error (error, "The model does not take %dx%d pixels: ", size[VKF_X], size[VKF_Y]);
    return FALSE;
  }
  if (self->kind != VKF_MODEL_MASK)
    return TRUE;
  if (!get_mask_size (outputs->shapes, mask))
    return vkf_refuse_format (
        error, "The model makes no mask of %dx%d pixels", size[VKF_X], size[VKF_Y]);
  outputs->shapes[0] = vkf_indexing_dense (4, (gint64[]){ 1, 1, mask[VKF_Y], mask[VKF_X] });
  return TRUE;
}

/* Sets the padding and crop along axis `d` that make the output exactly `scale` times `in_size`. */
static gboolean
choose_padding (const VkfModel *self, gint d, gint in_size, Search *search,
    VkfPrePostProcessing *pre_post, GError **error)
{
  gint64 size[2] = { self->valid_size[VKF_X], self->valid_size[VKF_Y] }, out_size[2];
  gint64 margin = vkf_divide_up (MAX (self->shrinkage[d], 0), 2 * (gint64) self->scale);

  if (self->fixed_size[d] && self->fixed_size[d] != in_size)
    return vkf_refuse_format (error, "The model takes only a %s of %d, and not %d",
        d == VKF_X ? "width" : "height", self->fixed_size[d], in_size);
  for (gint extra = 0; extra < MAX_SEARCH; extra++) {
    g_autoptr (GError) cause = NULL;

    size[d] = in_size + 2 * margin + extra;
    if (probe (self, size, search, out_size, &cause) &&
        out_size[d] == self->scale * size[d] - self->shrinkage[d]) {
      pre_post->pad_before[d] = margin;
      pre_post->pad_after[d] = margin + extra;
      pre_post->crop[d] = self->scale * margin - self->shrinkage[d] / 2;
      pre_post->size[d] = (gint64) self->scale * in_size;
      return TRUE;
    }
    if (g_error_matches (cause, VKF_ERROR, VKF_ERROR_NO_SPACE)) {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  }
  return vkf_refuse_format (error, "The model takes no %s from %d to %d",
      d == VKF_X ? "width" : "height", in_size, in_size + MAX_SEARCH);
}

VkfCompiledGraph *
vkf_model_lower (const VkfModel *self, const gint size[2], VkfPrePostProcessing pre_post,
    guint64 max_bytes, GError **error)
{
  const VkfIndexing input = get_input_shape (self, size);
  Search search = { VKF_PLANNING_BUDGET };

  for (gint d = VKF_X; d <= VKF_Y && self->kind == VKF_MODEL_PICTURE; d++)
    if (!choose_padding (self, d, size[d], &search, &pre_post, error))
      return NULL;
  return vkf_graph_lower (self->graph, &input, &pre_post, max_bytes, error);
}
