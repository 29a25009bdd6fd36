/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The command line of gst-vkupscale, and the output size that it asks for.
 */
#include "options.h"

#include <math.h>

#include "console.h"

#define DEFAULT_MODEL "realesr-general-x4v3"
#define DEFAULT_QUALITY 90
/* The elements' limit on the width and the height of a frame */
#define MAX_SIDE 32768
/* This keeps the sum of two times within a GstClockTimeDiff. */
#define MAX_SECONDS 1e9

/* Parses [[HOURS:]MINUTES:]SECONDS, and leaves `time` as it is if `text` is NULL. */
static gboolean
parse_time (const gchar *option, const gchar *text, GstClockTimeDiff *time, GError **error)
{
  g_auto (GStrv) parts = NULL;
  gdouble seconds = 0;

  if (!text)
    return TRUE;
  parts = g_strsplit (text, ":", -1);
  for (gchar **part = parts; *part; part++)
    seconds = seconds * 60 + g_ascii_strtod (*part, NULL);
  if (!g_regex_match_simple ("^([0-9]+:){0,2}[0-9]*\\.?[0-9]+$", text, 0, 0) ||
      seconds > MAX_SECONDS)
    return vku_fail (error, "%s takes a time such as 90, 1:30 or 0:01:30.5, not %s", option, text);
  *time = llround (seconds * G_USEC_PER_SEC) * GST_USECOND;
  return TRUE;
}

/* Replaces G_MININT, which stands for an absent option, by 0. */
static gboolean
check_side (const gchar *option, gint *side, GError **error)
{
  if (*side == G_MININT)
    *side = 0;
  else if (*side < 1 || *side > MAX_SIDE)
    return vku_fail (error, "%s must be from 1 to %d", option, MAX_SIDE);
  return TRUE;
}

static gboolean
check_values (VkuOptions *self, GError **error)
{
  if (!check_side ("--width", &self->width, error) ||
      !check_side ("--height", &self->height, error))
    return FALSE;
  if (self->scale == -G_MAXDOUBLE)
    self->scale = 0;
  else if (!(self->scale > 0))
    return vku_fail (error, "--scale must be greater than 0");
  if (self->scale > 0 && (self->width || self->height))
    return vku_fail (error, "--scale cannot be combined with --width or --height");
  if (self->tile_size < 0 || self->tile_size > MAX_SIDE)
    return vku_fail (error, "--tile-size must be from 0 to %d", MAX_SIDE);
  if (self->device_index < -1)
    return vku_fail (error, "--device takes an index from --list-devices");
  if (self->quality < 1 || self->quality > 100)
    return vku_fail (error, "--quality must be from 1 to 100");
  if (self->end <= self->start)
    return vku_fail (error, "--duration must be greater than 0");
  if (!(self->input && self->output) && !self->lists_models && !self->lists_devices &&
      !self->shows_version && !self->model_to_fetch)
    return vku_fail (error, "Give an input with -i and an output with -o");
  return TRUE;
}

