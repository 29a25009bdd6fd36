/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A state dict: the named tensors of a file that has weights but no graph.
 */
#pragma once

#include "nn/graph.h"

#define VKF_MAX_STATE_DICT_TENSORS 8192
#define VKF_MAX_NAME_LENGTH 256

/* The keys under which a checkpoint may have its state dict, best first. NULL ends the array. */
extern const gchar *const vkf_checkpoint_keys[];

typedef struct VkfStateDict VkfStateDict;

/* `graph` is empty. It will own the tensors, which are views of `file`. */
VkfStateDict *vkf_state_dict_new (VkfGraph *graph, GBytes *file);
void vkf_state_dict_free (VkfStateDict *dict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfStateDict, vkf_state_dict_free)

/* Adds a view of `storage` without copying any data. `shape` comes from the file, and is checked
 * here: its rank may even exceed VKF_MAX_RANK. */
gboolean vkf_state_dict_add (VkfStateDict *dict, const gchar *name, VkfDataType type,
    const VkfIndexing *shape, GBytes *storage, GError **error);

/* Removes the prefixes that training adds to the names, and fills the graph with the architecture
 * that has these tensors. */
gboolean vkf_state_dict_build (VkfStateDict *dict, GError **error);

/* Returns a GTree whose keys are strings that it owns. Readers keep a file's names in such trees,
 * because a crafted file could make all names collide in a GHashTable. */
GTree *vkf_name_tree_new (GDestroyNotify free_value);
