/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The models that gst-vkupscale can download.
 */
#pragma once

#include <glib.h>

#define VKU_MODELS_URL "https://github.com/xinntao/Real-ESRGAN/releases/download"

typedef struct {
  const gchar *name;
  const gchar *location; /* relative to VKU_MODELS_URL */
  const gchar *sha256;
  const gchar *licence;
  const gchar *purpose;
} VkuKnownModel;

/* Returns a table that ends with a NULL name. */
const VkuKnownModel *vku_get_known_models (void);
