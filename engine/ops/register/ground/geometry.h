/* Points, boxes and 3x3 matrices in double precision, which map coordinates need. */
#ifndef KS_OPS_REGISTER_GROUND_GEOMETRY_H
#define KS_OPS_REGISTER_GROUND_GEOMETRY_H

#include <kasane/image.h>

#include <math.h>

typedef struct ks_xy {
    double x, y;
} ks_xy;

static inline double ks_xy_distance(ks_xy a, ks_xy b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

static inline ks_xy ks_centre_of(int width, int height)
{
    return (ks_xy){(width - 1) / 2.0, (height - 1) / 2.0};
}

/* Positions count from the centre of the first pixel, so an image's box starts at -0.5. */
typedef struct ks_bounds {
    ks_xy low, high;
} ks_bounds;

#define KS_NO_BOUNDS ((ks_bounds){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

static inline ks_bounds ks_bounds_of(ks_region area)
{
    return (ks_bounds){{area.x - 0.5, area.y - 0.5},
                       {area.x - 0.5 + area.width, area.y - 0.5 + area.height}};
}

static inline ks_xy ks_bounds_size(ks_bounds box)
{
    return (ks_xy){fmax(box.high.x - box.low.x, 0), fmax(box.high.y - box.low.y, 0)};
}

static inline double ks_bounds_area(ks_bounds box)
{
    return ks_bounds_size(box).x * ks_bounds_size(box).y;
}

/* The point at these shares of the sides. */
static inline ks_xy ks_bounds_at(ks_bounds box, double across, double down)
{
    return (ks_xy){box.low.x + across * (box.high.x - box.low.x),
                   box.low.y + down * (box.high.y - box.low.y)};
}

static inline ks_xy ks_bounds_centre(ks_bounds box)
{
    return ks_bounds_at(box, 0.5, 0.5);
}

static inline bool ks_bounds_hold(ks_bounds box, ks_xy at)
{
    return at.x >= box.low.x && at.x <= box.high.x && at.y >= box.low.y && at.y <= box.high.y;
}

static inline ks_bounds ks_bounds_grown(ks_bounds box, double margin)
{
    return (ks_bounds){{box.low.x - margin, box.low.y - margin},
                       {box.high.x + margin, box.high.y + margin}};
}

static inline ks_bounds ks_bounds_with(ks_bounds box, ks_xy at)
{
    return (ks_bounds){{fmin(box.low.x, at.x), fmin(box.low.y, at.y)},
                       {fmax(box.high.x, at.x), fmax(box.high.y, at.y)}};
}

static inline ks_bounds ks_bounds_shared(ks_bounds a, ks_bounds b)
{
    return (ks_bounds){{fmax(a.low.x, b.low.x), fmax(a.low.y, b.low.y)},
                       {fmin(a.high.x, b.high.x), fmin(a.high.y, b.high.y)}};
}

/* By rows. It acts on (x, y, 1). */
typedef struct ks_mapping {
    double m[9];
} ks_mapping;

static inline ks_mapping ks_mapping_scaled(double scale, ks_xy origin)
{
    return (ks_mapping){{scale, 0, origin.x, 0, scale, origin.y, 0, 0, 1}};
}

#define KS_IDENTITY ks_mapping_scaled(1, (ks_xy){0, 0})

static inline ks_xy ks_mapping_apply(ks_mapping map, ks_xy at)
{
    const double *m = map.m;
    const double w = m[6] * at.x + m[7] * at.y + m[8];
    return (ks_xy){(m[0] * at.x + m[1] * at.y + m[2]) / w, (m[3] * at.x + m[4] * at.y + m[5]) / w};
}

static inline void ks_mapping_to_floats(ks_mapping map, float matrix[9])
{
    for (int i = 0; i < 9; i++)
        matrix[i] = (float)map.m[i];
}

/* `inner` first. */
static inline ks_mapping ks_mapping_after(ks_mapping outer, ks_mapping inner)
{
    ks_mapping product = {0};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            product.m[i] += outer.m[i - i % 3 + k] * inner.m[3 * k + i % 3];
    return product;
}

static inline ks_mapping ks_mapping_inverse(ks_mapping map)
{
    const double *m = map.m;
    ks_mapping inverse = {
        {m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8], m[1] * m[5] - m[2] * m[4],
         m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6], m[2] * m[3] - m[0] * m[5],
         m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7], m[0] * m[4] - m[1] * m[3]}};
    const double determinant = m[0] * inverse.m[0] + m[1] * inverse.m[3] + m[2] * inverse.m[6];
    for (int i = 0; i < 9; i++)
        inverse.m[i] /= determinant;
    return inverse;
}

/* The affine map that touches it at a point. */
static inline ks_mapping ks_mapping_tangent(ks_mapping map, ks_xy at)
{
    const double *m = map.m;
    const double w = m[6] * at.x + m[7] * at.y + m[8];
    const ks_xy to = ks_mapping_apply(map, at);
    const double a[] = {(m[0] - to.x * m[6]) / w, (m[1] - to.x * m[7]) / w,
                        (m[3] - to.y * m[6]) / w, (m[4] - to.y * m[7]) / w};
    return (ks_mapping){{a[0], a[1], to.x - a[0] * at.x - a[1] * at.y, a[2], a[3],
                         to.y - a[2] * at.x - a[3] * at.y, 0, 0, 1}};
}

/* Of an affine map: the most that it enlarges a length by, and then the least. */
static inline ks_xy ks_mapping_gains(ks_mapping map)
{
    const double *m = map.m;
    const double turning = hypot(m[0] + m[4], m[3] - m[1]) / 2;
    const double mirroring = hypot(m[0] - m[4], m[3] + m[1]) / 2;
    return (ks_xy){turning + mirroring, fabs(turning - mirroring)};
}

/* Of an affine map: what it enlarges lengths by on the whole. */
static inline double ks_mapping_gain(ks_mapping map)
{
    return sqrt(fabs(map.m[0] * map.m[4] - map.m[1] * map.m[3]));
}

#endif
