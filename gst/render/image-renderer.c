/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns passes (steps that read, filter and write an image) into a reusable list of compute
 * dispatches. A call (VkfImageCall) records that list into a job (one buffer's GPU work), with the
 * push constants, workgroup counts and access flags for that call's frames.
 */
#include "image-renderer.h"

#include "kernel-selection.h"
#include "kernels/image/computed-weights.h"
#include "plan/border.h"

#define GST_CAT_DEFAULT vkf_debug

enum {
  DST_BINDING,
  SRC_BINDING,
  FIRST_EXTRA_BINDING
};

/* A dispatch of the list, with what is needed to bind it to the frames of a call */
typedef struct {
  VkfImageDispatch dispatch; /* its lookup tables (`tables.words`) are NULL: `list` has a copy */
  guint src_binding, dst_binding;
  VkfRect in_place_rect; /* the rectangle that the dispatch modifies in place; otherwise empty */
} Entry;

struct VkfImageRenderer {
  VkfDeviceContext *context;
  VkfTarget target;
  VkfDispatchList *list;
  GPtrArray *passes; /* owns the passes that the entries point to */
  GArray *entries;
  VkfDispatchList *weight_list; /* one dispatch of vkf_computed_weights_kernel; NULL if unused */
};

VkfImageRenderer *
vkf_image_renderer_new (VkfDeviceContext *context, VkfTarget target)
{
  VkfImageRenderer *self = g_new (VkfImageRenderer, 1);

  *self = (VkfImageRenderer){ context, target, vkf_dispatch_list_new (context), vkf_passes_new (),
    g_array_new (FALSE, FALSE, sizeof (Entry)) };
  return self;
}

void
vkf_image_renderer_free (VkfImageRenderer *self)
{
  if (!self)
    return;
  vkf_dispatch_list_free (self->list);
  g_clear_pointer (&self->weight_list, vkf_dispatch_list_free);
  g_ptr_array_unref (self->passes);
  g_array_unref (self->entries);
  g_free (self);
}

static gboolean
add_entry (VkfImageRenderer *self, Entry *entry, GError **error)
{
  VkfImageDispatch *image = &entry->dispatch;
  const GArray *words = g_steal_pointer (&image->tables.words);
  g_autofree gchar *description = vkf_image_dispatch_to_string (image);
  const VkfDispatch dispatch = { image->kernel, image->specs, &image->uniforms, words->data,
    sizeof image->uniforms, words->len * sizeof (gint32),
    { entry->dst_binding, entry->src_binding, FIRST_EXTRA_BINDING, FIRST_EXTRA_BINDING + 1 } };

  GST_INFO ("%s: %s", vkf_device_context_get_name (self->context), description);
  g_array_append_val (self->entries, *entry);
  if (!vkf_dispatch_list_add (self->list, &dispatch, error))
    return FALSE;
  if (!image->pass->computed || self->weight_list)
    return TRUE;
  self->weight_list = vkf_dispatch_list_new (self->context);
  return vkf_dispatch_list_add (self->weight_list,
      &(VkfDispatch){ &vkf_computed_weights_kernel, &(gint32){ VKF_WEIGHTS_WORKGROUP_SIZE } },
      error);
}

/* Takes ownership of `passes`. If `in_place_rect` is not empty, the passes read the destination
 * instead of the source, and write only that rectangle. */
static gboolean
add_entries (VkfImageRenderer *self, GPtrArray *passes, gboolean writes_whole_frames,
    VkfRect in_place_rect, GError **error)
{
  const VkfDevice *device = vkf_device_context_get_device (self->context);
  gboolean in_place = !vkf_rect_is_empty (in_place_rect);
  const VkfKernelEnv env = { in_place ? VKF_TARGET_IN_PLACE : self->target, device->tuning,
    vkf_device_is_unified (device), vkf_device_max_workgroup_size (device),
    (gint) (vkf_device_max_shared_bytes (device) / sizeof (gint32)), writes_whole_frames };
  g_autoptr (GArray) dispatches = vkf_select_kernels (passes, &env, error);
  guint src_binding = in_place ? DST_BINDING : SRC_BINDING;

  g_ptr_array_extend_and_steal (self->passes, passes);
  for (guint i = 0; dispatches && i < dispatches->len; i++) {
    Entry entry = { g_array_index (dispatches, VkfImageDispatch, i), src_binding, DST_BINDING,
      in_place_rect };
    const VkfPass *pass = entry.dispatch.pass;

    if (pass->is_intermediate &&
        !vkf_dispatch_list_add_scratch (
            self->list, vkf_frame_info_bytes (&pass->dst), &entry.dst_binding, error))
      return FALSE;
    if (!add_entry (self, &entry, error))
      return FALSE;
    src_binding = pass->is_intermediate ? entry.dst_binding : SRC_BINDING;
  }
  return dispatches != NULL;
}

static GPtrArray *
wrap_pass (VkfPass *pass)
{
  GPtrArray *passes = vkf_passes_new ();

  g_ptr_array_add (passes, pass);
  return passes;
}

gboolean
vkf_image_renderer_add_passes (VkfImageRenderer *self, GPtrArray *passes, GError **error)
{
  return passes && add_entries (self, passes, TRUE, (VkfRect){ 0 }, error);
}

VkfImageRenderer *
vkf_image_renderer_new_for_pass (
    VkfDeviceContext *context, VkfTarget target, VkfPass *pass, GError **error)
{
  VkfImageRenderer *self = pass ? vkf_image_renderer_new (context, target) : NULL;

  if (self && !add_entries (self, wrap_pass (pass), FALSE, (VkfRect){ 0 }, error))
    g_clear_pointer (&self, vkf_image_renderer_free);
  return self;
}

gboolean
vkf_image_renderer_add_spare_row (VkfImageRenderer *self, const VkfFrameInfo *frame, GError **error)
{
  gint top = (frame->chroma_rows - 1) << frame->format.subsampling[VKF_Y];
  const VkfRect last_rows = { { 0, top }, { frame->size[VKF_X], frame->size[VKF_Y] - top } };
  const VkfPictures bottom = { frame, frame, VKF_BOTTOM_FIELD, VKF_BOTTOM_FIELD };
  const VkfGeometry unmoved = { vkf_frame_info_rect (frame), vkf_frame_info_rect (frame) };
  /* The bottom field may need one more chroma row than a progressive frame has: the spare row.
   * Copying the field onto itself with edge replication fills it from the field's previous row. */
  VkfPass *pass = vkf_frame_info_has_spare_row (frame)
      ? vkf_plan_border (&bottom, &unmoved, VKF_PADDING_REPLICATE, &(VkfBorder){ 0 }, NULL)
      : NULL;

  return !pass || add_entries (self, wrap_pass (pass), FALSE, last_rows, error);
}

/* FALSE for a dispatch that writes an intermediate picture, or that modifies its frame in place */
static gboolean
renders_dst (const Entry *entry)
{
  return entry->dst_binding == DST_BINDING && entry->src_binding != DST_BINDING;
}

gboolean
vkf_image_renderer_computes_weights (const VkfImageRenderer *self)
{
  for (guint i = 0; i < self->entries->len; i++) {
    const Entry *entry = &g_array_index (self->entries, Entry, i);

    if (renders_dst (entry) && !entry->dispatch.pass->computed)
      return FALSE;
  }
  return TRUE;
}

static void
describe_components (
    const VkfFrameInfo *picture, const VkfLayout *layout, VkfInt4 offset, VkfInt4 stride)
{
  const VkfLayout picture_layout = vkf_field_layout (picture, layout);

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    offset[c] = (gint32) picture_layout.offset[picture->format.plane[c]];
    stride[c] = picture_layout.stride[picture->format.plane[c]];
  }
  if (picture->format.has_palette)
    offset[VKF_PALETTE_OFFSET] = (gint32) picture_layout.offset[1];
}

