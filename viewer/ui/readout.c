/* The values under the cursor, in every pane at once. */
#include "viewer/ui/app.h"

#include <math.h>
#include <string.h>

enum {
    TAG_HEIGHT = 22,
    TAG_TEXT = 256,
    LIST_ROW = 16,
    PADDING = 7,
    ARM = 7,
};

/* One pixel of a pane. */
typedef struct reading {
    const pane *shown;
    const layer *first, *second;
    int x, y;
} reading;

static void append(char text[TAG_TEXT], const char *separator, const char *more)
{
    const size_t length = strlen(text);
    snprintf(text + length, TAG_TEXT - length, "%s%s", length ? separator : "", more);
}

static void format_value(double value, const char *unit, char text[2 * OPTION_TEXT])
{
    format_number(value, text);
    if (*unit && !isnan(value))
        snprintf(text + strlen(text), OPTION_TEXT, " %s", unit);
}

void format_sample(const layer *source, int band_index, double sample, char text[2 * OPTION_TEXT])
{
    const char *unit;
    const double value = calibrate(source, band_index, sample, &unit);
    format_value(value, unit, text);
}

static double value_of(const reading *at, const layer *source, int index, const char **unit)
{
    index = index < source->shape.bands ? index : 0;
    return calibrate(source, index, sample_at(source, at->x, at->y, index), unit);
}

static double read_band(const reading *at, int index, const char **unit)
{
    const bool subtracts = at->shown->style == DISTANCE || at->shown->style == DIFFERENCE;
    const double other = subtracts ? value_of(at, at->second, index, unit) : 0;
    return value_of(at, at->first, index, unit) - other;
}

static void append_band(const reading *at, int index, bool second, char text[TAG_TEXT])
{
    char number[2 * OPTION_TEXT];
    const char *unit;
    const double value =
        second ? value_of(at, at->second, index, &unit) : read_band(at, index, &unit);
    format_value(value, unit, number);
    append(text, "  ", number);
    if (at->shown->unit && !isnan(value))
        append(text, "", at->shown->unit);
}

/* Grey or colour fits on one line. Bands get a line each, with their names. */
static void describe_pixel(const result *made, const reading *at, char text[TAG_TEXT])
{
    for (int i = 0; at->shown->marked && i < made->mark_count; i++) {
        const ks_band_area area = made->marks[i].area;
        if (contains((box){area.x, area.y, area.width, area.height}, at->x, at->y))
            append(text, "  ", made->marks[i].text);
    }
    if (has_extra_bands(at->first))
        return;
    for (int i = 0; i < at->first->shape.bands; i++)
        append_band(at, i, false, text);
    if (at->shown->style != OVERLAY || has_extra_bands(at->second))
        return;
    append(text, "  ", "|");
    for (int i = 0; i < at->second->shape.bands; i++)
        append_band(at, i, true, text);
}

static void describe_band(const reading *at, int index, char name[NAME_SIZE], char text[TAG_TEXT])
{
    name_band(at->first, index, name);
    *text = '\0';
    append_band(at, index, false, text);
    if (at->shown->style != OVERLAY || at->second->shape.bands != at->first->shape.bands)
        return;
    append(text, "  ", "|");
    append_band(at, index, true, text);
}

/* As many columns as the bands need and the pane has room for. */
typedef struct table {
    int rows, columns;
    float column_width;
} table;

static table measure_list(canvas *sheet, const reading *at, box bounds)
{
    const int count = has_extra_bands(at->first) ? at->first->shape.bands : 0;
    float widest = 0;
    for (int i = 0; i < count; i++) {
        char name[NAME_SIZE];
        char text[TAG_TEXT];
        describe_band(at, i, name, text);
        widest = fmaxf(widest, text_width(sheet, SMALL, name) + text_width(sheet, MONO, text));
    }
    const float width = ceilf(widest) + 26 + PADDING;
    const int most_rows = (int)fmaxf((bounds.height - TAG_HEIGHT - PADDING) / LIST_ROW, 1);
    const int columns =
        (int)fminf(ceilf((float)count / most_rows), fmaxf((bounds.width - PADDING) / width, 1));
    return (table){columns ? (int)fminf(ceilf((float)count / columns), most_rows) : 0, columns,
                   width};
}

