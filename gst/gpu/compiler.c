/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles one element's compute pipelines in a GThreadPool, which exists only while there is work.
 */
#include "compiler.h"

struct VkfCompiler {
  VkfPipelines *pipelines;
  GThreadPool *threads; /* NULL unless something has been requested since the last wait */
  GHashTable *requested; /* each VkfPipeline that was pushed to `threads` */
  GError *error; /* the first failure; atomic */
};

VkfCompiler *
vkf_compiler_new (VkfPipelines *pipelines)
{
  VkfCompiler *self = g_new (VkfCompiler, 1);

  *self = (VkfCompiler){ pipelines, .requested = g_hash_table_new (NULL, NULL) };
  return self;
}

void
vkf_compiler_free (VkfCompiler *self)
{
  if (self->threads)
    g_thread_pool_free (self->threads, TRUE, TRUE);
  g_hash_table_unref (self->requested);
  g_clear_error (&self->error);
  g_free (self);
}

static void
compile (gpointer pipeline, gpointer data)
{
  VkfCompiler *self = data;
  GError *error = NULL;

  if (!vkf_pipeline_compile (pipeline, &error) &&
      !g_atomic_pointer_compare_and_exchange (&self->error, NULL, error))
    g_error_free (error);
}

const VkPipeline *
vkf_compiler_request (VkfCompiler *self, const VkfKernel *kernel, const gint32 *constants)
{
  VkfPipeline *pipeline = vkf_pipelines_find (self->pipelines, kernel, constants);

  if (!vkf_pipeline_is_compiled (pipeline) && g_hash_table_add (self->requested, pipeline)) {
    if (!self->threads)
      self->threads =
          g_thread_pool_new (compile, self, (gint) g_get_num_processors (), FALSE, NULL);
    g_thread_pool_push (self->threads, pipeline, NULL);
  }
  return vkf_pipeline_get_handle (pipeline);
}

gboolean
vkf_compiler_wait (VkfCompiler *self, GError **error)
{
  const GError *failure;

  if (self->threads) {
    g_thread_pool_free (g_steal_pointer (&self->threads), FALSE, TRUE);
    g_hash_table_remove_all (self->requested);
  }
  failure = g_atomic_pointer_get (&self->error);
  if (failure)
    g_propagate_error (error, g_error_copy (failure));
  return !failure;
}
