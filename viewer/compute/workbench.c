#include "viewer/modes/mode.h"

#include <kasane/check.h>
#include <kasane/inspect.h>

#include <math.h>
#include <string.h>

static void note_warning(void *user, ks_log_level level, const char *message)
{
    trouble *heard = &((workbench *)user)->filling->trouble;
    if (level == KS_LOG_WARNING && !*heard->message)
        snprintf(heard->message, sizeof heard->message, "%s", message);
}

static ks_status note_failure(const workbench *bench, ks_status status, trouble *failure)
{
    failure->status = status;
    if (status != KS_OK) {
        snprintf(failure->message, sizeof failure->message, "%s", failure_message(&bench->call));
        snprintf(failure->excerpt, sizeof failure->excerpt, "%s", bench->call.detail);
    }
    return status;
}

static ks_status adopt(workbench *bench, ks_context_options options)
{
    ks_context *context = bench->call.context;
    if (!context || !bench->call.report)
        return fail(&bench->call, KS_ERROR_MEMORY, "out of memory");
    options.profile = true;
    ks_context_set_callbacks(context, &(ks_callbacks){note_warning, .user = bench});
    KS_TRY(ks_context_configure(context, &options));
    KS_TRY(ks_context_adopt_gl(context));
    bench->guarded = options.device == KS_DEVICE_AUTO && !bench->shader_folder;
    if (bench->guarded)
        ks_context_guard_gl(context);
    return bench->shader_folder ? ks_context_reload_shaders(context, bench->shader_folder) : KS_OK;
}

ks_status open_workbench(workbench *bench, const ks_context_options *options,
                         const char *shader_folder, trouble *failure)
{
    bench->call =
        (invocation){ks_context_create(), .report = json_object(), .state = &bench->state};
    bench->shader_folder = shader_folder;
    bench->filling = &bench->results[0];
    return note_failure(bench, adopt(bench, *options), failure);
}

static void forget_images(struct invocation_state *state, int kept)
{
    while (state->image_count > kept)
        ks_image_destroy(&state->images[--state->image_count]);
}

static void forget_graph(workbench *bench)
{
    ks_graph_destroy(bench->graph);
    ks_program_destroy(bench->program);
    forget_images(&bench->state, 0);
    memset(bench->bindings, 0, sizeof bench->bindings);
    bench->graph = NULL;
    bench->program = NULL;
    bench->truth = NULL;
}

void close_workbench(workbench *bench)
{
    forget_graph(bench);
    close_inputs(&bench->inputs);
    for (result *each = bench->results; each < bench->results + 2; each++) {
        ks_image_destroy(&each->mask);
        for (int i = 0; i < MAX_LAYERS; i++)
            free_layer(&each->layers[i]);
    }
    json_decref(bench->call.report);
    ks_context_destroy(bench->call.context);
}

void title_layer(workbench *bench, int index, const char *title, float low, float high)
{
    layer *titled = &bench->filling->layers[index];
    snprintf(titled->title, sizeof titled->title, "%s", title);
    titled->low = low;
    titled->high = high;
    titled->opaque = 0;
}

void title_picture(workbench *bench, int index, const char *title, int input)
{
    layer *layers = bench->filling->layers;
    title_layer(bench, index, title, layers[input].low, layers[input].high);
    layers[index].opaque = layers[input].opaque;
}

void add_fact(workbench *bench, const char *key, const char *label, int decimals, double value,
              const char *unit)
{
    fact *added = &bench->filling->facts[bench->filling->fact_count++];
    *added = (fact){key, label, value, "none"};
    if (!isnan(value))
        snprintf(added->text, sizeof added->text, "%.*f%s", decimals,
                 fabs(value) < pow(10, -decimals) / 2 ? 0 : value, unit);
}

