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

/* Looking fields up by name would take most of a frame's time. So all regions are copies of one
 * structure, whose values are replaced in their order. */
typedef struct {
  const VkfRegion *region;
  const VkfPlacement *placement;
  guint next;
} Filling;

enum {
  ID,
  LABEL,
  FIRST_OF_PLACEMENT
};

#if GST_CHECK_VERSION(1, 26, 0)
typedef const GstIdStr *FieldName;
#define map_values gst_structure_map_in_place_id_str
#else
typedef GQuark FieldName;
#define map_values gst_structure_map_in_place
#endif

static gboolean
fill_value (FieldName name, GValue *value, gpointer data)
{
  Filling *self = data;
  guint field = self->next++;

  if (field == ID)
    g_value_set_int (value, self->region->id);
  else if (field == LABEL)
    g_value_set_static_string (
        value, self->region->label ? g_quark_to_string (self->region->label) : "");
  else
    vkf_placement_get_value (self->placement, field - FIRST_OF_PLACEMENT, value);
  return TRUE;
}

static GstStructure *
new_model (void)
{
  GstStructure *model =
      gst_structure_new ("region", "id", G_TYPE_INT, 0, "label", G_TYPE_STRING, NULL, NULL);

  vkf_placement_write (&(VkfPlacement){ 0 }, model);
  return model;
}

void
vkf_regions_meta_add (GstBuffer *buffer, const GArray *regions, guint first, guint count,
    const VkfPlacement *placements)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, VKF_REGIONS_META));
  g_autoptr (GstStructure) model = new_model ();
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    GstStructure *region = gst_structure_copy (model);
    GValue item = G_VALUE_INIT;

    map_values (region, fill_value,
        &(Filling){ &g_array_index (regions, VkfRegion, first + i), &placements[i] });
    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), region);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_set (fields, "count", G_TYPE_INT, count, "first", G_TYPE_INT, first, "total",
      G_TYPE_INT, regions->len, NULL);
  gst_structure_take_value (fields, "regions", &array);
}