/* Of more bands than fit, those from the selected one on. */
static void draw_list(app *viewer, const reading *at, box area, table layout)
{
    canvas *sheet = &viewer->canvas;
    const int count = at->first->shape.bands;
    const int space = layout.rows * layout.columns;
    const int first = (int)fmax(fmin(viewer->channels.selected, count - space), 0);
    for (int place = 0; place < space && first + place < count; place++) {
        const int index = first + place;
        const int column = place / layout.rows;
        box row = {area.x + PADDING + column * layout.column_width,
                   area.y + place % layout.rows * LIST_ROW, layout.column_width - PADDING,
                   LIST_ROW};
        char name[NAME_SIZE];
        char text[TAG_TEXT];
        describe_band(at, index, name, text);
        const bool on =
            index < count_bands(at->first) && is_switched_on(&viewer->channels, at->first, index);
        fill_box(sheet, inset(cut_left(&row, 8), 0, 4), 2,
                 on ? legible(tint_of(&viewer->channels, at->first, index).paint) : RAISED);
        cut_left(&row, 6);
        draw_text(sheet, row, LEFT, SMALL, MUTED, name);
        draw_text(sheet, row, RIGHT, MONO, INK, text);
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
static reading read_at(const result *made, const pane *shown, float u, float v)
{
    const ks_stack_shape shape = made->layers[shown->layer].shape;
    return (reading){shown, &made->layers[shown->marked ? shown->second : shown->layer],
                     &made->layers[shown->second], (int)fminf(u * shape.width, shape.width - 1),
                     (int)fminf(v * shape.height, shape.height - 1)};
}

static void draw_readout(app *viewer, const placed_pane *placed, float u, float v, bool has_cursor)
{
    canvas *sheet = &viewer->canvas;
    const result *made = shown_result(viewer);
    const reading at = read_at(made, &placed->pane, u, v);
    const box bounds = placed->bounds;
    char text[TAG_TEXT] = "";
    if (has_cursor || has_extra_bands(at.first))
        snprintf(text, sizeof text, "(%d, %d)", at.x, at.y);
    describe_pixel(made, &at, text);
    const table layout = measure_list(sheet, &at, bounds);

    const float across = placed->image.x + u * placed->image.width;
    const float down = placed->image.y + v * placed->image.height;
    box tag = {
        across + 14, down + 14,
        fmaxf(text_width(sheet, MONO, text) + PADDING, layout.columns * layout.column_width) +
            PADDING,
        TAG_HEIGHT + (layout.rows ? layout.rows * LIST_ROW + PADDING / 2.0f : 0)};
    tag.x = fmaxf(fminf(tag.x, bounds.x + bounds.width - tag.width - 2), bounds.x);
    if (tag.y + tag.height > bounds.y + bounds.height)
        tag.y = fmaxf(tag.y - 28 - tag.height, bounds.y);
    clip_canvas(sheet, &bounds);
    if (!has_cursor || viewer->has_pin)
        draw_cross(sheet, across, down);
    fill_box(sheet, tag, RADIUS, SHADE);
    draw_text(sheet, cut_top(&tag, TAG_HEIGHT), CENTRE, MONO, INK, text);
    draw_list(viewer, &at, tag, layout);
    clip_canvas(sheet, NULL);
}

void draw_readouts(app *viewer)
{
    const hot_spot *spot = spot_at_mouse(viewer, GRAB_PANE);
    const placed_pane *under = spot ? &viewer->panes[spot->index] : NULL;
    float u = viewer->pin[0];
    float v = viewer->pin[1];
    if (under && !is_relief(&under->pane) &&
        contains(under->image, viewer->mouse_x, viewer->mouse_y)) {
        u = (viewer->mouse_x - under->image.x) / under->image.width;
        v = (viewer->mouse_y - under->image.y) / under->image.height;
        viewer->has_pin = false;
    } else if (viewer->has_pin) {
        under = viewer->panes;
    } else {
        return;
    }
    for (const placed_pane *each = viewer->panes; each < viewer->panes + viewer->pane_count; each++)
        if (!is_relief(&each->pane) && !viewer->help && viewer->menu < 0)
            draw_readout(viewer, each, u, v, each == under);
}

json_t *report_pin(const app *viewer)
{
    const result *made = shown_result(viewer);
    json_t *rows = json_array();
    for (const placed_pane *each = viewer->panes; each < viewer->panes + viewer->pane_count;
         each++) {
        const pane *shown = &each->pane;
        const reading at = read_at(made, shown, viewer->pin[0], viewer->pin[1]);
        for (int i = 0; !is_relief(shown) && i < at.first->shape.bands; i++) {
            char name[NAME_SIZE];
            const char *unit;
            const double value = read_band(&at, i, &unit);
            name_band(at.first, i, name);
            json_array_append_new(
                rows,
                json_pack("{s:o, s:o, s:o, s:o}", "pane",
                          json_text(shown->title ? shown->title : made->layers[shown->layer].title),
                          "band", json_text(name), "value", json_number(value), "unit",
                          json_text(unit)));
        }
    }
    return rows;
}
