/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that gst/gpu alone can build a dispatch list from a shader that is not the plugin's
 * (step.comp), and encode it for frame after frame.
 */
#include "common/test-suite.h"
#include "debug.h"
#include "gpu/dispatch-list.h"

#define N_WORDS (64 * 1000)
#define N_FRAMES 6

typedef struct {
  guint64 dst, src;
  gint32 addend;
} PushConstants;

static const guint32 code[] = {
#include "step.spv.inc"
};

static const VkfKernel kernel = { "step", code, sizeof code, 1, sizeof (PushConstants),
  { { offsetof (PushConstants, dst), VKF_ACCESS_WRITE },
      { offsetof (PushConstants, src), VKF_ACCESS_READ } } };

enum {
  OUTPUT,
  INPUT
};

static void
fail_the_test (GstObject *owner, const GError *error, guint lost_device)
{
  ck_abort_msg ("%s", error->message);
}

static void
add_dispatch (VkfDispatchList *list, guint dst, guint src, gint32 factor, gint32 bias)
{
  static const gint32 table[] = { 0, 1000 };
  const VkfDispatch dispatch = { &kernel, &factor, &bias, table, sizeof bias, sizeof table,
    { dst, src }, .launch = { { N_WORDS / 64, 1, 1 } } };

  fail_unless (vkf_dispatch_list_add (list, &dispatch, NULL));
}

static VkfMirroredBuffer *
new_frame (VkfDeviceContext *context, gint first_word)
{
  VkfMirroredBuffer *frame = vkf_mirrored_buffer_new (
      vkf_device_context_get_device (context), VKF_ON_HOST, sizeof (gint32[N_WORDS]), TRUE, NULL);
  gint32 *words = (gpointer) vkf_mirrored_buffer_map (frame, context, TRUE, NULL);

  for (gint i = 0; i < N_WORDS; i++)
    words[i] = first_word + i;
  vkf_mirrored_buffer_unmap (frame, TRUE);
  return frame;
}

/* Several frames are in flight at once, and all use the same scratch buffer between their two
 * dispatches. */
GST_START_TEST (test_repeated_encoding)
{
  g_autoptr (GstObject) owner = gst_object_ref_sink (gst_bin_new (NULL));
  g_autofree gchar *warning = NULL;
  VkfMirroredBuffer *outputs[N_FRAMES];
  VkfDispatchList *list;
  VkfDeviceContext *context;
  guint scratch;

  vkf_debug_init ();
  context =
      vkf_device_context_open (vkf_device_acquire (-1, &warning, NULL), owner, fail_the_test, NULL);
  fail_unless (context != NULL, "There is no usable Vulkan device");
  list = vkf_dispatch_list_new (context);
  fail_unless (vkf_dispatch_list_add_scratch (list, sizeof (gint32[N_WORDS]), &scratch, NULL));
  add_dispatch (list, scratch, INPUT, 3, 5);
  add_dispatch (list, OUTPUT, scratch, 2, 7);

  for (gint32 n = 0; n < N_FRAMES; n++) {
    VkfBinding bindings[VKF_N_CALLER_BINDINGS] = { { outputs[n] = new_frame (context, 0) },
      { new_frame (context, 100 * n) } };
    VkfJob job;

    memcpy (vkf_dispatch_list_get_launch (list, 1)->push + offsetof (PushConstants, addend), &n,
        sizeof n);
    vkf_job_begin (&job, context);
    vkf_dispatch_list_encode (list, &job, bindings);
    vkf_mirrored_buffer_sync_home (outputs[n], &job);
    fail_unless (vkf_job_submit (&job));
    vkf_mirrored_buffer_free (bindings[INPUT].mirrored);
  }
  vkf_dispatch_list_free (list);

  for (gint n = 0; n < N_FRAMES; n++) {
    const gint32 *words =
        (gconstpointer) vkf_mirrored_buffer_map (outputs[n], context, FALSE, NULL);

    for (gint i = 0; i < N_WORDS; i++) {
      if (words[i] != 2 * (3 * (100 * n + i) + 5 + 1000 * (1 - i % 2)) + 7 + 1000 * (i % 2) + n)
        ck_abort_msg ("word %d of frame %d is %d", i, n, words[i]);
    }
    vkf_mirrored_buffer_unmap (outputs[n], FALSE);
    vkf_mirrored_buffer_free (outputs[n]);
  }
  vkf_device_context_close (context);
}
GST_END_TEST

static Suite *
list_suite (void)
{
  Suite *suite = suite_create ("program");
  TCase *tcase = test_suite_add_bare_case (suite, "program");

  tcase_add_test (tcase, test_repeated_encoding);
  return suite;
}

VKF_CHECK_MAIN (list)
