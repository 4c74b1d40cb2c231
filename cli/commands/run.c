/* Runs a program on stills, arrays and streams. For a stream, decoding, computing and encoding
 * work on three successive frames at once. */
#include "cli/lang/lang.h"

#include <kasane/frames.h>

#include <string.h>
#include <sys/stat.h>

#define PLACEHOLDER "{}"

typedef struct run_options {
    bool pipeline;
} run_options;

static const ks_option rows[] = {
    {"pipeline", KS_OPTION_FLAG, offsetof(run_options, pipeline), .initial = true,
     .help = "read and write a stream's frames while another is computed"},
};

static const ks_option_table run_option_table = KS_OPTION_TABLE(run_options, rows);

typedef struct session {
    invocation *call;
    ks_program *program;
    const ks_program_info *info;
    bool pipeline;
    ks_frame_source *sources[KS_PROGRAM_MAX_PORTS]; /* NULL for an array */
    bool is_still[KS_PROGRAM_MAX_PORTS];
    const ks_frame_source *stream; /* the first source that is no still */
    ks_array inputs[KS_PROGRAM_MAX_PORTS], outputs[KS_PROGRAM_MAX_PORTS];
    ks_graph *graph;
    ks_graph_array bound[KS_PROGRAM_MAX_PORTS];
    int output_count;
    char paths[KS_PROGRAM_MAX_PORTS][PATH_MAX];
    ks_frame_sink *sinks[KS_PROGRAM_MAX_PORTS];
} session;

static ks_status open_input(session *s, int port, const char *const paths[], int count)
{
    ks_context *context = s->call->context;
    ks_frame_source **source = &s->sources[port];
    if (count == 1 && ks_path_holds_array(*paths))
        return read_array(s->call, *paths, &s->inputs[port]);
    TRY((s->pipeline ? ks_frame_source_open_ahead : ks_frame_source_open_list)(context, paths,
                                                                               count, source));
    if (!ks_frame_source_is_still(*source)) {
        s->stream = s->stream ? s->stream : *source;
        return KS_OK;
    }
    s->is_still[port] = true;
    TRY(ks_frame_source_next(*source, &s->inputs[port].image));
    s->inputs[port].type = ks_array_type_of(s->inputs[port].image.shape);
    return KS_OK;
}

