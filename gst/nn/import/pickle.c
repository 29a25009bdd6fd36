/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Parses pickles of the protocols 2 to 5, whose opcodes Python's module pickletools describes.
 *
 * Nothing here recurses, so MAX_STEPS bounds the nesting too, besides the time and the memory.
 */
#include "pickle.h"

#include "error.h"

/* A step is an opcode, or an item that is copied. A tensor takes about 35 steps. */
#define MAX_STEPS 500000
#define MAX_LINE_LENGTH 200

typedef enum {
  UNKNOWN,
  SKIP,
  STOP,
  MARK,
  PUSH, /* pushes an object of the opcode's `type` */
  PUSH_TRUE,
  PUSH_LONG,
  PUSH_DECIMAL,
  COLLECT, /* moves the opcode's `n_items` from the stack into a new container */
  EXTEND, /* moves them into the container that is below them on the stack */
  GET,
  PUT,
  MEMOIZE,
  GLOBAL,
  STACK_GLOBAL,
  REDUCE,
  BUILD,
  PERSISTENT_ID
} Action;

#define UP_TO_MARK (-1)

typedef struct {
  Action action;
  guint width; /* the bytes of the little-endian number that follows the opcode */
  VkfPickleType type;
  gint n_items;
} Opcode;

static const Opcode opcodes[256] = {
  [0x80] = { SKIP, 1 }, /* PROTO */
  [0x95] = { SKIP, 8 }, /* FRAME */
  ['.'] = { STOP },
  ['('] = { MARK },
  ['N'] = { PUSH }, /* NONE */
  ['G'] = { PUSH, 8 }, /* BINFLOAT */
  [0x88] = { PUSH_TRUE }, /* NEWTRUE */
  [0x89] = { PUSH, 0, VKF_PICKLE_INT }, /* NEWFALSE */
  ['K'] = { PUSH, 1, VKF_PICKLE_INT }, /* BININT1 */
  ['M'] = { PUSH, 2, VKF_PICKLE_INT }, /* BININT2 */
  ['J'] = { PUSH, 4, VKF_PICKLE_INT }, /* BININT */
  [0x8a] = { PUSH_LONG, 1 }, /* LONG1 */
  ['I'] = { PUSH_DECIMAL }, /* INT, which Python 2 writes for more than 32 bits */
  ['U'] = { PUSH, 1, VKF_PICKLE_STRING }, /* SHORT_BINSTRING */
  ['T'] = { PUSH, 4, VKF_PICKLE_STRING }, /* BINSTRING */
  [0x8c] = { PUSH, 1, VKF_PICKLE_STRING }, /* SHORT_BINUNICODE */
  ['X'] = { PUSH, 4, VKF_PICKLE_STRING }, /* BINUNICODE */
  ['C'] = { PUSH, 1, VKF_PICKLE_STRING }, /* SHORT_BINBYTES */
  ['B'] = { PUSH, 4, VKF_PICKLE_STRING }, /* BINBYTES */
  [')'] = { COLLECT, 0, VKF_PICKLE_LIST }, /* EMPTY_TUPLE */
  [']'] = { COLLECT, 0, VKF_PICKLE_LIST }, /* EMPTY_LIST */
  [0x8f] = { COLLECT, 0, VKF_PICKLE_LIST }, /* EMPTY_SET */
  ['}'] = { COLLECT, 0, VKF_PICKLE_DICT }, /* EMPTY_DICT */
  [0x85] = { COLLECT, 0, VKF_PICKLE_LIST, 1 }, /* TUPLE1 */
  [0x86] = { COLLECT, 0, VKF_PICKLE_LIST, 2 }, /* TUPLE2 */
  [0x87] = { COLLECT, 0, VKF_PICKLE_LIST, 3 }, /* TUPLE3 */
  ['t'] = { COLLECT, 0, VKF_PICKLE_LIST, UP_TO_MARK }, /* TUPLE */
  [0x91] = { COLLECT, 0, VKF_PICKLE_LIST, UP_TO_MARK }, /* FROZENSET */
  ['a'] = { EXTEND, 0, VKF_PICKLE_LIST, 1 }, /* APPEND */
  ['e'] = { EXTEND, 0, VKF_PICKLE_LIST, UP_TO_MARK }, /* APPENDS */
  [0x90] = { EXTEND, 0, VKF_PICKLE_LIST, UP_TO_MARK }, /* ADDITEMS */
  ['s'] = { EXTEND, 0, VKF_PICKLE_DICT, 2 }, /* SETITEM */
  ['u'] = { EXTEND, 0, VKF_PICKLE_DICT, UP_TO_MARK }, /* SETITEMS */
  ['h'] = { GET, 1 }, /* BINGET */
  ['j'] = { GET, 4 }, /* LONG_BINGET */
  ['q'] = { PUT, 1 }, /* BINPUT */
  ['r'] = { PUT, 4 }, /* LONG_BINPUT */
  [0x94] = { MEMOIZE },
  ['c'] = { GLOBAL },
  [0x93] = { STACK_GLOBAL },
  ['R'] = { REDUCE },
  ['b'] = { BUILD },
  ['Q'] = { PERSISTENT_ID }, /* BINPERSID */
};

