#include "cli/lang/lang.h"
#include "viewer/modes/mode.h"

#include <string.h>

enum {
    OUTPUT = FIRST_OWN_LAYER
};

static const ks_option setting_rows[] = {
    {"set", KS_OPTION_TEXT, 0, .choices = (const char *const[]){"NAME=VALUE", NULL},
     .help = "give a parameter a value; may be repeated"},
};

static const ks_option_table setting_table = KS_OPTION_TABLE(const char *, setting_rows);

static bool has_value(const ks_program *program, const assignment *given)
{
    const ks_program_info *info = ks_program_describe(program);
    for (int i = 0; i < info->parameter_count; i++)
        if (strcmp(info->parameters[i].name, given->name) == 0)
            return info->parameters[i].value == given->value;
    return false;
}

/* An edit may remove a parameter or narrow its range. Its value is then forgotten. */
ks_status set_parameters(workbench *bench)
{
    const settings *chosen = &bench->job.settings;
    for (int i = 0; i < chosen->assignment_count; i++) {
        const assignment *given = &chosen->assignments[i];
        if (has_value(bench->program, given))
            continue;
        const ks_status status = ks_program_set(bench->program, given->name, given->value);
        if (status != KS_OK && bench->job.program_edits == 0)
            return status;
    }
    return KS_OK;
}

static ks_status add_program(workbench *bench)
{
    KS_TRY(ks_program_load(bench->call.context, bench->job.settings.operands[0],
                           (const void *)&bench->used, &bench->program));
    KS_TRY(set_parameters(bench));
    const ks_program_info *info = ks_program_describe(bench->program);
    if (info->input_count != bench->inputs.count)
        return fail(&bench->call, KS_ERROR_OPTION, "%s takes %d input%s, not %d", info->name,
                    info->input_count, info->input_count == 1 ? "" : "s", bench->inputs.count);
    ks_graph_array sources[KS_PROGRAM_MAX_PORTS];
    ks_graph_array outputs[KS_PROGRAM_MAX_PORTS];
    for (int i = 0; i < info->input_count; i++)
        sources[i] = (ks_graph_array){ks_array_type_of(bench->sources[i].shape), bench->sources[i]};
    ks_graph_program_arrays(bench->graph, bench->program, sources, outputs);
    KS_TRY(ks_graph_status(bench->graph));
    for (int i = 0; i < info->output_count; i++) {
        bench->output_types[i] = outputs[i].type;
        KS_TRY(bind_layer(bench, OUTPUT + i, outputs[i].resource));
    }
    return KS_OK;
}

static ks_status build(workbench *bench)
{
    const ks_status status = add_program(bench);
    const ks_diagnostic *error = bench->program ? ks_program_diagnostic(bench->program) : NULL;
    if (error)
        snprintf(bench->call.detail, sizeof bench->call.detail, "%s", error->excerpt);
    return status;
}

static ks_status describe(workbench *bench)
{
    const ks_program_info *info = ks_program_describe(bench->program);
    result *made = bench->filling;
    for (int i = 0; i < info->output_count; i++) {
        for (int port = 0; port < info->input_count; port++)
            KS_TRY(check_missing(&bench->call, info, port, &bench->inputs.frames[port], i,
                                 bench->output_types[i]));
        layer *output = &made->layers[OUTPUT + i];
        snprintf(output->title, sizeof output->title, "%s › %s", info->name, info->outputs[i]);
        KS_TRY(fit_scale(&bench->call, output, true));
    }
    made->output_type = bench->output_types[0];
    made->parameter_count = info->parameter_count;
    for (int i = 0; i < info->parameter_count; i++) {
        snprintf(made->names[i].name, sizeof made->names[i].name, "%s", info->parameters[i].name);
        made->parameters[i] = info->parameters[i];
        made->parameters[i].name = made->names[i].name;
    }
    return KS_OK;
}

/* As `kasane run` writes the first output. */
static ks_status save(invocation *call, const result *made, const char *path)
{
    const layer *output = &made->layers[OUTPUT];
    const ks_shape given = made->layers[FIRST_INPUT].shape;
    program_output target = {0};
    snprintf(target.path, sizeof target.path, "%s", path);
    KS_TRY(ks_output_format(call->context, path, &target.format));
    call->origin = origin_of_result(made->files[0], given, output->shape);
    ks_image image;
    ks_status status = read_layer(call, output, output->shape.type, &image);
    const bool is_image = ks_array_is_image(made->output_type);
    const ks_array array = {made->output_type, is_image ? with_input_mask(made, &image) : image};
    if (status == KS_OK)
        status = write_array(call, &target, &array, given.type);
    ks_image_destroy(&image);
    return status;
}

// clang-format off
#define OUTPUT_PANE(index) {PICTURE, OUTPUT + (index)}

const mode run_mode = {
    .name = "run",
    .title = "Program",
    .command = {
        .name = "view run",
        .operands = "[PROGRAM [IN...]]",
        .summary = "Show what a program makes, and again each time it is saved",
        .most_operands = MAX_OPERANDS,
        .output = OUTPUT_OPTIONAL,
        .tables = {&ks_program_option_table, &setting_table, &window_option_table},
    },
    .runs_program = true,
    .usual_output = "result.tif",
    .usual_video = "result.y4m",
    .samples = {"sample.ksn", "coffee.png"},
    .views = {
        {"compare", {{PICTURE, FIRST_INPUT}, {PICTURE, SECOND_INPUT}, OUTPUT_PANE(0),
                     OUTPUT_PANE(1), OUTPUT_PANE(2)}},
        {"outputs", {OUTPUT_PANE(0), OUTPUT_PANE(1), OUTPUT_PANE(2), OUTPUT_PANE(3)}},
        {"map", {{COLOUR_MAP, OUTPUT}}},
        {"blink", {{BLINK, FIRST_INPUT, OUTPUT}}},
    },
    .hides_own_options = true,
    .build = build,
    .describe = describe,
    .save = save,
};
