#include "viewer/compute/inputs.h"
#include "viewer/modes/mode.h"

#include <kasane/stream.h>

#include <string.h>

#define USUAL_RATE 25.0

static void close_stream(stream *input)
{
    ks_image_destroy(&input->frame);
    ks_image_destroy(&input->filled);
    ks_frame_source_close(input->source);
    *input = (stream){0};
}

void close_inputs(inputs *read)
{
    for (int i = 0; i < COUNT(read->streams); i++)
        close_stream(&read->streams[i]);
}

static ks_status open_stream(invocation *call, stream *input, const char *path)
{
    close_stream(input);
    KS_TRY(ks_frame_source_open(call->context, path, &input->source));
    snprintf(input->path, sizeof input->path, "%s", path);
    input->index = -1;
    input->length = ks_frame_source_count(input->source);
    return KS_OK;
}

/* The last frame stays when a stream ends. */
static ks_status read_until(invocation *call, stream *input, int index)
{
    while (input->index < index) {
        ks_image next = {0};
        KS_TRY(ks_frame_source_next(input->source, &next));
        if (!next.data) {
            input->length = input->index + 1;
            return input->frame.data ? KS_OK
                                     : fail(call, KS_ERROR_FORMAT, "%s has no frames", input->path);
        }
        ks_image_destroy(&input->frame);
        input->frame = next;
        input->index++;
    }
    return KS_OK;
}

static bool rewinds(const stream *input)
{
    return ks_frame_source_expected(input->source) > 0;
}

/* A video is read on rather than sought, because its end may come first. */
static ks_status go_to(invocation *call, stream *input, const char *path, int index)
{
    if (strcmp(input->path, path) != 0)
        KS_TRY(open_stream(call, input, path));
    if (input->length > 0 && index >= input->length)
        index = input->length - 1;
    if (index < input->index ? rewinds(input) : index > input->index + 1 && input->length > 0) {
        KS_TRY(ks_frame_source_seek(input->source, index));
        input->index = index - 1;
    }
    return read_until(call, input, index);
}

/* The lesser of two counts, in which 0 is unknown. */
static int fewer(int a, int b)
{
    return a == 0 || (b > 0 && b < a) ? b : a;
}

static ks_status go_together(invocation *call, inputs *read, const settings *chosen, int index,
                             timeline *reached)
{
    const int first = chosen->mode->runs_program;
    timeline all = {INT_MAX, .rate = USUAL_RATE, .rewinds = true};
    for (int i = 0; i < read->count; i++) {
        stream *input = &read->streams[i];
        KS_TRY(go_to(call, input, chosen->operands[first + i], index));
        read->frames[i] = input->frame;
        if (input->length == 1)
            continue;
        const ks_frame_rate rate = ks_frame_source_rate(input->source);
        all.frame = input->index < all.frame ? input->index : all.frame;
        all.length = fewer(all.length, input->length);
        all.expected = fewer(all.expected, ks_frame_source_expected(input->source));
        all.rate = rate.frames > 0 ? (double)rate.frames / rate.seconds : all.rate;
        all.rewinds &= rewinds(input);
    }
    all.expected = all.length ? all.length : all.expected;
    *reached = all.frame == INT_MAX ? (timeline){0, 1, 1, USUAL_RATE, true} : all;
    return KS_OK;
}

static ks_status split_in_two(invocation *call, inputs *read)
{
    const ks_image whole = read->frames[0];
    KS_TRY(ks_split_side_by_side(call->context, &whole, read->frames));
    read->count = 2;
    return KS_OK;
}

/* As `kasane run` does. */
static ks_status fill_missing(invocation *call, stream *input, bool for_program, ks_image *given)
{
    ks_image_destroy(&input->filled);
    if (!for_program || !ks_has_missing_pixels(given))
        return KS_OK;
    KS_TRY(ks_image_create(call->context, given->shape, &input->filled));
    KS_TRY(ks_image_convert(call->context, given, &input->filled));
    *given = (ks_image){given->shape, input->filled.data, input->filled.stride, given->mask,
                        given->mask_stride};
    return ks_image_fill_missing(call->context, given);
}

ks_status read_inputs(invocation *call, inputs *read, const job *wanted, timeline *reached)
{
    const settings *chosen = &wanted->settings;
    read->count = chosen->operand_count - chosen->mode->runs_program;
    for (int i = read->count; i < COUNT(read->streams); i++)
        close_stream(&read->streams[i]);
    KS_TRY(go_together(call, read, chosen, wanted->frame, reached));
    /* One stream has ended, and the others must not stay ahead of it. */
    if (reached->frame < wanted->frame)
        KS_TRY(go_together(call, read, chosen, reached->frame, reached));
    for (int i = 0; i < read->count; i++)
        KS_TRY(fill_missing(call, &read->streams[i], chosen->mode->runs_program, &read->frames[i]));
    return chosen->mode->takes_side_by_side && read->count == 1 ? split_in_two(call, read) : KS_OK;
}
