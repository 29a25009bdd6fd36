/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Joins plans to the GPU: routes across the link, pipelines and arguments.
 */
#include "exec/step.h"

#include "gpu/pipeline.h"
#include "plan/workgroup.h"

#define GST_CAT_DEFAULT vkf_debug

static const gchar *const kernel_names[] = {
  [VKF_KERNEL_REMAP] = "remap",
  [VKF_KERNEL_SCALE] = "scale",
  [VKF_KERNEL_TTA] = "tta",
  [VKF_KERNEL_MERGE] = "merge",
};

/* Across a link, bytes are touched once and in whole words, or else moved by a copy. */
static gboolean
should_stage (const VkfDevice *device, const VkfPass *pass, VkfTarget target)
{
  if (!pass->staged_layers || target == VKF_TARGET_IN_PLACE || vkf_device_is_unified (device))
    return FALSE;
  return target == VKF_TARGET_HOST || pass->dst.format.step[0] > 1;
}

VkfStep *
vkf_step_new (VkfClient *client, VkfPass *pass, VkfTarget target)
{
  VkfDevice *device = client->device;
  const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
  g_autoptr (GError) error = NULL;
  VkfRoute route = {
    .in_software = vkf_device_is_software (device),
    .max_group_size =
        MIN (limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]),
  };
  VkfStep *step;

  if (!pass)
    return NULL;

  route.staged = should_stage (device, pass, target);
  step = g_new (VkfStep, 1);
  *step = (VkfStep){ .pass = pass, .src_access = VKF_ACCESS_READ, .dst_access = VKF_ACCESS_WRITE };
  if (pass->reads_whole_words || target == VKF_TARGET_IN_PLACE)
    step->src_access |= VKF_ACCESS_OVER_PCIE;
  if (target == VKF_TARGET_IN_PLACE ||
      (target == VKF_TARGET_HOST && (route.staged || pass->writes_whole_words)))
    step->dst_access |= VKF_ACCESS_OVER_PCIE;

  route.reads_and_writes_across_link = !vkf_device_is_unified (device) &&
      (step->src_access & step->dst_access & VKF_ACCESS_OVER_PCIE);
  vkf_pass_fit_route (pass, &route);

  GST_INFO ("%s: %s kernel, %s %dx%d to %s %dx%d, %" G_GUINT64_FORMAT " taps, tiles of %dx%d%s",
      client->name, kernel_names[pass->kernel], pass->src.format.name, pass->src.size[VKF_X],
      pass->src.size[VKF_Y], pass->dst.format.name, pass->dst.size[VKF_X], pass->dst.size[VKF_Y],
      pass->taps_per_pixel, pass->specs[VKF_SPEC_CHUNK_WIDTH], pass->specs[VKF_SPEC_CHUNK_HEIGHT],
      route.staged ? ", staged" : "");

  step->pipeline = vkf_pipelines_get (device->pipelines, pass->kernel, pass->specs, &error);
  if (step->pipeline)
    step->bindings = vkf_bindings_new (device, &pass->constants, pass->tables, &error);
  if (step->bindings)
    return step;
  vkf_client_fail (client, error);
  vkf_step_free (step);
  return NULL;
}

void
vkf_step_free (VkfStep *step)
{
  g_clear_pointer (&step->bindings, vkf_bindings_unref);
  vkf_pass_free (step->pass);
  g_free (step);
}

static VkfAddress
use (VkfJob *job, VkfStorage *storage, VkfAccess access)
{
  VkfBlock *block = vkf_job_use (job, storage, access);

  return block ? block->address : 0;
}

static void
describe_components (
    const VkfFormat *format, const VkfLayout *layout, VkfInt4 offset, VkfInt4 stride)
{
  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    offset[c] = (gint32) layout->offset[format->plane[c]];
    stride[c] = layout->stride[format->plane[c]];
  }
}

static void
use_operands (const VkfStep *step, VkfJob *job, const VkfCall *call, VkfArguments *args)
{
  const VkfFrameInfo *dst = &step->pass->dst;
  VkfAccess dst_access = step->dst_access;

  if (call->first_dst_image > 0)
    dst_access |= VKF_ACCESS_ALONGSIDE;
  else if (call->adds_to_dst)
    dst_access |= VKF_ACCESS_READ;
  else if (vkf_frame_info_has_gaps (dst))
    dst_access |= VKF_ACCESS_CLEAR;

  /* In place, the destination decides on which side both are. */
  args->dst = use (job, call->dst, dst_access);
  args->src = use (job, call->src->storage, step->src_access) + call->src->offset;
  if (call->sum)
    args->sum = use (job, call->sum, VKF_ACCESS_READ | VKF_ACCESS_WRITE);

  if (call->src_transposed) {
    args->transposed =
        use (job, call->src_transposed->storage, step->src_access) + call->src_transposed->offset;
    args->transposed_stride = call->src_transposed->layout.stride[0];
  }
}

