/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Keeps a model's session (the model, compiled for the GPU) for as long as nothing changes that the
 * session depends on. Only one thread may use a cache at a time.
 */
#pragma once

#include "format/format.h"
#include "nn/model.h"
#include "session.h"

/* Everything that a session depends on */
typedef struct {
  VkfModel *model;
  gint size[2];
  gint n_graphs; /* 2 adds a graph for the transposed size */
  VkfSessionOptions options;
  VkfPrePostProcessing pre_post;
} VkfSessionKey;

/* Initialise it to zero. */
typedef struct {
  VkfSessionKey key; /* holds a reference to the model */
  VkfSession *session;
} VkfSessionCache;

gboolean vkf_session_cache_has (const VkfSessionCache *cache, const VkfSessionKey *key);
/* Replaces the session. Not to be called while recording a VkfJob. A failure empties the cache. */
gboolean vkf_session_cache_load (
    VkfSessionCache *cache, VkfDeviceContext *context, const VkfSessionKey *key, GError **error);
void vkf_session_cache_clear (VkfSessionCache *cache);

/* Returns the VKF_TYPE_* of floating-point samples. */
static inline gint
vkf_precision_get_sample_type (VkfPrecision precision)
{
  return precision == VKF_PRECISION_FLOAT32 ? VKF_TYPE_F32 : VKF_TYPE_F16;
}
