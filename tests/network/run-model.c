/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs models on the GPU without pre- or post-processing, for the Python tests in this folder. Each
 * line of stdin has these tab-separated fields: the model's path, the precision, the path of the
 * raw float32 input, the input's comma-separated shape, and the path for the output.
 */
#include <stdio.h>

#include "infer/session.h"
#include "nn/import/import.h"
#include "nn/lower.h"

enum {
  MODEL,
  PRECISION,
  INPUT,
  SHAPE,
  OUTPUT,
  N_FIELDS
};

static void
abort_on_failure (GstObject *owner, const GError *error, guint lost_device)
{
  g_error ("%s", error->message);
}

static VkfIndexing
parse_shape (const gchar *text)
{
  g_auto (GStrv) sizes = g_strsplit (text, ",", VKF_MAX_RANK);
  VkfIndexing shape = { (gint) g_strv_length (sizes) };

  for (gint axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = g_ascii_strtoll (sizes[axis], NULL, 10);
  return shape;
}

static VkfMirroredBuffer *
new_mirrored (VkfDeviceContext *context, gsize size)
{
  return vkf_mirrored_buffer_new (
      vkf_device_context_get_device (context), VKF_ON_HOST, size, FALSE, NULL);
}

static VkfMirroredBuffer *
read_input (VkfDeviceContext *context, const VkfCompiledGraph *compiled, const gchar *path)
{
  VkfMirroredBuffer *mirrored =
      new_mirrored (context, vkf_compiled_graph_get_bytes (compiled, compiled->input));
  gpointer elements = vkf_mirrored_buffer_map (mirrored, context, TRUE, NULL);
  g_autofree gfloat *input = NULL;
  gsize size;

  if (!g_file_get_contents (path, (gchar **) &input, &size, NULL))
    g_error ("Cannot read %s", path);
  if (compiled->precision == VKF_PRECISION_FLOAT32)
    memcpy (elements, input, size);
  else
    for (gsize n = 0; n < size / sizeof *input; n++)
      ((guint16 *) elements)[n] = vkf_float_to_half (input[n]);
  vkf_mirrored_buffer_unmap (mirrored, TRUE);
  return mirrored;
}

static void
write_output (VkfDeviceContext *context, const VkfCompiledGraph *compiled,
    VkfMirroredBuffer *mirrored, const gchar *path)
{
  const VkfValue result = { compiled->output_shape, NULL,
    compiled->precision == VKF_PRECISION_FLOAT32 ? VKF_DATA_FLOAT32 : VKF_DATA_FLOAT16,
    vkf_mirrored_buffer_map (mirrored, context, FALSE, NULL) };
  gint64 count = vkf_value_count (&result);
  g_autofree gfloat *elements = g_new (gfloat, count);

  for (gint64 n = 0; n < count; n++)
    elements[n] = (gfloat) vkf_value_read (&result, n);
  if (!g_file_set_contents_full (path, (gchar *) elements, count * (gssize) sizeof *elements,
          G_FILE_SET_CONTENTS_NONE, 0666, NULL))
    g_error ("Cannot write %s", path);
}

static gboolean
run (VkfDeviceContext *context, gchar **fields, GError **error)
{
  const VkfIndexing shape = parse_shape (fields[SHAPE]);
  const VkfPrePostProcessing pre_post = { .precision = g_str_equal (fields[PRECISION], "float32") };
  g_autoptr (VkfGraph) graph = vkf_graph_load (fields[MODEL], error);
  g_autoptr (VkfCompiledGraph) compiled = NULL;
  g_autoptr (VkfSession) session = NULL;
  g_autofree gchar *sizes = NULL;
  VkfJob job;
  VkfSessionCall call;

  if (graph)
    compiled = vkf_graph_lower (graph, &shape, &pre_post,
        vkf_session_max_bytes (vkf_device_context_get_device (context)), error);
  if (compiled)
    session = vkf_session_new (context, &(const VkfCompiledGraph *){ compiled }, 1, FALSE, error);
  if (!session)
    return FALSE;

  call = (VkfSessionCall){ 0, { read_input (context, compiled, fields[INPUT]) },
    { new_mirrored (context, vkf_compiled_graph_get_bytes (compiled, compiled->output)) },
    new_mirrored (context, 4) };
  vkf_job_begin (&job, context);
  vkf_session_encode (session, &job, &call);
  vkf_job_submit (&job);
  write_output (context, compiled, call.dst.mirrored, fields[OUTPUT]);
  vkf_mirrored_buffer_free (call.src.mirrored);
  vkf_mirrored_buffer_free (call.dst.mirrored);
  vkf_mirrored_buffer_free (call.non_finite_flag);

  sizes =
      compiled->output_shape.rank ? vkf_indexing_describe (&compiled->output_shape) : g_strdup ("");
  printf ("ok\t%s\t%s\t%" G_GUINT64_FORMAT "\n", g_strdelimit (sizes, "x", ','),
      vkf_session_get_kernels (session), vkf_compiled_graph_get_arena_bytes (compiled));
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GstObject) owner = NULL;
  g_autofree gchar *warning = NULL;
  VkfDeviceContext *context;
  gchar line[16384];

  gst_init (&argc, &argv);
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  vkf_debug_init ();
  owner = gst_object_ref_sink (gst_bin_new (NULL));
  context = vkf_device_context_open (
      vkf_device_acquire (-1, &warning, NULL), owner, abort_on_failure, NULL);
  if (!context)
    g_error ("There is no usable Vulkan device");

  while (fgets (line, sizeof line, stdin)) {
    g_auto (GStrv) fields = g_strsplit (g_strchomp (line), "\t", -1);
    g_autoptr (GError) error = NULL;

    if (g_strv_length (fields) != N_FIELDS)
      g_error ("A request has %d fields", N_FIELDS);
    if (!run (context, fields, &error))
      printf ("error\t%s\n", g_strdelimit (error->message, "\r\n", ' '));
    fflush (stdout);
  }
  vkf_device_context_close (context);
  return 0;
}
