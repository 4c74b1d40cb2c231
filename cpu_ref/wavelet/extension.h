/* What lies beyond the ends of a line. shaders/wavelet/axis.comp says the same for the GPU. */
#ifndef KS_CPU_REF_WAVELET_EXTENSION_H
#define KS_CPU_REF_WAVELET_EXTENSION_H

#include "cpu_ref/wavelet/dwtn.h"

#include <stdlib.h>

/* A weighted sum of the line's own samples. */
typedef struct ks_blend {
    int count, indices[3];
    double weights[3];
} ks_blend;

static inline ks_blend ks_one_sample(int index)
{
    return (ks_blend){1, {index}, {1}};
}

static inline int ks_wrapped(int position, int period)
{
    const int rest = abs(position) < period ? position : position % period;
    return rest < 0 ? rest + period : rest;
}

/* Each period adds twice the difference of the ends, and its second half is turned about the last
 * sample. */
static inline ks_blend ks_antireflected(int position, int last)
{
    const int phase = ks_wrapped(position, 2 * last);
    const double rise = (double)(position - phase) / last;
    return phase <= last ? (ks_blend){3, {phase, last, 0}, {1, rise, -rise}}
                         : (ks_blend){3, {2 * last - phase, last, 0}, {-1, rise + 2, -rise}};
}

static inline ks_blend ks_extend_line(ks_extension extension, int position, int length)
{
    const int last = length - 1;
    const int period = extension == KS_EXTEND_PERIODIC        ? length
                       : extension == KS_EXTEND_PERIODIZATION ? length + length % 2
                       : extension == KS_EXTEND_REFLECT       ? ks_max(2 * last, 1)
                                                              : 2 * length;
    const int phase = ks_wrapped(position, period);
    switch (extension) {
    case KS_EXTEND_ZERO:
        return (ks_blend){0};
    case KS_EXTEND_PERIODIC:
    case KS_EXTEND_PERIODIZATION:
        return ks_one_sample(ks_min(phase, last));
    case KS_EXTEND_REFLECT:
        return ks_one_sample(ks_min(phase, period - phase));
    case KS_EXTEND_SYMMETRIC:
        return ks_one_sample(ks_min(phase, period - 1 - phase));
    case KS_EXTEND_ANTISYMMETRIC:
        return (ks_blend){1, {ks_min(phase, period - 1 - phase)}, {phase <= last ? 1 : -1}};
    default:
        break;
    }
    if (extension == KS_EXTEND_CONSTANT || length == 1)
        return ks_one_sample(ks_clamp(position, 0, last));
    if (extension == KS_EXTEND_ANTIREFLECT)
        return ks_antireflected(position, last);
    const int before = position < 0 ? 0 : last - 1;
    return (ks_blend){2, {before, before + 1}, {before + 1 - position, position - before}};
}

/* For a position outside one of a step's inputs. */
static inline ks_blend ks_extend_input(const ks_dwtn_plan *plan, const ks_axis_step *step,
                                       int input, int position)
{
    const ks_lines *lines = step->inputs;
    if (!step->interleaves)
        return ks_extend_line(plan->extension, position, lines[input].length);
    ks_blend blend =
        ks_extend_line(plan->extension, 2 * position + input, lines[0].length + lines[1].length);
    blend.indices[0] /= 2;
    return blend;
}

#endif
