/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Encodes an enlarged picture with libvips, with the channels and the metadata of its original.
 */
#include "save.h"

#include <math.h>

#include "tiff-exif.h"
#include "tools/files.h"
#include "vips-helpers.h"

#define MAX_WEBP_SIDE 16383
/* Viewers assume this gamma for a picture that states none. */
#define DEFAULT_GAMMA (1 / 2.2)
/* At zlib's default of 6, writing a picture takes far longer than upscaling it. */
#define ZLIB_LEVEL 2

typedef enum {
  FORMAT_PNG,
  FORMAT_JPEG,
  FORMAT_WEBP,
  FORMAT_TIFF
} FileFormat;

static FileFormat
get_file_format (const gchar *path)
{
  if (vku_has_extension (path, "png"))
    return FORMAT_PNG;
  if (vku_has_extension (path, "webp"))
    return FORMAT_WEBP;
  return vku_has_extension (path, "jpg") || vku_has_extension (path, "jpeg") ? FORMAT_JPEG
                                                                             : FORMAT_TIFF;
}

gboolean
vku_check_picture_size (const gchar *output, const VkuSize *size, GError **error)
{
  return get_file_format (output) != FORMAT_WEBP ||
      MAX (size->width, size->height) <= MAX_WEBP_SIDE ||
      vku_fail (error,
          "The output would be %dx%d, but a side of a WebP picture has at most %d pixels",
          size->width, size->height, MAX_WEBP_SIDE);
}

/* ---- Pixels ---- */

/* Returns an image that refers to the frame's memory. libvips knows no stride, so the rows are
 * wrapped as single samples, cropped, and then grouped into pixels. */
static VipsImage *
wrap_frame (const GstVideoFrame *frame, VipsBandFormat format)
{
  const gint sample_size = (gint) vips_format_sizeof (format);
  const gint n_bands = (gint) GST_VIDEO_FRAME_N_COMPONENTS (frame);
  const gint stride = GST_VIDEO_FRAME_PLANE_STRIDE (frame, 0);
  const gint height = GST_VIDEO_FRAME_HEIGHT (frame);
  g_autoptr (VkuImage) image = vips_image_new_from_memory (GST_VIDEO_FRAME_PLANE_DATA (frame, 0),
      (gsize) stride * height, stride / sample_size, height, 1, format);

  if (!image ||
      !VKU_APPLY (image, vips_crop, 0, 0, GST_VIDEO_FRAME_WIDTH (frame) * n_bands, height, NULL) ||
      !VKU_APPLY (image, vips_bandfold, "factor", n_bands, NULL))
    return NULL;
  return g_steal_pointer (&image);
}

/* Reduces RGBA to the original's channels. Grey is the BT.601 luma, as in the elements. */
static gboolean
restore_channels (VipsImage **image, const VipsImage *original)
{
  if (original->Bands == 2) {
    g_autoptr (VkuImage) matrix =
        vips_image_new_matrixv (4, 2, 0.299, 0.587, 0.114, 0.0, 0.0, 0.0, 0.0, 1.0);

    return VKU_APPLY (*image, vips_recomb, matrix, NULL) && VKU_APPLY (*image, vips_rint, NULL) &&
        VKU_APPLY (*image, vips_cast, original->BandFmt, NULL);
  }
  return (*image)->Bands == original->Bands ||
      VKU_APPLY (*image, vips_extract_band, 0, "n", original->Bands, NULL);
}

/* Only PNG can state a gamma, so other formats need the samples converted to the default. */
static gboolean
convert_gamma (VipsImage **image, gdouble gamma)
{
  const gint n_bands = (*image)->Bands, n_values = vku_image_is_deep (*image) ? 65536 : 256;
  g_autofree gdouble *values = NULL;
  g_autoptr (VkuImage) table = NULL;

  if (gamma <= 0 || fabs (gamma - DEFAULT_GAMMA) < 0.01)
    return TRUE;
  values = g_new (gdouble, (gsize) n_values * n_bands);
  for (gint i = 0; i < n_values * n_bands; i++) {
    const gint value = i / n_bands;
    const gboolean is_alpha = vku_image_has_alpha (*image) && i % n_bands == n_bands - 1;
    const gdouble exponent = is_alpha ? 1 : DEFAULT_GAMMA / gamma;

    values[i] = round (pow (value / (n_values - 1.0), exponent) * (n_values - 1));
  }
  table = vips_image_new_from_memory_copy (
      values, sizeof *values * n_values * n_bands, n_values, 1, n_bands, VIPS_FORMAT_DOUBLE);
  return table && VKU_APPLY (table, vips_cast, (*image)->BandFmt, NULL) &&
      VKU_APPLY (*image, vips_maplut, table, NULL);
}

/* ---- Metadata ---- */

/* The thumbnail is left out, because it may not be upright. */
static gpointer
copy_field (VipsImage *original, const gchar *name, GValue *value, gpointer image)
{
  static const gchar *const names[] = { VIPS_META_ICC_NAME, VIPS_META_XMP_NAME, VIPS_META_IPTC_NAME,
    VIPS_META_PHOTOSHOP_NAME, VIPS_META_IMAGEDESCRIPTION, VIPS_META_RESOLUTION_UNIT, NULL };

  if (g_strv_contains (names, name) || g_str_has_prefix (name, "png-comment-") ||
      (g_str_has_prefix (name, "exif-") && !g_str_has_prefix (name, "exif-ifd1-")))
    vips_image_set (image, name, value);
  return NULL;
}

