/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records one submission: brings bytes to the side that needs them, and orders commands.
 */
#pragma once

#include "interface.h"
#include "scheduler.h"

/* The same bytes on the host, on the device, or on both. Guarded by the queue's lock. */
typedef struct {
  VkfLocation home; /* where results are delivered */
  gsize start; /* bytes before it belong to someone else, on an imported page */
  gsize size; /* those included */
  VkfBlock *blocks[2]; /* by side; the one away from home is made when needed */
  gboolean valid[2];
  gboolean unflushed; /* the CPU has written */
  gboolean uninvalidated; /* the GPU has written to the host side */
  guint write_maps;
  gboolean is_frame; /* as opposed to constants, whose moves are not logged */
} VkfStorage;

/* Takes the block, whose side becomes the home. */
void vkf_storage_init (VkfStorage *storage, VkfBlock *block, gsize size);
void vkf_storage_clear (VkfStorage *storage);

typedef enum {
  VKF_ACCESS_READ = 1 << 0,
  VKF_ACCESS_WRITE = 1 << 1, /* without READ, earlier contents may be lost */
  VKF_ACCESS_OVER_PCIE = 1 << 2, /* the shader may reach into host memory instead of copying */
  VKF_ACCESS_CLEAR = 1 << 3, /* bytes that are never written must be zero */
  VKF_ACCESS_ALONGSIDE = 1 << 4 /* the last dispatch wrote here too, but other bytes */
} VkfAccess;

#define VKF_MAX_USES 8

typedef struct {
  VkfBlock *block;
  gboolean writes;
  gboolean alongside;
} VkfUse;

/* After a first error all calls do nothing, so only the end of a job needs checking. */
typedef struct {
  VkfDevice *device;
  VkfClient *client;
  VkfBatch *batch;
  VkCommandBuffer commands;
  GError *error;
  gboolean wrote_to_host;
  VkfUse uses[VKF_MAX_USES]; /* of the next dispatch */
  guint n_uses;
} VkfJob;

/* Waits for room among the client's jobs, and takes the queue's lock until the job ends. */
void vkf_job_begin (VkfJob *job, VkfClient *client);
/* Does not wait. Errors go to the client. */
gboolean vkf_job_submit (VkfJob *job);

/* Declares what the next dispatch does to `storage`, and returns the block to do it to. */
VkfBlock *vkf_job_use (VkfJob *job, VkfStorage *storage, VkfAccess access);
/* Brings a result to its home. */
void vkf_job_deliver (VkfJob *job, VkfStorage *storage);
/* Keeps a buffer from being reused until the GPU is done; call it before using its memory. */
void vkf_job_hold_buffer (VkfJob *job, GstBuffer *buffer);

typedef struct {
  VkPipeline pipeline;
  VkDescriptorSet descriptors;
  VkfArguments arguments;
  guint32 groups[3];
  guint64 work; /* in taps, for the whole dispatch */
} VkfDispatch;

void vkf_job_dispatch (VkfJob *job, const VkfDispatch *dispatch);

/* Copies the device side to the host and waits for that, unless it is there or on its way. */
gboolean vkf_storage_download (VkfStorage *storage, VkfClient *client, GError **error);