gboolean
vku_options_parse (VkuOptions *self, gint argc, gchar **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("-i INPUT -o OUTPUT");
  g_autofree gchar *start = NULL, *duration = NULL;
  GstClockTimeDiff length = 0;
  const GOptionEntry entries[] = {
    { "input", 'i', 0, G_OPTION_ARG_FILENAME, &self->input,
        "A video, a picture, or a folder of them", "PATH" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
        "The output file, whose extension chooses its format, or the output folder", "PATH" },
    { "model", 'n', 0, G_OPTION_ARG_FILENAME, &self->model,
        "A model's file or name (default: " DEFAULT_MODEL ")", "MODEL" },
    { "model-folder", 'm', 0, G_OPTION_ARG_FILENAME, &self->model_folder,
        "A folder in which to look for the model's name first", "FOLDER" },
    { "scale", 's', 0, G_OPTION_ARG_DOUBLE, &self->scale,
        "The factor by which the height grows (default: the model's)", "FACTOR" },
    { "width", 0, 0, G_OPTION_ARG_INT, &self->width, "The width of the output", "PIXELS" },
    { "height", 0, 0, G_OPTION_ARG_INT, &self->height, "The height of the output", "PIXELS" },
    { "tile-size", 't', 0, G_OPTION_ARG_INT, &self->tile_size,
        "The side of a tile (default: 0, which chooses by the GPU's free memory)", "PIXELS" },
    { "tta", 'x', 0, G_OPTION_ARG_NONE, &self->tta,
        "Average eight orientations, which takes eight times as long" },
    { "device", 'g', 0, G_OPTION_ARG_INT, &self->device_index,
        "The GPU, from --list-devices (default: the best)", "INDEX" },
    { "format", 'f', 0, G_OPTION_ARG_STRING, &self->picture_format,
        "The format of a folder's pictures: png, jpg, webp or tiff (default: the input's)",
        "FORMAT" },
    { "quality", 0, 0, G_OPTION_ARG_INT, &self->quality,
        "The quality of video, JPEG and WebP, from 1 to 100 (default: " G_STRINGIFY (
            DEFAULT_QUALITY) ")",
        "NUMBER" },
    { "encoder", 0, 0, G_OPTION_ARG_STRING, &self->encoder,
        "A GStreamer video encoder with its properties (default: the best that opens)", "ELEMENT" },
    { "start", 0, 0, G_OPTION_ARG_STRING, &start, "Begin at this time of a video, such as 1:30",
        "TIME" },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &duration, "Do only this much of a video", "TIME" },
    { "overwrite", 0, 0, G_OPTION_ARG_NONE, &self->overwrite, "Replace existing output files" },
    { "list-models", 0, 0, G_OPTION_ARG_NONE, &self->lists_models, "List the models' names" },
    { "list-devices", 0, 0, G_OPTION_ARG_NONE, &self->lists_devices, "List the Vulkan devices" },
    { "fetch", 0, 0, G_OPTION_ARG_FILENAME, &self->model_to_fetch,
        "Download a model if it is missing, and print its path", "NAME" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->shows_version, "Print the version" },
    { NULL },
  };

  *self = (VkuOptions){ .scale = -G_MAXDOUBLE,
    .width = G_MININT,
    .height = G_MININT,
    .device_index = -1,
    .quality = DEFAULT_QUALITY };
  g_option_context_set_summary (context,
      "Enlarges a video, a picture or a folder of them with a neural network on the GPU.\n"
      "Sound, subtitles, chapters, colour profiles and EXIF data are kept.");
  g_option_context_set_description (context,
      "Examples:\n"
      "  gst-vkupscale -i film.mkv -o film-4k.mkv --height 2160\n"
      "  gst-vkupscale -i photos -o photos-x2 -s 2 -n realesrgan-x4plus\n");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse (context, &argc, &argv, error) ||
      !parse_time ("--start", start, &self->start, error) ||
      !parse_time ("--duration", duration, &length, error))
    return FALSE;
  if (argc > 1)
    return vku_fail (
        error, "%s belongs to no option. The input needs -i, and the output -o", argv[1]);
  self->end = duration ? self->start + length : G_MAXINT64;
  if (!self->model)
    self->model = g_strdup (DEFAULT_MODEL);
  return check_values (self, error);
}

void
vku_options_clear (VkuOptions *self)
{
  g_free (self->input);
  g_free (self->output);
  g_free (self->model);
  g_free (self->model_folder);
  g_free (self->picture_format);
  g_free (self->encoder);
  g_free (self->model_to_fetch);
}

static gdouble
round_side (gdouble side, gint multiple)
{
  return MAX (round (side / multiple), 1) * multiple;
}

gboolean
vku_options_get_size (const VkuOptions *self, gint model_scale, gint height, gdouble aspect,
    gint multiple, VkuSize *size, GError **error)
{
  gdouble columns, rows = height * (self->scale > 0 ? self->scale : model_scale);

  if (self->width || self->height)
    rows = self->height ? self->height : self->width / aspect;
  columns = round_side (self->width ? self->width : rows * aspect, multiple);
  rows = round_side (rows, multiple);
  if (columns > MAX_SIDE || rows > MAX_SIDE)
    return vku_fail (error,
        "The output would be %.0fx%.0f, but a side may have at most %d pixels. Ask for a smaller "
        "size",
        columns, rows, MAX_SIDE);
  *size = (VkuSize){ (gint) columns, (gint) rows };
  return TRUE;
}

gchar *
vku_format_time (GstClockTimeDiff time)
{
  const gint64 seconds = time / GST_SECOND;
  gchar *text = g_strdup_printf ("%d:%02d:%02d.%06d", (gint) (seconds / 3600),
      (gint) (seconds / 60 % 60), (gint) (seconds % 60), (gint) (time % GST_SECOND / GST_USECOND));
  gchar *last = text + strlen (text) - 1;

  while (*last == '0')
    *last-- = '\0';
  if (*last == '.')
    *last = '\0';
  return text;
}
