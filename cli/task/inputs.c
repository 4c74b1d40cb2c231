/* The stacks that a command reads. */
#include "cli/frame.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct stream_options {
    double frame_rate;
} stream_options;

static const ks_option rows[] = {
    {"frame-rate", KS_OPTION_REAL, offsetof(stream_options, frame_rate), 0.001, 100000,
     .automatic = true, .help = "the frame rate of a video output; auto is the input's, or 25"},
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

ks_frame_rate chosen_rate(const invocation *call)
{
    for (int i = 0; i < COMMAND_TABLES; i++) {
        const stream_options *options = call->options[i];
        if (call->state->command->tables[i] == &stream_option_table && !isnan(options->frame_rate))
            return as_fraction(options->frame_rate);
    }
    const ks_frame_source *frames = ks_stack_root(ks_task_leading(call->task))->frames;
    return frames ? ks_frame_source_rate(frames) : (ks_frame_rate){0};
}

ks_stack **claim_stack(invocation *call)
{
    return &call->state->stacks[call->state->stack_count++];
}

ks_status open_input(invocation *call, char *const paths[], int count, ks_stack **stack)
{
    if (call->state->lend_input)
        return call->state->lend_input(call->state->lender, paths, count, stack);
    ks_stack **place = claim_stack(call);
    KS_TRY(ks_stack_open(call->context, (const char *const *)paths, count, !call->in_turn, place));
    *stack = *place;
    return KS_OK;
}

ks_status hold_image(invocation *call, const ks_image *image, ks_stack **stack)
{
    ks_stack **place = claim_stack(call);
    KS_TRY(ks_stack_of_image(call->context, image, "the image", place));
    *stack = *place;
    return KS_OK;
}

ks_status open_mask_or_map(invocation *call, const char *path, ks_stack **stack)
{
    *stack = NULL;
    if (!path)
        return KS_OK;
    ks_context_options usual = call->state->settings;
    ks_context_options silent = usual;
    silent.meaning = (ks_meaning){0};
    silent.channel = silent.axes = NULL;
    silent.series = silent.pyramid_level = 0;
    KS_TRY(ks_context_configure(call->context, &silent));
    const ks_status status = open_input(call, (char *const *)&path, 1, stack);
    KS_TRY(ks_context_configure(call->context, &usual));
    return status;
}

static ks_status open_pair(invocation *call)
{
    ks_stack **inputs = call->task->inputs;
    char *const *paths = call->operands;
    if (is_standard_stream(paths[0]) && is_standard_stream(paths[1]))
        return fail(call, KS_ERROR_OPTION,
                    "standard input is one stream: name it once, with the views side by side");
    /* One program may feed both pipes. It opens both before it writes, and may send whole frames
     * down the first before it begins the second. */
    struct stat facts;
    const bool piped = stat(paths[1], &facts) == 0 && S_ISFIFO(facts.st_mode);
    const int held = piped ? open(paths[1], O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    ks_status status = open_input(call, paths, 1, &inputs[0]);
    if (status == KS_OK && inputs[0]->frames)
        status = ks_frame_source_prefetch(inputs[0]->frames);
    if (status == KS_OK)
        status = open_input(call, paths + 1, 1, &inputs[1]);
    if (held >= 0)
        close(held);
    return status;
}

ks_status open_operands(invocation *call)
{
    ks_task *task = call->task;
    const ks_input_port *second = &task->operation->inputs[1];
    if (!second->name || second->optional || call->operand_count == 1)
        return open_input(call, call->operands, call->operand_count, &task->inputs[0]);
    KS_TRY(open_pair(call));
    for (int i = 2; i < call->operand_count; i++)
        KS_TRY(open_input(call, call->operands + i, 1, &task->inputs[i]));
    return KS_OK;
}
