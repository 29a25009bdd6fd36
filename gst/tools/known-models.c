/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The models that gst-vkupscale can download. The addresses and checksums are from OpenModelDB.
 */
#include "known-models.h"

#define LICENCE "BSD-3-Clause, by Xintao Wang"

const VkuKnownModel *
vku_get_known_models (void)
{
  static const VkuKnownModel models[] = {
    { "realesr-general-x4v3", "v0.2.5.0/realesr-general-x4v3.pth",
        "8dc7edb9ac80ccdc30c3a5dca6616509367f05fbc184ad95b731f05bece96292", LICENCE,
        "4x, fast, for any video or photo" },
    { "realesr-animevideov3", "v0.2.5.0/realesr-animevideov3.pth",
        "b8a8376811077954d82ca3fcf476f1ac3da3e8a68a4f4d71363008000a18b75d", LICENCE,
        "4x, fastest, for animated video" },
    { "realesrgan-x4plus", "v0.1.0/RealESRGAN_x4plus.pth",
        "4fa0d38905f75ac06eb49a7951b426670021be3018265fd191d2125df9d682f1", LICENCE,
        "4x, slow, for photos" },
    { "realesrgan-x4plus-anime", "v0.2.2.4/RealESRGAN_x4plus_anime_6B.pth",
        "f872d837d3c90ed2e05227bed711af5671a6fd1c9f7d7e91c911a61f155e99da", LICENCE,
        "4x, slow, for drawings" },
    { "realesrgan-x2plus", "v0.2.1/RealESRGAN_x2plus.pth",
        "49fafd45f8fd7aa8d31ab2a22d14d91b536c34494a5cfe31eb5d89c2fa266abb", LICENCE,
        "2x, slow, for photos" },
    { NULL },
  };

  return models;
}
