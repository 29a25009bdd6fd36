/* SPDX-License-Identifier: LGPL-2.1-or-later
 * One element's share of a device: its work in flight, and where its first error goes.
 *
 * Each client has a completion thread, which waits for its jobs and releases what they held. That
 * runs the destructors of other elements' buffers, and a slow one must hold up nobody else.
 *
 * The element owns the client, and submits from one thread at a time. Memory holds references too,
 * and may outlive the element.
 */
#pragma once

#include "device.h"

/* Enough to keep the GPU busy while the CPU wakes up and records the next */
#define VKF_JOBS_IN_FLIGHT 4
/* A GPU takes 0.3 ms to turn to another API and back, which this many frames share. */
#define VKF_FRAMES_A_TURN 8

typedef struct VkfClient VkfClient;

/* Called once, from any thread. `lost_device` is the device's serial if it has failed as a whole,
 * and else 0. No two calls in a process overlap. */
typedef void (*VkfFailureFunc) (GstObject *owner, const GError *error, guint lost_device);

/* `device_index` and `warning` are as for vkf_adapter_choose (). `owner` is not kept alive. */
VkfClient *vkf_client_open (gint device_index, GstObject *owner, VkfFailureFunc on_failure,
    gchar **warning, GError **error);
/* For the owner: drains, ends the thread, and drops the owner's reference. */
void vkf_client_close (VkfClient *client);

/* ---- From any thread ---- */

VkfClient *vkf_client_ref (VkfClient *client);
void vkf_client_unref (VkfClient *client);

/* Both are borrowed. The name is the owner's, for the log. */
VkfDevice *vkf_client_get_device (const VkfClient *client);
const gchar *vkf_client_get_name (const VkfClient *client);

/* Reports the error, if it is the client's first. */
void vkf_client_fail (VkfClient *client, const GError *error);
/* TRUE only once the failure has been reported: it waits for a report that is under way. */
gboolean vkf_client_has_failed (VkfClient *client);
/* Whether new work can succeed, which another client's failure may also prevent */
gboolean vkf_client_is_usable (VkfClient *client);

/* ---- For the owner, without the scheduler's lock ---- */

/* Whether its jobs alternate with another API's work on the GPU, which takes more of them in flight
 */
void vkf_client_set_takes_turns (VkfClient *client, gboolean takes_turns);
/* Blocks until another job may be in flight. */
void vkf_client_make_room (VkfClient *client);
/* Returns once all that its jobs held is released, and their errors are reported. */
void vkf_client_drain (VkfClient *client);
/* Hands a submission to the completion thread. */
void vkf_client_retire_later (VkfClient *client, VkfSubmission *submission);
/* Has it also wait for a ticket that is no job's, so that it would report a failure. */
void vkf_client_watch (VkfClient *client, guint64 ticket);
