/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the state dict in a file from torch.save ().
 *
 * Such a file has a pickle, whose tensors are views of storages, and the data of each storage under
 * a key. Since PyTorch 1.6 these are the records of a zip archive. In the legacy format they follow
 * each other.
 */
#include "config.h"
#include "error.h"
#include "import.h"
#include "pickle.h"
#include "state-dict.h"
#include "zip.h"

/* The first pickle of the legacy format is this little-endian number. */
#define LEGACY_MAGIC "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

/* The items of a VKF_PICKLE_STORAGE. */
enum {
  STORAGE_CLASS = 1,
  STORAGE_KEY,
  STORAGE_VIEW = 5 /* in the legacy format: None, or the key, offset and size of a part */
};

/* The items of a VKF_PICKLE_TENSOR. */
enum {
  TENSOR_STORAGE,
  TENSOR_OFFSET,
  TENSOR_SIZES,
  TENSOR_STRIDES,
  TENSOR_FLAGS = 6 /* a dict that says whether the numbers are to be negated */
};

/* The pickles that begin the legacy format. */
enum {
  PICKLE_MAGIC,
  PICKLE_VERSION,
  PICKLE_SYSTEM,
  PICKLE_CHECKPOINT,
  PICKLE_KEYS,
  N_PICKLES
};

/* Shortens a string that is too long for vkf_state_dict_add (), but so that it stays too long. */
static gchar *
copy_string (const VkfPickleObject *string)
{
  return g_strndup (string->bytes, MIN (string->length, VKF_MAX_NAME_LENGTH + 1));
}

/* Returns the name that a storage has in the zip archive. Both formats use it in `records`. */
static gchar *
get_record_name (const VkfPickleObject *key)
{
  g_autofree gchar *text = copy_string (key);

  return g_strconcat ("data/", text, NULL);
}

static GBytes *
find_record (GTree *records, const gchar *name, GError **error)
{
  gpointer record = NULL;

  if (!g_tree_lookup_extended (records, name, NULL, &record))
    (void) vkf_refuse_format (error, "The file lacks the record %s", name);
  else if (!record)
    (void) vkf_refuse_format (error,
        "The archive is compressed or encrypted, which torch.save () never does. "
        "Use the original file, or load it in PyTorch and save it again");
  return record;
}

/* ---- Tensors ---- */

static gboolean
read_numbers (const VkfPickleObject *list, gint64 *numbers)
{
  for (guint n = 0; n < MIN (vkf_pickle_count (list), VKF_MAX_RANK); n++) {
    const VkfPickleObject *item = vkf_pickle_get (list, n, VKF_PICKLE_INT);

    if (!item)
      return FALSE;
    numbers[n] = item->number;
  }
  return list != NULL;
}

static gboolean
read_shape (const VkfPickleObject *tensor, const VkfPickleObject *storage, VkfIndexing *shape)
{
  const VkfPickleObject *offset = vkf_pickle_get (tensor, TENSOR_OFFSET, VKF_PICKLE_INT);
  const VkfPickleObject *sizes = vkf_pickle_get (tensor, TENSOR_SIZES, VKF_PICKLE_LIST);
  const VkfPickleObject *strides = vkf_pickle_get (tensor, TENSOR_STRIDES, VKF_PICKLE_LIST);
  const VkfPickleObject *view_offset =
      vkf_pickle_get (vkf_pickle_get (storage, STORAGE_VIEW, VKF_PICKLE_LIST), 1, VKF_PICKLE_INT);

  shape->rank = (gint) vkf_pickle_count (sizes);
  return offset && vkf_pickle_count (strides) == vkf_pickle_count (sizes) &&
      read_numbers (sizes, shape->sizes) && read_numbers (strides, shape->strides) &&
      !__builtin_add_overflow (
          offset->number, view_offset ? view_offset->number : 0, &shape->offset);
}

