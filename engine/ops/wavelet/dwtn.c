/* The transform along any axes is one pass. On OpenGL it copies its source into a storage block,
 * runs a dispatch for each step there, and copies the result out. */
#include "ops/wavelet/dwtn.h"
#include "graph/gl_pass.h"
#include "ops/wavelet/families.h"

#include <string.h>

enum {
    ROW = 16384, /* any GPU has textures this wide */
    GROUP = 256
};

static size_t space_start(const ks_dwtn_plan *plan, ks_space space)
{
    size_t start = 0;
    for (ks_space before = 0; before < space; before++)
        start += ks_round_up(plan->counts[before], GROUP);
    return start;
}

static void add_copy(ks_gl_pass *pass, ks_resource memory, ks_space space)
{
    const ks_dwtn_plan *plan = pass->params;
    const bool loads = space == KS_SPACE_SOURCE;
    const ks_resource *flat = loads ? pass->inputs : pass->outputs;
    const ks_shape rows = flat[0].shape;
    const double count = (double)plan->counts[space];
    const ks_step step = {
        .name = "copies",
        .compute = "wavelet/flat.comp",
        .bindings = {{"rows", flat[0], loads ? KS_READ : KS_WRITE},
                     {"rest", flat[1], loads ? KS_READ : KS_WRITE},
                     {"memory", memory, loads ? KS_WRITE : KS_READ, count}},
        .defines = {{"LOADS", loads}, {"INTEGER", plan->type == KS_I32}},
        .uniforms = {KS_UNIFORM("size", rows.width, rows.height),
                     KS_UNIFORM("offset", (double)space_start(plan, space)),
                     KS_UNIFORM("count", count)},
        .group = {32, 8},
        .invocations = {rows.width, rows.height + 1},
        .cpu_nanoseconds = 0.1 * count,
    };
    ks_gl_add_step(pass, &step);
}

static void add_filtering(ks_gl_pass *pass, const ks_axis_step *axis, ks_resource memory,
                          ks_resource taps)
{
    const ks_dwtn_plan *plan = pass->params;
    double offsets[4];
    double strides[4];
    double lengths[4];
    double outer_sizes[KS_MAX_RANK];
    double outer_strides[KS_MAX_RANK][4];
    for (int i = 0; i < 4; i++) {
        const ks_lines *lines = i < 2 ? &axis->inputs[i] : &axis->outputs[i - 2];
        offsets[i] = (double)(space_start(plan, lines->space) + lines->offset);
        strides[i] = (double)lines->stride;
        lengths[i] = lines->length;
        for (int outer = 0; outer < KS_MAX_RANK; outer++) {
            outer_sizes[outer] = (double)axis->outer_sizes[outer];
            outer_strides[outer][i] = (double)lines->outer_strides[outer];
        }
    }
    const int count = (int)(ks_outer_count(axis) * axis->run) * axis->outputs[0].length;
    const ks_step step = {
        .name = "filters",
        .compute = "wavelet/axis.comp",
        .bindings = {{"memory", memory, KS_UPDATE, 2.0 * count}, {"taps", taps, KS_READ}},
        .defines = {{"INTEGER", plan->type == KS_I32}, {"MAX_RANK", KS_MAX_RANK}},
        .uniforms = {{"offsets", offsets, 4},
                     {"strides", strides, 4},
                     {"lengths", lengths, 4},
                     {"outer_sizes", outer_sizes, KS_MAX_RANK},
                     {"outer_strides", outer_strides[0], 4 * KS_MAX_RANK},
                     KS_UNIFORM("counts", (double)axis->run, axis->outer_rank, count),
                     KS_UNIFORM("tap_range", axis->first_tap, axis->first_tap + axis->tap_count),
                     KS_UNIFORM("advance", axis->advance),
                     KS_UNIFORM("dilation", axis->dilation),
                     KS_UNIFORM("extension", plan->extension),
                     KS_UNIFORM("interleaves", axis->interleaves)},
        .group = {GROUP},
        .invocations = {ks_min(count, ROW), ks_divide_up(count, ROW)},
        .cpu_nanoseconds = ks_axis_step_nanoseconds(axis),
    };
    ks_gl_add_step(pass, &step);
}

