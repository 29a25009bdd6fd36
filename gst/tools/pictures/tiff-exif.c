/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Moves EXIF data into and out of TIFF files. EXIF data is itself a TIFF structure: a header, and
 * image file directories (IFDs), whose entries each have a tag, a type, a count and a value.
 */
#include "tiff-exif.h"

#include <string.h>

#define EXIF_PREFIX "Exif\0"
#define HEADER_SIZE 8
#define ENTRY_SIZE 12
#define TYPE_LONG 4
#define TAG_EXIF_IFD 0x8769
#define TAG_GPS_IFD 0x8825
/* This leaves room in the 64 KiB of an APP1 segment for the tags that libvips adds. */
#define MAX_EXIF_SIZE 60000

#define NATIVE_HEADER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? "II*\0\0\0\0" : "MM\0*\0\0\0")

typedef struct {
  const guint8 *data;
  gsize size;
  gboolean is_big_endian;
} Tiff;

/* An entry as it is written, in the byte order of this machine */
typedef struct {
  guint16 tag, type;
  guint32 count;
  union {
    guint32 offset;
    guint8 bytes[4];
  } value;
} Entry;
G_STATIC_ASSERT (sizeof (Entry) == ENTRY_SIZE);

/* For each type, the size of a value, and that of the numbers in it. A rational has two numbers. */
static const struct {
  guint8 size, number_size;
} types[] = { { 0 }, { 1, 1 }, { 1, 1 }, { 2, 2 }, { 4, 4 }, { 8, 4 }, { 1, 1 }, { 1, 1 }, { 2, 2 },
  { 4, 4 }, { 8, 4 }, { 4, 4 }, { 8, 8 } };

static gboolean
open_tiff (Tiff *tiff, const guint8 *data, gsize size)
{
  *tiff = (Tiff){ data, size, size >= HEADER_SIZE && memcmp (data, "MM\0*", 4) == 0 };
  return tiff->is_big_endian || (size >= HEADER_SIZE && memcmp (data, "II*\0", 4) == 0);
}

/* Returns 0 beyond the end of the data. */
static guint32
read_number (const Tiff *tiff, guint64 offset, guint size)
{
  guint32 number = 0;

  for (guint i = 0; i < size && offset + size <= tiff->size; i++)
    number |= (guint32) tiff->data[offset + i] << 8 * (tiff->is_big_endian ? size - 1 - i : i);
  return number;
}

/* The first IFD also describes the file's pixels, so only these of its tags are EXIF data:
 * ImageDescription, Make, Model, Software, DateTime, Artist and Copyright. */
static gboolean
is_descriptive (guint16 tag)
{
  return (tag >= 0x10e && tag <= 0x110) || tag == 0x131 || tag == 0x132 || tag == 0x13b ||
      tag == 0x8298;
}

/* PixelXDimension and PixelYDimension are out of date, and InteroperabilityIFD is an offset. */
static gboolean
is_still_valid (guint16 tag)
{
  return tag != 0xa002 && tag != 0xa003 && tag != 0xa005;
}

/* Pads to an even size, because TIFF's offsets must be even, and returns that size. */
static guint32
align (GByteArray *out)
{
  return g_byte_array_append (out, (const guint8 *) "", out->len % 2)->len;
}