static gint32
pack_pair (const gint pair[2])
{
  return (gint32) ((guint32) pair[VKF_X] | (guint32) pair[VKF_Y] << 16);
}

void
vkf_step_record (const VkfStep *step, VkfJob *job, const VkfCall *call)
{
  const VkfPass *pass = step->pass;
  VkfRect rect = call->rect.size[VKF_X] ? call->rect : vkf_frame_info_rect (&pass->dst);
  guint64 pixels = (guint64) rect.size[VKF_X] * (guint64) rect.size[VKF_Y];
  VkfDispatch dispatch = {
    .pipeline = step->pipeline,
    .descriptors = vkf_job_use_bindings (job, step->bindings),
    .arguments = {
      .src_image_stride = (gint32) pass->src.image_bytes,
      .dst_image_stride = (gint32) pass->dst.image_bytes,
      .origin = pack_pair (rect.origin),
      .size = pack_pair (rect.size),
      .shift_x = call->shift[VKF_X],
      .shift_y = call->shift[VKF_Y],
      .variants = call->variants,
    },
    .groups[2] = (guint32) call->n_images,
    .work = pass->taps_per_pixel * (guint64) call->n_images * pixels,
  };
  VkfArguments *args = &dispatch.arguments;
  const VkfLayout dst_layout =
      vkf_layout_moved (&pass->dst.layout, (gssize) pass->dst.image_bytes * call->first_dst_image);

  vkf_pass_count_groups (pass, rect.size, dispatch.groups);
  describe_components (&pass->src.format, &call->src->layout, args->src_offset, args->src_stride);
  describe_components (&pass->dst.format, &dst_layout, args->dst_offset, args->dst_stride);
  use_operands (step, job, call, args);
  vkf_job_dispatch (job, &dispatch);
}

VkfStorage *
vkf_scratch_new (VkfClient *client, gsize size)
{
  g_autoptr (GError) error = NULL;
  VkfBlock *block = vkf_block_new (client->device,
      vkf_device_is_unified (client->device) ? VKF_ON_HOST : VKF_ON_DEVICE, size, &error);
  VkfStorage *scratch;

  if (!block) {
    vkf_client_fail (client, error);
    return NULL;
  }
  scratch = g_new (VkfStorage, 1);
  vkf_storage_init (scratch, block, size);
  return scratch;
}

void
vkf_scratch_free (VkfStorage *scratch)
{
  vkf_storage_clear (scratch);
  g_free (scratch);
}

struct VkfChain {
  GPtrArray *steps;
  GPtrArray *scratch; /* the result of each step but the last */
};

static gboolean
append_if_made (GPtrArray *array, gpointer item)
{
  if (item)
    g_ptr_array_add (array, item);
  return item != NULL;
}

VkfChain *
vkf_chain_new (VkfClient *client, GPtrArray *passes, VkfTarget target)
{
  g_autoptr (GPtrArray) remaining = passes;
  VkfChain *chain;

  if (!passes)
    return NULL;

  chain = g_new (VkfChain, 1);
  chain->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_step_free);
  chain->scratch = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_scratch_free);
  while (chain && remaining->len > 0) {
    VkfPass *pass = g_ptr_array_steal_index (remaining, 0);
    gsize bytes = vkf_frame_info_bytes (&pass->dst);
    gboolean last = remaining->len == 0;

    if (!append_if_made (
            chain->steps, vkf_step_new (client, pass, last ? target : VKF_TARGET_DEVICE)) ||
        (!last && !append_if_made (chain->scratch, vkf_scratch_new (client, bytes))))
      g_clear_pointer (&chain, vkf_chain_free);
  }
  return chain;
}

void
vkf_chain_free (VkfChain *chain)
{
  g_ptr_array_unref (chain->steps);
  g_ptr_array_unref (chain->scratch);
  g_free (chain);
}

void
vkf_chain_record (const VkfChain *chain, VkfJob *job, const VkfCall *call)
{
  VkfInput src = *call->src;

  for (guint i = 0; i < chain->steps->len; i++) {
    const VkfStep *step = g_ptr_array_index (chain->steps, i);
    VkfCall own = *call;

    if (i < chain->scratch->len)
      own = (VkfCall){ .dst = g_ptr_array_index (chain->scratch, i), .n_images = call->n_images };
    own.src = &src;
    vkf_step_record (step, job, &own);
    src = (VkfInput){ .storage = own.dst, .layout = step->pass->dst.layout };
  }
}
