/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Copies textures to a buffer with a compute shader. On a GPU that is built for computing,
 * glReadPixels takes far longer, and in OpenGL ES it reads few formats.
 */
#pragma once

#include "context.h"

/* In the context's thread. The textures are mapped, and go to the planes of `layout`. */
gboolean vkf_gl_read_back (GstGLContext *context, const VkfGLExtensions *ext,
    const GstMapInfo *textures, guint n_textures, GLuint buffer, const VkfLayout *layout,
    GError **error);
