/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Keeps the same bytes in a host-visible and a device-local buffer. Chooses which of the two a
 * shader accesses, and records the uploads and downloads that keep that one up to date. They go
 * into a job (the GPU work for one GstBuffer). While it records, a job holds the device-wide lock
 * of VkfScheduler, which also guards the fields of VkfMirroredBuffer.
 */
#include "mirrored-buffer.h"

#include "fork.h"
#include "host-import.h"

#define GST_CAT_DEFAULT vkf_memory_debug

struct VkfMirroredBuffer {
  VkfDevice *device;
  VkfLocation home; /* the buffer that vkf_mirrored_buffer_sync_home () brings up to date */
  gsize start; /* where the data starts; imported host memory begins earlier, at a page boundary */
  gsize size; /* including the bytes before `start` */
  gboolean is_frame;

  VkfGpuBuffer *buffers[2]; /* indexed by VkfLocation; allocated on demand */
  gboolean is_current[2];
  gboolean needs_flush; /* the CPU has written to the host buffer */
  gboolean needs_invalidate; /* the GPU has written to the host buffer */
  guint write_maps;
};

/* Takes ownership of `buffer`. */
static VkfMirroredBuffer *
mirrored_new (VkfDevice *device, VkfGpuBuffer *buffer, gsize start, gsize size, gboolean is_frame)
{
  VkfMirroredBuffer *self = g_new (VkfMirroredBuffer, 1);

  *self = (VkfMirroredBuffer){ device, buffer->location, start, size, is_frame };
  self->buffers[self->home] = buffer;
  self->is_current[self->home] = TRUE;
  return self;
}

VkfMirroredBuffer *
vkf_mirrored_buffer_new (
    VkfDevice *device, VkfLocation home, gsize size, gboolean is_frame, GError **error)
{
  VkfGpuBuffer *buffer = vkf_gpu_buffer_new (device->heap, home, size, error);

  return buffer ? mirrored_new (device, buffer, 0, size, is_frame) : NULL;
}

VkfMirroredBuffer *
vkf_mirrored_buffer_import (VkfDevice *device, gpointer data, gsize size, gsize *start)
{
  VkfGpuBuffer *buffer = vkf_gpu_buffer_import (device->heap, data, size);

  if (!buffer)
    return NULL;
  *start = (gsize) ((guint8 *) data - buffer->data);
  return mirrored_new (device, buffer, *start, *start + size, TRUE);
}

VkfMirroredBuffer *
vkf_mirrored_buffer_new_shared (VkfDevice *device, VkfGpuBuffer *buffer)
{
  return mirrored_new (device, buffer, 0, buffer->size, TRUE);
}

void
vkf_mirrored_buffer_free (VkfMirroredBuffer *self)
{
  g_clear_pointer (&self->buffers[VKF_ON_HOST], vkf_gpu_buffer_unref);
  g_clear_pointer (&self->buffers[VKF_ON_DEVICE], vkf_gpu_buffer_unref);
  g_free (self);
}

/* Allocates the buffer in `location` if there is none, and returns FALSE after an error. This may
 * drop the scheduler's lock, so read the fields of `self` only afterwards. */
static gboolean
ensure_buffer (VkfMirroredBuffer *self, VkfJob *job, VkfLocation location)
{
  VkfGpuBuffer *buffer =
      self->buffers[location] ? NULL : vkf_job_allocate (job, location, self->size);

  /* If another thread has allocated the buffer meanwhile, ours is not needed. Freeing is too slow
   * to do with the lock, so the job frees ours once the GPU has finished. */
  if (buffer && self->buffers[location])
    vkf_job_hold (job, buffer, (GDestroyNotify) vkf_gpu_buffer_unref);
  else if (buffer)
    self->buffers[location] = buffer;
  return !job->error;
}

/* Returns the buffer in `location`, with the CPU's writes flushed, or NULL after an error. */
static VkfGpuBuffer *
prepare_buffer (VkfMirroredBuffer *self, VkfJob *job, VkfLocation location, gboolean writes)
{
  if (job->error)
    return NULL;
  if (location == VKF_ON_DEVICE)
    return self->buffers[location];

  if (self->needs_flush && !vkf_gpu_buffer_flush (self->buffers[location], &job->error))
    return NULL;
  /* Flush next time too while a write mapping exists: a decoder keeps one, and may write again. */
  self->needs_flush = self->write_maps > 0;
  self->needs_invalidate |= writes;
  if (self->is_frame && !vkf_device_is_unified (self->device))
    GST_LOG ("%s %" G_GSIZE_FORMAT " bytes for %s", writes ? "download" : "upload", self->size,
        vkf_device_context_get_name (job->context));
  return self->buffers[location];
}

static void
make_current (VkfMirroredBuffer *self, VkfJob *job, VkfLocation location)
{
  VkfGpuBuffer *to, *from;

  if (!ensure_buffer (self, job, location) || self->is_current[location])
    return;
  to = prepare_buffer (self, job, location, TRUE);
  from = prepare_buffer (self, job, !location, FALSE);
  self->is_current[location] = to && from && vkf_job_copy (job, to, from, self->start, self->size);
}

