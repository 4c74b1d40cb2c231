/* The names, colours, contrast limits, histograms and calibration of a layer's bands. */
#include "viewer/compute/layer.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE_SIDE = 128, /* of the grid that a histogram counts */
    MAX_STAINS = 7,    /* of more bands without colours, only three start switched on */
};

#define OUTLIERS 0.002 /* the share of the samples at each end that the limits leave out */
#define FINEST_PRINT (0.0254 / 1200) /* metres: a coarser resolution is that of paper */

static bool is_colour(const layer *source)
{
    return ks_shape_is_colour(shape_of_layer(source));
}

static void measure_band(const layer *source, int index, layer_band *measured)
{
    const int width = (int)fmin(source->shape.width, SAMPLE_SIDE);
    const int height = (int)fmin(source->shape.height, SAMPLE_SIDE);
    float values[SAMPLE_SIDE * SAMPLE_SIDE];
    span extent = {INFINITY, -INFINITY};
    for (int i = 0; i < width * height; i++) {
        const int row = i / width;
        const float value = values[i] =
            sample_at(source, (int)((i % width + 0.5) * source->shape.width / width),
                      (int)((row + 0.5) * source->shape.height / height), index);
        if (isfinite(value))
            extent = (span){fminf(extent.low, value), fmaxf(extent.high, value)};
    }
    const ks_image grid = ks_image_wrap(values, (ks_shape){width, height, 1, KS_F32});
    find_bulk(&grid, OUTLIERS, &measured->bulk.low, &measured->bulk.high);
    extent = (span){fminf(extent.low, measured->bulk.low), fmaxf(extent.high, measured->bulk.high)};

    /* Bins that hold unequal numbers of integers would make a comb. */
    if (source->shape.type < KS_F32) {
        const float bin = ceilf((extent.high - extent.low + 1) / HISTOGRAM_BINS);
        extent.high = fmaxf(extent.low + bin * HISTOGRAM_BINS, extent.high);
    }
    measured->extent = extent;
    memset(measured->counts, 0, sizeof measured->counts);
    const double bins_per_unit = HISTOGRAM_BINS / ((double)extent.high - extent.low);
    for (int i = 0; i < width * height; i++)
        if (isfinite(values[i]))
            measured->counts[(int)fmin(((double)values[i] - extent.low) * bins_per_unit,
                                       HISTOGRAM_BINS - 1)]++;
}

/* Red, green and blue are stretched alike, which keeps the hues. */
static void join_colours(layer_band *bands)
{
    for (int i = 1; i < 3; i++)
        bands[0].bulk = (span){fminf(bands[0].bulk.low, bands[i].bulk.low),
                               fmaxf(bands[0].bulk.high, bands[i].bulk.high)};
    bands[1].bulk = bands[2].bulk = bands[0].bulk;
}

static const char *const primary_names[] = {"red", "green", "blue"};

/* The bands that the file names red, green and blue, or else the first three. */
static void find_primaries(const layer *source, int primaries[3])
{
    int found = 0;
    for (int i = 0; i < 3; i++)
        for (primaries[i] = count_bands(source) - 1; primaries[i] >= 0; primaries[i]--)
            if (strcasecmp(source->bands[primaries[i]].style.name, primary_names[i]) == 0) {
                found++;
                break;
            }
    for (int i = 0; found < 3 && i < 3; i++)
        primaries[i] = i;
}

/* One band is grey, and two are magenta and green. */
static void choose_colours(layer *target, bool is_map)
{
    static const colour cycle[] = {0xFF0000FF, 0x00FF00FF, 0x0000FFFF, 0xFFFFFFFF,
                                   0x00FFFFFF, 0xFF00FFFF, 0xFFFF00FF, 0xFF8000FF};
    const int count = count_bands(target);
    const bool all_on = !is_colour(target) && count <= (is_map ? 3 : MAX_STAINS);
    int primaries[3];
    find_primaries(target, primaries);
    for (int i = 0, other = 0; i < count; i++) {
        int place = 0;
        while (place < 3 && primaries[place] != i)
            place++;
        band_style *style = &target->bands[i].style;
        style->on = all_on || place < 3;
        style->paint = cycle[place < 3 ? place : 3 + other++ % (COUNT(cycle) - 3)];
        if (is_colour(target) && i < 3 && !*style->name)
            snprintf(style->name, sizeof style->name, "%s", primary_names[i]);
    }
    if (count <= 2)
        target->bands[0].style.paint = count == 1 ? 0xFFFFFFFF : 0xFF00FFFF;
}

