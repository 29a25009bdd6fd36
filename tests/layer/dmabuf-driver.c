/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Emulates a driver with dma-buf support, between the rest of the test layer and the real driver.
 * Each play_NAME () function is the emulated vkNAME ().
 *
 * Any file that can be mapped serves as a dma-buf, and reaches the real driver as a host pointer. A
 * VkImage is implemented as a VkBuffer. This file also checks what the validation layer cannot: who
 * owns an fd, that an image fits its file, and that the image is acquired from
 * VK_QUEUE_FAMILY_FOREIGN_EXT. */
#define _GNU_SOURCE
#include "layer.h"

#include <sys/mman.h>
#include <unistd.h>

#define DMA_BUF VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
#define HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
#define PAGE_BYTES 4096
#define LINEAR_ALIGNMENT 4

typedef struct {
  gint fd;
  gpointer bytes;
  gsize size;
} File;

typedef struct {
  guint64 modifier;
  VkSubresourceLayout layout;
  guint pixel_bytes;
  VkExtent3D extent;
  gboolean is_ours;
} Image;

/* Maps a VkDeviceMemory to its File, and a VkImage to its Image. Guarded by layer_lock (). */
static GHashTable *objects;

static void
remember (gpointer handle, gconstpointer object, gsize size)
{
  layer_lock ();
  if (!objects)
    objects = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (objects, handle, g_memdup2 (object, size));
  layer_unlock ();
}

static gpointer
look_up (gpointer handle, gboolean forgets)
{
  layer_lock ();
  gpointer object = objects ? g_hash_table_lookup (objects, handle) : NULL;
  if (object && forgets)
    g_hash_table_remove (objects, handle);
  layer_unlock ();
  return object;
}

guint
dmabuf_pixel_bytes (VkFormat format)
{
  switch (format) {
    case VK_FORMAT_R8_UNORM:
      return 1;
    case VK_FORMAT_R8G8_UNORM:
    case VK_FORMAT_R16_UNORM:
      return 2;
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_R16G16_UNORM:
      return 4;
    case VK_FORMAT_R16G16B16A16_UNORM:
      return 8;
    default:
      return 0;
  }
}

/* ---- Buffers and memory ---- */

static VkResult
play_CreateBuffer (VkDevice handle, const VkBufferCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
  const VkExternalMemoryBufferCreateInfo *external =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
  const VkExternalMemoryBufferCreateInfo on_host = {
    VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, HOST_POINTER
  };
  VkBufferCreateInfo real = *info;

  if (external && external->handleTypes == DMA_BUF)
    real.pNext = &on_host;
  return device_of (handle)->driver.CreateBuffer (handle, &real, allocator, buffer);
}

static VkResult
import_file (Device *device, gint fd, VkDeviceSize needed, VkDeviceMemory *memory)
{
  File file = { fd, NULL, (gsize) lseek (fd, 0, SEEK_END) };
  VkMemoryHostPointerPropertiesEXT properties = {
    VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT
  };

  if (needed > file.size || file.size % PAGE_BYTES != 0)
    g_critical ("a dma-buf of %zu bytes is imported for %" G_GUINT64_FORMAT, file.size, needed);
  file.bytes = mmap (NULL, file.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (file.bytes == MAP_FAILED)
    return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  device->driver.GetMemoryHostPointerPropertiesEXT (
      device->handle, HOST_POINTER, file.bytes, &properties);

  const VkImportMemoryHostPointerInfoEXT import = {
    VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL, HOST_POINTER, file.bytes
  };
  const VkMemoryAllocateFlagsInfo flags = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, &import,
    VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT };
  const VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, file.size,
    (guint32) g_bit_nth_msf (properties.memoryTypeBits, -1) };
  VkResult result = device->driver.AllocateMemory (device->handle, &info, NULL, memory);

  if (result == VK_SUCCESS)
    remember (*memory, &file, sizeof file);
  else
    munmap (file.bytes, file.size);
  return result;
}

static VkResult
play_AllocateMemory (VkDevice handle, const VkMemoryAllocateInfo *info,
    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
  const VkImportMemoryFdInfoKHR *import =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const VkExportMemoryAllocateInfo *export =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
  Device *device = device_of (handle);

  if (import && import->handleType == DMA_BUF)
    return import_file (device, import->fd, info->allocationSize, memory);
  if (!export || export->handleTypes != DMA_BUF)
    return device->driver.AllocateMemory (handle, info, allocator, memory);

  gint fd = memfd_create ("exported", MFD_CLOEXEC);
  if (fd < 0 ||
      ftruncate (fd, (off_t) ((info->allocationSize + PAGE_BYTES - 1) & -PAGE_BYTES)) != 0)
    g_error ("the test layer cannot make a file");
  return import_file (device, fd, info->allocationSize, memory);
}

