/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes Bayer's matrix, and blue noise by filling the largest void again and again.
 */
#include "dither.h"

#include <math.h>

#define SIDE VKF_DITHER_SIDE
/* Of the Gaussian by which a dot repels others, in pixels; Ulichney's choice */
#define SIGMA 1.5

static gpointer
make_bayer (gpointer unused)
{
  static gint32 ranks[VKF_DITHER_CELLS];

  for (gint cell = 0; cell < VKF_DITHER_CELLS; cell++) {
    gint x = cell % SIDE, y = cell / SIDE;

    for (gint bit = 1; bit < SIDE; bit *= 2)
      ranks[cell] = 4 * ranks[cell] + 2 * !!((x ^ y) & bit) + !!(y & bit);
  }
  return ranks;
}

/* The pattern repeats, so distances wrap. */
static gdouble
repulsion (gint distance)
{
  gint shortest = MIN (distance, SIDE - distance);

  return exp (-shortest * shortest / (2 * SIGMA * SIGMA));
}

static gpointer
make_blue_noise (gpointer unused)
{
  static gint32 ranks[VKF_DITHER_CELLS];
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gdouble crowding[VKF_DITHER_CELLS], along[SIDE];

  for (gint distance = 0; distance < SIDE; distance++)
    along[distance] = repulsion (distance);
  /* Without a little disorder the dots would form a lattice. */
  for (gint cell = 0; cell < VKF_DITHER_CELLS; cell++)
    crowding[cell] = g_rand_double (rand) / 100;

  for (gint rank = 0; rank < VKF_DITHER_CELLS; rank++) {
    gint dot = 0;

    for (gint cell = 1; cell < VKF_DITHER_CELLS; cell++)
      if (crowding[cell] < crowding[dot])
        dot = cell;
    ranks[dot] = rank;
    crowding[dot] = INFINITY;
    for (gint cell = 0; cell < VKF_DITHER_CELLS; cell++)
      crowding[cell] +=
          along[ABS (cell % SIDE - dot % SIDE)] * along[ABS (cell / SIDE - dot / SIDE)];
  }
  return ranks;
}

const gint32 *
vkf_dither_get_ranks (VkfDither dither)
{
  static GOnce bayer = G_ONCE_INIT, blue_noise = G_ONCE_INIT;

  return dither == VKF_DITHER_BAYER ? g_once (&bayer, make_bayer, NULL)
                                    : g_once (&blue_noise, make_blue_noise, NULL);
}