/* Appends a value of more than four bytes to `out`. Fails if that would then exceed `limit`. */
static gboolean
copy_value (const Tiff *from, guint64 position, Entry *entry, GByteArray *out, gsize limit)
{
  const guint64 size =
      entry->type < G_N_ELEMENTS (types) ? (guint64) types[entry->type].size * entry->count : 0;
  const guint64 source = size > 4 ? read_number (from, position, 4) : position;
  guint8 *value = entry->value.bytes;
  guint reversal = 0;

  if (size == 0 || source + size > from->size || out->len + size > limit)
    return FALSE;
  if (size > 4) {
    entry->value.offset = align (out);
    value = g_byte_array_set_size (out, out->len + (guint) size)->data + entry->value.offset;
  }
  if (from->is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
    reversal = types[entry->type].number_size - 1U;
  for (guint64 i = 0; i < size; i++)
    value[i] = from->data[source + (i ^ reversal)];
  return TRUE;
}

static gint
compare_entries (gconstpointer a, gconstpointer b)
{
  return ((const Entry *) a)->tag - ((const Entry *) b)->tag;
}

/* Returns the offset of the new IFD. */
static guint32
write_ifd (GArray *entries, GByteArray *out)
{
  const guint16 n_entries = (guint16) entries->len;
  const guint32 offset = align (out), next_ifd = 0;

  g_array_sort (entries, compare_entries);
  g_byte_array_append (out, (const guint8 *) &n_entries, sizeof n_entries);
  g_byte_array_append (out, (const guint8 *) entries->data, entries->len * ENTRY_SIZE);
  g_byte_array_append (out, (const guint8 *) &next_ifd, sizeof next_ifd);
  return offset;
}

static gboolean
has_tag (const GArray *entries, guint16 tag)
{
  for (guint i = 0; i < entries->len; i++)
    if (g_array_index (entries, Entry, i).tag == tag)
      return TRUE;
  return FALSE;
}

/* Adds the EXIF tags of the IFD at `ifd` to `entries`, and their values to `out`. */
static void
copy_entries (
    const Tiff *from, guint32 ifd, gboolean is_first, GArray *entries, GByteArray *out, gsize limit)
{
  const guint n_entries = read_number (from, ifd, 2);

  for (guint i = 0; i < n_entries && out->len + entries->len * ENTRY_SIZE < limit; i++) {
    const guint64 position = (guint64) ifd + 2 + (guint64) i * ENTRY_SIZE;
    Entry entry = { read_number (from, position, 2), read_number (from, position + 2, 2),
      read_number (from, position + 4, 4) };

    if (has_tag (entries, entry.tag))
      continue;
    if (is_first && (entry.tag == TAG_EXIF_IFD || entry.tag == TAG_GPS_IFD)) {
      g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Entry));

      copy_entries (from, read_number (from, position + 8, 4), FALSE, children, out, limit);
      entry = (Entry){ entry.tag, TYPE_LONG, 1, { write_ifd (children, out) } };
      g_array_append_val (entries, entry);
    } else if ((is_first ? is_descriptive (entry.tag) : is_still_valid (entry.tag)) &&
        copy_value (from, position + 8, &entry, out, limit)) {
      g_array_append_val (entries, entry);
    }
  }
}

/* Makes `entries` and the EXIF tags of `from` the first IFD of `out`. */
static void
write_first_ifd (const Tiff *from, GArray *entries, GByteArray *out)
{
  guint32 offset;

  copy_entries (
      from, read_number (from, 4, 4), TRUE, entries, out, (gsize) out->len + MAX_EXIF_SIZE);
  offset = write_ifd (entries, out);
  memcpy (out->data + 4, &offset, sizeof offset);
}

GBytes *
vku_tiff_extract_exif (const guint8 *data, gsize size)
{
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GByteArray) exif = g_byte_array_new ();
  Tiff tiff;

  if (!open_tiff (&tiff, data, size))
    return NULL;
  g_byte_array_append (exif, (const guint8 *) NATIVE_HEADER, HEADER_SIZE);
  write_first_ifd (&tiff, entries, exif);
  g_byte_array_prepend (exif, (const guint8 *) EXIF_PREFIX, sizeof EXIF_PREFIX);
  return entries->len > 0 ? g_byte_array_free_to_bytes (g_steal_pointer (&exif)) : NULL;
}

void
vku_tiff_insert_exif (GByteArray *file, const guint8 *exif, gsize size)
{
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  const gboolean has_prefix =
      size > sizeof EXIF_PREFIX && memcmp (exif, EXIF_PREFIX, sizeof EXIF_PREFIX) == 0;
  const gsize n_skipped = has_prefix ? sizeof EXIF_PREFIX : 0;
  Tiff from, to;
  guint32 ifd;

  if (!open_tiff (&from, exif + n_skipped, size - n_skipped) ||
      !open_tiff (&to, file->data, file->len))
    return;
  /* libtiff writes this machine's byte order, and the offsets in its entries remain valid. */
  ifd = read_number (&to, 4, 4);
  g_array_append_vals (entries, file->data + ifd + 2, read_number (&to, ifd, 2));
  write_first_ifd (&from, entries, file);
}
