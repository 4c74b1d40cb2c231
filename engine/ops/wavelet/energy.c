/* The statistics of each band, and the energies that follow from them. */
#include "cpu_ref/wavelet/bands.h"
#include "ops/wavelet/dwt.h"

enum {
    SLICES = 128 /* of each band, and the size of a work group */
};

static void add_sums(ks_gl_pass *pass, ks_layers stack, int levels, ks_resource source,
                     ks_resource result, bool merge, int first_row)
{
    const ks_step step = {
        .name = merge ? "merge" : "slices",
        .compute = "wavelet/statistics.comp",
        .bindings = {{"source", source, KS_READ,
                      merge ? 0 : ks_shape_pixels(stack.layer) * stack.count},
                     {"result", result, KS_WRITE}},
        .defines = {{"MERGE", merge}, {"INTEGER", false}, {"CHANNELS", stack.layer.channels}},
        .uniforms = {KS_UNIFORM("levels", levels), KS_UNIFORM("first_row", first_row)},
        .group = {SLICES},
        .invocations = {merge ? SLICES : SLICES * SLICES, ks_band_count(levels)},
        .cpu_nanoseconds = ks_band_pass_nanoseconds(source.shape),
    };
    ks_add_stacked_step(pass, stack, &step);
}

void ks_add_statistics_steps(ks_gl_pass *pass, ks_layers stack, int levels,
                             ks_resource coefficients, ks_resource tables, int first)
{
    ks_shape shape = ks_statistics_shape(stack.layer, levels);
    shape.width *= SLICES;
    shape.height *= stack.count;
    const ks_resource slices = ks_gl_texture(pass, "slices", shape);
    add_sums(pass, stack, levels, coefficients, slices, false, 0);
    add_sums(pass, stack, levels, slices, tables, true, first * ks_band_count(levels));
}

static void statistics_on_gl(ks_gl_pass *pass)
{
    const ks_resource coefficients = pass->inputs[0];
    const ks_resource table = pass->outputs[0];
    ks_add_statistics_steps(pass, (ks_layers){coefficients.shape, 1}, table.shape.height / 3,
                            coefficients, table, 0);
}

static const ks_kernel statistics_kernel = {
    .name = "band statistics",
    .inputs = {{"coefficients", KS_TYPE(KS_F32)}},
    .outputs = {{"statistics", KS_TYPE(KS_F32)}},
    .cpu = KS_CPU_VARIANTS(band_statistics),
    .gl = statistics_on_gl,
};

ks_resource ks_graph_dwt_statistics(ks_graph *graph, ks_resource coefficients,
                                    const ks_dwt_options *options)
{
    ks_transform transform;
    if (!ks_graph_accepts_coefficients(graph, coefficients, options, &transform))
        return KS_NO_RESOURCE;
    const ks_pass pass = {
        .kernel = &statistics_kernel,
        .inputs = {ks_graph_as_type(graph, coefficients, KS_F32)},
        .cpu_nanoseconds = ks_band_pass_nanoseconds(coefficients.shape),
    };
    return ks_graph_apply(graph, &pass, ks_statistics_shape(coefficients.shape, transform.levels));
}

static ks_resource statistics_of(ks_graph *graph, ks_resource coefficients, double amount,
                                 const ks_dwt_options *options)
{
    (void)amount;
    return ks_graph_dwt_statistics(graph, coefficients, options);
}

static double over_channels(const ks_image *statistics, int band, ks_band_statistic column)
{
    const float *row = ks_image_row(statistics, band);
    double sum = 0;
    for (int channel = 0; channel < statistics->shape.channels; channel++)
        sum += row[column * statistics->shape.channels + channel];
    return sum;
}

static void list_energies(const ks_image *statistics, ks_shape shape, const ks_transform *transform,
                          ks_dwt_energies *energies)
{
    const int levels = transform->levels;
    float norms[KS_MAX_BANDS];
    ks_band_norms(transform->wavelet, true, shape, levels, norms);
    *energies = (ks_dwt_energies){0};
    double total = 0;
    for (int i = 0; i < ks_band_count(levels); i++) {
        if (ks_indexed_band(shape, i, levels).width == 0)
            continue;
        const double energy = over_channels(statistics, i, KS_BAND_SUM_OF_SQUARES);
        const double in_image = energy * norms[i] * norms[i];
        energies->bands[energies->count++] =
            (ks_band_energy){ks_band_level(i, levels), ks_band_kind(i, levels), energy, in_image};
        energies->unknown += (int64_t)over_channels(statistics, i, KS_BAND_UNKNOWN);
        total += in_image;
    }
    for (int i = 0; i < energies->count && total > 0; i++)
        energies->bands[i].share /= total;
}

ks_status ks_dwt_energy(ks_context *context, const ks_image *coefficients,
                        ks_dwt_energies *energies, const ks_dwt_options *options)
{
    ks_transform transform;
    KS_TRY(ks_image_check(context, coefficients, "coefficients"));
    KS_TRY(ks_describe_transform(context, coefficients->shape, options, true, &transform));
    float table[KS_MAX_BANDS * KS_BAND_STATISTICS * KS_MAX_CHANNELS];
    const ks_image statistics =
        ks_image_wrap(table, ks_statistics_shape(coefficients->shape, transform.levels));
    KS_TRY(ks_apply_to_bands(context, statistics_of, coefficients, &statistics, 0, options));
    list_energies(&statistics, coefficients->shape, &transform, energies);
    if (energies->unknown > 0)
        ks_log(context, KS_LOG_WARNING,
               "%lld coefficients are unknown: NaN or infinity in an image spreads to all that "
               "depend on it",
               (long long)energies->unknown);
    return KS_OK;
}
