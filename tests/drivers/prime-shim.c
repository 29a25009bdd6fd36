/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A library that is preloaded ahead of a no-op kernel driver, and adds the requests that import and
 * export dma-bufs. An exported dma-buf is an empty file, and any file can be imported.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <drm.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than any buffer of the tests needs. The size of the exported buffer object is not known. */
#define FILE_BYTES (64 << 20)
/* The no-op drivers give out lower handles. Mesa's index arrays with them, so they stay small. */
#define FIRST_HANDLE (1U << 24)
#define N_HANDLES (1U << 16)

static int
export_buffer (struct drm_prime_handle *prime)
{
  prime->fd = memfd_create ("exported", MFD_CLOEXEC);
  return prime->fd < 0 ? -1 : ftruncate (prime->fd, FILE_BYTES);
}

/* As in the kernel, the same dma-buf always gets the same handle. */
static int
import_buffer (struct drm_prime_handle *prime)
{
  struct stat status;

  if (fstat (prime->fd, &status) != 0)
    return -1;
  prime->handle = FIRST_HANDLE + (unsigned) (status.st_ino % N_HANDLES);
  return 0;
}

int
ioctl (int fd, unsigned long request, ...)
{
  int (*next) (int, unsigned long, ...) = dlsym (RTLD_NEXT, "ioctl");
  va_list arguments;
  void *argument;

  va_start (arguments, request);
  argument = va_arg (arguments, void *);
  va_end (arguments);
  if (request == DRM_IOCTL_PRIME_HANDLE_TO_FD)
    return export_buffer (argument);
  if (request == DRM_IOCTL_PRIME_FD_TO_HANDLE)
    return import_buffer (argument);
  if (request == DRM_IOCTL_GEM_CLOSE && ((struct drm_gem_close *) argument)->handle >= FIRST_HANDLE)
    return 0;
  return next (fd, request, argument);
}
