/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Waits for the implicit fences of a dma-buf with poll ().
 */
#include "fences.h"

#include <errno.h>
#include <poll.h>

#include "error.h"

/* Linux guarantees that dma-buf fences signal, and resets a hung GPU well before this timeout. */
#define FENCE_TIMEOUT_S 30

gboolean
vkf_dmabuf_wait (gint fd, gboolean to_write, GError **error)
{
  struct pollfd fence = { fd, to_write ? POLLOUT : POLLIN };
  gint n_ready;

  while ((n_ready = poll (&fence, 1, FENCE_TIMEOUT_S * 1000)) < 0 && errno == EINTR)
    continue;
  return (n_ready == 1 && (fence.revents & fence.events)) ||
      vkf_refuse (
          error, VKF_ERROR_READ, "A dma-buf is closed, or was busy for %d s", FENCE_TIMEOUT_S);
}