static VkfLocation
choose_location (const VkfMirroredBuffer *self, VkfAccess access)
{
  if (self->home == VKF_ON_DEVICE)
    return VKF_ON_DEVICE;
  if (vkf_device_is_unified (self->device))
    return VKF_ON_HOST;
  if (!(access & VKF_ACCESS_OVER_PCIE))
    return VKF_ON_DEVICE;
  if (!(access & VKF_ACCESS_READ))
    return VKF_ON_HOST;
  if (access & VKF_ACCESS_WRITE)
    return self->is_current[VKF_ON_HOST] ? VKF_ON_HOST : VKF_ON_DEVICE;
  return self->is_current[VKF_ON_DEVICE] ? VKF_ON_DEVICE : VKF_ON_HOST;
}

void
vkf_mirrored_buffer_reserve (VkfMirroredBuffer *self, VkfJob *job, VkfAccess access)
{
  ensure_buffer (self, job, choose_location (self, access));
}

VkfUse
vkf_mirrored_buffer_use (VkfMirroredBuffer *self, VkfJob *job, VkfAccess access)
{
  VkfLocation location = choose_location (self, access);
  VkfUse use = { NULL, (access & VKF_ACCESS_WRITE) != 0, (access & VKF_ACCESS_DISJOINT) != 0 };

  if (!ensure_buffer (self, job, location))
    return use;
  if (access & VKF_ACCESS_READ)
    make_current (self, job, location);
  use.buffer = prepare_buffer (self, job, location, use.writes);
  if (!use.buffer)
    return use;

  if ((access & VKF_ACCESS_CLEAR) && !use.buffer->cleared) {
    vkf_job_zero (job, use.buffer);
    use.buffer->cleared = TRUE;
  }
  if (use.writes) {
    self->is_current[location] = TRUE;
    self->is_current[!location] = FALSE;
  }
  return use;
}

void
vkf_mirrored_buffer_sync_home (VkfMirroredBuffer *self, VkfJob *job)
{
  make_current (self, job, self->home);
}

static gboolean
download (VkfMirroredBuffer *self, VkfDeviceContext *context, GError **error)
{
  gboolean is_on_host;
  VkfJob job;

  vkf_scheduler_lock (self->device->scheduler);
  is_on_host = self->is_current[VKF_ON_HOST];
  vkf_scheduler_unlock (self->device->scheduler);
  if (is_on_host)
    return TRUE;

  vkf_job_begin_blocking (&job, context);
  make_current (self, &job, VKF_ON_HOST);
  return vkf_job_submit_and_wait (&job, error);
}

guint8 *
vkf_mirrored_buffer_map (
    VkfMirroredBuffer *self, VkfDeviceContext *context, gboolean writes, GError **error)
{
  VkfScheduler *scheduler = self->device->scheduler;
  VkfGpuBuffer *host;
  guint64 timeline_value;
  gboolean ready;

  if (!vkf_fork_allows_gpu (error) || !download (self, context, error))
    return NULL;

  vkf_scheduler_lock (scheduler);
  host = self->buffers[VKF_ON_HOST];
  timeline_value = writes ? host->last_use.timeline_value : host->last_write.timeline_value;
  vkf_scheduler_unlock (scheduler);
  if (!vkf_scheduler_wait (scheduler, timeline_value, error))
    return NULL;

  vkf_scheduler_lock (scheduler);
  ready = !self->needs_invalidate || vkf_gpu_buffer_invalidate (host, error);
  self->needs_invalidate = !ready;
  if (ready && writes) {
    self->write_maps++;
    self->needs_flush = TRUE;
    self->is_current[VKF_ON_DEVICE] = FALSE;
    host->cleared = FALSE;
  }
  vkf_scheduler_unlock (scheduler);
  return ready ? host->data : NULL;
}

gboolean
vkf_mirrored_buffer_wait (VkfMirroredBuffer *self, GError **error)
{
  VkfScheduler *scheduler = self->device->scheduler;
  guint64 timeline_value;

  vkf_scheduler_lock (scheduler);
  timeline_value = self->buffers[self->home]->last_write.timeline_value;
  vkf_scheduler_unlock (scheduler);
  return vkf_scheduler_wait (scheduler, timeline_value, error);
}

/* Marks the device buffer as out of date, unless it holds the only current bytes because a shader
 * has written to it. Call with the scheduler's lock. */
static void
forget_upload (VkfMirroredBuffer *self)
{
  if (self->is_current[VKF_ON_HOST])
    self->is_current[VKF_ON_DEVICE] = FALSE;
}

void
vkf_mirrored_buffer_unmap (VkfMirroredBuffer *self, gboolean writes)
{
  if (!writes || !vkf_fork_allows_gpu (NULL))
    return;
  vkf_scheduler_lock (self->device->scheduler);
  self->write_maps--;
  forget_upload (self);
  vkf_scheduler_unlock (self->device->scheduler);
}

void
vkf_mirrored_buffer_expect_new_frame (VkfMirroredBuffer *self)
{
  vkf_scheduler_lock (self->device->scheduler);
  if (self->write_maps > 0 || self->buffers[self->home]->handle_type == VKF_HANDLE_HOST_POINTER)
    forget_upload (self);
  vkf_scheduler_unlock (self->device->scheduler);
}