static gint32
pack_pair (const gint pair[2])
{
  return (gint32) ((guint32) pair[VKF_X] | (guint32) pair[VKF_Y] << 16);
}

/* Without VKF_ACCESS_READ, destination bytes that the dispatch does not write may be lost. */
static VkfAccess
destination_access (const VkfPass *pass, const VkfImageCall *call)
{
  if (pass->type == VKF_PASS_FILL)
    return VKF_ACCESS_READ | VKF_ACCESS_DISJOINT;
  if (call->preserves_dst)
    return VKF_ACCESS_READ;
  if (call->first_dst_image > 0)
    return VKF_ACCESS_DISJOINT;
  return pass->dst.has_gaps ? VKF_ACCESS_CLEAR : 0;
}

static void
bind_frames (VkfLaunch *launch, const Entry *entry, const VkfImageCall *call)
{
  const VkfImageDispatch *dispatch = &entry->dispatch;
  const VkfPass *pass = dispatch->pass;
  const gint tile[] = { dispatch->specs[VKF_SPEC_TILE_WIDTH],
    dispatch->specs[VKF_SPEC_TILE_HEIGHT] };
  const VkfRect rect = vkf_rect_is_empty (call->rect)
      ? vkf_frame_info_rect (&pass->dst)
      : vkf_field_rect (pass->dst.field, call->rect);
  const VkfLayout dst_layout =
      vkf_layout_moved (&pass->dst.layout, (gssize) pass->dst.image_bytes * call->first_dst_image);
  VkfPushConstants push = {
    .origin = pack_pair (rect.origin),
    .size = pack_pair (rect.size),
    .shift_x = call->shift[VKF_X],
    .shift_y = call->shift[VKF_Y],
  };

  describe_components (&pass->src,
      entry->src_binding == SRC_BINDING ? &call->src->layout : &pass->src.layout, push.src_offset,
      push.src_stride);
  describe_components (&pass->dst, &dst_layout, push.dst_offset, push.dst_stride);
  memcpy (launch->push, &push, sizeof push);
  if (call->kernel_push)
    memcpy (
        launch->push + sizeof push, call->kernel_push, dispatch->kernel->push_bytes - sizeof push);

  launch->access[VKF_SRC_OPERAND] = dispatch->src_access;
  launch->access[VKF_DST_OPERAND] = dispatch->dst_access | destination_access (pass, call);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    launch->workgroups[d] =
        (guint32) (rect.size[d] + (d == VKF_X ? dispatch->margin : 0) + tile[d] - 1) /
        (guint32) tile[d];
  launch->workgroups[2] = (guint32) call->n_images;
  launch->work = dispatch->taps_per_pixel * (guint64) call->n_images * (guint64) rect.size[VKF_X] *
      (guint64) rect.size[VKF_Y] * VKF_WORK_PER_TAP;
}

