/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs models on the GPU without pre- or post-processing, for the Python tests in this folder. Each
 * line of stdin has these tab-separated fields: the model's path, the precision, the path of the
 * raw float32 input, the input's comma-separated shape, the path for the output, and "first" or
 * "all". With "all", every output is written, one after the other, as vknetwork's tensors are.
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
  WHICH_OUTPUTS,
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

/* Writes the outputs as float32, and returns their shapes, separated by semicolons. */
static gchar *
write_outputs (VkfDeviceContext *context, const VkfCompiledGraph *compiled,
    const VkfSessionCall *call, const gchar *path)
{
  g_autoptr (GArray) elements = g_array_new (FALSE, FALSE, sizeof (gfloat));
  GString *shapes = g_string_new (NULL);

  for (guint i = 0; i < compiled->n_outputs; i++) {
    const VkfValue result = { compiled->output_shapes[i], NULL,
      vkf_compiled_graph_get_format (compiled, compiled->outputs[i]) & VKF_STORED_F32
          ? VKF_DATA_FLOAT32
          : VKF_DATA_FLOAT16,
      vkf_mirrored_buffer_map (call->dst[i].mirrored, context, FALSE, NULL) };
    g_autofree gchar *sizes = vkf_indexing_describe (&result.shape);

    for (gint64 n = 0, count = vkf_value_count (&result); n < count; n++)
      g_array_append_vals (elements, &(gfloat){ (gfloat) vkf_value_read (&result, n) }, 1);
    g_string_append_printf (
        shapes, "%s%s", i > 0 ? ";" : "", result.shape.rank ? g_strdelimit (sizes, "x", ',') : "");
  }
  if (!g_file_set_contents_full (path, elements->data, elements->len * (gssize) sizeof (gfloat),
          G_FILE_SET_CONTENTS_NONE, 0666, NULL))
    g_error ("Cannot write %s", path);
  return g_string_free (shapes, FALSE);
}

static VkfCompiledGraph *
compile (VkfDeviceContext *context, gchar **fields, GError **error)
{
  const VkfIndexing shape = parse_shape (fields[SHAPE]);
  VkfPrePostProcessing pre_post = { .precision = g_str_equal (fields[PRECISION], "float32"),
    .tensor_type = VKF_PRECISION_FLOAT32 };
  g_autoptr (VkfGraph) graph = vkf_graph_load (fields[MODEL], error);

  if (!graph)
    return NULL;
  if (g_str_equal (fields[WHICH_OUTPUTS], "all")) {
    if (!vkf_graph_load_further_outputs (graph, error))
      return NULL;
    pre_post.n_tensors = vkf_graph_count_outputs (graph);
  }
  return vkf_graph_lower (graph, &shape, &pre_post,
      vkf_session_max_bytes (vkf_device_context_get_device (context)), error);
}

static gboolean
run (VkfDeviceContext *context, gchar **fields, GError **error)
{
  g_autoptr (VkfCompiledGraph) compiled = compile (context, fields, error);
  g_autoptr (VkfSession) session = NULL;
  g_autofree gchar *shapes = NULL;
  VkfJob job;
  VkfSessionCall call;

  if (compiled)
    session = vkf_session_new (context, &(const VkfCompiledGraph *){ compiled }, 1,
        &(VkfSessionOptions){ .n_images = 1 }, error);
  if (!session)
    return FALSE;

  call = (VkfSessionCall){ 0, { read_input (context, compiled, fields[INPUT]) },
    .non_finite_flag = new_mirrored (context, 4), .n_images = 1 };
  for (guint i = 0; i < compiled->n_outputs; i++)
    call.dst[i].mirrored =
        new_mirrored (context, vkf_compiled_graph_get_bytes (compiled, compiled->outputs[i]));
  vkf_job_begin (&job, context);
  vkf_session_encode (session, &job, &call);
  vkf_job_submit (&job);
  shapes = write_outputs (context, compiled, &call, fields[OUTPUT]);
  vkf_mirrored_buffer_free (call.src.mirrored);
  for (guint i = 0; i < compiled->n_outputs; i++)
    vkf_mirrored_buffer_free (call.dst[i].mirrored);
  vkf_mirrored_buffer_free (call.non_finite_flag);

  printf ("ok\t%s\t%s\t%" G_GUINT64_FORMAT "\n", shapes, vkf_session_get_kernels (session),
      vkf_compiled_graph_get_arena_bytes (compiled));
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
