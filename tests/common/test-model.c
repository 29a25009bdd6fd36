/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes small models as ncnn files, and computes their expected output in float64. */
#include "common/test-model.h"

#include <glib/gstdio.h>
#include <gst/check/gstcheck.h>

#define N_TAPS 9
#define SLOPE 0.25
#define ALPHA 3

static gint
count_outputs (const TestModel *model)
{
  return model->n_channels * model->scale * model->scale;
}

static gchar *
bin_path (const TestModel *model)
{
  g_autofree gchar *folder = g_path_get_dirname (model->path);

  return g_build_filename (folder, "model.bin", NULL);
}

static void
save (const TestModel *model, const gchar *text, const GArray *numbers)
{
  g_autofree gchar *bin = bin_path (model);

  fail_unless (g_file_set_contents (model->path, text, -1, NULL));
  fail_unless (g_file_set_contents (bin, numbers->data, numbers->len * sizeof (gfloat), NULL));
}

static void
add_ballast (const TestModel *model, const TestBallast *ballast, GString *text, GArray *numbers)
{
  for (gint n = 0; n <= ballast->n_layers; n++) {
    gint inputs = n == 0 ? model->n_channels : ballast->n_channels;
    gint outputs = n == ballast->n_layers ? model->n_channels : ballast->n_channels;
    gint count = inputs * outputs * ballast->kernel * ballast->kernel;

    g_string_append_printf (text, "Convolution b%d 1 1 ballast%d ballast%d 0=%d 1=%d 4=%d 6=%d\n",
        n, n, n + 1, outputs, ballast->kernel, ballast->kernel / 2, count);
    g_array_set_size (numbers, numbers->len + 1 + count);
  }
  g_string_append_printf (text, "BinaryOp join 2 1 plain ballast%d skip\n", ballast->n_layers + 1);
}

typedef enum {
  OVERFLOW_NONE,
  OVERFLOW_PLAIN,
  OVERFLOW_HIDDEN
} Overflow;

/* These multiply by 2^17, which overflows float16, and divide again. float16 can hold each gain. */
static const gfloat overflow_gains[] = { 512, 256, 1.0f / 512, 1.0f / 256 };

/* Appends the layers that apply overflow_gains. They read the ncnn blob "gain0", and write "in". */
static void
add_overflow (const TestModel *model, Overflow overflow, GString *text, GArray *numbers)
{
  const gint n = model->n_channels, n_gains = G_N_ELEMENTS (overflow_gains);

  for (gint i = 0; i < n_gains; i++) {
    guint first = numbers->len + 1;

    g_string_append_printf (
        text, "Convolution g%d 1 1 gain%d gain%d 0=%d 1=1 6=%d\n", i, i, i + 1, n, n * n);
    g_array_set_size (numbers, first + n * n);
    for (gint c = 0; c < n; c++)
      g_array_index (numbers, gfloat, first + c * n + c) = overflow_gains[i];
  }
  if (overflow == OVERFLOW_HIDDEN)
    g_string_append_printf (text,
        "BinaryOp limit 1 1 gain%d limited 0=5 1=1 2=1.0\nUnaryOp abs 1 1 limited in 0=0\n",
        n_gains);
  else
    g_string_append_printf (text, "Noop first 1 1 gain%d same\nNoop second 1 1 same in\n", n_gains);
}

static void
write_files (const TestModel *model, const TestBallast *ballast, Overflow overflow)
{
  gint n_outputs = count_outputs (model), n_weights = n_outputs * model->n_channels * N_TAPS;
  g_autoptr (GArray) numbers = g_array_new (FALSE, TRUE, sizeof (gfloat));
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "7767517\n%d 99\nInput in 0 1 %s\n",
      6 + (ballast ? ballast->n_layers + 2 : 0) +
          (overflow ? (gint) G_N_ELEMENTS (overflow_gains) + 2 : 0),
      overflow ? "gain0" : "in");
  if (overflow)
    add_overflow (model, overflow, text, numbers);
  g_string_append (
      text, ballast ? "Split s 1 3 in main plain ballast0\n" : "Split s 1 2 in main skip\n");
  if (ballast)
    add_ballast (model, ballast, text, numbers);
  g_string_append_printf (text,
      "Convolution c 1 1 main sums 0=%d 1=3 4=1 5=1 6=%d 9=2 -23310=1," G_STRINGIFY (
          SLOPE) "\n"
                 "PixelShuffle p 1 1 sums detail 0=%d\n"
                 "Interp i 1 1 skip base 0=1 1=%d.0 2=%d.0\n"
                 "BinaryOp add 2 1 detail base out\n",
      n_outputs, n_weights, model->scale, model->scale, model->scale);

  /* In ncnn's .bin file, a zero word before the weights marks them as float32. */
  g_array_set_size (numbers, numbers->len + 1);
  g_array_append_vals (numbers, model->weights, n_weights);
  g_array_append_vals (numbers, model->biases, n_outputs);
  save (model, text->str, numbers);
}