static void
play_FreeMemory (VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
  g_autofree File *file = look_up (memory, TRUE);

  device_of (handle)->driver.FreeMemory (handle, memory, allocator);
  if (file && (munmap (file->bytes, file->size) != 0 || close (file->fd) != 0))
    g_critical ("someone has closed an fd that belongs to the driver");
}

static VkResult
play_GetMemoryFdKHR (VkDevice handle, const VkMemoryGetFdInfoKHR *info, int *fd)
{
  if (info->handleType != DMA_BUF)
    return device_of (handle)->driver.GetMemoryFdKHR (handle, info, fd);
  *fd = dup (((File *) look_up (info->memory, FALSE))->fd);
  return VK_SUCCESS;
}

/* The bits are those of the simulated memory types. A discrete GPU cannot import a dma-buf as type
 * 0, which is device-local. */
static VkResult
play_GetMemoryFdPropertiesKHR (VkDevice handle, VkExternalMemoryHandleTypeFlagBits type, int fd,
    VkMemoryFdPropertiesKHR *properties)
{
  properties->memoryTypeBits = device_of (handle)->traits & TRAIT_DISCRETE ? 2 : 3;
  return VK_SUCCESS;
}

/* ---- Images ---- */

static VkDeviceSize
image_bytes (const Image *image)
{
  VkDeviceSize rows = image->extent.height;

  if (image->modifier == VKF_TEST_MODIFIER_TILED)
    return image->layout.offset +
        image->layout.rowPitch * ((rows + VKF_TEST_TILE_ROWS - 1) & -VKF_TEST_TILE_ROWS);
  return image->layout.offset + image->layout.rowPitch * (rows - 1) +
      (VkDeviceSize) image->extent.width * image->pixel_bytes;
}

static VkResult
play_CreateImage (VkDevice handle, const VkImageCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkImage *result)
{
  const VkImageDrmFormatModifierExplicitCreateInfoEXT *tiling = find_in_chain (
      info->pNext, VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT);
  const VkImageDrmFormatModifierListCreateInfoEXT *list =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT);
  guint pixel_bytes = dmabuf_pixel_bytes (info->format);
  const VkSubresourceLayout tight = {
    .rowPitch = (info->extent.width * pixel_bytes + VKF_TEST_TILE_BYTES - 1) & -VKF_TEST_TILE_BYTES
  };
  const Image image = { tiling ? tiling->drmFormatModifier : list->pDrmFormatModifiers[0],
    tiling ? tiling->pPlaneLayouts[0] : tight, pixel_bytes, info->extent };
  gboolean is_tiled = image.modifier == VKF_TEST_MODIFIER_TILED;
  const VkExternalMemoryBufferCreateInfo external = {
    VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, DMA_BUF
  };
  const VkBufferCreateInfo buffer = { VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external,
    .size = image_bytes (&image),
    .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT };

  if (!is_tiled && image.modifier != VKF_TEST_MODIFIER_LINEAR)
    g_critical ("an image has a modifier that not all formats can have in one plane");
  /* Like RADV, this takes only one pitch for a tiled image of a given width. */
  if ((is_tiled ? image.layout.rowPitch != tight.rowPitch
                : image.layout.rowPitch % LINEAR_ALIGNMENT != 0) ||
      image.layout.offset % (is_tiled ? PAGE_BYTES : LINEAR_ALIGNMENT) != 0)
    return VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT;

  VkResult made = play_CreateBuffer (handle, &buffer, allocator, (VkBuffer *) result);
  if (made == VK_SUCCESS)
    remember (*result, &image, sizeof image);
  return made;
}

static void
play_DestroyImage (VkDevice handle, VkImage result, const VkAllocationCallbacks *allocator)
{
  g_autofree Image *image = look_up (result, TRUE);

  if (image && image->is_ours)
    g_critical ("an image was never given back to the foreign queue");
  device_of (handle)->driver.DestroyBuffer (handle, (VkBuffer) result, allocator);
}

static void
play_GetImageMemoryRequirements (VkDevice handle, VkImage image, VkMemoryRequirements *requirements)
{
  *requirements = (VkMemoryRequirements){ image_bytes (look_up (image, FALSE)), PAGE_BYTES, 3 };
}

static void
play_GetImageSubresourceLayout (VkDevice handle, VkImage image,
    const VkImageSubresource *subresource, VkSubresourceLayout *layout)
{
  *layout = ((Image *) look_up (image, FALSE))->layout;
}

static VkResult
play_GetImageDrmFormatModifierPropertiesEXT (
    VkDevice handle, VkImage image, VkImageDrmFormatModifierPropertiesEXT *properties)
{
  properties->drmFormatModifier = ((Image *) look_up (image, FALSE))->modifier;
  return VK_SUCCESS;
}