/* What a callable stands for. This is the `number` of a VKF_PICKLE_CALLABLE. */
enum {
  MAKES_DICT,
  MAKES_TENSOR,
  MAKES_PARAMETER,
  MAKES_OPAQUE
};

static const struct {
  const gchar *name;
  VkfPickleType type;
  gint number;
} globals[] = {
  { "collections.OrderedDict", VKF_PICKLE_CALLABLE, MAKES_DICT },
  { "torch._utils._rebuild_tensor", VKF_PICKLE_CALLABLE, MAKES_TENSOR },
  { "torch._utils._rebuild_tensor_v2", VKF_PICKLE_CALLABLE, MAKES_TENSOR },
  { "torch._utils._rebuild_parameter", VKF_PICKLE_CALLABLE, MAKES_PARAMETER },
  { "torch._utils._rebuild_parameter_with_state", VKF_PICKLE_CALLABLE, MAKES_PARAMETER },
  { "torch.nn.parameter.Parameter", VKF_PICKLE_CALLABLE, MAKES_PARAMETER },
  { "torch.Size", VKF_PICKLE_CALLABLE, MAKES_OPAQUE },
  { "collections.Counter", VKF_PICKLE_CALLABLE, MAKES_OPAQUE },
  { "builtins.set", VKF_PICKLE_CALLABLE, MAKES_OPAQUE },
  { "__builtin__.set", VKF_PICKLE_CALLABLE, MAKES_OPAQUE },
  { "torch.FloatStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_FLOAT32 },
  { "torch.HalfStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_FLOAT16 },
  { "torch.BFloat16Storage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_BFLOAT16 },
  { "torch.DoubleStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_FLOAT64 },
  { "torch.LongStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_INT64 },
  { "torch.IntStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_INT32 },
  { "torch.ShortStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_INT16 },
  { "torch.CharStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_INT8 },
  { "torch.ByteStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_UINT8 },
  { "torch.BoolStorage", VKF_PICKLE_STORAGE_CLASS, VKF_DATA_BOOL },
};

typedef struct {
  const gchar *input;
  gsize size, position;
  guint n_steps;
  GPtrArray *objects, *stack, *memo;
  GArray *marks; /* for each open MARK, the guint length of the stack at that time */
  GError *error; /* unset if an opcode failed only because the pickle is malformed */
} Parser;

const VkfPickleObject *
vkf_pickle_get (const VkfPickleObject *container, guint n, VkfPickleType type)
{
  const VkfPickleObject *item =
      n < vkf_pickle_count (container) ? container->items->pdata[n] : NULL;

  return item && item->type == type ? item : NULL;
}

gboolean
vkf_pickle_equals (const VkfPickleObject *object, const gchar *bytes)
{
  return object && object->bytes && object->length == strlen (bytes) &&
      memcmp (object->bytes, bytes, object->length) == 0;
}

/* ---- The input ---- */

static gboolean
read_bytes (Parser *self, guint64 length, VkfPickleObject *object)
{
  if (length > self->size - self->position)
    return vkf_refuse_format (&self->error, "The file is cut short inside its pickle");
  object->bytes = self->input + self->position;
  object->length = length;
  self->position += length;
  return TRUE;
}

static gboolean
read_number (Parser *self, guint width, guint64 *number)
{
  VkfPickleObject field;

  if (!read_bytes (self, width, &field))
    return FALSE;
  *number = 0;
  while (width-- > 0)
    *number = *number << 8 | (guint8) field.bytes[width];
  return TRUE;
}

static gboolean
read_line (Parser *self, VkfPickleObject *line)
{
  gsize length = 0;
  guint64 newline;

  while (self->position + length < self->size && self->input[self->position + length] != '\n')
    if (++length > MAX_LINE_LENGTH)
      return FALSE;
  return read_bytes (self, length, line) && read_number (self, 1, &newline);
}

/* ---- The stack ---- */

static void
free_object (gpointer data)
{
  VkfPickleObject *object = data;

  g_clear_pointer (&object->items, g_ptr_array_unref);
  g_free (object);
}

static VkfPickleObject *
push_new (Parser *self, VkfPickleType type, gint64 number, GPtrArray *items)
{
  VkfPickleObject *object = g_new (VkfPickleObject, 1);

  *object = (VkfPickleObject){ type, number, .items = items };
  g_ptr_array_add (self->objects, object);
  g_ptr_array_add (self->stack, object);
  return object;
}

static VkfPickleObject *
peek (Parser *self)
{
  return self->stack->len > 0 ? self->stack->pdata[self->stack->len - 1] : NULL;
}

/* Returns NULL if the stack is empty, or if the object has another type. */
static VkfPickleObject *
pop (Parser *self, VkfPickleType type)
{
  VkfPickleObject *object = peek (self);

  if (object)
    g_ptr_array_remove_index (self->stack, self->stack->len - 1);
  return object && object->type == type ? object : NULL;
}

/* ---- Opcodes. Each function returns FALSE if the pickle is malformed. ---- */

static gboolean
push_long (Parser *self, guint width)
{
  guint64 bits;

  if (width > sizeof bits)
    return read_bytes (self, width, push_new (self, VKF_PICKLE_BIG_INT, 0, NULL));
  if (!read_number (self, width, &bits))
    return FALSE;
  if (width > 0 && bits >> (8 * width - 1))
    bits |= G_MAXUINT64 << (8 * width - 1);
  return push_new (self, VKF_PICKLE_INT, (gint64) bits, NULL) != NULL;
}

static gboolean
move_items (Parser *self, const Opcode *opcode)
{
  guint first = self->stack->len - (guint) opcode->n_items;
  VkfPickleObject *container;
  g_autoptr (GPtrArray) items = g_ptr_array_new ();

  if (opcode->n_items == UP_TO_MARK && self->marks->len > 0) {
    first = g_array_index (self->marks, guint, self->marks->len - 1);
    g_array_set_size (self->marks, self->marks->len - 1);
  }
  if (first > self->stack->len)
    return FALSE;
  for (guint n = first; n < self->stack->len; n++)
    g_ptr_array_add (items, self->stack->pdata[n]);
  g_ptr_array_set_size (self->stack, (gint) first);
  if (opcode->action == COLLECT)
    return push_new (self, opcode->type, 0, g_steal_pointer (&items)) != NULL;

  container = peek (self);
  if (!container || container->type != opcode->type ||
      (opcode->type == VKF_PICKLE_DICT && items->len % 2 != 0))
    return FALSE;
  g_ptr_array_extend (container->items, items, NULL, NULL);
  return TRUE;
}

static gboolean
memoize (Parser *self, guint64 index)
{
  /* Python numbers the entries in order, from 0 or from 1, so a larger index is damage. */
  if (index > self->n_steps || !peek (self))
    return FALSE;
  g_ptr_array_set_size (self->memo, (gint) MAX (self->memo->len, index + 1));
  self->memo->pdata[index] = peek (self);
  return TRUE;
}

static gboolean
push_global (Parser *self, const VkfPickleObject *module, const VkfPickleObject *name)
{
  g_autofree gchar *full_name = NULL, *printable = NULL;

  if (!module || !name)
    return FALSE;
  full_name = g_strdup_printf ("%.*s.%.*s", (gint) MIN (module->length, 80), module->bytes,
      (gint) MIN (name->length, 80), name->bytes);
  for (gsize i = 0; i < G_N_ELEMENTS (globals); i++)
    if (g_str_equal (full_name, globals[i].name))
      return push_new (self, globals[i].type, globals[i].number, NULL) != NULL;
  printable = g_strescape (full_name, NULL);
  return vkf_refuse_format (&self->error,
      "The file's pickle names %s, but only tensors and plain containers are read. "
      "Save the model's state_dict () alone",
      printable);
}

/* Python 3 fills an OrderedDict afterwards, but Python 2 passes it a list of pairs. */
static gboolean
push_ordered_dict (Parser *self, const VkfPickleObject *arguments)
{
  const VkfPickleObject *pairs = vkf_pickle_get (arguments, 0, VKF_PICKLE_LIST);
  VkfPickleObject *dict = push_new (self, VKF_PICKLE_DICT, 0, g_ptr_array_new ());

  for (guint n = 0; n < vkf_pickle_count (pairs); n++, self->n_steps++) {
    const VkfPickleObject *pair = vkf_pickle_get (pairs, n, VKF_PICKLE_LIST);

    if (vkf_pickle_count (pair) != 2)
      return FALSE;
    g_ptr_array_extend (dict->items, pair->items, NULL, NULL);
  }
  return pairs || vkf_pickle_count (arguments) == 0;
}

static gboolean
reduce (Parser *self)
{
  const VkfPickleObject *arguments = pop (self, VKF_PICKLE_LIST);
  const VkfPickleObject *callable = pop (self, VKF_PICKLE_CALLABLE);

  if (!arguments || !callable)
    return FALSE;
  if (callable->number == MAKES_DICT)
    return push_ordered_dict (self, arguments);
  if (callable->number == MAKES_OPAQUE)
    return push_new (self, VKF_PICKLE_OPAQUE, 0, NULL) != NULL;
  if (callable->number == MAKES_PARAMETER)
    arguments = vkf_pickle_get (arguments, 0, VKF_PICKLE_TENSOR);
  return arguments && push_new (self, VKF_PICKLE_TENSOR, 0, g_ptr_array_ref (arguments->items));
}

static gboolean
execute (Parser *self, const Opcode *opcode, guint64 number)
{
  VkfPickleObject module, name, *object;

  switch (opcode->action) {
    case SKIP:
      return TRUE;
    case MARK:
      g_array_append_val (self->marks, self->stack->len);
      return TRUE;
    case PUSH:
      /* Of the integers only BININT is signed, and only it is wide enough to reach the sign. */
      object = push_new (self, opcode->type, (gint32) number, NULL);
      return opcode->type != VKF_PICKLE_STRING || read_bytes (self, number, object);
    case PUSH_TRUE:
      return push_new (self, VKF_PICKLE_INT, TRUE, NULL) != NULL;
    case PUSH_LONG:
      return push_long (self, (guint) number);
    case PUSH_DECIMAL:
      return read_line (self, push_new (self, VKF_PICKLE_OPAQUE, 0, NULL));
    case COLLECT:
    case EXTEND:
      return move_items (self, opcode);
    case GET:
      if (number >= self->memo->len || !self->memo->pdata[number])
        return FALSE;
      g_ptr_array_add (self->stack, self->memo->pdata[number]);
      return TRUE;
    case PUT:
      return memoize (self, number);
    case MEMOIZE:
      return memoize (self, self->memo->len);
    case GLOBAL:
      return read_line (self, &module) && read_line (self, &name) &&
          push_global (self, &module, &name);
    case STACK_GLOBAL:
      object = pop (self, VKF_PICKLE_STRING);
      return push_global (self, pop (self, VKF_PICKLE_STRING), object);
    case REDUCE:
      return reduce (self);
    case BUILD:
      /* This sets the attribute _metadata of a state dict, which has only the modules' versions. */
      return pop (self, VKF_PICKLE_DICT) && peek (self) && peek (self)->type == VKF_PICKLE_DICT;
    case PERSISTENT_ID:
      object = pop (self, VKF_PICKLE_LIST);
      return object && push_new (self, VKF_PICKLE_STORAGE, 0, g_ptr_array_ref (object->items));
    default:
      return FALSE;
  }
}

static gboolean
parse (Parser *self)
{
  while (self->n_steps++ < MAX_STEPS) {
    guint64 code, number;

    if (!read_number (self, 1, &code) || !read_number (self, opcodes[code].width, &number))
      return FALSE;
    if (opcodes[code].action == STOP && self->stack->len == 1)
      return TRUE;
    if (execute (self, &opcodes[code], number))
      continue;
    if (!self->error)
      (void) vkf_refuse_format (&self->error,
          "The file's pickle is damaged, or is not a state dict: the opcode 0x%02x is unexpected",
          (guint) code);
    return FALSE;
  }
  return vkf_refuse_format (
      &self->error, "The file's pickle is past the limit of %d opcodes", MAX_STEPS);
}

GPtrArray *
vkf_pickle_parse (GBytes *input, gsize *position, const VkfPickleObject **root, GError **error)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func (free_object);
  g_autoptr (GPtrArray) stack = g_ptr_array_new (), memo = g_ptr_array_new ();
  g_autoptr (GArray) marks = g_array_new (FALSE, FALSE, sizeof (guint));
  Parser parser = { g_bytes_get_data (input, NULL), g_bytes_get_size (input), *position, 0, objects,
    stack, memo, marks };

  if (!parse (&parser)) {
    g_propagate_error (error, parser.error);
    return NULL;
  }
  *position = parser.position;
  *root = peek (&parser);
  return g_steal_pointer (&objects);
}
