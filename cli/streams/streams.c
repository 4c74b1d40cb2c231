#include "cli/streams/streams.h"
#include "cli/frame.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct stream_options {
    double frame_rate;
} stream_options;

static const ks_option rows[] = {
    {"frame-rate", KS_OPTION_REAL, offsetof(stream_options, frame_rate), 0.001, 100000,
     .automatic = true, .help = "frames a second of a video output; auto is the input's, or 25"},
};

const ks_option_table stream_option_table = KS_OPTION_TABLE(stream_options, rows);

/* 29.97 and its kin stand for 30000/1001. */
static ks_frame_rate as_fraction(double rate)
{
    const double nominal = round(rate * 1.001);
    if (rate == round(rate))
        return (ks_frame_rate){(int)rate, 1};
    if (nominal > 20 && fabs(rate - nominal / 1.001) < 0.005)
        return (ks_frame_rate){1000 * (int)nominal, 1001};
    return (ks_frame_rate){(int)round(rate * 10000), 10000};
}

static ks_frame_rate chosen_rate(const invocation *call)
{
    int table = 0;
    while (call->state->command->tables[table] != &stream_option_table)
        table++;
    const double rate = ((const stream_options *)call->options[table])->frame_rate;
    return isnan(rate) ? ks_frame_source_rate(call->state->sources[0]) : as_fraction(rate);
}

static ks_status open_operands(invocation *call, int first, int count, ks_frame_source **source)
{
    return ks_frame_source_open_ahead(call->context, (const char *const *)call->operands + first,
                                      count, source);
}

static ks_status open_pair(invocation *call)
{
    ks_frame_source **sources = call->state->sources;
    if (is_standard_stream(call->operands[0]) && is_standard_stream(call->operands[1]))
        return fail(call, KS_ERROR_OPTION,
                    "standard input is one stream: name it once, with the views side by side");
    /* One program may feed both pipes. It opens both before it writes, and may send whole frames
     * down the first before it begins the second. */
    struct stat facts;
    const bool piped = stat(call->operands[1], &facts) == 0 && S_ISFIFO(facts.st_mode);
    const int held = piped ? open(call->operands[1], O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    ks_status status = open_operands(call, 0, 1, &sources[0]);
    if (status == KS_OK)
        status = ks_frame_source_prefetch(sources[0]);
    if (status == KS_OK)
        status = open_operands(call, 1, 1, &sources[1]);
    if (held >= 0)
        close(held);
    return status;
}

ks_status open_streams(invocation *call, bool *moving)
{
    ks_frame_source **sources = call->state->sources;
    KS_TRY(call->operand_count == 2 ? open_pair(call) : open_operands(call, 0, 1, sources));
    *moving = call->state->writes_video;
    for (int i = 0; i < call->operand_count; i++)
        *moving |= !ks_frame_source_is_still(sources[i]);
    return KS_OK;
}

ks_status open_stream_list(invocation *call, ks_frame_source **source)
{
    KS_TRY(open_operands(call, 0, call->operand_count, call->state->sources));
    *source = call->state->sources[0];
    return KS_OK;
}

bool reads_video(const invocation *call)
{
    return ks_frame_source_count(call->state->sources[0]) == 0;
}

void begin_streaming(invocation *call)
{
    call->state->streaming = true;
    catch_interrupts();
}

/* Ctrl-C also ends the programs around us, and what breaks then is no news. */
ks_status end_streaming(invocation *call, int frames, ks_status status)
{
    if (!interrupting_signal())
        return status;
    return fail(call, KS_CANCELLED, "interrupted after %d frame%s", frames, frames == 1 ? "" : "s");
}

static ks_status open_for(invocation *call, const char *path, bool each_frame, ks_frame_sink **sink)
{
    struct invocation_state *state = call->state;
    *sink = NULL;
    if (state->sources[1])
        KS_TRY(ks_frame_source_spare(call->context, state->sources[1], path));
    KS_TRY(ks_frame_sink_open_behind(call->context, path, state->sources[0], sink));
    ks_frame_sink_set_rate(*sink, chosen_rate(call));
    if (!ks_frame_source_is_still(state->sources[0]))
        begin_streaming(call);
    const ks_status status = ks_frame_sink_set_origin(*sink, &call->origin, each_frame);
    if (status != KS_OK) {
        ks_frame_sink_close(*sink, status);
        *sink = NULL;
    }
    return status;
}

ks_status open_sink(invocation *call, const char *path, ks_frame_sink **sink)
{
    return open_for(call, path, false, sink);
}

ks_status close_sinks(invocation *call, ks_frame_sink *const sinks[], int count, int frames,
                      ks_status status)
{
    status = end_streaming(call, frames, status);
    for (int i = 0; i < count; i++)
        status = ks_frame_sink_close(sinks[i], status);
    const ks_frame_rate rate = chosen_rate(call);
    report_integer(call, "frames", frames);
    if (rate.frames)
        report_number(call, "frame_rate", (double)rate.frames / rate.seconds);
    return status;
}

ks_status run_stream(invocation *call, ks_stream_job *job,
                     const char *const paths[KS_STREAM_RESULTS])
{
    memcpy(job->sources, call->state->sources, sizeof job->sources);
    ks_status status = KS_OK;
    for (int i = 0; i < KS_STREAM_RESULTS && status == KS_OK; i++)
        if (paths[i])
            status = open_for(call, paths[i], true, &job->sinks[i]);
    int frames = 0;
    if (status == KS_OK)
        status = ks_stream_run(call->context, job, &frames);
    return close_sinks(call, job->sinks, KS_STREAM_RESULTS, frames, status);
}
