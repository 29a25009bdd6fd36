/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles a model into a session, and remembers what for.
 */
#include "session-cache.h"

gboolean
vkf_session_cache_has (const VkfSessionCache *self, const VkfSessionKey *key)
{
  const VkfSessionKey *own = &self->key;

  return key->model == own->model && vkf_size_is_equal (key->size, own->size) &&
      key->n_graphs == own->n_graphs &&
      memcmp (&key->options, &own->options, sizeof key->options) == 0 &&
      /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
      memcmp (&key->pre_post, &own->pre_post, sizeof key->pre_post) == 0;
}

gboolean
vkf_session_cache_load (
    VkfSessionCache *self, VkfDeviceContext *context, const VkfSessionKey *key, GError **error)
{
  guint64 max_bytes = vkf_session_max_bytes (vkf_device_context_get_device (context));
  g_autoptr (GPtrArray) graphs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_compiled_graph_free);

  /* Free the old session and wait for the GPU, so that two sessions never hold memory at once. */
  vkf_session_cache_clear (self);
  vkf_device_context_drain (context);
  for (gint transposed = 0; transposed < key->n_graphs; transposed++) {
    VkfCompiledGraph *compiled = vkf_model_lower (key->model,
        (gint[]){ key->size[transposed], key->size[!transposed] }, key->pre_post, max_bytes, error);

    if (!compiled)
      return FALSE;
    g_ptr_array_add (graphs, compiled);
  }
  self->session =
      vkf_session_new (context, (gconstpointer) graphs->pdata, graphs->len, &key->options, error);
  if (!self->session)
    return FALSE;
  self->key = *key;
  vkf_model_ref (key->model);
  return TRUE;
}

void
vkf_session_cache_clear (VkfSessionCache *self)
{
  g_clear_pointer (&self->session, vkf_session_free);
  g_clear_pointer (&self->key.model, vkf_model_unref);
}
