/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Replaces the models of gst-vkupscale by one that a test can serve. The real ones would need their
 * weights, to match the checksums.
 */
#include "tools/known-models.h"

const VkuKnownModel *
vku_get_known_models (void)
{
  static VkuKnownModel models[] = {
    { "doubler", "v1/doubler.onnx", NULL, "CC0-1.0", "2x, for tests" },
    { NULL },
  };

  models[0].sha256 = g_getenv ("VKF_TEST_MODEL_SHA256");
  return models;
}