static gboolean
add_tensor (VkfStateDict *dict, const gchar *name, const VkfPickleObject *tensor, GTree *records,
    GError **error)
{
  const VkfPickleObject *storage = vkf_pickle_get (tensor, TENSOR_STORAGE, VKF_PICKLE_STORAGE);
  const VkfPickleObject *type = vkf_pickle_get (storage, STORAGE_CLASS, VKF_PICKLE_STORAGE_CLASS);
  const VkfPickleObject *key = vkf_pickle_get (storage, STORAGE_KEY, VKF_PICKLE_STRING);
  g_autofree gchar *record_name = NULL;
  VkfIndexing shape = { 0 };
  GBytes *record;

  if (!type || !key || !read_shape (tensor, storage, &shape))
    return vkf_refuse_format (error, "The description of the tensor '%s' is damaged", name);
  if (vkf_pickle_count (vkf_pickle_get (tensor, TENSOR_FLAGS, VKF_PICKLE_DICT)) > 0)
    return vkf_refuse_format (
        error, "The tensor '%s' is a negated view, which is not supported", name);
  record_name = get_record_name (key);
  record = find_record (records, record_name, error);
  return record &&
      vkf_state_dict_add (dict, name, (VkfDataType) type->number, &shape, record, error);
}

static gboolean
has_tensors (const VkfPickleObject *dict)
{
  for (guint n = 1; n < vkf_pickle_count (dict); n += 2)
    if (vkf_pickle_get (dict, n, VKF_PICKLE_TENSOR))
      return TRUE;
  return FALSE;
}

static const VkfPickleObject *
look_up_dict (const VkfPickleObject *dict, const gchar *key)
{
  for (guint n = 0; n < vkf_pickle_count (dict); n += 2)
    if (vkf_pickle_equals (vkf_pickle_get (dict, n, VKF_PICKLE_STRING), key))
      return vkf_pickle_get (dict, n + 1, VKF_PICKLE_DICT);
  return NULL;
}

static const VkfPickleObject *
find_state_dict (const VkfPickleObject *checkpoint)
{
  if (checkpoint->type != VKF_PICKLE_DICT)
    return NULL;
  for (const gchar *const *key = vkf_checkpoint_keys; *key; key++)
    if (has_tensors (look_up_dict (checkpoint, *key)))
      return look_up_dict (checkpoint, *key);
  return checkpoint;
}

