/* The two forms that draw. Each filters one axis of a level at a time, from one texture into
 * another: `split` with a draw for each band and border, `lut` with one quad and a lookup table. */
#include "ops/wavelet/dwt.h"

#include <stdlib.h>

/* As in wavelet/window.glsl. */
enum {
    EVEN,
    ODD,
    LEFTOVER,
    CHOICES,
    MOST_REACH = KS_MAX_LIFTS
};

enum {
    ACROSS,
    DOWN
};

/* One axis of one level. */
typedef struct sweep {
    ks_shape shape;
    int axis;
    ks_resource source, target;
    ks_resource low; /* if not none, it stands in for the source's LL band */

    /* Filled in by add_sweep(). */
    ks_gl_pass *pass;
    const ks_transform *transform;
    int length;
    int reaches[CHOICES]; /* of each filter, to either side of its output */
    double weights[CHOICES][MOST_REACH + 1];
} sweep;

static const char *sweep_name(const sweep *s)
{
    return s->axis == ACROSS ? "across" : "down";
}

static void centre_filters(sweep *s)
{
    const ks_filter_pair *filters = &s->transform->filters;
    s->reaches[EVEN] = -filters->first;
    s->reaches[ODD] = filters->first + filters->taps - 2;
    for (int t = 0; t <= s->reaches[EVEN]; t++)
        s->weights[EVEN][t] = filters->even[t - filters->first];
    for (int t = 0; t <= s->reaches[ODD]; t++)
        s->weights[ODD][t] = filters->odd[t + 1 - filters->first];
    s->weights[LEFTOVER][0] = ks_leftover_gain(s->transform, s->length);
}

/* The lines that a draw covers on the other axis, and the texture that holds their even
 * positions. */
typedef struct lines {
    int start, end;
    ks_resource evens;
} lines;

/* The outputs at position, position + 2 ... */
static void draw_region(const sweep *s, lines span, int choice, int position, int outputs)
{
    const int along = ks_band_position(position, s->length);
    const int thickness = span.end - span.start;
    const ks_step step = {
        .name = sweep_name(s),
        .vertex = "wavelet/split.vert",
        .fragment = "wavelet/split.frag",
        .region = s->axis == ACROSS ? (ks_region){along, span.start, outputs, thickness}
                                    : (ks_region){span.start, along, thickness, outputs},
        .bindings = {{"evens", span.evens, KS_READ},
                     {"odds", s->source, KS_READ},
                     {"target", s->target, KS_DRAW}},
        .defines = {{"INVERSE", s->transform->inverse},
                    {"INTEGER", s->transform->integer},
                    {"CHANNELS", s->shape.channels},
                    {"CHOICE", choice},
                    {"REACH", s->reaches[choice]}},
        .uniforms = {KS_UNIFORM("axis", s->axis),
                     KS_UNIFORM("count", s->length),
                     KS_UNIFORM("periodic", s->transform->periodic),
                     KS_UNIFORM("first_position", position),
                     KS_UNIFORM("outputs", outputs),
                     KS_UNIFORM("across", span.start, span.end),
                     {"weights", &s->weights[0][0], CHOICES * (MOST_REACH + 1)}},
    };
    ks_gl_add_step(s->pass, &step);
}

static void draw_regions(const sweep *s, lines span)
{
    const int filtered = ks_filtered_length(s->length, s->transform->periodic);
    /* Any two outputs are in step. But where taps wrap, the step is too steep to interpolate. */
    const int border_outputs = s->transform->periodic ? 1 : 2;
    for (int parity = EVEN; parity <= ODD; parity++) {
        const int reach = s->reaches[parity];
        for (int position = parity; position < filtered;) {
            const bool interior = position >= reach && position + reach < filtered;
            const int end =
                interior ? filtered - reach : ks_min(position + 2 * border_outputs, filtered);
            const int outputs = ks_divide_up(end - position, 2);
            draw_region(s, span, parity, position, outputs);
            position += 2 * outputs;
        }
    }
    if (filtered < s->length)
        draw_region(s, span, LEFTOVER, filtered, 1);
}

static void sweep_split(const sweep *s)
{
    const int count = s->axis == ACROSS ? s->shape.height : s->shape.width;
    const int low_lines = s->low.id ? ks_low_length(count, 1) : 0;
    if (low_lines > 0)
        draw_regions(s, (lines){0, low_lines, s->low});
    if (low_lines < count)
        draw_regions(s, (lines){low_lines, count, s->source});
}

typedef struct lookup_key {
    int periodic, inverse;
    int reaches[CHOICES];
} lookup_key;

/* A column for each output: the texel of each tap, and then the filter. A tap that a shorter
 * filter lacks has no weight, and reads the centre. */
