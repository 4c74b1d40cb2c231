/* Which kind of stack a path gives. */
#include "io/stack/frames.h"
#include "io/stack/stack.h"

ks_status ks_stack_open(ks_context *context, const char *const *paths, int count, bool ahead,
                        ks_stack **stack)
{
    *stack = NULL;
    ks_frame_source *source;
    KS_TRY((ahead ? ks_frame_source_open_ahead : ks_frame_source_open_list)(context, paths, count,
                                                                            &source));
    return ks_stack_adopt_frames(context, source, stack);
}

ks_status ks_stack_create(ks_context *context, const char *path, const ks_stack *source,
                          ks_frame_rate rate, bool behind, ks_stack **stack)
{
    *stack = NULL;
    ks_frame_sink *sink;
    KS_TRY((behind ? ks_frame_sink_open_behind : ks_frame_sink_open)(
        context, path, source ? ks_stack_root(source)->frames : NULL, &sink));
    ks_frame_sink_set_rate(sink, rate);
    return ks_stack_adopt_sink(context, sink, stack);
}