/* XMP may repeat the orientation, as tiff:Orientation="6" or <tiff:Orientation>6. */
static void
reset_xmp_orientation (VipsImage *image)
{
  static const gchar key[] = "tiff:Orientation";
  g_autofree gchar *copy = NULL;
  gconstpointer xmp;
  gchar *value;
  gsize size;

  if (!vips_image_get_typeof (image, VIPS_META_XMP_NAME) ||
      vips_image_get_blob (image, VIPS_META_XMP_NAME, &xmp, &size) != 0)
    return;
  copy = memcpy (g_malloc0 (size + 1), xmp, size);
  if (!(value = strstr (copy, key)))
    return;
  value += strlen (key);
  value += strspn (value, "=\"'> ");
  if (g_ascii_isdigit (*value))
    *value = '1';
  vips_image_set_blob_copy (image, VIPS_META_XMP_NAME, copy, size);
}

static gboolean
copy_metadata (VipsImage **image, VipsImage *original)
{
  const gboolean is_turned = vips_image_get_orientation_swap (original);

  if (!VKU_APPLY (*image, vips_copy, "interpretation",
          vku_get_interpretation (vku_image_is_grey (original), vku_image_is_deep (original)),
          "xres", is_turned ? original->Yres : original->Xres, "yres",
          is_turned ? original->Xres : original->Yres, NULL))
    return FALSE;
  vips_image_map (original, copy_field, *image);
  vips_image_set_int (*image, VIPS_META_ORIENTATION, 1);
  reset_xmp_orientation (*image);
  return TRUE;
}

/* ---- Files ---- */

static GBytes *
save_png (VipsImage *image, const GByteArray *color_chunks)
{
  gpointer data;
  guint8 *file;
  gsize size;

  if (vips_pngsave_buffer (image, &data, &size, "compression", ZLIB_LEVEL, "filter",
          VIPS_FOREIGN_PNG_FILTER_PAETH, "bitdepth", vku_image_is_deep (image) ? 16 : 8, NULL) != 0)
    return NULL;
  if (color_chunks->len == 0)
    return g_bytes_new_take (data, size);
  file = g_realloc (data, size + color_chunks->len);
  memmove (file + VKU_PNG_HEADER_SIZE + color_chunks->len, file + VKU_PNG_HEADER_SIZE,
      size - VKU_PNG_HEADER_SIZE);
  memcpy (file + VKU_PNG_HEADER_SIZE, color_chunks->data, color_chunks->len);
  return g_bytes_new_take (file, size + color_chunks->len);
}

static GBytes *
save_tiff (VipsImage *image)
{
  GByteArray *file;
  gconstpointer exif;
  gpointer data;
  gsize size;

  if (vips_tiffsave_buffer (
          image, &data, &size, "compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE, NULL) != 0)
    return NULL;
  file = g_byte_array_new_take (data, size);
  if (vips_image_get_typeof (image, VIPS_META_EXIF_NAME) &&
      vips_image_get_blob (image, VIPS_META_EXIF_NAME, &exif, &size) == 0)
    vku_tiff_insert_exif (file, exif, size);
  return g_byte_array_free_to_bytes (file);
}

static GBytes *
save_jpeg (VipsImage *image, gint quality)
{
  const gdouble white = vku_image_is_deep (image) ? G_MAXUINT16 : G_MAXUINT8;
  VipsArrayDouble *background = vips_array_double_new (&white, 1);
  gpointer data;
  gsize size;
  const gint status =
      vips_jpegsave_buffer (image, &data, &size, "Q", quality, "background", background, NULL);

  vips_area_unref (VIPS_AREA (background));
  return status == 0 ? g_bytes_new_take (data, size) : NULL;
}

static GBytes *
save_webp (VipsImage *image, gint quality)
{
  const gboolean is_lossless = quality == 100;
  gpointer data;
  gsize size;

  /* For lossless files, Q is the effort. */
  if (vips_webpsave_buffer (image, &data, &size, "Q", is_lossless ? 50 : quality, "lossless",
          is_lossless, "smart_subsample", TRUE, NULL) != 0)
    return NULL;
  return g_bytes_new_take (data, size);
}

static void
report_losses (const VkuPicture *original, FileFormat format)
{
  if (format == FORMAT_JPEG && vku_image_has_alpha (original->image))
    vku_report (original->path, "JPEG has no alpha, so the picture is put on white");
  if ((format == FORMAT_JPEG || format == FORMAT_WEBP) && vku_image_is_deep (original->image))
    vku_report (original->path, "The output has 8 bits instead of 16. PNG and TIFF keep them");
}

static GBytes *
encode_frame (
    const VkuPicture *original, const GstVideoFrame *frame, FileFormat format, gint quality)
{
  g_autoptr (VkuImage) image = wrap_frame (frame, original->image->BandFmt);

  if (!image || !restore_channels (&image, original->image) ||
      (format != FORMAT_PNG && !convert_gamma (&image, original->png.gamma)) ||
      !copy_metadata (&image, original->image))
    return NULL;
  report_losses (original, format);
  switch (format) {
    case FORMAT_PNG:
      return save_png (image, original->png.color_chunks);
    case FORMAT_JPEG:
      return save_jpeg (image, quality);
    case FORMAT_WEBP:
      return save_webp (image, quality);
    default:
      return save_tiff (image);
  }
}

GBytes *
vku_encode_picture (const VkuPicture *original, GstSample *enlarged, const gchar *output,
    gint quality, GError **error)
{
  GstVideoFrame frame;
  GstVideoInfo info;
  GBytes *file;

  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (enlarged)) ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (enlarged), GST_MAP_READ)) {
    (void) vku_fail (error, "The GPU failed to deliver the picture");
    return NULL;
  }
  file = encode_frame (original, &frame, get_file_format (output), quality);
  gst_video_frame_unmap (&frame);
  return file ? file : vku_fail_with_vips (error, "Cannot encode the output");
}
