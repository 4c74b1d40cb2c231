/* Costs are scaled to suit a byte. Blocks use all of it. Paths add penalties and each other, so
 * their costs stay near 32, where the penalties balance them. */
#include "ops/stereo/costs.h"

enum {
    CENSUS_RADIUS = 2
};

/* Unrelated pixels cost about 20: half of 24 bits, and most of the gradient's cap. */
static ks_cost_model census_model(int window, bool blocks)
{
    enum {
        SCALED_AREA = 12
    }; /* a window's sum counts as that of this many pixels */
    const ks_cost_params params = {
        .measure = KS_HAMMING,
        .radius = blocks ? window / 2 : 0,
        .neutral = 14,
        .gradient_cap = 12,
        .census_scale = ks_min(SCALED_AREA * 65536 / (window * window), UINT16_MAX),
    };
    return (ks_cost_model){params, .weak_cost = 10 * SCALED_AREA};
}

/* Unrelated templates differ in half of their bits. */
static ks_cost_model template_model(int window)
{
    const int bits = window * window - 1;
    return (ks_cost_model){{KS_HAMMING, .neutral = bits / 3}, .weak_cost = bits / 5};
}

static ks_measure zncc_measure(int radius, const ks_view *view)
{
    if (view->whole && radius <= KS_NARROW_RADIUS)
        return KS_ZNCC_NARROW;
    return view->bounded ? KS_ZNCC_WIDE : KS_ZNCC_FLOATING;
}

/* Unrelated windows cost the scale. */
static ks_cost_model zncc_model(int window, bool blocks, const ks_view *view)
{
    const float scale = blocks ? 255 : 32;
    const ks_cost_params params = {
        .measure = zncc_measure(window / 2, view),
        .radius = window / 2,
        .neutral = (int)(scale * (blocks ? 0.78f : 0.6f)),
        .zncc_scale = scale,
    };
    return (ks_cost_model){params, .weak_cost = (int)(0.55f * scale)}; /* a correlation of 0.7 */
}

ks_cost_model ks_stereo_costs(ks_graph *graph, const ks_view views[2],
                              const ks_stereo_options *options)
{
    const bool blocks = options->method == KS_STEREO_BLOCK;
    const int window = options->window;
    ks_cost_model model = options->cost == KS_COST_ZNCC     ? zncc_model(window, blocks, views)
                          : options->cost == KS_COST_CENSUS ? census_model(window, blocks)
                                                            : template_model(window);
    model.params.first = options->min_disparity;
    model.params.count = options->max_disparity - options->min_disparity + 1;
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_view *view = &views[side];
        if (options->cost == KS_COST_ZNCC) {
            model.inputs[KS_LEFT_FEATURES + side] = view->patched;
            model.inputs[KS_LEFT_MOMENTS + side] =
                ks_stereo_moments(graph, view, window / 2, model.params.measure);
        } else {
            const int radius = options->cost == KS_COST_CENSUS ? CENSUS_RADIUS : window / 2;
            model.inputs[KS_LEFT_FEATURES + side] = ks_stereo_census(graph, view, radius);
        }
    }
    return model;
}
