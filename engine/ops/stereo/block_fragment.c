/* Block matching by draws alone. For each few disparities: draw the terms, build their
 * running sums (see shaders/stereo/sum_textures.glsl), and take each pixel's search on. Every
 * texture has a twin, since a draw cannot read what it writes. */
#include "ops/stereo/volume.h"

enum {
    RADIX = 6
}; /* its square exceeds the largest window */

typedef struct sum_textures {
    ks_resource sums, more; /* `more` holds the high words of 64-bit sums */
} sum_textures;

static sum_textures new_sums(const ks_search *search)
{
    const ks_cost_params *cost = &search->params->cost;
    const ks_shape size = search->pass->outputs[0].shape;
    const ks_shape shape = {size.width + 2 * cost->radius, size.height + 2 * cost->radius,
                            cost->measure == KS_ZNCC_FLOATING ? 2 : 4, KS_U32};
    sum_textures textures = {0};
    if (cost->radius > 0)
        textures.sums = ks_gl_texture(search->pass, "sums", shape);
    if (cost->measure == KS_ZNCC_WIDE)
        textures.more = ks_gl_texture(search->pass, "more sums", shape);
    return textures;
}

/* The table ends in the first of the twins. */
static void draw_running_sums(const ks_search *search, const sum_textures twins[2], int index)
{
    const ks_cost_params *cost = &search->params->cost;
    ks_step terms = {
        .name = "terms",
        .fragment = "stereo/terms.frag",
        .bindings = {{"new_sums", twins[0].sums, KS_DRAW},
                     {"more_new_sums", twins[0].more, KS_DRAW}},
        .defines = {{"RADIX", RADIX}},
        .uniforms = {KS_UNIFORM("disparity", cost->first + index)},
    };
    ks_add_comparing_step(search, &terms);

    static const double strides[][2] = {{1, 0}, {RADIX, 0}, {0, 1}, {0, RADIX}};
    for (int i = 0; i < KS_COUNT(strides); i++) {
        const sum_textures *from = &twins[i % 2];
        const sum_textures *to = &twins[1 - i % 2];
        ks_step prefix = {
            .name = "running sums",
            .fragment = "stereo/prefix.frag",
            .bindings = {{"sums", from->sums, KS_READ},
                         {"more_sums", from->more, KS_READ},
                         {"new_sums", to->sums, KS_DRAW},
                         {"more_new_sums", to->more, KS_DRAW}},
            .defines = {{"RADIX", RADIX}},
            .uniforms = {{"stride", strides[i], 2}},
        };
        ks_define_sums(&prefix, cost->measure, 0, ks_sum_lanes(cost)); /* any window */
        ks_gl_add_step(search->pass, &prefix);
    }
}

/* Returns the twin that holds the finished searches. */
static ks_resource draw_searches(const ks_search *search, const sum_textures sums[2],
                                 const ks_resource searches[2])
{
    const int lanes = ks_sum_lanes(&search->params->cost);
    const int rounds = ks_divide_up(search->params->cost.count, lanes);
    for (int i = 0; i < rounds; i++) {
        if (search->params->cost.radius > 0)
            draw_running_sums(search, sums, i * lanes);
        ks_step step = {
            .name = "search",
            .fragment = "stereo/search.frag",
            .bindings = {{"sums", sums[0].sums, KS_READ},
                         {"more_sums", sums[0].more, KS_READ},
                         {"searches", searches[i % 2], KS_READ},
                         {"new_searches", searches[1 - i % 2], KS_DRAW}},
            .defines = {{"RADIX", RADIX}},
            .uniforms = {KS_UNIFORM("index", i * lanes)},
        };
        ks_add_comparing_step(search, &step);
    }
    return searches[rounds % 2];
}

void ks_draw_block_matches(ks_search *search)
{
    ks_gl_pass *pass = search->pass;
    const ks_shape shape = pass->outputs[0].shape;
    const int turns = 2 * search->params->vertical + 1;
    const sum_textures sums[2] = {new_sums(search), new_sums(search)};
    const ks_resource searches[2] = {
        ks_gl_texture(pass, "searches", ks_shape_as(shape, 4, KS_U32)),
        ks_gl_texture(pass, "searches", ks_shape_as(shape, 4, KS_U32))};
    /* The turns are odd in number, so the last draws to the output. */
    const ks_resource matches[2] = {
        pass->outputs[0], turns > 1 ? ks_gl_texture(pass, "matches", shape) : KS_NO_RESOURCE};
    for (int turn = 0; turn < turns; turn++) {
        search->vertical = ks_row_offset(turn);
        ks_step choose = {
            .name = "choose",
            .fragment = "stereo/choose.frag",
            .bindings = {{"searches", draw_searches(search, sums, searches), KS_READ},
                         {"earlier", turn ? matches[1 - turn % 2] : KS_NO_RESOURCE, KS_READ},
                         {"matches", matches[turn % 2], KS_DRAW}},
        };
        ks_add_search_step(search, &choose);
    }
}
