/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Applies a frame's GstVideoCropMeta and an element's crop properties.
 */
#include "source-region.h"

#include "error.h"

gboolean
vkf_find_source_region (const VkfFilterProperties *props, const VkfBufferCrop *meta,
    VkfFrameInfo *frame, VkfRect *visible, VkfRect *region, GError **error)
{
  const VkfRect *rect = &meta->visible, *crop = &props->crop;

  if (props->direction == GST_VIDEO_ORIENTATION_CUSTOM)
    return vkf_refuse_settings (error, "video-direction=custom is not supported");
  if (meta->frame_size[VKF_X] > 0 && !vkf_frame_info_resize (frame, meta->frame_size, error))
    return FALSE;
  if (!vkf_crop_rect (vkf_frame_info_rect (frame), *rect, visible))
    return vkf_refuse_format (error,
        "The crop meta (%dx%d at %d,%d) leaves nothing of the %dx%d frame", rect->size[VKF_X],
        rect->size[VKF_Y], rect->origin[VKF_X], rect->origin[VKF_Y], frame->size[VKF_X],
        frame->size[VKF_Y]);
  return vkf_crop_rect (*visible, *crop, region) ||
      vkf_refuse_settings (error,
          "The crop (crop-x=%d crop-y=%d) leaves nothing of the %dx%d frame", crop->origin[VKF_X],
          crop->origin[VKF_Y], visible->size[VKF_X], visible->size[VKF_Y]);
}
