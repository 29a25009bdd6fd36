/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shows frames with vulkansink on an Xvfb server, and compares the screen with the expected
 * picture. */
#include "common/test-common.h"
#include "common/test-model.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The size of the screen, and of vulkansink's window at its top left corner */
#define WIDTH 320
#define HEIGHT 240
#define SCREEN_BYTES ((gsize) WIDTH * HEIGHT * 4)
#define PATIENCE (30 * G_TIME_SPAN_SECOND)

typedef struct {
  GPid pid;
  gchar *folder; /* where the server keeps its screen in a file */
} Server;

static void
end_with_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

/* Starts Xvfb on a free display, and sets DISPLAY. */
static Server
start_server (void)
{
  Server server = { .folder = g_dir_make_tmp ("vkfilters-screen-XXXXXX", NULL) };
  const gchar *screen = G_STRINGIFY (WIDTH) "x" G_STRINGIFY (HEIGHT) "x24";
  const gchar *arguments[] = { "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nocursor",
    "-screen", "0", screen, "-fbdir", server.folder, NULL };
  gchar display[16] = ":";
  gint output;

  fail_unless (g_spawn_async_with_pipes (NULL, (gchar **) arguments, NULL,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL, &server.pid, NULL,
      &output, NULL, NULL));
  for (gsize n = 1; !strchr (display, '\n'); n++)
    fail_unless (
        n + 1 < sizeof display && read (output, display + n, 1) == 1, "Xvfb did not start");
  close (output);
  g_setenv ("DISPLAY", g_strchomp (display), TRUE);
  g_setenv ("GST_VULKAN_WINDOW", "xcb", TRUE);
  return server;
}

static void
stop_server (Server *server)
{
  kill (server->pid, SIGTERM);
  waitpid (server->pid, NULL, 0);
  g_rmdir (server->folder);
  g_free (server->folder);
}

/* The file is an XWD image, which ends with the pixels as BGRx. */
static gboolean
screen_shows (const Server *server, const guint8 *bgra)
{
  g_autofree gchar *path = g_build_filename (server->folder, "Xvfb_screen0", NULL), *file = NULL;
  gsize size;

  fail_unless (g_file_get_contents (path, &file, &size, NULL) && size >= SCREEN_BYTES);
  for (gsize i = 0; i < SCREEN_BYTES; i++)
    if (i % 4 != 3 && (guint8) file[size - SCREEN_BYTES + i] != bgra[i])
      return FALSE;
  return TRUE;
}

GST_START_TEST (test_screen_shows_the_last_frame)
{
  static const struct {
    const gchar *upload, *chain;
    gint scale;
  } cases[] = {
    { "", "vkscale", 1 },
    { "vulkanupload ! ", "vkscale video-direction=180", 1 },
    { "", "vkupscale model=%s", 2 },
  };
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame =
      test_frame_new ("NV12", WIDTH / cases[__i__].scale, HEIGHT / cases[__i__].scale);
  g_autoptr (GString) chain = g_string_new (cases[__i__].chain);
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  g_autoptr (TestRun) plain = NULL, run = NULL;
  Server server = start_server ();
  guint8 *expected = g_malloc (SCREEN_BYTES);
  GstFlowReturn flow;
  gint64 deadline;

  /* vulkansink does not order its first barrier after vkAcquireNextImageKHR (). */
  g_setenv ("VK_LAYER_MESSAGE_ID_FILTER", "VALIDATION-SETTINGS,SYNC-HAZARD-WRITE-AFTER-READ", TRUE);
  g_string_replace (chain, "%s", model->path, 0);
  run = test_run_new_pipeline ("appsrc name=src format=time ! %s%s ! vulkansink sync=false",
      cases[__i__].upload, chain->str);
  gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION, TEST_FRAME_RATE, 1, NULL);
  g_object_set (test_run_element (run, "src"), "caps", caps, NULL);
  test_run_start (run);
  for (guint i = 0; i < 10; i++) {
    g_autoptr (GstBuffer) buffer = NULL;

    test_frame_fill_random (frame, test_suite_seed () + i);
    buffer = test_frame_to_buffer (frame, NULL);
    g_signal_emit_by_name (test_run_element (run, "src"), "push-buffer", buffer, &flow);
  }
  g_signal_emit_by_name (test_run_element (run, "src"), "end-of-stream", &flow);
  test_run_await_end (run);
  test_run_assert_no_error (run);

  plain = test_run_frame (frame, "%s ! video/x-raw,format=BGRA", chain->str);
  gst_buffer_extract (test_run_buffer (plain, 0), 0, expected, SCREEN_BYTES);
  deadline = g_get_monotonic_time () + PATIENCE;
  while (!screen_shows (&server, expected)) {
    fail_unless (g_get_monotonic_time () < deadline, "%s: the screen is wrong", run->chain);
    g_usleep (10000);
  }
  test_run_stop (run);
  stop_server (&server);
  g_free (expected);
}
GST_END_TEST

static Suite *
vulkan_sink_suite (void)
{
  Suite *suite = suite_create ("vulkan-sink");

  test_add_loop (test_suite_add_bare_case (suite, "vulkan-sink"), test_screen_shows_the_last_frame,
      3, TEST_QUICK, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (vulkan_sink)
