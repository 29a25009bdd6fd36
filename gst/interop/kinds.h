/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The kinds of foreign memory in this build, and their caps.
 *
 * Caps of system memory are plain, and those of a kind are dressed. Nothing here keeps state.
 * Arguments are borrowed, and the caller owns the caps that it gets.
 */
#pragma once

#include "kind.h"

/* Ends with NULL. */
extern const VkfKind *const vkf_kinds[];

/* NULL for system memory, and for what is no kind of ours */
const VkfKind *vkf_kind_of_features (const GstCapsFeatures *features);
const VkfKind *vkf_kind_of_caps (const GstCaps *fixed);
/* Whether any structure has the kind's feature in so many words */
gboolean vkf_caps_name_kind (const GstCaps *caps, const VkfKind *kind);

/* The structures that are of no kind */
GstCaps *vkf_caps_get_plain (const GstCaps *caps);
/* The structures that are of one of `kinds`, as plain ones */
GstCaps *vkf_caps_undress (const GstCaps *caps, VkfMemoryFlags kinds);
/* Fixed caps of any memory, as plain ones. They are empty if we do not know the format. */
GstCaps *vkf_caps_undress_fixed (GstCaps *fixed);
/* Those plain structures that the kind can hold, as its own. `device` may be NULL. */
GstCaps *vkf_caps_dress (
    const GstCaps *plain, const VkfKind *kind, const VkfDevice *device, gboolean is_input);