double reported(const workbench *bench, const char *key)
{
    const json_t *value = json_object_get(bench->call.report, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static ks_status prepare_layer(workbench *bench, int index)
{
    layer *target = &bench->filling->layers[index];
    const binding *bound = &bench->bindings[index];
    KS_TRY(shape_layer(&bench->call, target, bound->shown.shape));
    if (!bound->on_host)
        ks_image_destroy(&target->host);
    else if (!target->host.data)
        return ks_image_create(bench->call.context, target->shape, &target->host);
    return KS_OK;
}

/* On OpenGL the graph writes the layer's texture itself, unless float32 would lose digits. */
ks_status bind_layer(workbench *bench, int index, ks_resource resource)
{
    KS_TRY(ks_graph_status(bench->graph));
    const ks_type type = resource.shape.type;
    binding *bound = &bench->bindings[index];
    bound->shown = bound->output = resource;
    bound->on_host |=
        bench->job.device == KS_DEVICE_CPU || (ks_type_size(type) > 2 && type != KS_F32);
    if (!bound->on_host && type != KS_U8 && type != KS_F32)
        bound->output = ks_graph_convert(bench->graph, resource, KS_F32);
    KS_TRY(prepare_layer(bench, index));
    const layer *target = &bench->filling->layers[index];
    if (bound->on_host)
        ks_graph_output(bench->graph, bound->output, &target->host);
    else
        ks_graph_output_texture(bench->graph, bound->output, target->texture);
    return ks_graph_status(bench->graph);
}

static ks_status build_on_device(workbench *bench)
{
    ks_context *context = bench->call.context;
    ks_context_options options = ks_context_settings(context);
    options.device = bench->job.device;
    forget_graph(bench);
    KS_TRY(ks_context_configure(context, &options));
    KS_TRY(ks_graph_create(context, &bench->graph));
    for (int i = 0; i < bench->inputs.count; i++) {
        bench->planned_for[i] = bench->inputs.frames[i];
        bench->sources[i] = ks_graph_input(bench->graph, "input", &bench->inputs.frames[i]);
    }
    bench->used = bench->job.settings.options[0];
    KS_TRY(bench->job.settings.mode->build(bench));
    KS_TRY(bind_probe(bench));
    return ks_graph_plan(bench->graph);
}

/* A driver that fails a shader's check leaves the job to the CPU. */
static ks_status build_graph(workbench *bench)
{
    const ks_status status = build_on_device(bench);
    if (status != KS_ERROR_DEVICE || !bench->guarded || bench->job.device != KS_DEVICE_GL)
        return status;
    note_warning(bench, KS_LOG_WARNING, ks_context_message(bench->call.context));
    bench->job.device = KS_DEVICE_CPU;
    return build_on_device(bench);
}

static bool graph_suits_frames(const workbench *bench)
{
    for (int i = 0; i < bench->inputs.count; i++) {
        const ks_image *now = &bench->inputs.frames[i];
        const ks_image *then = &bench->planned_for[i];
        if (memcmp(&now->shape, &then->shape, sizeof now->shape) != 0 || !now->mask != !then->mask)
            return false;
    }
    return bench->graph != NULL;
}

static ks_status rebind_graph(workbench *bench)
{
    if (bench->program)
        KS_TRY(set_parameters(bench));
    for (int i = 0; i < bench->inputs.count; i++)
        KS_TRY(ks_graph_rebind(bench->graph, bench->sources[i], &bench->inputs.frames[i]));
    for (int i = 0; i < MAX_LAYERS; i++) {
        const binding *bound = &bench->bindings[i];
        const layer *target = &bench->filling->layers[i];
        if (!bound->output.id)
            continue;
        KS_TRY(prepare_layer(bench, i));
        KS_TRY(bound->on_host
                   ? ks_graph_rebind(bench->graph, bound->output, &target->host)
                   : ks_graph_rebind_texture(bench->graph, bound->output, target->texture));
    }
    return KS_OK;
}

static ks_status keep_mask(workbench *bench)
{
    const ks_image mask = ks_image_mask(&bench->inputs.frames[0]);
    ks_image *kept = &bench->filling->mask;
    ks_image_destroy(kept);
    if (!mask.data)
        return KS_OK;
    KS_TRY(ks_image_create(bench->call.context, mask.shape, kept));
    return ks_image_convert(bench->call.context, &mask, kept);
}

static ks_status upload_layers(workbench *bench)
{
    layer *layers = bench->filling->layers;
    for (int i = 0; i < 2 && i < bench->inputs.count; i++) {
        layer *input = &layers[FIRST_INPUT + i];
        const stream *origin = &bench->inputs.streams[i];
        const bool is_filled = origin->filled.data;
        KS_TRY(upload_layer(&bench->call, input,
                            is_filled ? &origin->frame : &bench->inputs.frames[i]));
        KS_TRY(fit_scale(&bench->call, input, true));
        snprintf(bench->filling->files[i], PATH_MAX, "%s",
                 origin->source ? ks_frame_source_path(origin->source) : "");
        const char *path = origin->source ? origin->path : bench->inputs.streams[0].path;
        snprintf(input->title, sizeof input->title, "%s", file_name(path));
    }
    for (int i = 0; i < MAX_LAYERS; i++) {
        if (bench->bindings[i].on_host && !bench->bindings[i].never_drawn)
            KS_TRY(upload_layer(&bench->call, &layers[i], &layers[i].host));
        else if (!bench->bindings[i].output.id)
            ks_image_destroy(&layers[i].host);
    }
    return KS_OK;
}

static ks_status compute(workbench *bench, const job *wanted)
{
    ks_context *context = bench->call.context;
    result *made = bench->filling;
    const bool revised =
        wanted->revision - wanted->tweaks != bench->job.revision - bench->job.tweaks;
    const bool shaders_edited = wanted->shader_edits != bench->job.shader_edits;
    bench->job = *wanted;
    if (shaders_edited)
        KS_TRY(ks_context_reload_shaders(context, bench->shader_folder));
    made->trouble.in_input = true;
    KS_TRY(read_inputs(&bench->call, &bench->inputs, wanted, &made->timeline));
    made->trouble.in_input = false;

    KS_TRY(revised || !graph_suits_frames(bench) ? build_graph(bench) : rebind_graph(bench));
    KS_TRY(ks_graph_run(bench->graph));
    KS_TRY(upload_layers(bench));
    KS_TRY(keep_mask(bench));
    const int built_with = bench->state.image_count;
    KS_TRY(wanted->settings.mode->describe(bench));
    forget_images(&bench->state, built_with);
    KS_TRY(describe_passes(bench));
    if (ks_context_shader_error(context))
        snprintf(made->trouble.message, sizeof made->trouble.message, "%s",
                 ks_context_shader_error(context));
    return KS_OK;
}

const result *do_job(workbench *bench, const job *wanted)
{
    result *made = bench->filling;
    result *other = &bench->results[made == bench->results];
    made->trouble = (trouble){0};
    made->mode = wanted->settings.mode;
    made->revision = wanted->revision;
    made->serial = other->serial + 1;
    made->mark_count = made->fact_count = made->parameter_count = 0;
    for (int i = 0; i < MAX_LAYERS; i++)
        made->layers[i].present = false;
    *bench->state.message = *bench->call.detail = '\0';

    const ks_status status = note_failure(bench, compute(bench, wanted), &made->trouble);
    made->used = bench->used;
    /* Another context may use a texture only once it is complete. */
    glFinish();
    if (status == KS_OK)
        bench->filling = other;
    else
        forget_graph(bench);
    return made;
}
