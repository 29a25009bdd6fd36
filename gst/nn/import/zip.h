/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the records in the zip archive that PyTorch writes since version 1.6.
 */
#pragma once

#include <glib.h>

/* Maps the name of each record, without the archive's one top folder, to a GBytes that is a view of
 * `file`. The value of a compressed or encrypted record is NULL. `records` owns keys and values.
 * This function exists only with the build option `pytorch-zip`. */
gboolean vkf_zip_list (GBytes *file, GTree *records, GError **error);
