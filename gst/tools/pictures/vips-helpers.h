/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shorthands for calling libvips.
 */
#pragma once

#include <vips/vips.h>

#include "tools/console.h"

/* libvips declares g_autoptr () support for VipsImage only in some versions. */
typedef VipsImage VkuImage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuImage, g_object_unref)

/* Calls `function (image, &result, ...)`. If that succeeds, it replaces the variable `image` by the
 * result, and evaluates to TRUE. */
#define VKU_APPLY(image, function, ...) \
  G_GNUC_EXTENSION ({ \
    VipsImage *result_ = NULL; \
    const gboolean is_done_ = function (image, &result_, __VA_ARGS__) == 0; \
    if (is_done_) { \
      g_object_unref (image); \
      (image) = result_; \
    } \
    is_done_; \
  })

/* The code, in the domain G_IO_ERROR, of the errors that quote libvips */
#define VKU_ERROR_FROM_VIPS G_IO_ERROR_INVALID_DATA

/* Sets `error` to `what` and the first line in libvips' error buffer, and returns NULL. All threads
 * share that buffer. */
static inline gpointer
vku_fail_with_vips (GError **error, const gchar *what)
{
  g_autofree gchar *cause = vips_error_buffer_copy ();

  cause[strcspn (cause, "\n")] = '\0';
  g_set_error (error, G_IO_ERROR, VKU_ERROR_FROM_VIPS, "%s%s%s", what, *cause ? ": " : "", cause);
  return NULL;
}

static inline gboolean
vku_image_is_grey (const VipsImage *image)
{
  return image->Bands < 3;
}

static inline gboolean
vku_image_has_alpha (const VipsImage *image)
{
  return image->Bands % 2 == 0;
}

static inline gboolean
vku_image_is_deep (const VipsImage *image)
{
  return image->BandFmt == VIPS_FORMAT_USHORT;
}

static inline VipsInterpretation
vku_get_interpretation (gboolean is_grey, gboolean is_deep)
{
  if (is_grey)
    return is_deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  return is_deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
}
