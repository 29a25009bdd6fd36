/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Asks another process of this program for figures, and survives its failure. */

#pragma once

#include <glib.h>

#define BENCH_CHILD_FIGURES 2

typedef struct _BenchChild BenchChild;

/* Answers a request, which is given as words. */
typedef gboolean (*BenchAnswerFunc) (
    gchar **request, gdouble figures[BENCH_CHILD_FIGURES], gpointer data, GError **error);

BenchChild *bench_child_new (gchar **command);
void bench_child_free (BenchChild *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchChild, bench_child_free)

gboolean bench_child_ask (BenchChild *self, const gchar *request, gdouble timeout,
    gdouble figures[BENCH_CHILD_FIGURES], GError **error);

/* TRUE once the child has crashed or hung; it answers no more. */
gboolean bench_child_is_lost (BenchChild *self);

/* The child's side: serves standard input until it closes. */
void bench_child_serve (BenchAnswerFunc answer, gpointer data);
