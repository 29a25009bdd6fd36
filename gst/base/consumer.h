/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Searches the pipeline for what caps queries cannot reveal: which element consumes the video,
 * which memory a peer can really use, and whether another element rotates the picture.
 *
 * The searches follow pad links, ghost pads and gst_pad_iterate_internal_links (), so they pass
 * through queues, tees, filters and bins. They do not visit those of this plugin's elements that
 * only add metas. Any thread may call them, but not with an object lock.
 */
#pragma once

#include "caps/preferences.h"
#include "interop/backends.h"
#include "meta/orientation-tag.h"

/* Returns the preferences of the consumer, which is the first element downstream of `src` that
 * outputs no raw video: an encoder, a muxer or a sink. The result is 0 if a mixer or an element of
 * this plugin comes first. This sends caps queries, so call it per negotiation, not per frame. */
VkfPreferences vkf_pad_get_consumer_preferences (GstPad *src);

/* Returns whether every peer of `pad`, seen through queues, tees and bins, lists the backend's
 * memory in its pad template. The result for an unlinked pad is TRUE. */
gboolean vkf_pad_peers_use_memory (GstPad *pad, const VkfInteropBackend *backend);

/* Returns whether a peer of `pad`, seen through queues, tees and bins, is of this plugin. */
gboolean vkf_pad_has_own_peer (GstPad *pad);

/* Returns whether an element beyond `pad` is set to a fixed rotation or flip, or, for a sink pad,
 * whether an upstream element of another plugin follows the image-orientation tag. */
gboolean vkf_pad_leads_to_rotation (GstPad *pad);

/* Predicts the image-orientation tag that will reach `sink` from the sticky events further
 * upstream, because a decoder sends its caps before the tags that it has received. */
VkfOrientation vkf_pad_peek_upstream_orientation (GstPad *sink);
