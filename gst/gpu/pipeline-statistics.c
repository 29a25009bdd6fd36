/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads and logs the compiler's statistics for a compute pipeline.
 */
#include "pipeline-statistics.h"

#include "debug.h"

#define GST_CAT_DEFAULT vkf_shaders_debug

#define MAX_STATISTICS 64

gboolean
vkf_pipeline_statistics_are_wanted (const gchar *const *extensions)
{
  return gst_debug_category_get_threshold (GST_CAT_DEFAULT) >= GST_LEVEL_DEBUG &&
      g_strv_contains (extensions, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
}

static gdouble
get_value (const VkPipelineExecutableStatisticKHR *statistic)
{
  switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
      return statistic->value.b32;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
      return (gdouble) statistic->value.i64;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
      return (gdouble) statistic->value.u64;
    default:
      return statistic->value.f64;
  }
}

void
vkf_pipeline_statistics_log (
    VkDevice device, VkPipeline pipeline, const VkfKernel *kernel, const gint32 *constants)
{
  PFN_vkGetPipelineExecutableStatisticsKHR get_statistics =
      (PFN_vkGetPipelineExecutableStatisticsKHR) vkGetDeviceProcAddr (
          device, "vkGetPipelineExecutableStatisticsKHR");
  const VkPipelineExecutableInfoKHR info = { VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
    .pipeline = pipeline };
  guint32 count = MAX_STATISTICS;
  g_autofree VkPipelineExecutableStatisticKHR *statistics =
      g_new0 (VkPipelineExecutableStatisticKHR, count);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint32 i = 0; i < count; i++)
    statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
  if (get_statistics (device, &info, &count, statistics) < VK_SUCCESS)
    return;
  for (guint32 i = 0; i < kernel->n_constants; i++)
    g_string_append_printf (text, "%s%d", i ? "," : "", constants[i]);
  g_string_append (text, "):");
  for (guint32 i = 0; i < count; i++)
    g_string_append_printf (text, " %s=%.0f;", statistics[i].name, get_value (&statistics[i]));
  GST_DEBUG ("%s (%s", kernel->name, text->str);
}