/* Records the dispatch that fills the weight tables of entry `n`. Lowers `call->n_images` to the
 * number of images whose tables fit in the buffer. Returns VkfWeightDispatch.n_taps. */
static guint64
compute_weights (VkfImageRenderer *self, VkfJob *job, guint n, VkfImageCall *call)
{
  const VkfPass *pass = g_array_index (self->entries, Entry, n).dispatch.pass;
  const VkfWeightDispatch weights = vkf_computed_weights_pack (
      pass, call->geometries, pass->computed->is_per_image ? call->n_images : 1);
  g_autoptr (GArray) params = weights.params;
  VkfBinding bindings[VKF_N_CALLER_BINDINGS] = { vkf_dispatch_list_get_tables (self->list, n) };

  vkf_dispatch_list_write_tables (
      self->list, job, n, params->data, params->len * sizeof (VkfPackedWeightParams));
  *vkf_dispatch_list_get_launch (self->weight_list, 0) = weights.launch;
  vkf_dispatch_list_encode (self->weight_list, job, bindings);
  if (pass->computed->is_per_image)
    call->n_images = weights.n_geometries;
  return weights.n_taps;
}

gint
vkf_image_renderer_encode (VkfImageRenderer *self, VkfJob *job, const VkfImageCall *call)
{
  VkfBinding bindings[VKF_N_CALLER_BINDINGS] = { { call->dst }, { NULL }, call->extra_operands[0],
    call->extra_operands[1] };
  VkfImageCall to_dst = *call;

  if (call->src)
    bindings[SRC_BINDING] = (VkfBinding){ call->src->mirrored, call->src->offset };

  for (guint i = 0; i < self->entries->len; i++) {
    const Entry *entry = &g_array_index (self->entries, Entry, i);
    VkfLaunch *launch = vkf_dispatch_list_get_launch (self->list, i);
    guint64 n_taps = entry->dispatch.pass->computed ? compute_weights (self, job, i, &to_dst) : 0;

    if (renders_dst (entry)) {
      bind_frames (launch, entry, &to_dst);
      to_dst.preserves_dst = TRUE;
    } else {
      bind_frames (launch, entry,
          &(VkfImageCall){ call->src, .n_images = call->n_images,
              .preserves_dst = entry->dst_binding == DST_BINDING, .rect = entry->in_place_rect });
    }
    if (vkf_pass_has_weights_per_image (entry->dispatch.pass))
      launch->work = n_taps * VKF_WORK_PER_TAP;
  }
  vkf_dispatch_list_encode (self->list, job, bindings);
  return to_dst.n_images;
}

gboolean
vkf_image_renderer_run (VkfImageRenderer *self, const VkfImageCall *call)
{
  VkfJob job;

  vkf_job_begin (&job, self->context);
  vkf_view_hold (call->src, &job);
  vkf_image_renderer_encode (self, &job, call);
  vkf_mirrored_buffer_sync_home (call->dst, &job);
  return vkf_job_submit (&job);
}
