/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A list of compute dispatches that is built once, and encoded (recorded) for each frame into a
 * job, which is the GPU work for one GstBuffer (job.h).
 *
 * Building does the slow work: it compiles pipelines, stores uniforms and tables (a storage buffer
 * of data such as filter weights), and allocates scratch buffers. A dispatch names its operands,
 * the buffers that its shader accesses by device address, by binding index. That is an index into
 * the list's buffers, not a descriptor binding. Barriers follow from each operand's VkfAccess.
 *
 * Only one thread at a time may use a list. It may be freed while jobs that use it are in flight,
 * but not after its device context has been closed.
 */
#pragma once

#include "launch.h"
#include "mirrored-buffer.h"

typedef struct VkfDispatchList VkfDispatchList;

/* Describes a dispatch to vkf_dispatch_list_add (), which copies the data that it points to. */
typedef struct {
  const VkfKernel *kernel;
  const gint32 *constants;
  gconstpointer uniforms, tables; /* if both are empty, no descriptor set is bound */
  gsize uniform_bytes, table_bytes;
  guint bindings[VKF_MAX_OPERANDS]; /* the binding index of each of the kernel's operands */
  gsize offsets[VKF_MAX_OPERANDS]; /* byte offsets into those bindings */
  VkfLaunch launch;
} VkfDispatch;

/* If `mirrored` is NULL, operands with this binding get the address 0. */
typedef struct {
  VkfMirroredBuffer *mirrored;
  gsize offset;
} VkfBinding;

VkfDispatchList *vkf_dispatch_list_new (VkfDeviceContext *context);
void vkf_dispatch_list_free (VkfDispatchList *list);

/* Takes ownership of `mirrored`, and returns its binding index. */
guint vkf_dispatch_list_adopt (VkfDispatchList *list, VkfMirroredBuffer *mirrored);

/* These two functions are slow, so do not call them while recording a job. A scratch buffer is
 * device memory that only this list uses, and `binding` receives its binding index. */
gboolean vkf_dispatch_list_add_scratch (
    VkfDispatchList *list, gsize size, guint *binding, GError **error);
gboolean vkf_dispatch_list_add (VkfDispatchList *list, const VkfDispatch *dispatch, GError **error);

/* Returns the launch of dispatch `n`. The pointer is valid until another dispatch is added. */
VkfLaunch *vkf_dispatch_list_get_launch (VkfDispatchList *list, guint n);

/* Returns the tables of dispatch `n` as a binding, so that another list's shader can write them. */
VkfBinding vkf_dispatch_list_get_tables (VkfDispatchList *list, guint n);
/* Records a command that overwrites the start of the tables of dispatch `n` with `words`. */
void vkf_dispatch_list_write_tables (
    VkfDispatchList *list, VkfJob *job, guint n, gconstpointer words, gsize bytes);

/* Records all dispatches into `job`, with the transfers and barriers that they need. */
void vkf_dispatch_list_encode (
    VkfDispatchList *list, VkfJob *job, const VkfBinding bindings[VKF_N_CALLER_BINDINGS]);
/* Encodes the dispatches from index `first` up to, but not including, `end`. Their workgroup counts
 * along Z are multiplied by `n_images`. Dispatches that use neither `bindings` nor a descriptor set
 * are recorded once into a secondary command buffer, so do not change their VkfLaunch later. */
void vkf_dispatch_list_encode_cached (VkfDispatchList *list, VkfJob *job,
    const VkfBinding bindings[VKF_N_CALLER_BINDINGS], guint first, guint end, guint32 n_images);