static ks_status name_output(session *s, int port)
{
    const invocation *call = s->call;
    const char *mark = strstr(call->output, PLACEHOLDER);
    char *path = s->paths[port];
    if (snprintf(path, PATH_MAX, "%.*s%s%s",
                 (int)(mark ? (size_t)(mark - call->output) : strlen(call->output)), call->output,
                 mark ? s->info->outputs[port] : "",
                 mark ? mark + strlen(PLACEHOLDER) : "") >= PATH_MAX)
        return fail(s->call, KS_ERROR_OPTION, "the output's name is too long");
    struct stat output;
    struct stat input;
    for (int i = 0; mark && i < call->operand_count && stat(path, &output) == 0; i++)
        if (stat(call->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(s->call, KS_ERROR_OPTION, "the output %s would replace an input", path);
    ks_format_info format;
    TRY(ks_frame_sink_format(call->context, path, &format));
    if (!s->stream && !ks_path_names_video(path))
        return KS_OK;
    return (s->pipeline ? ks_frame_sink_open_behind
                        : ks_frame_sink_open)(call->context, path, s->stream, &s->sinks[port]);
}

static ks_status open_files(session *s)
{
    invocation *call = s->call;
    const char *const *paths = (const char *const *)call->operands + 1;
    const bool is_list = s->info->input_count == 1 && call->operand_count > 2;
    if (!is_list)
        TRY(check_input_count(call, s->program));
    for (int i = 0; i < s->info->input_count; i++)
        TRY(open_input(s, i, paths + i, is_list ? call->operand_count - 1 : 1));
    s->output_count = strstr(call->output, PLACEHOLDER) ? s->info->output_count : 1;
    if (s->output_count < s->info->output_count)
        warn(call, "only '%s' is written: put " PLACEHOLDER " in the output's name to get all %d",
             s->info->outputs[0], s->info->output_count);
    for (int i = 0; i < s->output_count; i++)
        TRY(name_output(s, i));
    return KS_OK;
}

static void drop_graph(session *s)
{
    if (s->graph)
        ks_program_release(s->program, s->graph);
    ks_graph_destroy(s->graph);
    s->graph = NULL;
    destroy_arrays(s->outputs);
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
    TRY(ks_graph_create(context, &s->graph));
    for (int i = 0; i < s->info->input_count; i++)
        s->bound[i] = (ks_graph_array){
            s->inputs[i].type, ks_graph_input(s->graph, s->info->inputs[i], &s->inputs[i].image)};
    ks_graph_array results[KS_PROGRAM_MAX_PORTS];
    ks_graph_program_arrays(s->graph, s->program, s->bound, results);
    TRY(ks_graph_status(s->graph));
    for (int i = 0; i < s->output_count; i++) {
        s->outputs[i].type = results[i].type;
        TRY(ks_image_create(context, results[i].resource.shape, &s->outputs[i].image));
        ks_graph_output(s->graph, results[i].resource, &s->outputs[i].image);
    }
    TRY(ks_graph_plan(s->graph));
    explain_program(s->call, s->program);
    return KS_OK;
}

/* A format for pictures gets other types rounded and clamped. */
static ks_status write_output(session *s, int port)
{
    ks_context *context = s->call->context;
    ks_array result = s->outputs[port];
    const ks_image *first = &s->inputs[0].image;
    if (ks_array_is_image(result.type) && first->shape.width == result.image.shape.width &&
        first->shape.height == result.image.shape.height) {
        result.image.mask = first->mask;
        result.image.mask_stride = first->mask_stride;
    }
    ks_format_info format;
    TRY(ks_frame_sink_format(context, s->paths[port], &format));
    ks_shape shape = result.image.shape;
    const bool is_plain = result.type.element <= KS_FLOAT64 &&
                          (result.type.rank < 3 || ks_array_is_image(result.type));
    const bool as_it_is = format.holds_numbers || shape.type == KS_U8 || shape.type == KS_U16;
    if (!s->sinks[port])
        return as_it_is || !is_plain
                   ? ks_array_write(context, s->paths[port], &result)
                   : write_picture(s->call, s->paths[port], &result.image, KS_F32);
    if (!is_plain)
        return fail(
            s->call, KS_ERROR_UNSUPPORTED,
            "the frames of a stream must be images, of at most 32-bit integers or real numbers");
    if (as_it_is)
        return ks_frame_sink_write(s->sinks[port], &result.image);
    ks_image rounded;
    shape.type = first->shape.type == KS_U16 ? KS_U16 : KS_U8;
    TRY(ks_image_create(context, shape, &rounded));
    ks_status status = ks_image_convert(context, &result.image, &rounded);
    status = status == KS_OK ? ks_frame_sink_write(s->sinks[port], &rounded) : status;
    ks_image_destroy(&rounded);
    return status;
}

/* Stills and arrays stand beside every frame. The shortest stream ends the run. */
static ks_status next_frames(session *s, bool *ended)
{
    int streams = 0;
    int finished = 0;
    for (int i = 0; i < s->info->input_count; i++) {
        if (!s->sources[i] || s->is_still[i])
            continue;
        TRY(ks_frame_source_next(s->sources[i], &s->inputs[i].image));
        s->inputs[i].type = ks_array_type_of(s->inputs[i].image.shape);
        streams++;
        finished += !s->inputs[i].image.data;
    }
    if (finished && finished < streams)
        warn(s->call, "the streams differ in length: the shortest has ended");
    *ended = finished > 0;
    return KS_OK;
}

static ks_status run_frames(session *s)
{
    TRY(open_files(s));
    int frames = 0;
    for (bool ended = false; s->stream || !frames; frames++) {
        TRY(next_frames(s, &ended));
        if (ended)
            break;
        TRY(bind_frame(s));
        TRY(ks_graph_run(s->graph));
        for (int i = 0; i < s->output_count; i++)
            TRY(write_output(s, i));
    }
    if (strcmp(s->call->output, "-") != 0)
        report_integer(s->call, "frames", frames);
    return KS_OK;
}

static ks_status run_program(invocation *call, ks_program *program)
{
    session s = {call, program, ks_program_describe(program),
                 ((const run_options *)call->options[2])->pipeline};
    ks_status status = run_frames(&s);
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        status = ks_frame_sink_close(s.sinks[i], status);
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
