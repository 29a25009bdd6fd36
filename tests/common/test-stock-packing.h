/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Video to and from bytes by GStreamer's pack and unpack functions, which define each format. */
#pragma once

#include "common/test-packing.h"

void test_stock_pack (const TestFrame *frame, const TestPlanes *planes, guint8 *bytes);
void test_stock_unpack (TestFrame *frame, const TestPlanes *planes, const guint8 *bytes);
