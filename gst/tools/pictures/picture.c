/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a picture file with libvips. GStreamer's decoders would lose its colour profile.
 */
#include "picture.h"

#include "tiff-exif.h"
#include "vips-helpers.h"

#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define FORMAT_GRAY16 GST_VIDEO_FORMAT_GRAY16_LE
#define FORMAT_RGBA64 GST_VIDEO_FORMAT_RGBA64_LE
#else
#define FORMAT_GRAY16 GST_VIDEO_FORMAT_GRAY16_BE
#define FORMAT_RGBA64 GST_VIDEO_FORMAT_RGBA64_BE
#endif

/* libvips would try dozens of other loaders, some of which take a video's first frame. */
static gboolean
is_supported (gconstpointer data, gsize size)
{
  static const gchar *const loaders[] = { "jpegload_buffer", "pngload_buffer", "webpload_buffer",
    "tiffload_buffer" };

  for (gsize i = 0; size > 0 && i < G_N_ELEMENTS (loaders); i++)
    if (vips_foreign_is_a_buffer (loaders[i], data, size))
      return TRUE;
  return FALSE;
}

/* Models know only grey and RGB. CMYK is converted with its profile, which then no longer applies.
 */
static gboolean
convert_to_rgb (VkuPicture *self)
{
  if (self->image->Type == VIPS_INTERPRETATION_CMYK)
    return VKU_APPLY (self->image, vips_icc_transform, "srgb", "embedded", TRUE, "input_profile",
        "cmyk", "depth", vku_image_is_deep (self->image) ? 16 : 8, NULL);
  if (self->image->Type != VIPS_INTERPRETATION_LABQ &&
      self->image->Type != VIPS_INTERPRETATION_LABS)
    return TRUE;
  return VKU_APPLY (self->image, vips_colourspace, VIPS_INTERPRETATION_RGB16, NULL);
}

static gpointer
copy_exif_field (VipsImage *from, const gchar *name, GValue *value, gpointer to)
{
  if (g_str_has_prefix (name, "exif-"))
    vips_image_set (to, name, value);
  return NULL;
}

/* libvips saves only the EXIF tags that it has parsed, and parses them only when it loads a file.
 * So this loads a JPEG of one pixel that has the TIFF's tags. */
static gboolean
add_exif_of_tiff (VkuPicture *self, const guint8 *data, gsize size)
{
  g_autoptr (GBytes) exif = vku_tiff_extract_exif (data, size);
  g_autoptr (VkuImage) pixel = NULL, carrier = NULL;
  g_autoptr (GByteArray) jpeg = NULL;
  guint8 start[] = { 0xff, 0xd8, 0xff, 0xe1, 0, 0 }; /* SOI, APP1 and its length */
  gpointer contents;
  gsize length;

  if (!exif)
    return TRUE;
  if (vips_black (&pixel, 1, 1, NULL) != 0 ||
      vips_jpegsave_buffer (pixel, &contents, &length, "strip", TRUE, NULL) != 0)
    return FALSE;
  GST_WRITE_UINT16_BE (start + 4, g_bytes_get_size (exif) + 2);
  jpeg = g_byte_array_remove_range (g_byte_array_new_take (contents, length), 0, 2);
  g_byte_array_prepend (jpeg, g_bytes_get_data (exif, NULL), (guint) g_bytes_get_size (exif));
  g_byte_array_prepend (jpeg, start, sizeof start);
  if (!(carrier = vips_image_new_from_buffer (jpeg->data, jpeg->len, "", NULL)) ||
      !VKU_APPLY (self->image, vips_copy, NULL))
    return FALSE;
  vips_image_map (carrier, copy_exif_field, self->image);
  return TRUE;
}

/* GStreamer has no format for grey with alpha, and none for packed 16-bit RGB without alpha. */
static GstVideoFormat
choose_format (const VipsImage *image)
{
  if (vku_image_is_deep (image))
    return image->Bands == 1 ? FORMAT_GRAY16 : FORMAT_RGBA64;
  if (vku_image_has_alpha (image))
    return GST_VIDEO_FORMAT_RGBA;
  return image->Bands == 1 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_RGB;
}

