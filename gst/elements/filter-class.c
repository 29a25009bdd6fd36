/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Gives the image filters their pads, and their knowledge of metas.
 */
#include "filter-class.h"

#include "metas.h"
#include "tile-meta.h"

static gboolean
copy_metadata (GstBaseTransform *base, GstBuffer *input, GstBuffer *output)
{
  const VkfSetup *setup = &GST_VKF_IMAGE_FILTER (base)->setup;
  const VkfMetaMapping mapping = { setup->geometry,
    { setup->in.size[VKF_X], setup->in.size[VKF_Y] },
    { setup->out.size[VKF_X], setup->out.size[VKF_Y] },
    vkf_format_is_equal (&setup->in.format, &setup->out.format) &&
        vkf_transfer_is_hdr (setup->in.space.transfer) ==
            vkf_transfer_is_hdr (setup->out.space.transfer) };

  vkf_metas_map (output, input, &mapping, TRUE);
  return TRUE;
}

/* Dropping one late tile would waste the work on all the others. */
static gboolean
may_drop (GstBuffer *buffer)
{
  return gst_buffer_get_custom_meta (buffer, VKF_TILE_META) == NULL;
}

void
vkf_filter_class_setup (GstVkfImageFilterClass *klass, gint max_src_tensors)
{
  const VkfFilterRules *rules = &klass->rules;

  vkf_element_class_use_settings (G_OBJECT_CLASS (klass));
  vkf_element_class_add_pads (GST_ELEMENT_CLASS (klass),
      vkf_caps_new_template (GST_PAD_SINK, rules->runs_model ? VKF_MAX_TENSORS : 1, TRUE),
      vkf_caps_new_template (
          GST_PAD_SRC, max_src_tensors, rules->keeps_stream && !rules->runs_model));
  GST_BASE_TRANSFORM_CLASS (klass)->copy_metadata = copy_metadata;
  klass->may_drop = may_drop;
}
