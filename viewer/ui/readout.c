/* The value under the cursor, in every pane at once. */
#include "viewer/ui/app.h"

#include <math.h>
#include <string.h>

enum {
    TAG_HEIGHT = 22,
    TAG_TEXT = 256,
    ARM = 7,
};

static void append(char text[TAG_TEXT], const char *separator, const char *more)
{
    const size_t length = strlen(text);
    snprintf(text + length, TAG_TEXT - length, "%s%s", length ? separator : "", more);
}

static void append_numbers(char text[TAG_TEXT], const float values[], int count)
{
    for (int i = 0; i < count; i++) {
        char number[OPTION_TEXT];
        format_number(values[i], number);
        append(text, "  ", number);
    }
}

static void read_pixel(ks_context *context, const layer *source, int x, int y, float value[4])
{
    value[0] = value[1] = value[2] = value[3] = NAN;
    if (x < source->shape.width && y < source->shape.height)
        read_layer_pixel(context, source, x, y, value);
    for (int channel = 0; source->shape.type == KS_U8 && channel < 4; channel++)
        value[channel] = rintf(value[channel]);
}

static void describe_pixel(const app *viewer, const pane *shown, int x, int y, char text[TAG_TEXT])
{
    ks_context *context = viewer->call->context;
    const result *made = shown_result(viewer);
    const layer *first = &made->layers[shown->marked ? shown->second : shown->layer];
    const layer *second = &made->layers[shown->second];
    const int channels = first->shape.channels;
    float values[4];
    float others[4];
    read_pixel(context, first, x, y, values);
    if (shown->style > COLOUR_MAP)
        read_pixel(context, second, x, y, others);
    for (int i = 0; (shown->style == DISTANCE || shown->style == DIFFERENCE) && i < channels; i++)
        values[i] -=
            others[ks_shape_bands(second->shape) > 1 && i < second->shape.channels ? i : 0];

    for (const mark *each = made->marks; shown->marked && each < made->marks + made->mark_count;
         each++)
        if (contains((box){each->area.x, each->area.y, each->area.width, each->area.height}, x, y))
            append(text, "  ", each->text);
    append_numbers(text, values, channels);
    if (shown->unit && !isnan(values[0]))
        append(text, "", shown->unit);
    if (shown->style == OVERLAY) {
        append(text, "  ", "|");
        append_numbers(text, others, second->shape.channels);
    }
}

static void draw_cross(canvas *sheet, float x, float y)
{
    x = roundf(x);
    y = roundf(y);
    for (int outline = 1; outline >= 0; outline--) {
        const colour paint = outline ? SHADE : INK;
        fill_box(sheet, inset((box){x - ARM, y, 2 * ARM + 1, 1}, -outline, -outline), 0, paint);
        fill_box(sheet, inset((box){x, y - ARM, 1, 2 * ARM + 1}, -outline, -outline), 0, paint);
    }
}

/* `u` and `v` are shares of the image. */
static void draw_readout(app *viewer, const placed_pane *placed, float u, float v, bool has_cursor)
{
    canvas *sheet = &viewer->canvas;
    const result *made = shown_result(viewer);
    const ks_shape shape = made->layers[placed->pane.layer].shape;
    const int x = (int)fminf(u * shape.width, shape.width - 1);
    const int y = (int)fminf(v * shape.height, shape.height - 1);
    char text[TAG_TEXT] = "";
    if (has_cursor)
        snprintf(text, sizeof text, "(%d, %d)", x, y);
    describe_pixel(viewer, &placed->pane, x, y, text);

    const box bounds = placed->bounds;
    const float across = placed->image.x + u * placed->image.width;
    const float down = placed->image.y + v * placed->image.height;
    box tag = {across + 14, down + 14, text_width(sheet, MONO, text) + 14, TAG_HEIGHT};
    tag.x = fmaxf(fminf(tag.x, bounds.x + bounds.width - tag.width - 2), bounds.x);
    if (tag.y + tag.height > bounds.y + bounds.height)
        tag.y -= 28 + tag.height;
    clip_canvas(sheet, &bounds);
    if (!has_cursor)
        draw_cross(sheet, across, down);
    fill_box(sheet, tag, RADIUS, SHADE);
    draw_text(sheet, tag, CENTRE, MONO, INK, text);
    clip_canvas(sheet, NULL);
}

void draw_readouts(app *viewer)
{
    const hot_spot *spot = spot_at_mouse(viewer, GRAB_PANE);
    const placed_pane *under = spot ? &viewer->panes[spot->index] : NULL;
    if (!under || viewer->help || viewer->menu >= 0 || is_relief(&under->pane) ||
        !contains(under->image, viewer->mouse_x, viewer->mouse_y))
        return;
    const float u = (viewer->mouse_x - under->image.x) / under->image.width;
    const float v = (viewer->mouse_y - under->image.y) / under->image.height;
    for (const placed_pane *each = viewer->panes; each < viewer->panes + viewer->pane_count; each++)
        if (!is_relief(&each->pane))
            draw_readout(viewer, each, u, v, each == under);
}