static void take_colour(band_style *style, const ks_band_info *info)
{
    const uint8_t *full = info->colour;
    if (info->lut || full[0] || full[1] || full[2])
        style->paint = (colour)full[0] << 24 | full[1] << 16 | full[2] << 8 | 0xFF;
    for (int i = 0; info->lut && i < KS_LUT_SIZE; i++) {
        for (int primary = 0; primary < 3; primary++) {
            const int entry = style->lut[i][primary] = info->lut[primary * KS_LUT_SIZE + i];
            style->has_lut |= fabs(entry - i * full[primary] / 255.0) > 1;
        }
    }
}

static void take_info(layer_band *described, const ks_band_info *info)
{
    take_colour(&described->style, info);
    if (info->range[0] != info->range[1] && isfinite(info->range[0] + info->range[1]))
        described->limits = (span){(float)info->range[0], (float)info->range[1]};
    described->scale = info->scale;
    described->offset = info->offset;
    snprintf(described->unit, sizeof described->unit, "%s", info->unit ? info->unit : "");
}

void describe_bands(layer *target, const ks_metadata *metadata)
{
    const int count = count_bands(target);
    const ks_band_info *infos = metadata && metadata->band_count >= count ? metadata->bands : NULL;
    for (int i = 0; i < target->shape.bands; i++) {
        layer_band *described = &target->bands[i];
        *described = (layer_band){0};
        if (infos && i < count && infos[i].name)
            snprintf(described->style.name, NAME_SIZE, "%s", infos[i].name);
        measure_band(target, i, described);
    }
    if (is_colour(target))
        join_colours(target->bands);
    choose_colours(target, metadata && metadata->georeferenced);

    for (int i = 0; i < count; i++) {
        target->bands[i].limits =
            is_photograph(target) ? (span){0, UINT8_MAX} : target->bands[i].bulk;
        if (infos)
            take_info(&target->bands[i], &infos[i]);
    }
    const ks_type type = target->shape.type;
    target->opaque = type == KS_U8 ? UINT8_MAX : type == KS_U16 ? UINT16_MAX : 0;
    target->curve = metadata ? metadata->curve : (ks_curve){0};
    target->ruler = metadata ? ruler_across(metadata) : (ks_ruler){0};
    target->has_input_values = false;
}

void inherit_bands(layer *target, const layer *input, bool values)
{
    if (values)
        memcpy(target->bands, input->bands, target->shape.bands * sizeof *target->bands);
    else
        describe_bands(target, NULL);
    for (int i = 0; i < target->shape.bands; i++)
        target->bands[i].style = input->bands[i].style;
    target->opaque = values ? input->opaque : target->opaque;
    target->curve = values ? input->curve : (ks_curve){0};
    target->ruler = input->ruler;
    target->has_input_values = values;
}

void set_limits(layer *target, span limits)
{
    for (int i = 0; target->present && i < target->shape.bands; i++)
        target->bands[i].limits = limits;
}

ks_ruler ruler_across(const ks_metadata *metadata)
{
    ks_ruler ruler = metadata->rulers[KS_AXIS_X];
    if (metadata->georeferenced) {
        ruler.spacing =
            *metadata->map_unit ? hypot(metadata->transform[1], metadata->transform[4]) : 0;
        snprintf(ruler.unit, sizeof ruler.unit, "%s", metadata->map_unit);
        return ruler;
    }
    const bool is_of_paper = (!metadata->convention || strcmp(ruler.unit, "inch") == 0) &&
                             ruler.spacing * ks_unit_size(KS_AXIS_X, ruler.unit) >= FINEST_PRINT;
    return is_of_paper ? (ks_ruler){0} : ruler;
}

/* By ImageJ's numbers. NaN for a function that is not known here. */
static double follow_curve(const ks_curve *curve, double x)
{
    const double *c = curve->coefficients;
    switch (curve->function) {
    case 1:
    case 2:
    case 3:
        return c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * c[4])));
    case 4:
        return c[0] * exp(c[1] * x);
    case 5:
        return c[0] * pow(x, c[1]);
    case 6:
        return c[0] * log(c[1] * x);
    case 7:
        return c[3] + (c[0] - c[3]) / (1 + pow(x / c[2], c[1]));
    default:
        return NAN;
    }
}

double calibrate(const layer *source, int band_index, double sample, const char **unit)
{
    const layer_band *measured = &source->bands[band_index];
    const double stored =
        sample + (source->shape.type == KS_I16 ? 32768 : 0); /* as ImageJ has it */
    const double value = source->curve.function ? follow_curve(&source->curve, stored)
                         : measured->scale != 0 ? measured->offset + measured->scale * sample
                                                : sample;
    *unit = isnan(value) ? "" : measured->unit;
    return isnan(value) ? sample : value;
}