static void fill_taps(const ks_image *table, const void *key)
{
    float(*rows)[4] = table->data;
    for (const ks_tap *tap = key; tap < (const ks_tap *)key + table->shape.width; tap++, rows++) {
        (*rows)[0] = (float)tap->input;
        (*rows)[1] = (float)tap->offset;
        (*rows)[2] = (float)tap->weights[0];
        (*rows)[3] = (float)tap->weights[1];
    }
}

static void dwtn_on_gl(ks_gl_pass *pass)
{
    const ks_dwtn_plan *plan = pass->params;
    const ks_table table = {"taps",     {plan->tap_count, 1, 4, KS_F32},     true, fill_taps,
                            plan->taps, plan->tap_count * sizeof *plan->taps};
    const ks_resource taps = ks_gl_table(pass, &table);
    const size_t words = space_start(plan, KS_SPACES);
    const ks_resource memory = ks_gl_buffer(pass, "samples and bands", words * sizeof(float));
    if (!memory.id)
        return;
    add_copy(pass, memory, KS_SPACE_SOURCE);
    for (int i = 0; i < plan->step_count; i++)
        add_filtering(pass, &plan->steps[i], memory, taps);
    add_copy(pass, memory, KS_SPACE_RESULT);
}

static const ks_kernel dwtn_kernel = {
    .name = "wavelet transform along axes",
    .inputs = {{"source", KS_ANY_TYPE}, {"rest of the source", KS_ANY_TYPE, .optional = true}},
    .outputs = {{"result", KS_ANY_TYPE}, {"rest of the result", KS_ANY_TYPE, .optional = true}},
    .cpu = KS_CPU_VARIANTS(dwtn),
    .gl = dwtn_on_gl,
};

/* The shapes of a ks_flat. The second may have no width. */
static void fold(size_t count, ks_type type, ks_shape shapes[2])
{
    const size_t width = count < ROW ? count : ROW;
    shapes[0] = (ks_shape){(int)width, (int)(count / width), 1, type};
    shapes[1] = (ks_shape){(int)(count % width), 1, 1, type};
}

static ks_flat add_pass(ks_graph *graph, ks_flat source, const ks_dwtn_form *form, bool inverse,
                        const void *const bands[])
{
    ks_dwtn_plan *plan = ks_plan_dwtn(ks_graph_context(graph), form, inverse, bands);
    if (!plan) {
        ks_graph_check(graph, KS_ERROR_MEMORY);
        return (ks_flat){0};
    }
    ks_shape shapes[2];
    fold(plan->counts[KS_SPACE_RESULT], plan->type, shapes);
    ks_pass pass = {&dwtn_kernel,
                    inverse ? "idwtn" : "dwtn",
                    {source.rows, source.rest},
                    .params = plan,
                    .params_size = sizeof *plan + plan->step_count * sizeof *plan->steps};
    for (int i = 0; i < 2 && shapes[i].width; i++)
        pass.outputs[i] = ks_graph_image(graph, "result", shapes[i]);
    for (int i = 0; i < plan->step_count; i++)
        pass.cpu_nanoseconds += ks_axis_step_nanoseconds(&plan->steps[i]);
    ks_graph_add_pass(graph, &pass);
    ks_free(plan);
    return (ks_flat){pass.outputs[0], pass.outputs[1]};
}

ks_flat ks_graph_dwtn(ks_graph *graph, ks_flat source, const ks_dwtn_spec *spec, bool inverse)
{
    ks_dwtn_form form;
    if (!ks_graph_check(graph, ks_dwtn_describe(ks_graph_context(graph), spec, &form)))
        return (ks_flat){0};
    return add_pass(graph, source, &form, inverse, NULL);
}

