/* Runs a program on stills, arrays and streams. For a stream, decoding, computing and encoding
 * work on three successive frames at once. */
#include "cli/lang/lang.h"
#include "cli/task/task.h"

#include <string.h>

typedef enum missing_rule {
    MISSING_AUTO,
    MISSING_NEAREST,
    MISSING_STORED,
} missing_rule;

typedef struct run_options {
    bool pipeline;
    missing_rule missing;
} run_options;

static const char *const missing_names[] = {"auto", "nearest", "stored", NULL};

static const ks_option rows[] = {
    {"pipeline", KS_OPTION_FLAG, offsetof(run_options, pipeline), .initial = true,
     .help = "read and write a stream's frames while another is computed"},
    {"missing", KS_OPTION_CHOICE, offsetof(run_options, missing), .choices = missing_names,
     .help = "what a missing pixel reads as; auto is nearest, if the result can mark it"},
};

static const ks_option_table run_option_table = KS_OPTION_TABLE(run_options, rows);

typedef struct session {
    invocation *call;
    ks_program *program;
    const ks_program_info *info;
    bool pipeline;
    missing_rule missing;
    ks_frame_source *sources[KS_PROGRAM_MAX_PORTS]; /* NULL for an array */
    bool is_still[KS_PROGRAM_MAX_PORTS];
    const ks_frame_source *stream; /* the first source that is no still */
    ks_array inputs[KS_PROGRAM_MAX_PORTS];
    ks_graph *graph;
    ks_graph_array bound[KS_PROGRAM_MAX_PORTS];
    ks_frame_meter done;
    int output_count;
    program_output outputs[KS_PROGRAM_MAX_PORTS];
} session;

static ks_status open_port(session *s, int port, const char *const paths[], int count)
{
    ks_context *context = s->call->context;
    ks_frame_source **source = &s->sources[port];
    if (count == 1 && ks_path_holds_array(*paths))
        return read_array(s->call, *paths, &s->inputs[port]);
    KS_TRY((s->pipeline ? ks_frame_source_open_ahead : ks_frame_source_open_list)(context, paths,
                                                                                  count, source));
    if (!ks_frame_source_is_still(*source)) {
        s->stream = s->stream ? s->stream : *source;
        return KS_OK;
    }
    s->is_still[port] = true;
    KS_TRY(ks_frame_source_next(*source, &s->inputs[port].image));
    s->inputs[port].type = ks_array_type_of(s->inputs[port].image.shape);
    return KS_OK;
}

static ks_status open_result(session *s, int port)
{
    program_output *output = &s->outputs[port];
    KS_TRY(name_output(s->call, s->info->outputs[port], output));
    if (!s->stream && !ks_path_names_video(output->path))
        return KS_OK;
    return (s->pipeline ? ks_frame_sink_open_behind : ks_frame_sink_open)(
        s->call->context, output->path, s->stream, &output->sink);
}

static ks_status open_files(session *s)
{
    invocation *call = s->call;
    const char *const *paths = (const char *const *)call->operands + 1;
    const bool is_list = s->info->input_count == 1 && call->operand_count > 2;
    if (!is_list)
        KS_TRY(check_input_count(call, s->program));
    for (int i = 0; i < s->info->input_count; i++)
        KS_TRY(open_port(s, i, paths + i, is_list ? call->operand_count - 1 : 1));
    s->output_count = strstr(call->output, PLACEHOLDER) ? s->info->output_count : 1;
    if (s->output_count < s->info->output_count)
        warn(call, "only '%s' is written: put " PLACEHOLDER " in the output's name to get all %d",
             s->info->outputs[0], s->info->output_count);
    for (int i = 0; i < s->output_count; i++)
        KS_TRY(open_result(s, i));
    return KS_OK;
}

static void drop_graph(session *s)
{
    if (s->graph)
        ks_program_release(s->program, s->graph);
    ks_graph_destroy(s->graph);
    s->graph = NULL;
    for (int i = 0; i < s->output_count; i++)
        ks_image_destroy(&s->outputs[i].array.image);
}