static gboolean
add_tensors (VkfStateDict *dict, const VkfPickleObject *checkpoint, GTree *records, GError **error)
{
  const VkfPickleObject *entries = find_state_dict (checkpoint);
  g_autoptr (GBytes) flag = g_bytes_new_static ("\1", 1);

  for (guint n = 0; n < vkf_pickle_count (entries); n += 2) {
    const VkfPickleObject *key = vkf_pickle_get (entries, n, VKF_PICKLE_STRING);
    const VkfPickleObject *tensor = vkf_pickle_get (entries, n + 1, VKF_PICKLE_TENSOR);
    g_autofree gchar *name = key ? copy_string (key) : NULL;

    if (name && tensor && !add_tensor (dict, name, tensor, records, error))
      return FALSE;
    /* Real-CUGAN marks its pro models with this key, whose value need not be a tensor. */
    if (!tensor && vkf_pickle_equals (key, "pro") &&
        !vkf_state_dict_add (dict, name, VKF_DATA_BOOL, &(VkfIndexing){ 0 }, flag, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- The zip format ---- */

static gboolean
list_zip (GBytes *file, GTree *records, GError **error)
{
#ifdef HAVE_PYTORCH_ZIP
  return vkf_zip_list (file, records, error);
#else
  return vkf_refuse_format (
      error, "This build cannot read PyTorch's zip format. Install libarchive and build it again");
#endif
}

static gboolean
read_zip (VkfStateDict *dict, GBytes *file, GTree *records, GError **error)
{
  g_autoptr (GBytes) big = g_bytes_new_static ("big", 3);
  g_autoptr (GPtrArray) objects = NULL;
  const VkfPickleObject *checkpoint;
  GBytes *pickle, *byte_order;

  if (!list_zip (file, records, error))
    return FALSE;
  if (g_tree_lookup_node (records, "constants.pkl"))
    return vkf_refuse_format (error,
        "The file is a TorchScript archive, which is a program. "
        "Save the model's state_dict (), or export the model to ONNX");
  if (!g_tree_lookup_node (records, "data.pkl"))
    return vkf_refuse_format (error,
        "The file is a zip archive, but not one from torch.save (). If a model is inside, unpack "
        "it");
  byte_order = g_tree_lookup (records, "byteorder");
  if (byte_order && g_bytes_equal (byte_order, big))
    return vkf_refuse_format (error, "The file's tensors are big-endian, which is not supported");

  pickle = find_record (records, "data.pkl", error);
  objects = pickle ? vkf_pickle_parse (pickle, &(gsize){ 0 }, &checkpoint, error) : NULL;
  return objects && add_tensors (dict, checkpoint, records, error);
}

/* ---- The legacy format ---- */

/* Returns a new tree that maps the record name of each storage to the bytes of one element. */
static GTree *
get_element_sizes (const GPtrArray *objects)
{
  GTree *sizes = vkf_name_tree_new (NULL);

  for (guint n = 0; n < objects->len; n++) {
    const VkfPickleObject *object = objects->pdata[n];
    const VkfPickleObject *type = vkf_pickle_get (object, STORAGE_CLASS, VKF_PICKLE_STORAGE_CLASS);
    const VkfPickleObject *key = vkf_pickle_get (object, STORAGE_KEY, VKF_PICKLE_STRING);

    if (object->type == VKF_PICKLE_STORAGE && type && key)
      g_tree_insert (sizes, get_record_name (key),
          GSIZE_TO_POINTER (vkf_data_type_size ((VkfDataType) type->number)));
  }
  return sizes;
}

/* For each of the `keys`, the file has a 64-bit count of elements and then the elements. */
static gboolean
list_legacy (GBytes *file, gsize position, const VkfPickleObject *keys, GTree *element_sizes,
    GTree *records, GError **error)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (file, &size);

  for (guint n = 0; n < vkf_pickle_count (keys); n++) {
    const VkfPickleObject *key = vkf_pickle_get (keys, n, VKF_PICKLE_STRING);
    g_autofree gchar *name = key ? get_record_name (key) : NULL;
    gsize element_size = name ? GPOINTER_TO_SIZE (g_tree_lookup (element_sizes, name)) : 0;
    guint64 count = G_MAXUINT64;

    if (element_size == 0)
      return vkf_refuse_format (error, "The file's list of storages is damaged");
    if (size - position >= sizeof count) {
      memcpy (&count, data + position, sizeof count);
      position += sizeof count;
    }
    if (count > (size - position) / element_size)
      return vkf_refuse_format (
          error, "The file is cut short: the record %s ends outside the file", name);
    g_tree_insert (records, g_steal_pointer (&name),
        g_bytes_new_from_bytes (file, position, count * element_size));
    position += count * element_size;
  }
  return TRUE;
}

static gboolean
read_legacy (VkfStateDict *dict, GBytes *file, GTree *records, GError **error)
{
  g_autoptr (GPtrArray) pickles =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GTree) element_sizes = NULL;
  const VkfPickleObject *roots[N_PICKLES];
  gsize position = 0;

  for (gint i = 0; i < N_PICKLES; i++) {
    GPtrArray *objects = vkf_pickle_parse (file, &position, &roots[i], error);

    if (!objects)
      return FALSE;
    g_ptr_array_add (pickles, objects);
    if (i == PICKLE_MAGIC && !vkf_pickle_equals (roots[i], LEGACY_MAGIC))
      return vkf_refuse_format (error, "The file is a pickle, but not one from torch.save ()");
  }
  element_sizes = get_element_sizes (pickles->pdata[PICKLE_CHECKPOINT]);
  return list_legacy (file, position, roots[PICKLE_KEYS], element_sizes, records, error) &&
      add_tensors (dict, roots[PICKLE_CHECKPOINT], records, error);
}

gboolean
vkf_pytorch_read (VkfGraph *graph, GBytes *file, GError **error)
{
  g_autoptr (VkfStateDict) dict = vkf_state_dict_new (graph, file);
  g_autoptr (GTree) records = vkf_name_tree_new ((GDestroyNotify) g_bytes_unref);

  return (vkf_bytes_have_prefix (file, VKF_ZIP_MAGIC) ? read_zip : read_legacy) (
             dict, file, records, error) &&
      vkf_state_dict_build (dict, error);
}
