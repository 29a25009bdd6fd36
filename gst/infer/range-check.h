/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Warns if a model turns mid-grey into black or white, which means that it expects another range of
 * values than the mean and std properties give it.
 *
 * The check needs no extra run of the model. It copies a few rows of the model's input and output
 * from each frame, until it has seen enough mid-grey to decide. Only the streaming thread may call
 * these functions.
 */
#pragma once

#include "nn/model.h"
#include "session.h"

typedef struct VkfRangeCheck VkfRangeCheck;

/* The warning is posted on `element`, to which the check holds no reference. The check must outlive
 * the jobs (VkfJob) that it is given. */
VkfRangeCheck *vkf_range_check_new (GstElement *element);
void vkf_range_check_free (VkfRangeCheck *check);

/* Call this for each new session, whose input has `size`, with no job in flight. The check starts
 * again if the model or the normalization is new. */
gboolean vkf_range_check_prepare (VkfRangeCheck *check, VkfDeviceContext *context, VkfModel *model,
    const gint size[2], const VkfPrePostProcessing *pre_post, GError **error);

/* Includes the job that is recorded next in the check. Other jobs are not sampled. */
void vkf_range_check_begin_job (VkfRangeCheck *check);
/* Call this after vkf_session_encode () of the session's first graph, with the same arguments. */
void vkf_range_check_sample (VkfRangeCheck *check, VkfJob *job, const VkfSessionCall *call);
/* Call this before submitting `job`. A background thread evaluates the samples once it is done. */
void vkf_range_check_end_job (VkfRangeCheck *check, VkfJob *job);