/* A frame of another shape gets a new graph. */
static ks_status bind_frame(session *s)
{
    ks_context *context = s->call->context;
    bool fits = s->graph != NULL;
    for (int i = 0; fits && i < s->info->input_count; i++)
        fits = ks_graph_rebind(s->graph, s->bound[i].resource, &s->inputs[i].image) == KS_OK;
    if (fits)
        return KS_OK;
    drop_graph(s);
    KS_TRY(ks_graph_create(context, &s->graph));
    for (int i = 0; i < s->info->input_count; i++)
        s->bound[i] = (ks_graph_array){
            s->inputs[i].type, ks_graph_input(s->graph, s->info->inputs[i], &s->inputs[i].image)};
    ks_graph_array results[KS_PROGRAM_MAX_PORTS];
    ks_graph_program_arrays(s->graph, s->program, s->bound, results);
    KS_TRY(ks_graph_status(s->graph));
    for (int i = 0; i < s->output_count; i++) {
        ks_array *array = &s->outputs[i].array;
        array->type = results[i].type;
        KS_TRY(ks_image_create(context, results[i].resource.shape, &array->image));
        ks_graph_output(s->graph, results[i].resource, &array->image);
    }
    KS_TRY(ks_graph_plan(s->graph));
    explain_program(s->call, s->program);
    return KS_OK;
}

static ks_status deliver(session *s, program_output *output, int frame)
{
    ks_origin *origin = &s->call->origin;
    *origin =
        origin_of_result(s->call->operands[1], s->inputs[0].image.shape, output->array.image.shape);
    if (output->sink && frame == 0)
        KS_TRY(ks_frame_sink_set_origin(output->sink, origin, s->sources[0] == s->stream));
    return write_output(s->call, output, s->inputs, s->missing != MISSING_STORED);
}

static ks_status fill_missing(const session *s, int port)
{
    const ks_image *input = &s->inputs[port].image;
    if (s->missing == MISSING_STORED || !ks_has_missing_pixels(input))
        return KS_OK;
    for (int i = 0; s->missing == MISSING_AUTO && i < s->output_count; i++)
        KS_TRY(check_missing(s->call, s->info, port, input, i, s->outputs[i].array.type));
    return ks_image_fill_missing(s->call->context, input);
}

/* Stills and arrays stand beside every frame. */
static ks_status next_frames(session *s, bool *ended)
{
    int streams = 0;
    int finished = 0;
    for (int i = 0; i < s->info->input_count; i++) {
        if (!s->sources[i] || s->is_still[i])
            continue;
        KS_TRY(ks_frame_source_next(s->sources[i], &s->inputs[i].image));
        s->inputs[i].type = ks_array_type_of(s->inputs[i].image.shape);
        streams++;
        finished += !s->inputs[i].image.data;
    }
    if (finished && finished < streams)
        return fail(s->call, KS_ERROR_ARGUMENT, "the streams differ in length");
    *ended = finished > 0;
    return KS_OK;
}

static ks_status run_frames(session *s)
{
    KS_TRY(open_files(s));
    if (s->stream) {
        s->done.expected = ks_frame_source_expected(s->stream);
        begin_streaming(s->call);
    }
    for (bool ended = false; s->stream || !s->done.count;) {
        KS_TRY(next_frames(s, &ended));
        if (ended)
            break;
        KS_TRY(bind_frame(s));
        for (int i = 0; i < s->info->input_count; i++)
            KS_TRY(fill_missing(s, i));
        KS_TRY(ks_graph_run(s->graph));
        for (int i = 0; i < s->output_count; i++)
            KS_TRY(deliver(s, &s->outputs[i], s->done.count));
        KS_TRY(ks_count_frame(s->call->context, &s->done));
    }
    if (strcmp(s->call->output, "-") != 0)
        report_integer(s->call, "frames", s->done.count);
    return KS_OK;
}

static ks_status run_program(invocation *call, ks_program *program)
{
    const run_options *options = call->options[2];
    session s = {call,
                 program,
                 ks_program_describe(program),
                 options->pipeline,
                 options->missing,
                 .done.task = "running"};
    ks_status status = run_frames(&s);
    status = end_streaming(call, s.done.count, status);
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        status = ks_frame_sink_close(s.outputs[i].sink, status);
    drop_graph(&s);
    destroy_arrays(s.inputs);
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        ks_frame_source_close(s.sources[i]);
    return status;
}

static ks_status run(invocation *call)
{
    return with_program(call, run_program);
}

const command run_command = {
    .name = "run",
    .operands = "PROGRAM IN...",
    .summary = "Run a program in the pixel language (.ksn) or the array language (.m)",
    .details =
        "Each input is an image, an array (.npy) or a stream. Several files for a program with\n"
        "one input are the frames of a stream. In OUT, {} stands for the name of each output.",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_program_option_table, &source_option_table, &run_option_table},
    .run = run,
};
