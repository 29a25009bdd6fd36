/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns a fuzzer's bytes into a GstStructure.
 */
#include "structure.h"

#include <sanitizer/lsan_interface.h>

#define MAX_BUFFER_SIZE 65536

/* GLib abandons its table of quarks whenever that grows, and the first is made before main(). */
__attribute__ ((used, section (".preinit_array"))) static void (*ignore_start_up) (
    void) = __lsan_disable;

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init (NULL, NULL);
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  __lsan_enable ();
  return 0;
}

/* GStreamer warns of 0.10's names, such as video/x-raw-yuv. */
static gboolean
admit_name (const gchar *text)
{
  if (!g_ascii_isalpha (*text) || strstr (text, "x-raw-") ||
      text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-_")] != '\0')
    return FALSE;
  __lsan_disable ();
  g_quark_from_string (text);
  __lsan_enable ();
  return TRUE;
}

static void
set_array (GstStructure *structure, const gchar *field, const gchar *text)
{
  g_auto (GStrv) numbers = g_strsplit (text, ",", -1);
  GValue array = G_VALUE_INIT, item = G_VALUE_INIT;

  g_value_init (&array, GST_TYPE_ARRAY);
  g_value_init (&item, G_TYPE_DOUBLE);
  for (gchar **number = numbers; *number; number++) {
    g_value_set_double (&item, g_ascii_strtod (*number, NULL));
    gst_value_array_append_value (&array, &item);
  }
  gst_structure_take_value (structure, field, &array);
}

static void
set_field (GstStructure *structure, const gchar *field, gchar type, const gchar *text)
{
  gchar *rest;
  gint64 first = g_ascii_strtoll (text, &rest, 0);
  gint64 second = *rest ? g_ascii_strtoll (rest + 1, NULL, 0) : 1;
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstCaps) caps = NULL;

  switch (type) {
    case 'i':
      gst_structure_set (structure, field, G_TYPE_INT, (gint) first, NULL);
      break;
    case 'u':
      gst_structure_set (structure, field, G_TYPE_UINT, (guint) first, NULL);
      break;
    case 'U':
      gst_structure_set (structure, field, G_TYPE_UINT64, (guint64) first, NULL);
      break;
    case 'd':
      gst_structure_set (structure, field, G_TYPE_DOUBLE, g_ascii_strtod (text, NULL), NULL);
      break;
    case 'b':
      gst_structure_set (structure, field, G_TYPE_BOOLEAN, first != 0, NULL);
      break;
    case 'f':
      gst_structure_set (structure, field, GST_TYPE_FRACTION,
          (gint) CLAMP (first, -G_MAXINT, G_MAXINT), (gint) CLAMP (second, 1, G_MAXINT), NULL);
      break;
    case 'm':
      gst_structure_set (structure, field, GST_TYPE_FLAG_SET, (guint) first, (guint) second, NULL);
      break;
    case 'B':
      buffer = gst_buffer_new_allocate (NULL, CLAMP (first, 0, MAX_BUFFER_SIZE), NULL);
      gst_structure_set (structure, field, GST_TYPE_BUFFER, buffer, NULL);
      break;
    case 'c':
      caps = first ? gst_caps_new_empty_simple ("video/x-raw") : gst_caps_new_any ();
      gst_structure_set (structure, field, GST_TYPE_CAPS, caps, NULL);
      break;
    case 'a':
      set_array (structure, field, text);
      break;
    default:
      gst_structure_set (structure, field, G_TYPE_STRING, *text ? text : NULL, NULL);
  }
}

GstStructure *
structure_from_bytes (const guint8 *data, gsize size)
{
  g_autofree gchar *text = g_utf8_make_valid (size ? (const gchar *) data : "", (gssize) size);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  if (!lines[0] || !admit_name (lines[0]))
    return NULL;
  GstStructure *structure = gst_structure_new_empty (lines[0]);
  for (gchar **line = lines + 1; *line; line++) {
    g_auto (GStrv) words = g_strsplit (*line, " ", 3);

    if (g_strv_length (words) == 3 && admit_name (words[0]))
      set_field (structure, words[0], words[1][0], words[2]);
  }
  return structure;
}