static void fill_lookup(const ks_image *table, const void *key_bytes)
{
    const lookup_key *key = key_bytes;
    const int length = table->shape.width;
    const int taps = table->shape.height - 1;
    const int filtered = ks_filtered_length(length, key->periodic);
    for (int position = 0; position < length; position++) {
        const int column = key->inverse ? position : ks_band_position(position, length);
        const int choice = position < filtered ? position % 2 : LEFTOVER;
        for (int t = 0; t < taps; t++) {
            const int offset = t - taps / 2;
            const bool reached = offset != 0 && abs(offset) <= key->reaches[choice];
            const int tap =
                reached ? ks_extended(position + offset, filtered, key->periodic) : position;
            int32_t *texels = ks_image_row(table, t);
            texels[column] = key->inverse ? ks_band_position(tap, length) : tap;
        }
        int32_t *choices = ks_image_row(table, taps);
        choices[column] = choice;
    }
}

static void sweep_lut(const sweep *s)
{
    const int reach = ks_max(s->reaches[EVEN], s->reaches[ODD]);
    const lookup_key key = {
        s->transform->periodic, s->transform->inverse, {s->reaches[EVEN], s->reaches[ODD]}};
    const ks_table lookup = {
        .name = "wavelet lookup",
        .shape = {s->length, 2 * reach + 2, 1, KS_I32},
        .fill = fill_lookup,
        .key = &key,
        .key_size = sizeof key,
    };
    const ks_step step = {
        .name = sweep_name(s),
        .fragment = "wavelet/lut.frag",
        .region = {0, 0, s->shape.width, s->shape.height},
        .bindings = {{"source", s->source, KS_READ},
                     {"lookup", ks_gl_table(s->pass, &lookup), KS_READ},
                     {"target", s->target, KS_DRAW},
                     {"low", s->low, KS_READ}},
        .defines = {{"INVERSE", s->transform->inverse},
                    {"INTEGER", s->transform->integer},
                    {"CHANNELS", s->shape.channels},
                    {"REACH", reach}},
        .uniforms = {KS_UNIFORM("axis", s->axis),
                     KS_UNIFORM("size", s->shape.width, s->shape.height),
                     {"weights", &s->weights[0][0], CHOICES * (MOST_REACH + 1)}},
    };
    ks_gl_add_step(s->pass, &step);
}

static void add_sweep(ks_gl_pass *pass, ks_dwt_shader form, sweep s)
{
    s.pass = pass;
    s.transform = pass->params;
    s.length = s.axis == ACROSS ? s.shape.width : s.shape.height;
    centre_filters(&s);
    if (form == KS_DWT_SHADER_SPLIT)
        sweep_split(&s);
    else
        sweep_lut(&s);
}

static void interleave(ks_gl_pass *pass, ks_shape shape, ks_resource phases, ks_resource target)
{
    const ks_transform *transform = pass->params;
    const ks_step step = {
        .name = "interleave",
        .fragment = "wavelet/interleave.frag",
        .region = {0, 0, shape.width, shape.height},
        .bindings = {{"phases", phases, KS_READ}, {"target", target, KS_DRAW}},
        .defines = {{"INTEGER", transform->integer}, {"CHANNELS", shape.channels}},
        .uniforms = {KS_UNIFORM("size", shape.width, shape.height)},
    };
    ks_gl_add_step(pass, &step);
}

static void analyse(ks_gl_pass *pass, ks_dwt_shader form)
{
    const ks_transform *transform = pass->params;
    const ks_resource bands = pass->outputs[0];
    const ks_resource halfway = ks_gl_texture(pass, "one axis done", bands.shape);
    for (int level = 1; level <= transform->levels; level++) {
        const ks_shape shape = ks_low_shape(bands.shape, level - 1);
        const ks_resource source = level == 1 ? pass->inputs[0] : bands;
        add_sweep(pass, form, (sweep){shape, DOWN, source, halfway});
        add_sweep(pass, form, (sweep){shape, ACROSS, halfway, bands});
    }
}

static void synthesise(ks_gl_pass *pass, ks_dwt_shader form)
{
    const ks_transform *transform = pass->params;
    const ks_resource bands = pass->inputs[0];
    const bool split = form == KS_DWT_SHADER_SPLIT;
    const ks_resource halfway = ks_gl_texture(pass, "one axis done", bands.shape);
    const ks_resource phases = split ? ks_gl_texture(pass, "phases", bands.shape) : KS_NO_RESOURCE;
    ks_resource low = KS_NO_RESOURCE;
    if (transform->levels > 1)
        low = ks_gl_texture(pass, "low band", ks_low_shape(bands.shape, 1));
    for (int level = transform->levels; level >= 1; level--) {
        const ks_shape shape = ks_low_shape(bands.shape, level - 1);
        const ks_resource coarser = level < transform->levels ? low : KS_NO_RESOURCE;
        const ks_resource target = level == 1 ? pass->outputs[0] : low;
        add_sweep(pass, form, (sweep){shape, ACROSS, bands, halfway, coarser});
        add_sweep(pass, form, (sweep){shape, DOWN, halfway, split ? phases : target});
        if (split)
            interleave(pass, shape, phases, target);
    }
}

void ks_transform_by_draws(ks_gl_pass *pass, ks_dwt_shader form)
{
    const ks_transform *transform = pass->params;
    if (transform->inverse)
        synthesise(pass, form);
    else
        analyse(pass, form);
}
