#include "ops/wavelet/contrast.h"

#include <math.h>

/* Of the range of values, in a detail band: the first frame may be black. */
#define LEAST_DEVIATION 0.01

static float *statistic(const ks_image *table, int band, ks_band_statistic column)
{
    return (float *)ks_image_row(table, band) + column * table->shape.channels;
}

static double gain_at(const ks_dwt_options *options, int level)
{
    return options->wavelet < KS_WAVELET_HAAR ? 1 : ldexp(1, level);
}

/* Video and 8-bit frames may come to use their type's whole range. Others, such as 12 bits in 16,
 * are taken to stay near the first frame's. */
static void add_headroom(const ks_image *table, ks_shape frame, bool is_video,
                         const ks_dwt_options *options)
{
    const int levels = ks_dwt_levels(frame, options);
    const double gain = gain_at(options, levels);
    for (int channel = 0; channel < frame.channels; channel++) {
        float *lowest = statistic(table, 3 * levels, KS_BAND_LOWEST) + channel;
        float *highest = statistic(table, 3 * levels, KS_BAND_HIGHEST) + channel;
        if (frame.type == KS_U8 || is_video || !(*lowest < *highest)) {
            const double white = frame.type == KS_U8    ? UINT8_MAX
                                 : frame.type == KS_U16 ? UINT16_MAX
                                                        : 1;
            *lowest = fminf(*lowest, 0);
            *highest = fmaxf(*highest, (float)(white * gain));
        }
        for (int band = 0; band < 3 * levels; band++) {
            const int level = band / 3 + 1;
            const ks_band_area area = ks_dwt_band_area(frame, level, KS_BAND_HL + band % 3);
            const double least =
                LEAST_DEVIATION * (*highest - *lowest) / gain * gain_at(options, level);
            float *squares = statistic(table, band, KS_BAND_SUM_OF_SQUARES) + channel;
            *squares = fmaxf(*squares, (float)(least * least * area.width * area.height));
        }
    }
}

ks_status ks_fix_contrast(ks_context *context, const ks_image *frame, bool is_video,
                          const ks_dwt_options *options, ks_contrast *contrast)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource bands =
        ks_graph_dwt(graph, ks_graph_input(graph, "first frame", frame), options);
    const ks_resource statistics = ks_graph_dwt_statistics(graph, bands, options);
    const ks_image table = ks_image_wrap(contrast->statistics, statistics.shape);
    ks_graph_output(graph, statistics, &table);
    KS_TRY(ks_graph_finish(graph));
    add_headroom(&table, frame->shape, is_video, options);
    contrast->frame = frame->shape;
    contrast->table = table.shape;
    return KS_OK;
}

ks_resource ks_graph_contrast(ks_graph *graph, ks_contrast *contrast)
{
    if (!contrast->table.width)
        return KS_NO_RESOURCE;
    const ks_image table = ks_image_wrap(contrast->statistics, contrast->table);
    const ks_resource input = ks_graph_input(graph, "contrast", &table);
    ks_graph_hold(graph, input);
    return input;
}
