/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Prints what pipelines and applications rely on: elements, caps, properties and metas. */

#include <gst/check/gstharness.h>
#include <gst/gst.h>
#include <gst/video/video.h>

static void
print_value (const gchar *label, const GValue *value)
{
  g_autofree gchar *text = NULL;

  if (G_VALUE_HOLDS_DOUBLE (value))
    text = g_strdup_printf ("%g", g_value_get_double (value));
  else if (G_VALUE_HOLDS_FLAGS (value))
    text = g_strdup_printf ("%u", g_value_get_flags (value));
  else if (GST_VALUE_HOLDS_ARRAY (value))
    text = g_strdup_printf ("%u values", gst_value_array_get_size (value));
  else
    text = gst_value_serialize (value);
  g_print ("%s%s", label, text);
}

static void
print_range (GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_INT (spec))
    g_print (" %d..%d", G_PARAM_SPEC_INT (spec)->minimum, G_PARAM_SPEC_INT (spec)->maximum);
  else if (G_IS_PARAM_SPEC_UINT (spec))
    g_print (" %u..%u", G_PARAM_SPEC_UINT (spec)->minimum, G_PARAM_SPEC_UINT (spec)->maximum);
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    g_print (" %g..%g", G_PARAM_SPEC_DOUBLE (spec)->minimum, G_PARAM_SPEC_DOUBLE (spec)->maximum);
}

static void
print_choices (GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_ENUM (spec)) {
    for (const GEnumValue *v = G_PARAM_SPEC_ENUM (spec)->enum_class->values; v->value_nick; v++)
      g_print ("    %d %s\n", v->value, v->value_nick);
  } else if (G_IS_PARAM_SPEC_FLAGS (spec)) {
    for (const GFlagsValue *v = G_PARAM_SPEC_FLAGS (spec)->flags_class->values; v->value_nick; v++)
      g_print ("    %u %s\n", v->value, v->value_nick);
  }
}

static void
print_property (GstElement *element, GParamSpec *spec)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), spec->name, &value);
  g_print ("  property %s: %s", spec->name, g_type_name (spec->value_type));
  print_range (spec);
  print_value (", default ", &value);
  g_print ("%s%s%s\n", spec->flags & G_PARAM_WRITABLE ? "" : ", read-only",
      spec->flags & GST_PARAM_MUTABLE_PLAYING ? ", mutable while playing" : "",
      spec->flags & GST_PARAM_CONTROLLABLE ? ", controllable" : "");
  print_choices (spec);
}

static gint
compare_properties (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (((const GParamSpec *) a)->name, ((const GParamSpec *) b)->name);
}

static void
print_properties (GstElement *element)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);
  g_autoptr (GList) sorted = NULL;

  for (guint i = 0; i < count; i++) {
    if (specs[i]->owner_type != GST_TYPE_OBJECT)
      sorted = g_list_insert_sorted (sorted, specs[i], compare_properties);
  }
  for (GList *item = sorted; item; item = item->next)
    print_property (element, item->data);
}

/* The listing is the same under every GStreamer. behaviour/negotiation.c looks for these. */
static void
drop_formats_after_1_22 (GstStructure *structure)
{
  const GValue *names = gst_structure_get_value (structure, "format");
  GValue kept = G_VALUE_INIT;

  if (!names || !GST_VALUE_HOLDS_LIST (names))
    return;
  gst_value_list_init (&kept, 0);
  for (guint i = 0; i < gst_value_list_get_size (names); i++) {
    const GValue *name = gst_value_list_get_value (names, i);

    if (g_str_has_prefix (g_value_get_string (name), "RGBA_F") ||
        gst_video_format_from_string (g_value_get_string (name)) <=
            GST_VIDEO_FORMAT_NV12_10BE_8L128)
      gst_value_list_append_value (&kept, name);
  }
  gst_structure_take_value (structure, "format", &kept);
}

static void
print_pad (GstElement *element, const gchar *name)
{
  g_autoptr (GstCaps) caps =
      gst_pad_template_get_caps (gst_element_get_pad_template (element, name));

  g_print ("  pad %s\n", name);
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (caps, i);
    g_autofree gchar *text = NULL;

    drop_formats_after_1_22 (gst_caps_get_structure (one, 0));
    text = gst_caps_to_string (one);
    /* Foreign memory depends on the build, and has tests of its own. */
    if (!strstr (text, "(memory:"))
      g_print ("    %s\n", text);
  }
}

static void
print_element (GstElementFactory *factory)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_create (factory, NULL));

  g_print ("element %s: %s, rank %u, %s\n", GST_OBJECT_NAME (factory), G_OBJECT_TYPE_NAME (element),
      gst_plugin_feature_get_rank (GST_PLUGIN_FEATURE (factory)),
      gst_element_factory_get_metadata (factory, GST_ELEMENT_METADATA_KLASS));
  print_pad (element, "sink");
  print_pad (element, "src");
  print_properties (element);
  g_print ("\n");
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (GST_OBJECT_NAME (a), GST_OBJECT_NAME (b));
}

/* Looks at the meta on real output. Without `public_fields`, every field is public. */
static void
print_meta (const gchar *name, const gchar *launch, const gchar *const *public_fields)
{
  GstHarness *harness = gst_harness_new_parse (launch);
  GstBuffer *input = gst_buffer_new_wrapped (g_malloc0 (64), 64);
  g_autoptr (GstBuffer) output = NULL;
  g_autofree gchar *tags = NULL;
  GstCustomMeta *meta;
  const GstStructure *fields;

  gst_harness_set_src_caps_str (harness, "video/x-raw,format=RGBA,width=4,height=4,framerate=1/1");
  gst_buffer_add_video_region_of_interest_meta (input, "all", 0, 0, 4, 4);
  output = gst_harness_push_and_pull (harness, input);
  meta = output ? gst_buffer_get_custom_meta (output, name) : NULL;
  if (!meta)
    g_error ("%s gave no %s", launch, name);

  if (gst_meta_api_type_get_tags (meta->meta.info->api))
    tags = g_strjoinv (" ", (gchar **) gst_meta_api_type_get_tags (meta->meta.info->api));
  g_print ("meta %s: tags [%s]\n", name, tags ? tags : "");
  fields = gst_custom_meta_get_structure (meta);
  for (gint i = 0; i < gst_structure_n_fields (fields); i++) {
    const gchar *field = gst_structure_nth_field_name (fields, i);

    if (!public_fields || g_strv_contains (public_fields, field))
      g_print ("  field %s: %s\n", field,
          g_type_name (G_VALUE_TYPE (gst_structure_get_value (fields, field))));
  }
  g_print ("\n");
  gst_harness_teardown (harness);
}

int
main (int argc, char **argv)
{
  static const gchar *const tile_fields[] = { "tile", "variant", "alpha", NULL };
  GList *features;

  gst_init (&argc, &argv);
  features = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "vkfilters");
  features = g_list_sort (features, compare_names);
  for (GList *item = features; item; item = item->next)
    print_element (item->data);
  gst_plugin_feature_list_free (features);

  print_meta ("GstVkfGeometryMeta", "vkborderfill left=1", NULL);
  print_meta ("GstVkfRegionsMeta", "vkroi", NULL);
  print_meta ("GstVkfTileMeta", "vktta ! capsfilter caps=other/tensors", tile_fields);
  gst_deinit ();
  return 0;
}