static void wrap_flat(const void *array, size_t count, ks_type type, ks_image images[2])
{
    ks_shape shapes[2];
    fold(count, type, shapes);
    images[0] = ks_image_wrap((void *)array, shapes[0]);
    images[1] = ks_image_wrap((char *)array + ks_shape_bytes(shapes[0]), shapes[1]);
}

/* Separate `bands` are read on the CPU, where they lie. The source is then the first of them. */
static ks_status run(ks_context *context, const ks_dwtn_form *form, bool inverse,
                     const void *source, const void *const bands[], void *result)
{
    const ks_dwtn_spec *spec = form->spec;
    if (!source || !result)
        return ks_fail(context, KS_ERROR_ARGUMENT, "an array is NULL");
    if (spec->bank && !spec->extension)
        ks_warn_unless_bank_inverts(context, spec->bank);
    const size_t counts[] = {form->counts[0],
                             bands ? form->counts[form->levels] : form->coefficients};
    ks_image sources[2];
    ks_image results[2];
    wrap_flat(source, counts[inverse], spec->type, sources);
    wrap_flat(result, counts[!inverse], spec->type, results);
    ks_graph *graph;
    const bool on_host =
        (spec->type == KS_F64 || bands) && context->options.device == KS_DEVICE_AUTO;
    KS_TRY((on_host ? ks_graph_create_on_host : ks_graph_create)(context, &graph));
    ks_flat flat = {ks_graph_input(graph, "source", &sources[0])};
    if (sources[1].shape.width)
        flat.rest = ks_graph_input(graph, "source", &sources[1]);
    flat = add_pass(graph, flat, form, inverse, bands);
    ks_graph_output(graph, flat.rows, &results[0]);
    if (flat.rest.id)
        ks_graph_output(graph, flat.rest, &results[1]);
    return ks_graph_finish(graph);
}

ks_status ks_dwtn(ks_context *context, const ks_dwtn_spec *spec, const void *samples,
                  void *coefficients)
{
    ks_dwtn_form form;
    KS_TRY(ks_dwtn_describe(context, spec, &form));
    return run(context, &form, false, samples, NULL, coefficients);
}

ks_status ks_idwtn(ks_context *context, const ks_dwtn_spec *spec, const void *coefficients,
                   void *samples)
{
    ks_dwtn_form form;
    KS_TRY(ks_dwtn_describe(context, spec, &form));
    return run(context, &form, true, coefficients, NULL, samples);
}

static size_t band_bytes(const ks_dwtn_form *form, int band)
{
    const int details = (1 << form->spec->axis_count) - 1;
    return form->counts[form->levels - ks_max(band - 1, 0) / details] *
           ks_type_size(form->spec->type);
}

static ks_status run_on_copy(ks_context *context, const ks_dwtn_form *form,
                             const void *const bands[], int count, void *samples)
{
    char *all = ks_alloc(context, form->coefficients, ks_type_size(form->spec->type));
    if (!all)
        return KS_ERROR_MEMORY;
    char *next = all;
    for (int band = 0; band < count; next += band_bytes(form, band++))
        memcpy(next, bands[band], band_bytes(form, band));
    const ks_status status = run(context, form, true, all, NULL, samples);
    ks_free(all);
    return status;
}

ks_status ks_idwtn_bands(ks_context *context, const ks_dwtn_spec *spec, const void *const bands[],
                         const size_t bytes[], int count, void *samples)
{
    ks_dwtn_form form;
    KS_TRY(ks_dwtn_describe(context, spec, &form));
    if (form.in_place || spec->keeps_lows ||
        count != 1 + form.levels * ((1 << spec->axis_count) - 1))
        return ks_fail(context, KS_ERROR_ARGUMENT, "this transform does not have %d separate bands",
                       count);
    for (int band = 0; band < count; band++)
        if (!bands[band] || bytes[band] != band_bytes(&form, band))
            return ks_fail(context, KS_ERROR_ARGUMENT, "band %d must be an array of %zu bytes",
                           band, band_bytes(&form, band));
    return context->options.device == KS_DEVICE_GL
               ? run_on_copy(context, &form, bands, count, samples)
               : run(context, &form, true, bands[0], bands, samples);
}