static gboolean
check_contents (const VkuPicture *self, GError **error)
{
  if (self->png.is_animated || vips_image_get_n_pages (self->image) > 1)
    return vku_fail (error, "The file has several pages or frames. Save each in a file of its own");
  if (self->image->BandFmt != VIPS_FORMAT_UCHAR && !vku_image_is_deep (self->image))
    return vku_fail (error,
        "The samples have the type %s, but must be unsigned and of 8 or 16 bits",
        vips_enum_nick (VIPS_TYPE_BAND_FORMAT, self->image->BandFmt));
  return self->image->Bands <= 4 ||
      vku_fail (error, "The picture has %d channels, but may have at most 4", self->image->Bands);
}

VkuPicture *
vku_picture_open (const gchar *path, GError **error)
{
  g_autoptr (VkuPicture) self = g_new0 (VkuPicture, 1);
  const guint8 *data;
  gsize size;

  self->path = path;
  if (!(self->file = g_mapped_file_new (path, FALSE, error)))
    return NULL;
  data = (const guint8 *) g_mapped_file_get_contents (self->file);
  size = g_mapped_file_get_length (self->file);
  if (!is_supported (data, size)) {
    (void) vku_fail (error, "This is no PNG, JPEG, WebP or TIFF picture");
    return NULL;
  }
  self->png = vku_png_read_chunks (data, size);
  self->image = vips_image_new_from_buffer (
      data, size, "", "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, NULL);
  if (!self->image || !convert_to_rgb (self) || !add_exif_of_tiff (self, data, size))
    return vku_fail_with_vips (error, "The picture is damaged");
  if (!check_contents (self, error))
    return NULL;
  self->size = vips_image_get_orientation_swap (self->image)
      ? (VkuSize){ self->image->Ysize, self->image->Xsize }
      : (VkuSize){ self->image->Xsize, self->image->Ysize };
  self->format = choose_format (self->image);
  return g_steal_pointer (&self);
}

void
vku_picture_free (VkuPicture *self)
{
  g_clear_object (&self->image);
  g_clear_pointer (&self->png.color_chunks, g_byte_array_unref);
  g_clear_pointer (&self->file, g_mapped_file_unref);
  g_free (self);
}

/* Returns an upright image with the channels of the picture's `format`. */
static VipsImage *
arrange (const VkuPicture *self)
{
  g_autoptr (VkuImage) image = g_object_ref (self->image);
  const gboolean is_deep = vku_image_is_deep (image);

  /* A rotation reads the rows in another order than the file has them. */
  if (vips_image_get_orientation (image) != 1 &&
      (!VKU_APPLY (image, vips_tilecache, "tile_width", image->Xsize, "tile_height", image->Ysize,
           "access", VIPS_ACCESS_RANDOM, NULL) ||
          !VKU_APPLY (image, vips_autorot, NULL)))
    return NULL;
  if (image->Bands == 2) {
    g_autoptr (VkuImage) grey = NULL;
    VipsImage *joined;

    if (vips_extract_band (image, &grey, 0, NULL) != 0 ||
        vips_bandjoin ((VipsImage *[]){ grey, grey, image }, &joined, 3, NULL) != 0)
      return NULL;
    return joined;
  }
  if (is_deep && image->Bands == 3 && !VKU_APPLY (image, vips_bandjoin_const1, G_MAXUINT16, NULL))
    return NULL;
  return g_steal_pointer (&image);
}

GstSample *
vku_picture_decode (VkuPicture *self, GError **error)
{
  g_autoptr (VkuImage) image = arrange (self);
  gsize size, offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gpointer pixels = image ? vips_image_write_to_memory (image, &size) : NULL;
  gint strides[GST_VIDEO_MAX_PLANES] = { 0 };
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstCaps) caps = NULL;

  if (!pixels)
    return vku_fail_with_vips (error, "The picture is damaged");
  buffer = gst_buffer_new_wrapped (pixels, size);
  strides[0] = (gint) VIPS_IMAGE_SIZEOF_LINE (image);
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, self->format,
      (guint) image->Xsize, (guint) image->Ysize, 1, offsets, strides);
  caps = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING,
      gst_video_format_to_string (self->format), "width", G_TYPE_INT, image->Xsize, "height",
      G_TYPE_INT, image->Ysize, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
  return gst_sample_new (buffer, caps, NULL, NULL);
}
