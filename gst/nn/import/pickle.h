/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Parses a Python pickle as data. It knows only the objects of a state dict, and calls nothing.
 */
#pragma once

#include "nn/value.h"

typedef enum {
  VKF_PICKLE_OPAQUE, /* a value that no reader needs, such as None or a float */
  VKF_PICKLE_INT, /* also a bool */
  VKF_PICKLE_BIG_INT, /* more than 64 bits */
  VKF_PICKLE_STRING, /* also bytes */
  VKF_PICKLE_LIST, /* also a tuple or a set */
  VKF_PICKLE_DICT, /* keys and values alternate in `items` */
  VKF_PICKLE_CALLABLE,
  VKF_PICKLE_STORAGE_CLASS, /* `number` is the VkfDataType */
  VKF_PICKLE_STORAGE, /* `items` is the persistent ID, unchecked */
  VKF_PICKLE_TENSOR /* `items` has the arguments of _rebuild_tensor (), unchecked */
} VkfPickleType;

/* Objects can contain each other in a cycle. */
typedef struct {
  VkfPickleType type;
  gint64 number;
  const gchar *bytes; /* of a string or a big int; they lie in the input, and no NUL ends them */
  gsize length;
  GPtrArray *items; /* NULL unless the object is a container */
} VkfPickleObject;

/* Parses the pickle that begins at `*position` in `input`, and advances `*position` past its end.
 * Returns a new array that owns all the VkfPickleObjects, with the pickled one in `root`, or NULL
 * on error. `input` must outlive the array. */
GPtrArray *vkf_pickle_parse (
    GBytes *input, gsize *position, const VkfPickleObject **root, GError **error);

/* Returns the n-th item of `container` if it exists and has this type, or else NULL. `container`
 * may be NULL, or any object. */
const VkfPickleObject *vkf_pickle_get (
    const VkfPickleObject *container, guint n, VkfPickleType type);

/* Returns TRUE if `object`, which may be NULL, has exactly these bytes. */
gboolean vkf_pickle_equals (const VkfPickleObject *object, const gchar *bytes);

static inline guint
vkf_pickle_count (const VkfPickleObject *container)
{
  return container && container->items ? container->items->len : 0;
}
