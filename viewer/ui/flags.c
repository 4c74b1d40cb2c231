/* The command line's way to set what the mouse and the keys otherwise do. */
#include "viewer/ui/app.h"

#include <stdlib.h>

void start_at(app *viewer, const display_options *flags)
{
    viewer->flags = flags;
    viewer->job.frame = flags->time;
    viewer->job.slice = flags->slice;
    viewer->may_play = flags->time == 0;
    viewer->scale_bar = flags->scale_bar;
    viewer->camera.zoom = (float)flags->zoom;
}

/* The middle of the pixel, as shares of the image. */
static ks_status parse_pixel(invocation *call, const char *flag, const char *text,
                             ks_stack_shape image, float *across, float *down)
{
    char *middle;
    char *end = NULL;
    const long x = strtol(text, &middle, 10);
    const long y = middle != text && *middle == ',' ? strtol(middle + 1, &end, 10) : -1;
    if (!end || end == middle + 1 || *end || x < 0 || y < 0 || x >= image.width ||
        y >= image.height)
        return fail(call, KS_ERROR_OPTION, "%s must be from 0,0 to %d,%d, not '%s'", flag,
                    image.width - 1, image.height - 1, text);
    *across = (x + 0.5f) / image.width;
    *down = (y + 0.5f) / image.height;
    return KS_OK;
}

ks_status apply_flags(app *viewer)
{
    const display_options *flags = viewer->flags;
    const result *made = shown_result(viewer);
    invocation *call = viewer->call;
    if (!flags || !made)
        return KS_OK;
    viewer->flags = NULL;
    const timeline *line = &made->timeline;
    if (flags->time > line->frame)
        return fail(call, KS_ERROR_OPTION, "time must be from 0 to %d, not %d", line->frame,
                    flags->time);
    if (flags->slice > line->slice)
        return fail(call, KS_ERROR_OPTION, "slice must be from 0 to %d, not %d", line->slice,
                    flags->slice);
    const ks_stack_shape image = listed_layer(made)->shape;
    if (flags->centre)
        KS_TRY(parse_pixel(call, "centre", flags->centre, image, &viewer->camera.x,
                           &viewer->camera.y));
    viewer->has_pin = flags->cursor != NULL;
    if (flags->cursor)
        KS_TRY(parse_pixel(call, "cursor", flags->cursor, image, &viewer->pin[0], &viewer->pin[1]));
    return apply_channel_flags(call, flags, made, &viewer->channels);
}
