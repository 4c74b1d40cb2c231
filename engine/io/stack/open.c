/* Which kind of stack a path gives. */
#include "io/files.h"
#include "io/frame_source.h"
#include "io/stack/files.h"
#include "io/stack/frames.h"

/* A pipe in a list can be opened only once. */
static bool all_are_regular(const ks_frame_source *source)
{
    for (int i = 0; source->paths && i < source->count; i++)
        if (!ks_is_regular_file(source->paths[i]))
            return false;
    return ks_is_regular_file(source->path);
}

/* Pictures are only ever decoded whole, so frames serve, unless they are not to be times. */
static bool needs_files(const ks_context *context, const ks_frame_source *source)
{
    if (source->reader.decoder)
        return source->reader.decoder->decode_area != NULL;
    if (source->video.decoder || !all_are_regular(source))
        return false;
    return context->options.axes || ks_file_has_areas(source->path);
}

ks_status ks_stack_open(ks_context *context, const char *const *paths, int count, bool ahead,
                        ks_stack **stack)
{
    *stack = NULL;
    ks_frame_source *source;
    KS_TRY(ks_axes_given(context, (char[KS_MAX_AXES + 1]){0}));
    KS_TRY((ahead ? ks_frame_source_open_ahead : ks_frame_source_open_list)(context, paths, count,
                                                                            &source));
    return needs_files(context, source) ? ks_stack_adopt_files(context, source, stack)
                                        : ks_stack_adopt_frames(context, source, stack);
}
