/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tells a state dict's architecture from the names of its tensors, and has its graph built.
 */
#include "architectures.h"

#include "builder.h"
#include "error.h"

static const VkfArchitecture *const architectures[] = { &vkf_compact_architecture,
  &vkf_esrgan_architecture, &vkf_span_architecture, &vkf_plksr_architecture,
  &vkf_real_plksr_architecture, &vkf_real_cugan_architecture };

static gboolean
is_recognized (VkfBuilder *builder, const VkfArchitecture *architecture)
{
  for (guint i = 0; i < G_N_ELEMENTS (architecture->layers) && architecture->layers[i]; i++)
    if (vkf_builder_has_layer (builder, architecture->layers[i]))
      return TRUE;
  return FALSE;
}

gboolean
vkf_architecture_build (VkfGraph *graph, GTree *tensors, GError **error)
{
  g_autoptr (VkfBuilder) builder = vkf_builder_new (graph, tensors);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (architectures); i++) {
    if (is_recognized (builder, architectures[i]))
      return vkf_builder_run (builder, architectures[i], error);
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", architectures[i]->name);
  }
  return vkf_refuse_format (error,
      "The weights are of none of the supported architectures (%s). "
      "Turn other models into ONNX with export-onnx.py from the examples",
      names->str);
}
