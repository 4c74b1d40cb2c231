#include "viewer/compute/input_cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define USUAL_RATE 25.0

static void close_from(input_cache *inputs, int kept)
{
    while (inputs->count > kept) {
        cached_input *closed = &inputs->entries[--inputs->count];
        ks_stack_close(closed->source, KS_OK);
        ks_image_destroy(&closed->frame);
        free(closed->path);
        *closed = (cached_input){0};
    }
}

void close_inputs(input_cache *inputs)
{
    close_from(inputs, 0);
    inputs->lent = inputs->first = 0;
}

static bool is_video(const cached_input *input)
{
    return input->source->shape.times == 0;
}

static int expected_length(const cached_input *input)
{
    return input->length ? input->length : ks_frame_source_expected(input->source->frames);
}

static ks_status keep_frame(cached_input *input, int index)
{
    ks_stack *source = input->source;
    const ks_part part = ks_stack_group(source, index, 0);
    const ks_shape shape = ks_part_shape(source, part);
    if (memcmp(&shape, &input->frame.shape, sizeof shape) != 0) {
        ks_image_destroy(&input->frame);
        KS_TRY(ks_image_create(source->context, shape, &input->frame));
    }
    input->reached = index;
    return ks_stack_read(source, part, &input->frame);
}

/* A video is read on rather than sought, because its end may come first. */
static ks_status seek_video(cached_input *input, int index)
{
    index = input->length && index >= input->length ? input->length - 1 : index;
    while (input->reached != index) {
        const int next = index < input->reached || input->length ? index : input->reached + 1;
        bool exists;
        KS_TRY(ks_stack_seek(input->source, next, &exists));
        if (!exists) {
            input->length = next;
            return KS_OK;
        }
        KS_TRY(keep_frame(input, next));
    }
    return KS_OK;
}

/* What a task sees of a cached input. */
typedef struct clip {
    cached_input *input;
    int first; /* plane */
    int times;
} clip;

static ks_status seek_clip(ks_stack *stack, int number, bool *exists)
{
    const clip *state = stack->state;
    cached_input *input = state->input;
    KS_TRY(is_video(input) ? seek_video(input, state->first + number)
                           : ks_stack_seek(input->source, state->first + number, exists));
    *exists &= !is_video(input) || input->reached == state->first + number;
    stack->shape = input->source->shape;
    stack->shape.times = state->times;
    stack->path = input->source->path;
    return KS_OK;
}

static ks_status lend_clip(ks_stack *stack, ks_part part, ks_image *view)
{
    const cached_input *input = ((const clip *)stack->state)->input;
    const ks_region area = part.area;
    if (is_video(input) && part.bands == stack->shape.bands)
        *view = ks_image_crop(&input->frame, area.x, area.y, area.width, area.height);
    return KS_OK;
}

static ks_status read_clip(ks_stack *stack, ks_part part, const ks_image *target)
{
    const clip *state = stack->state;
    part.plane += state->first;
    return ks_stack_read(state->input->source, part, target);
}

static ks_status make_clip(const input_cache *inputs, cached_input *input, ks_stack **stack)
{
    static const ks_stack_methods methods = {
        .seek = seek_clip, .lend = lend_clip, .read = read_clip};
    const ks_stack *source = input->source;
    ks_stack **place = claim_stack(inputs->call);
    KS_TRY(ks_stack_make(source->context, &methods, sizeof(clip), place));
    const int times = inputs->only_one ? 1 : is_video(input) ? 0 : input->length - inputs->first;
    *(clip *)(*place)->state = (clip){input, inputs->first * source->shape.slices, times};
    *stack = *place;
    (*stack)->parent = source;
    (*stack)->path = source->path;
    (*stack)->shape = source->shape;
    (*stack)->shape.times = times;
    return KS_OK;
}

/* A list of files is the operands, which last. A lone path may be an option's, which does not. */
static ks_status open_entry(input_cache *inputs, char *const paths[], int count)
{
    close_from(inputs, inputs->lent);
    cached_input *input = &inputs->entries[inputs->count];
    *input = (cached_input){count > 1 ? paths : &input->path, strdup(*paths), count, .reached = -1};
    if (!input->path) {
        fail(inputs->call, KS_ERROR_MEMORY, "out of memory");
        return KS_ERROR_MEMORY;
    }
    inputs->count++;
    const ks_status status = ks_stack_open(inputs->call->context, (const char *const *)input->paths,
                                           count, false, &input->source);
    if (status == KS_OK)
        input->length = input->source->shape.times;
    else
        close_from(inputs, inputs->lent);
    return status;
}

/* A command opens its files in the same order each time. */
static ks_status lend(void *lender, char *const paths[], int count, ks_stack **stack)
{
    input_cache *inputs = lender;
    cached_input *input = &inputs->entries[inputs->lent];
    if (inputs->lent == inputs->count || input->count != count || strcmp(input->path, *paths) != 0)
        KS_TRY(open_entry(inputs, paths, count));
    inputs->lent++;
    *stack = input->source;
    const bool is_cut = input->source->shape.times != 1 && (inputs->first || inputs->only_one);
    return is_video(input) || is_cut ? make_clip(inputs, input, stack) : KS_OK;
}

void lend_inputs(input_cache *inputs, invocation *call, int first, bool only_one)
{
    inputs->call = call;
    inputs->lent = 0;
    inputs->first = first;
    inputs->only_one = only_one;
    call->state->lend_input = lend;
    call->state->lender = inputs;
}

bool inputs_rewind(const input_cache *inputs)
{
    for (const cached_input *input = inputs->entries; input < inputs->entries + inputs->count;
         input++)
        if (is_video(input) && !ks_frame_source_expected(input->source->frames))
            return false;
    return true;
}

bool inputs_reopen(const input_cache *inputs)
{
    struct stat facts;
    for (const cached_input *input = inputs->entries; input < inputs->entries + inputs->count;
         input++)
        if (is_standard_stream(input->path) ||
            (stat(input->path, &facts) == 0 && !S_ISREG(facts.st_mode)))
            return false;
    return true;
}

/* The lesser of two counts, in which 0 is unknown. */
static int fewer(int a, int b)
{
    return a == 0 || (b > 0 && b < a) ? b : a;
}

ks_status seek_inputs(input_cache *inputs, int frame, timeline *all)
{
    for (cached_input *input = inputs->entries; input < inputs->entries + inputs->lent; input++)
        if (is_video(input) && !inputs_rewind(inputs) && frame < input->reached)
            frame = input->reached;

    bool moves = false;
    *all = (timeline){frame, .rate = USUAL_RATE, .rewinds = inputs_rewind(inputs)};
    for (cached_input *input = inputs->entries; input < inputs->entries + inputs->lent; input++) {
        if (is_video(input))
            KS_TRY(seek_video(input, frame));
        if (is_video(input) && input->reached < 0)
            return fail(inputs->call, KS_ERROR_FORMAT, "%s has no frames", input->path);
        if (input->source->shape.times == 1)
            continue;
        const ks_frame_rate rate = ks_frame_source_rate(input->source->frames);
        all->length = fewer(all->length, input->length);
        all->expected = fewer(all->expected, expected_length(input));
        all->rate = rate.frames > 0 ? (double)rate.frames / rate.seconds : all->rate;
        moves = true;
    }
    all->length = moves ? all->length : 1;
    all->expected = all->length ? all->length : all->expected;
    all->frame = all->length && frame >= all->length ? all->length - 1 : frame;
    return KS_OK;
}
