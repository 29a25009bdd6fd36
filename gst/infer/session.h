/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A session holds compiled graphs on a device: their weights, a dispatch for each layer, and one
 * arena of tensor memory that all graphs share, since only one graph runs at a time. One thread at
 * a time may use it. It may be freed while the GPU runs it, but not after its VkfDeviceContext.
 */
#pragma once

#include "gpu/dispatch-list.h"
#include "nn/compiled-graph.h"

typedef struct VkfSession VkfSession;

/* Returns the byte limit of a tensor or of one buffer of the arena, for compiling a graph. */
guint64 vkf_session_max_bytes (const VkfDevice *device);
/* Returns why float16 convolutions cannot use cooperative matrices, or NULL if they can. */
const gchar *vkf_session_why_direct (const VkfDevice *device);

typedef struct {
  /* A call's `non_finite_flag` is also set for NaN or infinity that a later layer hides. */
  gboolean finds_hidden_overflows;
  gint n_images; /* the images that the caller would like to run at once */
} VkfSessionOptions;

/* Not to be called while recording a VkfJob. */
VkfSession *vkf_session_new (VkfDeviceContext *context, const VkfCompiledGraph *const *graphs,
    guint n_graphs, const VkfSessionOptions *options, GError **error);
void vkf_session_free (VkfSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfSession, vkf_session_free)

/* Returns the most images of one call. It is less than was asked for if they need much memory. */
gint vkf_session_get_max_images (const VkfSession *session);
/* Returns the name of each layer's kernel, in order and separated by commas (transfer none). */
const gchar *vkf_session_get_kernels (const VkfSession *session);

typedef struct {
  guint graph_index;
  VkfBinding src; /* planar, in the graph's precision */
  VkfBinding dst[VKF_MAX_OUTPUTS]; /* for each of VkfCompiledGraph.outputs */
  VkfMirroredBuffer *non_finite_flag; /* 32 bits, set if an output has NaN or infinity */
  gint n_images; /* they follow each other without padding, in `src` and in each of `dst` */
} VkfSessionCall;

void vkf_session_encode (VkfSession *session, VkfJob *job, const VkfSessionCall *call);