static TestModel *
new_empty_model (gint n_channels, gint scale)
{
  g_autofree gchar *folder = g_dir_make_tmp ("vkfilters-model-XXXXXX", NULL);
  TestModel *model = g_new (TestModel, 1);

  *model = (TestModel){ g_build_filename (folder, "model.param", NULL), n_channels, scale };
  return model;
}

static TestModel *
new_model (gint n_channels, gint scale, gdouble gain, const TestBallast *ballast, Overflow overflow)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (n_channels * 100 + scale);
  TestModel *model = new_empty_model (n_channels, scale);
  gint n_weights = count_outputs (model) * n_channels * N_TAPS;

  model->weights = g_new (gfloat, n_weights + count_outputs (model));
  model->biases = model->weights + n_weights;
  for (gint i = 0; i < n_weights + count_outputs (model); i++)
    model->weights[i] = (gfloat) (g_rand_double_range (random, -0.1, 0.1) * gain);
  write_files (model, ballast, overflow);
  return model;
}

TestModel *
test_model_new (gint n_channels, gint scale, gdouble gain, const TestBallast *ballast)
{
  return new_model (n_channels, scale, gain, ballast, OVERFLOW_NONE);
}

TestModel *
test_model_new_overflowing (gint scale, gboolean hides)
{
  return new_model (3, scale, 1, NULL, hides ? OVERFLOW_HIDDEN : OVERFLOW_PLAIN);
}

TestModel *
test_model_new_overflowing_early (const TestBallast *ballast)
{
  return new_model (3, 1, 1, ballast, OVERFLOW_HIDDEN);
}

TestModel *
test_model_new_mean (gint n_channels, gint scale)
{
  TestModel *model = new_empty_model (n_channels, scale);
  gint n_weights = n_channels * n_channels * N_TAPS;
  g_autoptr (GArray) numbers = g_array_new (FALSE, TRUE, sizeof (gfloat));
  g_autofree gchar *text = g_strdup_printf ("7767517\n3 3\nInput in 0 1 in\n"
                                            "Interp i 1 1 in large 0=1 1=%d.0 2=%d.0\n"
                                            "Convolution c 1 1 large out 0=%d 1=3 4=1 6=%d\n",
      scale, scale, n_channels, n_weights);

  g_array_set_size (numbers, 1 + n_weights);
  for (gint c = 0; c < n_channels; c++)
    for (gint tap = 0; tap < N_TAPS; tap++)
      g_array_index (numbers, gfloat, 1 + (c * n_channels + c) * N_TAPS + tap) = 1.0f / N_TAPS;
  save (model, text, numbers);
  return model;
}

TestModel *
test_model_new_detector (void)
{
  static const gfloat weights[6][3] = { [2][0] = 16, [3][1] = 16, [4][2] = 0.25F };
  static const gfloat biases[6] = { 4, 4, 8, 8, 0.5F, 3 };
  TestModel *model = new_empty_model (3, 0);
  g_autoptr (GArray) numbers = g_array_new (FALSE, TRUE, sizeof (gfloat));

  g_array_set_size (numbers, 1);
  g_array_append_vals (numbers, weights, sizeof weights / sizeof (gfloat));
  g_array_append_vals (numbers, biases, G_N_ELEMENTS (biases));
  save (model,
      "7767517\n4 4\nInput in 0 1 in\n"
      "Pooling p 1 1 in means 0=1 4=1\n"
      "InnerProduct i 1 1 means box 0=6 1=1 2=18\n"
      "Reshape r 1 1 box out 0=6 1=1\n",
      numbers);
  return model;
}

void
test_model_free (TestModel *model)
{
  g_autofree gchar *folder = g_path_get_dirname (model->path), *bin = bin_path (model);

  g_remove (model->path);
  g_remove (bin);
  g_rmdir (folder);
  g_free (model->path);
  g_free (model->weights);
  g_free (model);
}

