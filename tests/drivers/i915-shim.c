/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A preloaded library that plays Intel's i915 kernel driver, for which Debian has no drm-shim. It
 * lets Mesa's Vulkan driver start, allocate and compile. Submitted work is dropped, and is done at
 * once.
 *
 * VKF_TEST_I915 holds the PCI device id in hexadecimal, the number of execution units in a
 * subslice, and 1 for a card with memory of its own or else 0, as in "56a0,16,1".
 */
#define _GNU_SOURCE
#include <errno.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

#define N_SUBSLICES 6
#define MEMORY_BYTES (UINT64_C (8) << 30)
#define ADDRESS_SPACE_BYTES (UINT64_C (1) << 48)
#define PAGE_BYTES 4096
#define TIMESTAMP_HZ 19200000

/* The render node is a sparse file. A buffer object's handle is its first page in that file. */
static struct stat node_status;
static char node_path[32];
static atomic_uint n_pages = 1;

static unsigned long units_per_subslice;
static bool is_discrete;
static drmPciDeviceInfo pci_device = { .vendor_id = 0x8086 };
static drmPciBusInfo pci_bus = { .dev = 2 };
static char *node_paths[DRM_NODE_MAX] = { [DRM_NODE_RENDER] = node_path };
static drmDevice gpu = { node_paths, 1 << DRM_NODE_RENDER, DRM_BUS_PCI, .businfo.pci = &pci_bus,
  .deviceinfo.pci = &pci_device };

__attribute__ ((constructor)) static void
create_device (void)
{
  char *text = getenv ("VKF_TEST_I915");
  int fd = memfd_create ("i915", 0);

  if (!text || ftruncate (fd, (off_t) UINT32_MAX * PAGE_BYTES) != 0 ||
      fstat (fd, &node_status) != 0)
    abort ();
  snprintf (node_path, sizeof node_path, "/proc/self/fd/%d", fd);
  pci_device.device_id = (uint16_t) strtoul (text, &text, 16);
  units_per_subslice = strtoul (text + 1, &text, 10);
  is_discrete = strtoul (text + 1, NULL, 10) != 0;
}

/* ---- libdrm's list of devices ---- */

int
drmGetDevices2 (uint32_t flags, drmDevicePtr devices[], int max_devices)
{
  if (devices && max_devices > 0)
    devices[0] = &gpu;
  return 1;
}

int
drmGetDevice2 (int fd, uint32_t flags, drmDevicePtr *device)
{
  *device = &gpu;
  return 0;
}

void
drmFreeDevice (drmDevicePtr *device)
{
}

void
drmFreeDevices (drmDevicePtr devices[], int count)
{
}

/* ---- DRM_IOCTL_I915_QUERY ---- */

typedef union {
  struct drm_i915_query_topology_info topology;
  struct drm_i915_query_engine_info engines;
  struct drm_i915_query_memory_regions memory;
  char bytes[512];
} Answer;

static void *
to_pointer (uint64_t address)
{
  return (void *) (uintptr_t) address; // NOLINT(performance-no-int-to-ptr): the kernel's interface
}

/* The data is a mask of the one slice, a mask of its subslices, and masks of their units. */
static void
describe_topology (struct drm_i915_query_topology_info *topology)
{
  topology->max_slices = 1;
  topology->max_subslices = N_SUBSLICES;
  topology->max_eus_per_subslice = (uint16_t) units_per_subslice;
  topology->subslice_offset = topology->subslice_stride = 1;
  topology->eu_offset = 2;
  topology->eu_stride = (uint16_t) (units_per_subslice / 8);
  topology->data[0] = 1;
  topology->data[1] = (1 << N_SUBSLICES) - 1;
  memset (topology->data + topology->eu_offset, 0xff, (size_t) N_SUBSLICES * topology->eu_stride);
}

static void
describe_memory (struct drm_i915_query_memory_regions *memory)
{
  memory->num_regions = is_discrete ? 2 : 1;
  for (uint32_t i = 0; i < memory->num_regions; i++) {
    memory->regions[i].region.memory_class =
        i ? I915_MEMORY_CLASS_DEVICE : I915_MEMORY_CLASS_SYSTEM;
    memory->regions[i].probed_size = memory->regions[i].unallocated_size = MEMORY_BYTES;
  }
}

/* A caller first asks for the length, by passing 0. */
static void
answer_query (struct drm_i915_query_item *item)
{
  Answer answer = { .bytes = { 0 } };

  switch (item->query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
      describe_topology (&answer.topology);
      break;
    case DRM_I915_QUERY_ENGINE_INFO:
      answer.engines.num_engines = 2;
      answer.engines.engines[0].engine.engine_class = I915_ENGINE_CLASS_RENDER;
      answer.engines.engines[1].engine.engine_class = I915_ENGINE_CLASS_COPY;
      break;
    case DRM_I915_QUERY_MEMORY_REGIONS:
      describe_memory (&answer.memory);
      break;
    default:
      item->length = -EINVAL;
      return;
  }
  if (item->length > 0)
    memcpy (to_pointer (item->data_ptr), &answer, sizeof answer);
  item->length = sizeof answer;
}