static VkResult
play_BindImageMemory (VkDevice handle, VkImage image, VkDeviceMemory memory, VkDeviceSize offset)
{
  return device_of (handle)->driver.BindBufferMemory (handle, (VkBuffer) image, memory, offset);
}

static void
copy_image (VkCommandBuffer commands, VkImage handle, VkBuffer rows, gboolean writes,
    uint32_t count, const VkBufferImageCopy *region)
{
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (VkBufferCopy));
  const Image *image = look_up (handle, FALSE);
  gboolean is_tiled = image->modifier == VKF_TEST_MODIFIER_TILED;
  VkDeviceSize pitch = image->layout.rowPitch;
  VkDeviceSize row_bytes = (VkDeviceSize) region->imageExtent.width * image->pixel_bytes;
  VkDeviceSize run_bytes = is_tiled ? VKF_TEST_TILE_BYTES : row_bytes;

  g_assert (count == 1 && region->imageOffset.x == 0 && region->imageOffset.y == 0);
  if (!image->is_ours)
    g_critical ("an image is used while the foreign queue owns it");
  for (VkDeviceSize y = 0; y < region->imageExtent.height; y++) {
    for (VkDeviceSize x = 0; x < row_bytes; x += run_bytes) {
      VkDeviceSize in_image =
          image->layout.offset + (is_tiled ? vkf_test_tiled_offset (pitch, x, y) : y * pitch);
      VkDeviceSize in_rows =
          region->bufferOffset + y * region->bufferRowLength * image->pixel_bytes + x;
      const VkBufferCopy run = { writes ? in_rows : in_image, writes ? in_image : in_rows,
        MIN (run_bytes, row_bytes - x) };

      g_array_append_val (runs, run);
    }
  }
  device_of (commands)->driver.CmdCopyBuffer (commands, writes ? rows : (VkBuffer) handle,
      writes ? (VkBuffer) handle : rows, runs->len, (VkBufferCopy *) runs->data);
}

static void
play_CmdCopyImageToBuffer (VkCommandBuffer commands, VkImage image, VkImageLayout layout,
    VkBuffer to, uint32_t count, const VkBufferImageCopy *region)
{
  copy_image (commands, image, to, FALSE, count, region);
}

static void
play_CmdCopyBufferToImage (VkCommandBuffer commands, VkBuffer from, VkImage image,
    VkImageLayout layout, uint32_t count, const VkBufferImageCopy *region)
{
  copy_image (commands, image, from, TRUE, count, region);
}

static void
play_CmdPipelineBarrier (VkCommandBuffer commands, VkPipelineStageFlags source,
    VkPipelineStageFlags destination, VkDependencyFlags flags, uint32_t n_global,
    const VkMemoryBarrier *global, uint32_t n_buffers, const VkBufferMemoryBarrier *buffers,
    uint32_t n_images, const VkImageMemoryBarrier *images)
{
  g_autofree VkBufferMemoryBarrier *real = g_memdup2 (buffers, n_buffers * sizeof *buffers);

  for (guint i = 0; i < n_images; i++) {
    Image *image = look_up (images[i].image, FALSE);

    if (images[i].oldLayout == VK_IMAGE_LAYOUT_UNDEFINED)
      g_critical ("a barrier discards the contents of a dma-buf");
    image->is_ours = images[i].srcQueueFamilyIndex == VK_QUEUE_FAMILY_FOREIGN_EXT;
  }
  for (guint i = 0; i < n_buffers; i++) {
    gboolean takes = real[i].srcQueueFamilyIndex == VK_QUEUE_FAMILY_FOREIGN_EXT;
    gboolean gives = real[i].dstQueueFamilyIndex == VK_QUEUE_FAMILY_FOREIGN_EXT;

    layer_lock ();
    layer_counts.taken_dmabufs += takes;
    layer_counts.returned_dmabufs += gives;
    layer_unlock ();
    if (takes || gives)
      real[i].srcQueueFamilyIndex = real[i].dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
  }
  device_of (commands)->driver.CmdPipelineBarrier (
      commands, source, destination, flags, n_global, global, n_buffers, real, 0, NULL);
}

void
play_dmabuf_driver (Device *device)
{
  device->driver = device->next;
#define PLAY(name) device->next.name = play_##name;
  PLAY (CreateBuffer)
  PLAY (AllocateMemory)
  PLAY (FreeMemory)
  PLAY (GetMemoryFdKHR)
  PLAY (GetMemoryFdPropertiesKHR)
  PLAY (CreateImage)
  PLAY (DestroyImage)
  PLAY (GetImageMemoryRequirements)
  PLAY (GetImageDrmFormatModifierPropertiesEXT)
  PLAY (BindImageMemory)
  PLAY (GetImageSubresourceLayout)
  PLAY (CmdCopyImageToBuffer)
  PLAY (CmdCopyBufferToImage)
  PLAY (CmdPipelineBarrier)
}
