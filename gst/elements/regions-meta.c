/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes GstVkfRegionsMeta.
 */
#include "regions-meta.h"

void
vkf_regions_meta_register (void)
{
  /* Filters keep a meta that has no tags. */
  static const gchar *no_tags[] = { NULL };

  gst_meta_register_custom (VKF_REGIONS_META, no_tags, NULL, NULL, NULL);
}

static GstStructure *
describe_region (const VkfRegion *region, const VkfPlacement *placement)
{
  GstStructure *fields = gst_structure_new ("region", "id", G_TYPE_INT, region->id, "label",
      G_TYPE_STRING, region->label ? g_quark_to_string (region->label) : "", NULL);

  vkf_placement_write (placement, fields);
  return fields;
}

void
vkf_regions_meta_add (GstBuffer *buffer, const GArray *regions, guint first, guint count,
    const VkfPlacement *placements)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, VKF_REGIONS_META));
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    GValue item = G_VALUE_INIT;

    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE),
        describe_region (&g_array_index (regions, VkfRegion, first + i), &placements[i]));
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_set (fields, "count", G_TYPE_INT, count, "first", G_TYPE_INT, first, "total",
      G_TYPE_INT, regions->len, NULL);
  gst_structure_take_value (fields, "regions", &array);
}