/* ---- The other requests ---- */

static int
get_parameter (int parameter)
{
  switch (parameter) {
    case I915_PARAM_CHIPSET_ID:
      return pci_device.device_id;
    case I915_PARAM_REVISION:
      return 8; /* a production stepping */
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
      return TIMESTAMP_HZ;
    case I915_PARAM_MMAP_GTT_VERSION:
      return 4; /* has DRM_IOCTL_I915_GEM_MMAP_OFFSET */
    case I915_PARAM_PERF_REVISION:
      return 0;
    default:
      return 1; /* every feature is there */
  }
}

static void
copy_text (char *buffer, __kernel_size_t *length, const char *text)
{
  if (buffer)
    strncpy (buffer, text, *length);
  *length = strlen (text);
}

static uint32_t
create_buffer_object (uint64_t size)
{
  return atomic_fetch_add (&n_pages, (unsigned) ((size + PAGE_BYTES - 1) / PAGE_BYTES));
}

typedef union {
  struct drm_version version;
  struct drm_get_cap capability;
  struct drm_syncobj_create syncobj;
  struct drm_i915_getparam parameter;
  struct drm_i915_query query;
  struct drm_i915_gem_create buffer;
  struct drm_i915_gem_userptr imported;
  struct drm_i915_gem_mmap_offset mapping;
  struct drm_i915_gem_context_create context;
  struct drm_i915_gem_context_param context_parameter;
  struct drm_i915_gem_get_aperture aperture;
} Argument;

/* Returns whether the request succeeds. Requests are told apart by number, as their sizes grow. */
static bool
answer_request (unsigned long request, Argument *argument)
{
  switch (_IOC_NR (request)) {
    case _IOC_NR (DRM_IOCTL_VERSION):
      copy_text (argument->version.name, &argument->version.name_len, "i915");
      copy_text (argument->version.date, &argument->version.date_len, "0");
      copy_text (argument->version.desc, &argument->version.desc_len, "shim");
      return true;
    case _IOC_NR (DRM_IOCTL_GET_CAP):
      argument->capability.value = 1;
      return true;
    case _IOC_NR (DRM_IOCTL_SYNCOBJ_CREATE):
      argument->syncobj.handle = 1;
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GETPARAM):
      *argument->parameter.value = get_parameter (argument->parameter.param);
      return true;
    case _IOC_NR (DRM_IOCTL_I915_QUERY):
      for (uint32_t i = 0; i < argument->query.num_items; i++)
        answer_query ((struct drm_i915_query_item *) to_pointer (argument->query.items_ptr) + i);
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_CREATE):
    case _IOC_NR (DRM_IOCTL_I915_GEM_CREATE_EXT):
      argument->buffer.handle = create_buffer_object (argument->buffer.size);
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_USERPTR):
      argument->imported.handle = create_buffer_object (argument->imported.user_size);
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_MMAP_OFFSET):
      argument->mapping.offset = (uint64_t) argument->mapping.handle * PAGE_BYTES;
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
      argument->context.ctx_id = 1;
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM):
      argument->context_parameter.value =
          argument->context_parameter.param == I915_CONTEXT_PARAM_GTT_SIZE ? ADDRESS_SPACE_BYTES
                                                                           : 0;
      return true;
    case _IOC_NR (DRM_IOCTL_I915_GEM_GET_APERTURE):
      argument->aperture.aper_size = argument->aperture.aper_available_size = ADDRESS_SPACE_BYTES;
      return true;
    /* These would have to return a file descriptor. */
    case _IOC_NR (DRM_IOCTL_PRIME_HANDLE_TO_FD):
    case _IOC_NR (DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
    case _IOC_NR (DRM_IOCTL_I915_PERF_OPEN):
    case _IOC_NR (DRM_IOCTL_I915_PERF_REMOVE_CONFIG):
      return false;
    default:
      return true;
  }
}

int
ioctl (int fd, unsigned long request, ...)
{
  struct stat status;
  va_list arguments;
  void *argument;

  va_start (arguments, request);
  argument = va_arg (arguments, void *);
  va_end (arguments);
  if (fstat (fd, &status) != 0 || status.st_dev != node_status.st_dev ||
      status.st_ino != node_status.st_ino)
    return (int) syscall (SYS_ioctl, fd, request, argument);
  if (answer_request (request, argument))
    return 0;
  errno = EINVAL;
  return -1;
}
