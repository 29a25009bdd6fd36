/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Checks and collects the tensors of a weight file, and gives them to the architectures.
 */
#include "state-dict.h"

#include "arch/architectures.h"
#include "error.h"

/* Views may overlap, or repeat an element, so a small file could describe huge tensors. */
#define MAX_COUNT(file_size) (4 * (gint64) (file_size) + (1 << 20))

const gchar *const vkf_checkpoint_keys[] = { "params_ema", "params", "state_dict", "model", NULL };

struct VkfStateDict {
  VkfGraph *graph;
  GTree *tensors; /* maps a name, which it owns, to a VkfValue of `graph` */
  gint64 count, max_count; /* the elements of all tensors together */
};

static gint
compare_names (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

GTree *
vkf_name_tree_new (GDestroyNotify free_value)
{
  return g_tree_new_full (compare_names, NULL, g_free, free_value);
}

VkfStateDict *
vkf_state_dict_new (VkfGraph *graph, GBytes *file)
{
  VkfStateDict *self = g_new (VkfStateDict, 1);

  *self = (VkfStateDict){ graph, vkf_name_tree_new (NULL), 0, MAX_COUNT (g_bytes_get_size (file)) };
  return self;
}

void
vkf_state_dict_free (VkfStateDict *self)
{
  g_tree_unref (self->tensors);
  g_free (self);
}

static gboolean
lies_within (const VkfIndexing *shape, gint64 count)
{
  gint64 last = shape->offset;

  if (shape->offset < 0 || shape->offset > VKF_MAX_COUNT)
    return FALSE;
  for (gint axis = 0; axis < shape->rank; axis++) {
    if (shape->strides[axis] < 0 || shape->strides[axis] > VKF_MAX_COUNT)
      return FALSE;
    last += (shape->sizes[axis] - 1) * shape->strides[axis];
  }
  return last < count || vkf_indexing_count (shape) == 0;
}

gboolean
vkf_state_dict_add (VkfStateDict *self, const gchar *name, VkfDataType type,
    const VkfIndexing *shape, GBytes *storage, GError **error)
{
  gint64 storage_count = (gint64) (g_bytes_get_size (storage) / vkf_data_type_size (type));
  VkfValue *value;

  if (self->graph->values->len >= VKF_MAX_STATE_DICT_TENSORS || strlen (name) > VKF_MAX_NAME_LENGTH)
    return vkf_refuse_format (error,
        "The file is past the limit of %d tensors, or of %d bytes in a tensor's name",
        VKF_MAX_STATE_DICT_TENSORS, VKF_MAX_NAME_LENGTH);
  if (!vkf_sizes_are_valid ((gsize) shape->rank, shape->sizes))
    return vkf_refuse_format (error,
        "The shape of the tensor '%s' is negative, or past the limit of %d axes and 2^31 numbers",
        name, VKF_MAX_RANK);
  if (!lies_within (shape, storage_count))
    return vkf_refuse_format (
        error, "The offset, shape and strides of the tensor '%s' lead outside its data", name);
  self->count += vkf_indexing_count (shape);
  if (self->count > self->max_count)
    return vkf_refuse_format (error,
        "The tensor '%s' takes the model past the limit of %" G_GINT64_FORMAT
        " numbers for a file of this size",
        name, self->max_count);

  /* The value starts as the whole storage. Nothing else refers to it yet, so it may be changed. */
  value = (VkfValue *) vkf_graph_add_value (
      self->graph, type, 1, &storage_count, g_bytes_ref (storage));
  value->shape = *shape;
  g_tree_insert (self->tensors, g_strdup (name), value);
  return TRUE;
}

/* If some names begin with `key` and a dot, keeps only those tensors, and removes that prefix. */
static gboolean
descend (VkfStateDict *self, const gchar *key)
{
  g_autofree gchar *prefix = g_strconcat (key, ".", NULL);
  g_autoptr (GTree) inner = vkf_name_tree_new (NULL);

  for (GTreeNode *node = g_tree_lower_bound (self->tensors, prefix);
       node && g_str_has_prefix (g_tree_node_key (node), prefix); node = g_tree_node_next (node)) {
    const gchar *rest = (const gchar *) g_tree_node_key (node) + strlen (prefix);

    /* The prefix of an index, as in ESRGAN's "model.0.weight", is a part of the network. */
    if (g_ascii_isdigit (*rest))
      return FALSE;
    g_tree_insert (inner, g_strdup (rest), g_tree_node_value (node));
  }
  if (g_tree_nnodes (inner) == 0)
    return FALSE;
  g_tree_unref (self->tensors);
  self->tensors = g_steal_pointer (&inner);
  return TRUE;
}

gboolean
vkf_state_dict_build (VkfStateDict *self, GError **error)
{
  if (g_tree_nnodes (self->tensors) == 0)
    return vkf_refuse_format (error,
        "The file has no tensors at its top, or under params_ema, params, state_dict or model");
  for (const gchar *const *key = vkf_checkpoint_keys; *key; key++)
    if (descend (self, *key))
      break;
  /* PyTorch's DataParallel and DistributedDataParallel add this prefix. */
  descend (self, "module");
  return vkf_architecture_build (self->graph, self->tensors, error);
}
