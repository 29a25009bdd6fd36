/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates the size expressions that pnnx writes into ncnn layers, such as "*(0w,2),1h", into
 * ONNX nodes. They read only shapes, so they are folded to constants when the graph is lowered.
 *
 * An expression is a number, a size of an input blob ("1h" is the height of the second input), or a
 * function of expressions. As in ncnn, a value is either an integer or a float32.
 */
#include <math.h>

#include "ncnn-layer.h"

/* This is ncnn's limit for a string parameter. It also bounds the depth of the recursion. */
#define MAX_LENGTH 255

enum {
  TAKES_FLOAT = 1 << 0, /* an integer as the first argument is converted to a float */
  GIVES_INTEGER = 1 << 1
};

static const struct {
  const gchar *name, *op;
  guint n_arguments, flags;
} functions[] = {
  { "+", "Add", 2 },
  { "-", "Sub", 2 },
  { "*", "Mul", 2 },
  { "/", "Div", 2, TAKES_FLOAT },
  { "//", "Div", 2 },
  { "abs", "Abs", 1 },
  { "ceil", "Ceil", 1, GIVES_INTEGER },
  { "floor", "Floor", 1, GIVES_INTEGER },
  { "max", "Max", 2 },
  { "min", "Min", 2 },
  { "neg", "Neg", 1 },
  { "pow", "Pow", 2, TAKES_FLOAT },
  { "remainder", "Mod", 2, TAKES_FLOAT },
  { "round", "Identity", 1, GIVES_INTEGER },
  { "sqrt", "Sqrt", 1, TAKES_FLOAT },
  { "trunc", "Identity", 1, GIVES_INTEGER },
};

typedef struct {
  VkfNcnnLayer *layer;
  const gchar *text, *next;
} Parser;

static gint parse_expression (Parser *parser, gdouble *literal);

static gint
refuse (Parser *parser)
{
  vkf_ncnn_fail (parser->layer, "has the expression \"%.*s\", which is not supported at '%.20s'",
      MAX_LENGTH, parser->text, parser->next);
  return VKF_NO_EDGE;
}

static gboolean
skip (Parser *parser, gchar character)
{
  gboolean is_next = *parser->next == character;

  parser->next += is_next;
  return is_next;
}

static gint
cast (VkfNcnnLayer *layer, gint x, VkfDataType type)
{
  x = EMIT ("Cast", x);
  SET ("to", type);
  return x;
}

/* `name` is w, h, d, c or n. A blob has a size of 1 along an axis that it lacks. */
static gint
emit_size (VkfNcnnLayer *layer, guint input, gchar name)
{
  gint rank = g_array_index (layer->input_ranks, gint, input);
  gint axis = name == 'w' ? rank : name == 'h' ? rank - 1 : name == 'c' && rank == 3;

  return EMIT ("Gather", EMIT ("Shape", vkf_edge_at (layer->inputs, input)), CONSTANT (axis));
}

/* Parses the arguments of functions[n], which follow its opening parenthesis. */
static gint
parse_call (Parser *parser, guint n)
{
  VkfNcnnLayer *layer = parser->layer;
  gint arguments[2] = { VKF_NO_EDGE, VKF_NO_EDGE }, x;

  for (guint i = 0; i < functions[n].n_arguments; i++) {
    arguments[i] = parse_expression (parser, &(gdouble){ 0 });
    if (layer->error || !skip (parser, i + 1 < functions[n].n_arguments ? ',' : ')'))
      return refuse (parser);
  }
  if (functions[n].flags & TAKES_FLOAT)
    arguments[0] = cast (layer, arguments[0], VKF_DATA_FLOAT32);
  x = vkf_ncnn_emit (layer, functions[n].op, arguments, functions[n].n_arguments);

  /* "//" truncates the quotient of two integers, as Div does, but rounds that of floats down. */
  if (g_str_equal (functions[n].name, "//"))
    x = EMIT ("Floor", x);
  /* "round" moves by a half away from zero before it truncates. */
  if (g_str_equal (functions[n].name, "round"))
    x = EMIT ("Add", x, EMIT ("Sub", EMIT ("Greater", x, CONSTANT (0)), CONSTANT (0.5)));
  return functions[n].flags & GIVES_INTEGER ? cast (layer, x, VKF_DATA_INT64) : x;
}

/* Returns the edge of the expression's value. If the expression is a number, sets `literal`. */
static gint
parse_expression (Parser *parser, gdouble *literal)
{
  VkfNcnnLayer *layer = parser->layer;
  const gchar *token = parser->next;
  gsize length = strcspn (token, "(),");
  gchar *end;
  gdouble number = g_ascii_strtod (token, &end);

  for (guint n = 0; n < G_N_ELEMENTS (functions) && token[length] == '('; n++) {
    if (strlen (functions[n].name) == length && g_str_has_prefix (token, functions[n].name)) {
      parser->next += length + 1;
      return parse_call (parser, n);
    }
  }
  if (length == 2 && g_ascii_isdigit (token[0]) && strchr ("whdcn", token[1]) &&
      (guint) g_ascii_digit_value (token[0]) < layer->inputs->len) {
    parser->next += length;
    return emit_size (layer, (guint) g_ascii_digit_value (token[0]), token[1]);
  }
  if (length == 0 || end != token + length)
    return refuse (parser);

  parser->next += length;
  *literal = number;
  return number == trunc (number) ? cast (layer, CONSTANT (number), VKF_DATA_INT64)
                                  : CONSTANT ((gfloat) number);
}

guint
vkf_ncnn_get_expressions (VkfNcnnLayer *layer, gint key, VkfNcnnSize *sizes, guint max_count)
{
  const gchar *text = vkf_ncnn_get_string (layer, key);
  Parser parser = { layer, text, text };
  guint count = 0;

  if (!*text)
    return 0;
  /* One character can become several nodes, so the limit on layers does not bound the graph. */
  if (strlen (text) > MAX_LENGTH || layer->graph->edges->len > VKF_MAX_EDGES)
    vkf_ncnn_fail (layer, "has expressions past the limit of %d characters, or of %d nodes in all",
        MAX_LENGTH, VKF_MAX_EDGES);
  while (!layer->error && count < max_count && (count == 0 || skip (&parser, ','))) {
    VkfNcnnSize *size = &sizes[count++];

    size->literal = NAN;
    size->edge = cast (layer, parse_expression (&parser, &size->literal), VKF_DATA_INT64);
    size->literal = trunc (size->literal);
  }
  if (*parser.next)
    refuse (&parser);
  return count;
}
