/* SPDX-License-Identifier: LGPL-2.1-or-later
 * gst/gpu records a kernel that it has never heard of, and replays it frame after frame. */
#include "gpu/program.h"
#include "common/test-suite.h"
#include "debug.h"

#define N_WORDS (64 * 1000)
#define N_FRAMES 6

typedef struct {
  guint64 dst, src;
  gint32 addend;
} Arguments;

static const guint32 code[] = {
#include "step.spv.inc"
};

static const VkfKernel kernel = { "step", code, sizeof code, 1, sizeof (Arguments),
  { { offsetof (Arguments, dst), VKF_ACCESS_WRITE },
      { offsetof (Arguments, src), VKF_ACCESS_READ } } };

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
add_step (VkfProgram *program, guint dst, guint src, gint32 factor, gint32 bias)
{
  static const gint32 table[] = { 0, 1000 };
  const VkfDispatch dispatch = { &kernel, &factor, &bias, table, sizeof bias, sizeof table,
    { dst, src }, .launch = { { N_WORDS / 64, 1, 1 } } };

  fail_unless (vkf_program_add (program, &dispatch, NULL));
}

static VkfStorage *
new_frame (VkfClient *client, gint first_word)
{
  VkfStorage *frame = vkf_storage_new (
      vkf_client_get_device (client), VKF_ON_HOST, sizeof (gint32[N_WORDS]), TRUE, NULL);
  gint32 *words = (gpointer) vkf_storage_map (frame, client, TRUE, NULL);

  for (gint i = 0; i < N_WORDS; i++)
    words[i] = first_word + i;
  vkf_storage_unmap (frame, TRUE);
  return frame;
}

/* All frames are in flight at once, and share the scratch memory between the two steps. */
GST_START_TEST (test_replays)
{
  g_autoptr (GstObject) owner = gst_object_ref_sink (gst_bin_new (NULL));
  g_autofree gchar *warning = NULL;
  VkfStorage *outputs[N_FRAMES];
  VkfProgram *program;
  VkfClient *client;
  guint scratch;

  vkf_debug_init ();
  client = vkf_client_open (-1, owner, fail_the_test, &warning, NULL);
  fail_unless (client != NULL, "There is no usable Vulkan device");
  program = vkf_program_new (client);
  fail_unless (vkf_program_add_scratch (program, sizeof (gint32[N_WORDS]), &scratch, NULL));
  add_step (program, scratch, INPUT, 3, 5);
  add_step (program, OUTPUT, scratch, 2, 7);

  for (gint32 n = 0; n < N_FRAMES; n++) {
    VkfBinding bindings[VKF_N_BOUND_SLOTS] = { { outputs[n] = new_frame (client, 0) },
      { new_frame (client, 100 * n) } };
    VkfJob job;

    memcpy (vkf_program_get_launch (program, 1)->arguments + offsetof (Arguments, addend), &n,
        sizeof n);
    vkf_job_begin (&job, client);
    vkf_program_replay (program, &job, bindings);
    vkf_storage_deliver (outputs[n], &job);
    fail_unless (vkf_job_submit (&job));
    vkf_storage_free (bindings[INPUT].storage);
  }
  vkf_program_free (program);

  for (gint n = 0; n < N_FRAMES; n++) {
    const gint32 *words = (gconstpointer) vkf_storage_map (outputs[n], client, FALSE, NULL);

    for (gint i = 0; i < N_WORDS; i++) {
      if (words[i] != 2 * (3 * (100 * n + i) + 5 + 1000 * (1 - i % 2)) + 7 + 1000 * (i % 2) + n)
        ck_abort_msg ("word %d of frame %d is %d", i, n, words[i]);
    }
    vkf_storage_unmap (outputs[n], FALSE);
    vkf_storage_free (outputs[n]);
  }
  vkf_client_close (client);
}
GST_END_TEST

static Suite *
program_suite (void)
{
  Suite *suite = suite_create ("program");
  TCase *tcase = test_suite_add_bare_case (suite, "program");

  tcase_add_test (tcase, test_replays);
  return suite;
}

VKF_CHECK_MAIN (program)