static gdouble
pick (const gdouble *numbers, gint count, gint channel, gdouble fallback)
{
  return count == 0 ? fallback : numbers[count == 1 ? 0 : channel];
}

/* Returns the model's normalised input for channel `c` of image `n`, or 0 outside the image. */
static gdouble
see (const TestFrame *in, const RefValues *v, gint n, gint c, gint x, gint y)
{
  if (x < 0 || y < 0 || x >= in->width || y >= in->height)
    return 0;
  return (*test_frame_at (in, v->bgr && c < ALPHA ? 2 - c : c, x, n * in->height + y) -
             pick (v->mean, v->n_mean, c, 0)) /
      pick (v->std, v->n_std, c, 1);
}

static gdouble
make_sample (
    const TestModel *model, const TestFrame *in, const RefValues *v, gint n, gint c, gint x, gint y)
{
  gint s = model->scale, output = (c * s + y % s) * s + x % s;
  const gfloat *weight = model->weights + (gsize) output * model->n_channels * N_TAPS;
  gdouble sum = model->biases[output];

  for (gint input = 0; input < model->n_channels; input++)
    for (gint tap = 0; tap < N_TAPS; tap++)
      sum += *weight++ * see (in, v, n, input, x / s + tap % 3 - 1, y / s + tap / 3 - 1);
  sum = (sum < 0 ? SLOPE * sum : sum) + see (in, v, n, c, x / s, y / s);
  return sum * pick (v->std, v->n_std, c, 1) + pick (v->mean, v->n_mean, c, 0);
}

TestFrame *
test_model_apply (const TestModel *model, const TestFrame *in, const RefValues *values)
{
  const RefValues *v = values ? values : &(RefValues){ 0 };
  TestFrame *out = test_frame_new_like (in, in->width * model->scale, in->height * model->scale);

  for (gint c = 0; c < model->n_channels; c++)
    for (gint row = 0; row < out->n_images * out->height; row++)
      for (gint x = 0; x < out->width; x++)
        *test_frame_at (out, v->bgr && c < ALPHA ? 2 - c : c, x, row) =
            make_sample (model, in, v, row / out->height, c, x, row % out->height);
  return out;
}

TestFrame *
test_frame_from_result (RefResult *result)
{
  const TestFrame *values = result->values;
  TestFrame *frame = test_frame_new_like (values, values->width, values->height);

  for (gint c = 0; c < frame->n_components; c++)
    for (gsize i = 0; i < test_frame_n_samples (frame, c); i++)
      frame->samples[c][i] = frame->format->is_float
          ? values->samples[c][i]
          : CLAMP (values->samples[c][i], frame->format->min, frame->format->max);
  ref_result_free (result);
  return frame;
}

static TestFrame *
convert (const TestFrame *in, RefRect region, const TestFrame *like)
{
  return test_frame_from_result (
      ref_border (in, region, like, &(RefValues){ 0 }, &(RefBorder){ 0 }));
}

TestFrame *
test_model_input (const TestModel *model, const TestFrame *in, RefRect region)
{
  g_autoptr (TestFrame) like = test_frame_new_tensor (
      "float32", TEST_NCHW, region.width, region.height, model->n_channels, in->n_images);

  return convert (in, region, like);
}

void
test_frame_clamp (TestFrame *frame)
{
  for (gint c = 0; c < frame->n_components; c++)
    for (gsize i = 0; i < test_frame_n_samples (frame, c); i++)
      frame->samples[c][i] = CLAMP (frame->samples[c][i], 0, 1);
}

TestFrame *
test_model_expect (const TestModel *model, const TestFrame *in, RefRect region,
    const TestFrame *out, const RefValues *values)
{
  g_autoptr (TestFrame) seen = test_model_input (model, in, region);
  g_autoptr (TestFrame) made = test_model_apply (model, seen, values);
  TestFrame *expected;

  if (!out->format->is_float)
    test_frame_clamp (made);
  expected = convert (made, (RefRect){ 0, 0, made->width, made->height }, out);

  if (model->n_channels <= ALPHA && in->n_components > ALPHA && out->n_components > ALPHA) {
    g_autoptr (TestFrame) enlarged = test_frame_from_result (
        ref_scale (in, region, out, &(RefValues){ 0 }, &(RefScale){ REF_CATROM }));

    memcpy (expected->samples[ALPHA], enlarged->samples[ALPHA],
        test_frame_n_samples (out, ALPHA) * sizeof (gdouble));
  }
  return expected;
}
