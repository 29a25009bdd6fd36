/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that exceeding a limit gives an error that names the limit, before much memory or time is
 * spent. */
#include "common/test-common.h"
#include "test-layer.h"

#include <sys/resource.h>

#define SPARE_MEMORY ((rlim_t) 512 << 20)
#define CPU_SECONDS 20
#define VULKAN_BYTES (16 << 20)

#define VIDEO(format, width, height) \
  "video/x-raw,format=" format ",width=" #width ",height=" #height
#define TENSOR(type, dimensions) \
  "other/tensors,format=static,num_tensors=1,types=" type ",dimensions=(string)" dimensions
#define TINY VIDEO ("RGB", 4, 4)
#define TO_TENSOR " ! other/tensors"

#define SIDE_LIMIT "limit", "32768"
#define BYTE_LIMIT "limit", "2 GiB"

typedef struct {
  const gchar *caps, *chain;
  const gchar *words[2];
} Refusal;

static const Refusal past_limits[] = {
  { TINY, "vkborderfill left=32768", { SIDE_LIMIT } },
  { TINY, "vkborderfill top=32768 bottom=32768", { SIDE_LIMIT } },
  { TINY, "vktta tile-width=32768 padding=1", { SIDE_LIMIT } },
  { TINY, "vkscale ! " VIDEO ("RGB", 32769, 4), { SIDE_LIMIT } },
  { VIDEO ("GRAY8", 32769, 1), "vkscale ! " TINY, { SIDE_LIMIT } },
  { TENSOR ("uint8", "32769:1:3:1"), "vkscale ! " TINY, { SIDE_LIMIT } },

  { TINY, "vkscale ! " VIDEO ("RGBA", 32768, 16384), { BYTE_LIMIT } },
  { TINY, "vkscale ! " VIDEO ("RGBA_F32LE", 32768, 32768), { BYTE_LIMIT } },
  { TINY, "vkscale ! " TENSOR ("float32", "32768:32768:3:1"), { BYTE_LIMIT } },
  { TINY, "vkborderfill left=32000 top=32000", { BYTE_LIMIT } },
  { TINY, "vktta tile-width=8000 tile-height=8000" TO_TENSOR, { BYTE_LIMIT } },
  { VIDEO ("RGBA", 32768, 32768), "vkscale ! " TINY, { BYTE_LIMIT } },
  { TENSOR ("float32", "32768:32768:4:4096"), "vkborderfill left=1 inside=true", { BYTE_LIMIT } },

  { TENSOR ("uint8", "1:1:1:4097"), "vkborderfill left=1", { "limit", "4096" } },
  { TENSOR ("uint8", "1:1:1:513"), "vktta padding=0", { "limit", "4096" } },
  { VIDEO ("GRAY8", 257, 256), "vktta tile-width=1 tile-height=1", { "limit", "65536" } },

  /* These sizes, or their products, overflow to small numbers in 32 or 64 bits. */
  { TENSOR ("uint8", "4294967300:4:3:1"), "vkborderfill left=1", { "4294967300" } },
  { TENSOR ("uint8", "18446744073709551620:4:3:1"), "vkborderfill left=1",
      { "18446744073709551620" } },
  { TENSOR ("uint8", "65536:65536:1:1"), "vkborderfill left=1", { SIDE_LIMIT } },
};

static const Refusal invalid_properties[] = {
  { TINY, "vkscale std=\"<0>\"" TO_TENSOR, { "std", "zero" } },
  { TINY, "vktta std=\"<1.0,0.0,1.0>\"" TO_TENSOR, { "std", "zero" } },
  { TINY, "vkscale std=\"<(double)inf>\"" TO_TENSOR, { "std", "finite" } },
  { TINY, "vkborderfill std=\"<(double)nan>\"" TO_TENSOR, { "std", "finite" } },
  { TINY, "vkscale std=\"<1e-60>\"" TO_TENSOR, { "std" } },
  { TINY, "vkscale mean=\"<(double)nan>\"" TO_TENSOR, { "mean", "finite" } },
  { TINY, "vkscale mean=\"<0.1,0.2>\"" TO_TENSOR, { "mean", "2" } },
  { TINY, "vkscale std=\"<1,1,1,1,1,1,1,1,1>\"" TO_TENSOR, { "std", "9" } },
  { TINY, "vkborderfill left=1 border-value=\"<1,2>\"", { "border-value", "2" } },
  { TINY, "vkscale crop-x=4", { "crop-x=4", "nothing" } },
  { TINY, "vktta crop-y=9 crop-height=1", { "crop-y=9", "nothing" } },
  { TINY, "vkborderfill left=2 right=2 inside=true", { "inside" } },
  { TENSOR ("uint8", "4:4:5:1"), "vkborderfill left=1", { "channels", "5" } },
  { TENSOR ("uint8", "4:0:3:1"), "vkborderfill left=1", { "4:0:3:1" } },
  { TENSOR ("uint8", "4:4:3:1:2"), "vkborderfill left=1", { "4:4:3:1:2" } },
  { TINY, "vkscale ! " TENSOR ("uint8", "4:4:3:2"), { "4:4:3:1", "4:4:3:2" } },
};

