/* Real columns a and b share the transform Z of a + i b:
 *
 *     2 A(v) = Z(v) + conj Z(-v),   2 B(v) = -i (Z(v) - conj Z(-v)) */
#include "cpu_ref/fft/plane.h"

static void transpose(const vcomplex source[LANES32], vcomplex target[LANES32])
{
    vf32_transpose_into((const vf32 *)source, 2, (vf32 *)target, 2);
    vf32_transpose_into((const vf32 *)source + 1, 2, (vf32 *)target + 1, 2);
}

/* `count` elements from the same place in every strip. */
static ks_fft_region in_each_strip(const ks_fft_plane *plane, const vcomplex *first, int count)
{
    return (ks_fft_region){first, plane->pitch * sizeof *first, count * sizeof *first,
                           plane->strips};
}

/* Into work->out, which will go to `target`. */
static void transform_columns(const ks_fft_plane *plane, const ks_fft_work *work,
                              ks_fft_source columns, ks_fft_region target)
{
    const ks_fft_ahead ahead = {ks_fft_next_columns(columns, plane->y->length), target};
    ks_fft_line(plane->y, plane->y_table, columns, work->out, work->spare,
                ks_fft_if_large(plane, &ahead));
}

void ks_fft_columns_to_strips(const ks_fft_plane *plane, const ks_fft_work *work,
                              ks_fft_source columns, int x, vcomplex *strips)
{
    const int height = plane->y->length;
    transform_columns(plane, work, columns, in_each_strip(plane, strips + x, LANES32));
    memset(work->out + height, 0, (plane->strips * LANES32 - height) * sizeof(vcomplex));
    for (int strip = 0; strip < plane->strips; strip++)
        transpose(work->out + strip * LANES32, strips + strip * plane->pitch + x);
}

void ks_fft_real_columns_to_strips(const ks_fft_plane *plane, const ks_fft_work *work,
                                   ks_fft_source columns, int x, vcomplex *strips)
{
    const int height = plane->y->length;
    vcomplex *z = work->out;
    transform_columns(plane, work, columns, in_each_strip(plane, strips + x, REAL_COLUMNS));
    z[height] = z[0];
    for (int strip = 0; strip < plane->strips; strip++) {
        vcomplex a[LANES32];
        vcomplex b[LANES32];
        for (int lane = 0; lane < LANES32; lane++) {
            const int v = ks_min(strip * LANES32 + lane, height / 2);
            const vcomplex mirrored = vc_conjugate(z[height - v]);
            a[lane] = vc_add(z[v], mirrored);
            b[lane] = vc_times_minus_i(vc_subtract(z[v], mirrored));
        }
        transpose(a, strips + strip * plane->pitch + x);
        transpose(b, strips + strip * plane->pitch + x + LANES32);
    }
}

/* The forward transform of conj A + i conj B is a + i b, because a and b are real. */
void ks_fft_strips_to_real_columns(const ks_fft_plane *plane, const ks_fft_work *work, int x,
                                   const vcomplex *strips, ks_fft_region target)
{
    const int height = plane->y->length;
    const int rows = ks_min(plane->strips * LANES32, height / 2 + 1);
    vcomplex *z = work->in;
    for (int strip = 0; strip < plane->strips; strip++) {
        vcomplex a[LANES32];
        vcomplex b[LANES32];
        transpose(strips + strip * plane->pitch + x, a);
        transpose(strips + strip * plane->pitch + x + LANES32, b);
        for (int lane = 0; lane < ks_min(LANES32, rows - strip * LANES32); lane++) {
            const int v = strip * LANES32 + lane;
            z[v] = vc_subtract(a[lane], vc_times_minus_i(b[lane]));
            z[height - v] = vc_conjugate(vc_add(a[lane], vc_times_minus_i(b[lane])));
            if (v == 0 || 2 * v == height)
                z[v] = (vcomplex){a[lane].re, b[lane].re};
        }
    }
    for (int v = rows; v <= height - rows; v++)
        z[v] = (vcomplex){{0}};
    const ks_fft_ahead ahead = {in_each_strip(plane, strips + x + REAL_COLUMNS, REAL_COLUMNS),
                                target};
    ks_fft_line(plane->y, plane->y_table, ks_fft_array(z), work->out, work->spare,
                ks_fft_if_large(plane, &ahead));
}
