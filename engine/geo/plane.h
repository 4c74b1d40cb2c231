/* Points, boxes and frames in a plane: an image, or a map. */
#ifndef KS_GEO_PLANE_H
#define KS_GEO_PLANE_H

#include "core/numbers.h"

#include <math.h>
#include <stdbool.h>

typedef struct ks_point {
    double x, y;
} ks_point;

static inline ks_point ks_step_from(ks_point from, ks_point direction, double distance)
{
    return (ks_point){from.x + distance * direction.x, from.y + distance * direction.y};
}

static inline ks_point ks_difference(ks_point to, ks_point from)
{
    return ks_step_from(to, from, -1);
}

static inline double ks_dot(ks_point a, ks_point b)
{
    return a.x * b.x + a.y * b.y;
}

static inline double ks_length(ks_point vector)
{
    return hypot(vector.x, vector.y);
}

/* A quarter turn, from x towards y. */
static inline ks_point ks_across(ks_point direction)
{
    return (ks_point){-direction.y, direction.x};
}

/* Turned coordinates: u runs along the unit vector `axis`, and v across it. */
typedef struct ks_frame {
    ks_point origin, axis;
} ks_frame;

static inline ks_point ks_from_frame(const ks_frame *frame, double u, double v)
{
    return ks_step_from(ks_step_from(frame->origin, frame->axis, u), ks_across(frame->axis), v);
}

static inline ks_point ks_to_frame(const ks_frame *frame, ks_point point)
{
    const ks_point offset = ks_difference(point, frame->origin);
    return (ks_point){ks_dot(offset, frame->axis), ks_dot(offset, ks_across(frame->axis))};
}

typedef struct ks_span {
    double low, high;
} ks_span;

#define KS_EMPTY_SPAN ((ks_span){INFINITY, -INFINITY})

/* NaN changes nothing. */
static inline void ks_span_include(ks_span *span, double value)
{
    span->low = value < span->low ? value : span->low;
    span->high = value > span->high ? value : span->high;
}

static inline ks_span ks_span_overlap(ks_span a, ks_span b)
{
    return (ks_span){fmax(a.low, b.low), fmin(a.high, b.high)};
}

static inline ks_span ks_span_widened(ks_span span, double margin)
{
    return (ks_span){span.low - margin, span.high + margin};
}

static inline bool ks_span_is_empty(ks_span span)
{
    return !(span.low <= span.high);
}

static inline bool ks_span_holds(ks_span span, double value)
{
    return value >= span.low && value <= span.high;
}

static inline double ks_span_at(ks_span span, double fraction)
{
    return span.low + fraction * (span.high - span.low);
}

typedef struct ks_bounds {
    ks_span x, y;
} ks_bounds;

#define KS_EMPTY_BOUNDS ((ks_bounds){KS_EMPTY_SPAN, KS_EMPTY_SPAN})

static inline void ks_bounds_include(ks_bounds *bounds, ks_point point)
{
    ks_span_include(&bounds->x, point.x);
    ks_span_include(&bounds->y, point.y);
}

static inline ks_bounds ks_bounds_widened(ks_bounds bounds, double margin)
{
    return (ks_bounds){ks_span_widened(bounds.x, margin), ks_span_widened(bounds.y, margin)};
}

static inline ks_bounds ks_bounds_overlap(ks_bounds a, ks_bounds b)
{
    return (ks_bounds){ks_span_overlap(a.x, b.x), ks_span_overlap(a.y, b.y)};
}

static inline bool ks_bounds_hold(ks_bounds bounds, ks_point point)
{
    return ks_span_holds(bounds.x, point.x) && ks_span_holds(bounds.y, point.y);
}

static inline ks_span ks_fractions_within(double from, double to, ks_span span)
{
    const double one = (span.low - from) / (to - from);
    const double other = (span.high - from) / (to - from);
    return isnan(one + to) ? KS_EMPTY_SPAN : (ks_span){fmin(one, other), fmax(one, other)};
}

/* The part of a span over which a point is within the bounds, if it goes from end to end. */
static inline ks_span ks_span_within(ks_span span, const ks_point ends[2], ks_bounds bounds)
{
    const ks_span part = ks_span_overlap(
        (ks_span){0, 1}, ks_span_overlap(ks_fractions_within(ends[0].x, ends[1].x, bounds.x),
                                         ks_fractions_within(ends[0].y, ends[1].y, bounds.y)));
    return ks_span_is_empty(part)
               ? KS_EMPTY_SPAN
               : (ks_span){ks_span_at(span, part.low), ks_span_at(span, part.high)};
}

/* Whole pixels, or cells. */
typedef struct ks_box {
    int x, y, width, height;
} ks_box;

static inline bool ks_box_is_empty(ks_box box)
{
    return box.width <= 0 || box.height <= 0;
}

static inline size_t ks_box_area(ks_box box)
{
    return (size_t)box.width * box.height;
}

static inline ks_point ks_box_centre(ks_box box)
{
    return (ks_point){box.x + (box.width - 1) / 2.0, box.y + (box.height - 1) / 2.0};
}

/* The nth of a sequence of points, of which any first few cover the box evenly but for an inset. */
static inline ks_point ks_spread_over(ks_box box, int inset, int n)
{
    const double plastic_ratio = 1.324717957;
    const ks_point centre = ks_box_centre(box);
    return (ks_point){centre.x + remainder(n / plastic_ratio, 1) * ks_max(box.width - 2 * inset, 0),
                      centre.y + remainder(n / pow(plastic_ratio, 2), 1) *
                                     ks_max(box.height - 2 * inset, 0)};
}

static inline ks_box ks_box_widened(ks_box box, int margin)
{
    return (ks_box){box.x - margin, box.y - margin, box.width + 2 * margin,
                    box.height + 2 * margin};
}

static inline ks_box ks_box_overlap(ks_box a, ks_box b)
{
    const int x = ks_max(a.x, b.x);
    const int y = ks_max(a.y, b.y);
    return (ks_box){x, y, ks_max(ks_min(a.x + a.width, b.x + b.width) - x, 0),
                    ks_max(ks_min(a.y + a.height, b.y + b.height) - y, 0)};
}

/* What of `all` lies within `reach` of (x, y), along both axes. */
static inline ks_box ks_box_around(int x, int y, int reach, ks_box all)
{
    return ks_box_overlap(ks_box_widened((ks_box){x, y, 1, 1}, reach), all);
}

/* The whole coordinates within the bounds, which must fit an int. */
static inline ks_box ks_box_within(ks_bounds bounds)
{
    if (ks_span_is_empty(bounds.x) || ks_span_is_empty(bounds.y))
        return (ks_box){0};
    const int x = (int)ceil(bounds.x.low);
    const int y = (int)ceil(bounds.y.low);
    return (ks_box){x, y, (int)floor(bounds.x.high) - x + 1, (int)floor(bounds.y.high) - y + 1};
}

static inline ks_bounds ks_box_bounds(ks_box box)
{
    return (ks_bounds){{box.x, box.x + box.width - 1}, {box.y, box.y + box.height - 1}};
}

#endif
