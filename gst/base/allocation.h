/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Both ends of the allocation query. They run on the streaming thread, and borrow their arguments.
 */
#pragma once

#include "exec/image-kernel.h"
#include "gpu/client.h"

/* Offers upstream memory that the client's GPU reads directly. */
gboolean vkf_allocation_propose (GstQuery *query, VkfClient *client, gboolean takes_crop_meta);

/* Asks the pad's peer where it wants frames. FALSE, with nothing set, while flushing. */
gboolean vkf_allocation_ask (
    GstPad *pad, GstCaps *caps, VkfTarget *target, gboolean *takes_video_meta);
