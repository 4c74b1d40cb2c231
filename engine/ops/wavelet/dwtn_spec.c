/* Checks a ks_dwtn_spec, and works out its levels and their sizes. */
#include "ops/wavelet/dwt.h"
#include "ops/wavelet/dwtn.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_AXIS = 1 << 29 /* so that a position beyond its end still fits an int */
};

static ks_status check_axes(ks_context *context, const ks_dwtn_spec *spec)
{
    if (spec->axis_count < 1 || spec->axis_count > spec->rank || spec->rank > KS_MAX_RANK)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "cannot transform %d of %d axes: an array has 1 to %d", spec->axis_count,
                       spec->rank, KS_MAX_RANK);
    for (int i = 0; i < spec->rank; i++)
        if (spec->sizes[i] < 1 || spec->sizes[i] > LONGEST_AXIS)
            return ks_fail(context, KS_ERROR_ARGUMENT, "axis %d has %d samples, but takes 1 to %d",
                           i, spec->sizes[i], LONGEST_AXIS);
    unsigned seen = 0;
    for (const int *axis = spec->axes; axis < spec->axes + spec->axis_count; seen |= 1u << *axis++)
        if (*axis < 0 || *axis >= spec->rank || seen & 1u << *axis)
            return ks_fail(context, KS_ERROR_ARGUMENT,
                           "axis %d is named twice, or is not one of the array's %d", *axis,
                           spec->rank);
    return KS_OK;
}

ks_shape ks_dwtn_extent(const ks_dwtn_spec *spec)
{
    ks_shape extent = {1, 1, 1, spec->type};
    for (int i = 0; i < spec->axis_count; i++)
        extent.width = ks_max(extent.width, spec->sizes[spec->axes[i]]);
    return extent;
}

static ks_status check_type(ks_context *context, const ks_dwtn_spec *spec)
{
    const bool integer = !spec->bank && spec->options.wavelet == KS_WAVELET_INT53;
    if (integer && (spec->stationary || spec->extension))
        return ks_fail(context, KS_ERROR_OPTION,
                       "int53 has no stationary form, and none of PyWavelets' modes: use cdf53");
    if (integer ? spec->type != KS_I32 : spec->type != KS_F32 && spec->type != KS_F64)
        return ks_fail(context, KS_ERROR_ARGUMENT, "the arrays must be %s",
                       integer ? "int32 for int53" : "float32 or float64");
    return KS_OK;
}

static ks_status choose_extension(ks_context *context, ks_dwtn_form *form)
{
    const ks_dwtn_spec *spec = form->spec;
    form->extension = spec->extension;
    if ((unsigned)spec->extension > KS_EXTEND_PERIODIZATION ||
        (spec->stationary && spec->extension && spec->extension != KS_EXTEND_PERIODIC))
        return ks_fail(context, KS_ERROR_OPTION, "this transform has no extension %d",
                       spec->extension);
    if (spec->extension)
        return KS_OK;
    const ks_dwt_border border = spec->options.border;
    const bool is_cdf = !spec->bank && ks_wavelet_is_cdf(spec->options.wavelet);
    /* Mirroring Haar's last sample is what the periodic border does, if it is decimated. */
    const bool is_haar = form->bank.taps == 2 && !spec->stationary;
    const bool mirrors = border == KS_DWT_BORDER_AUTO ? is_cdf : border == KS_DWT_BORDER_MIRROR;
    form->extension = mirrors && !is_haar ? KS_EXTEND_REFLECT : KS_EXTEND_PERIODIC;
    if (form->extension == KS_EXTEND_REFLECT)
        KS_TRY(ks_check_mirror(context, &form->bank,
                               spec->bank ? "the bank" : ks_wavelet_names[spec->options.wavelet]));
    return KS_OK;
}

/* PyWavelets' modes go on for any number of levels. */
static ks_status choose_levels(ks_context *context, ks_dwtn_form *form)
{
    const ks_dwtn_spec *spec = form->spec;
    const ks_shape extent = ks_dwtn_extent(spec);
    const int skipped = spec->stationary ? spec->skipped_levels : 0;
    const int most =
        spec->extension && !spec->stationary ? KS_MAX_DWTN_LEVELS : ks_dwt_max_levels(extent);
    form->levels = ks_dwt_levels(extent, &spec->options);
    if (skipped < 0 || form->levels > most - skipped)
        return ks_fail(context, KS_ERROR_OPTION,
                       "%d levels are too many for %d samples: at most %d fit", form->levels,
                       extent.width, most - skipped);
    return KS_OK;
}

static int low_length(const ks_dwtn_form *form, int length)
{
    if (form->spec->stationary)
        return length;
    const bool halves = form->in_place || form->extension == KS_EXTEND_PERIODIZATION;
    return (length + (halves ? 1 : form->bank.taps - 1)) / 2;
}

static ks_status measure_levels(ks_context *context, ks_dwtn_form *form)
{
    const ks_dwtn_spec *spec = form->spec;
    double total = 0;
    for (int level = 0; level <= form->levels; level++) {
        int *sizes = form->sizes[level];
        memcpy(sizes, level ? form->sizes[level - 1] : spec->sizes, sizeof spec->sizes);
        for (int i = 0; level && i < spec->axis_count; i++)
            sizes[spec->axes[i]] = low_length(form, sizes[spec->axes[i]]);
        double count = 1;
        for (int i = 0; i < spec->rank; i++)
            count *= sizes[i];
        const int bands = (1 << spec->axis_count) - (level < form->levels && !spec->keeps_lows);
        total += count * (form->in_place ? level == 0 : level ? bands : 0);
        if (fmax(count, total) > (double)KS_MAX_PIXELS)
            return ks_fail(context, KS_ERROR_LIMIT,
                           "the transform is past the limit of %lld coefficients",
                           (long long)KS_MAX_PIXELS);
        form->counts[level] = (size_t)count;
    }
    form->coefficients = (size_t)total;
    return KS_OK;
}

ks_status ks_dwtn_describe(ks_context *context, const ks_dwtn_spec *spec, ks_dwtn_form *form)
{
    KS_TRY(ks_options_check(context, &ks_dwt_option_table, &spec->options));
    KS_TRY(check_axes(context, spec));
    KS_TRY(check_type(context, spec));
    if (spec->options.shader > KS_DWT_SHADER_COMPUTE)
        return ks_fail(context, KS_ERROR_OPTION,
                       "the shaders that draw serve only the usual transform of an image");
    if (spec->bank)
        KS_TRY(ks_check_bank(context, spec->bank));
    form->spec = spec;
    form->bank = spec->bank ? *spec->bank : ks_wavelet_bank(spec->options.wavelet);
    form->in_place = !spec->stationary && !spec->extension;
    KS_TRY(choose_extension(context, form));
    KS_TRY(choose_levels(context, form));
    return measure_levels(context, form);
}

ks_status ks_dwtn_count(ks_context *context, const ks_dwtn_spec *spec, size_t *count)
{
    ks_dwtn_form form = {0};
    KS_TRY(ks_dwtn_describe(context, spec, &form));
    *count = form.coefficients;
    return KS_OK;
}
