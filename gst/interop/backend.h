/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interface of an interop backend, which accesses memory of another API: CUDA, OpenGL, dma-buf,
 * or the images of GStreamer's own Vulkan library.
 *
 * Shaders access only shared buffers (shared-buffer.h): Vulkan buffers that the other API can
 * access too. A job is the Vulkan work that an element submits for one GstBuffer. Unless noted, the
 * streaming thread calls these functions, and not between vkf_job_begin () and vkf_job_submit ().
 */
#pragma once

#include "memory/reader.h"

/* The values of the external-memory property */
typedef enum {
  VKF_MEMORY_CUDA = 1 << 0,
  VKF_MEMORY_GL = 1 << 1,
  VKF_MEMORY_DMABUF = 1 << 2,
  VKF_MEMORY_VULKAN = 1 << 3
} VkfMemoryFlags;

typedef enum {
  VKF_TRANSFER_SHARED,
  VKF_TRANSFER_DEVICE_COPY,
  VKF_TRANSFER_HOST
} VkfTransferPath;

typedef struct VkfInteropBackend VkfInteropBackend;
typedef struct VkfSharedBuffer VkfSharedBuffer;
typedef struct VkfSharedPool VkfSharedPool;
typedef struct VkfImporter VkfImporter;

/* What a pool of output buffers is made for. It owns none of its pointers. */
typedef struct {
  GstObject *api_context;
  const GstCaps *caps;
  const VkfFrameInfo *info;
  GstBufferPool *downstream_pool; /* from the allocation query, or NULL */
} VkfOutputParams;

struct VkfInteropBackend {
  VkfMemoryFlags flag;
  const gchar *feature; /* the caps feature */

  /* ---- Caps. Any thread may call these. `device` is NULL until Vulkan is opened. ---- */

  /* Returns whether `device`, which is not NULL here, can share memory with the API. */
  gboolean (*supports) (const VkfDevice *device);
  /* Rewrites the fields of system-memory caps for `feature`. Returns FALSE if no format fits. */
  gboolean (*add_feature) (GstStructure *structure, const VkfDevice *device, gboolean is_input);
  /* Optional: the inverse of add_feature () */
  gboolean (*remove_feature) (GstStructure *structure);
  /* Optional: returns whether frames of one format and size have the same layout in both caps. */
  gboolean (*passes_through) (const GstCaps *in_caps, const GstCaps *out_caps);

  /* ---- API contexts, such as GstGLContext. These are NULL if the API has none. ---- */

  /* Returns the context of the pad's peer or of the pipeline (transfer full), or else creates one.
   * If `device` is NULL, it only searches, and may return NULL without setting `error`. */
  GstObject *(*find_context) (GstPad *pad, const VkfDevice *device, GError **error);
  /* Optional: called from GstElement::set_context (), on any thread. */
  void (*set_context) (GstElement *element, GstContext *context);
  /* Optional: called on any thread when no one has answered a peer's query for a GstContext. */
  void (*on_missing_context) (GstElement *element, const gchar *type);
  /* Gets the UUID of the context's GPU. Returns FALSE if the API does not report it. */
  gboolean (*identify) (GstObject *api_context, guint8 uuid[VKF_UUID_BYTES]);
  /* Optional: describes the context's VkDevice, which an element can adopt instead of its own. */
  VkfForeignDevice (*get_device) (GstObject *api_context);
  /* Adds the backend's pool or metas to upstream's allocation query for video. */
  void (*propose) (GstQuery *query, GstPad *pad, VkfDeviceContext *context);

  /* ---- Input ---- */

  /* Sets `view` to a Vulkan buffer with the frame. `path` starts as VKF_TRANSFER_DEVICE_COPY; set
   * VKF_TRANSFER_SHARED if no copy was made. After a failure the caller logs `error` and copies the
   * frame through host memory, unless the code is VKF_ERROR_READ, which stops the stream. */
  gboolean (*read) (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
      VkfTransferPath *path, GError **error);
  /* The memory cannot be mapped, so read () also handles staging buffers that are not shared. */
  gboolean reads_through_host;

  /* ---- Shared buffers ---- */

  gsize shared_buffer_size; /* size of the backend's struct, which extends VkfSharedBuffer */
  /* Sets `shared->mirrored` to a new Vulkan buffer of `size` bytes, whose memory the other API can
   * access too. After a failure the caller calls close_buffer (). */
  gboolean (*share_buffer) (VkfSharedBuffer *shared, gsize size, GError **error);
  /* Optional: sets up copies through the host after share_buffer () failed. Without this function,
   * such a failure is an error. */
  gboolean (*open_host_buffer) (VkfSharedBuffer *shared, gsize size, GError **error);
  /* Frees and resets the backend's members of `shared`. Any thread may call it. */
  void (*close_buffer) (VkfSharedBuffer *shared);
  /* Optional: called on any thread when an output buffer returns to its pool. */
  void (*on_release) (VkfSharedBuffer *shared);
  /* Waits until the other API has finished reading the previous output in `shared`. */
  gboolean (*reclaim_buffer) (VkfSharedBuffer *shared, GError **error);

  /* ---- Output ---- */

  /* Optional: returns the backend whose functions for shared buffers and output apply to `caps`. */
  const VkfInteropBackend *(*choose_output) (const GstCaps *caps);
  VkfTransferPath best_output_path; /* only for the debug log: the path if share_buffer () works */
  /* Sets the plane offsets and strides in `info` to those that the API needs for video. */
  gboolean (*choose_layout) (GstObject *api_context, VkfFrameInfo *info, GError **error);
  /* Optional: creates wrap ()'s `pool_data` (transfer full). */
  gpointer (*new_pool_data) (const VkfOutputParams *params);
  GDestroyNotify free_pool_data;
  /* Appends the GstMemory for a frame or one tensor to `buffer`. Takes ownership of `shared`. */
  gboolean (*wrap) (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer pool_data,
      GstBuffer *buffer, GError **error);
  /* Synchronises or copies, so that the other API reads from `buffer` what the jobs submitted so
   * far write to `shared`. `memory` is the GstMemory of `buffer` that `shared` is attached to. */
  gboolean (*hand_over) (
      VkfSharedBuffer *shared, GstBuffer *buffer, GstMemory *memory, GError **error);
};

extern const VkfInteropBackend vkf_cuda_backend, vkf_gl_backend, vkf_dmabuf_backend,
    vkf_vulkan_backend;
extern const VkfInteropBackend vkf_dmabuf_tiled_output;
