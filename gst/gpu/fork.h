/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What a process knows if it was forked while a device was in use.
 *
 * It has the device's objects and locks, but not the driver's threads, so any use of them may hang.
 * Such a process gets errors, and frees nothing that belongs to a device.
 */
#pragma once

#include "error.h"

/* Called by fork () in the child, while that has one thread. It cannot be undone. */
void vkf_fork_forbid_gpu (void);

/* From any thread */
gboolean vkf_fork_allows_gpu (GError **error);