/* The memory limit is relative to the current use, because drivers and sanitizers reserve much
 * memory that they never touch. */
static void
cap_memory_and_time (void)
{
  g_autofree gchar *status = NULL;

  fail_unless (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  rlim_t used = g_ascii_strtoull (strstr (status, "VmData:") + strlen ("VmData:"), NULL, 10) << 10;
  fail_if (setrlimit (RLIMIT_DATA, &(struct rlimit){ used + SPARE_MEMORY, used + SPARE_MEMORY }));
  fail_if (setrlimit (RLIMIT_CPU, &(struct rlimit){ CPU_SECONDS, CPU_SECONDS }));
}

static void
assert_refusals (const Refusal *refusals, guint count)
{
  cap_memory_and_time ();
  for (const Refusal *refusal = refusals; refusal < refusals + count; refusal++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (refusal->caps);
    g_autoptr (TestRun) run = test_run_new (caps, "%s", refusal->chain);
    gsize size = g_str_has_prefix (refusal->caps, "video") ? 1 << 17 : 513;

    test_run_push (run, gst_buffer_new_wrapped (g_malloc0 (size), size));
    test_run_finish (run);
    for (guint w = 0; w < G_N_ELEMENTS (refusal->words) && refusal->words[w]; w++)
      test_run_assert_error (run, refusal->words[w]);
    ck_assert_int_eq (run->samples->len, 0);
    ck_assert_uint_lt (vkf_test_layer_counts ().peak_bytes, VULKAN_BYTES);
  }
}

GST_START_TEST (test_past_the_limits)
{
  assert_refusals (past_limits, G_N_ELEMENTS (past_limits));
}
GST_END_TEST

GST_START_TEST (test_invalid_properties)
{
  assert_refusals (invalid_properties, G_N_ELEMENTS (invalid_properties));
}
GST_END_TEST

GST_START_TEST (test_float_copy_past_the_limit_is_named)
{
  const gsize size = (gsize) 12000 * 12000;
  g_autoptr (GstCaps) caps = gst_caps_from_string (VIDEO ("GRAY8", 12000, 12000));
  g_autoptr (TestRun) run = test_run_new (caps, "vkscale gamma-decode=true ! " TINY);

  test_run_push (run, gst_buffer_new_wrapped (g_malloc0 (size), size));
  test_run_finish (run);
  test_run_assert_error (run, "gamma-decode");
  test_run_assert_error (run, "2 GiB");
}
GST_END_TEST

GST_START_TEST (test_errors_tell_where_they_arose)
{
  static const gchar *const cases[][2] = { { "vkscale crop-x=4", "source-region.c" },
    { "vkborderfill left=4 inside=true", "vkborderfill.c" }, { "vkttamerge", "tile-meta.c" } };
  g_autoptr (TestFrame) frame = test_frame_new ("RGB", 4, 4);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_run_frame (frame, "%s", cases[i][0]);
    g_autofree gchar *debug = NULL;

    fail_unless (run->errors->len > 0);
    gst_message_parse_error (run->errors->pdata[0], NULL, &debug);
    fail_unless (strstr (debug, cases[i][1]), "%s", debug);
  }
}
GST_END_TEST

static Suite *
limits_suite (void)
{
  Suite *suite = suite_create ("limits");
  TCase *tcase = test_suite_add_case (suite, "limits");

  vkf_test_layer_enable (VKF_TEST_LAYER_BELOW_VALIDATION);
  test_add (tcase, test_past_the_limits, TEST_QUICK);
  test_add (tcase, test_invalid_properties, TEST_QUICK);
  test_add (tcase, test_float_copy_past_the_limit_is_named, TEST_QUICK);
  test_add (tcase, test_errors_tell_where_they_arose, TEST_QUICK);
  return suite;
}

VKF_CHECK_MAIN (limits)
