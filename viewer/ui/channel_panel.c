/* The sidebar's channels: the selected one's histogram and colour, and a row for each. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    PLOT = 58,
    PLOT_MARGIN = 6,
    LIMIT_ROW = 26,
    SWATCH_ROW = 26,
    CHANNEL_ROW = 22,
    SWATCH = 14,
    HANDLE = 9,
};

/* An 8-bit photograph under an operation has better use for the room. */
static bool is_open(const app *viewer, const result *made)
{

    const ks_answer said = viewer->channels.open;
    return said ? said == KS_YES : !is_photograph(listed_layer(made)) || viewer->control_count == 0;
}

void toggle_channel_panel(app *viewer, const result *made)
{
    viewer->channels.open = is_open(viewer, made) ? KS_NO : KS_YES;
}

/* The samples, and the limits that the channel came with. */
static span axis_of(const layer_band *shown)
{
    return (span){fminf(shown->extent.low, fminf(shown->limits.low, shown->limits.high)),
                  fmaxf(shown->extent.high, fmaxf(shown->limits.low, shown->limits.high))};
}

static float place_on(box area, span axis, float value)
{
    const float share = (value - axis.low) / (axis.high - axis.low);
    return area.x + area.width * fminf(fmaxf(share, 0), 1);
}

void drag_limit(app *viewer, int end, box histogram, float x)
{
    const result *made = shown_result(viewer);
    if (!made)
        return;
    const span axis = axis_of(&listed_layer(made)->bands[viewer->channels.selected]);
    const box plot = inset(histogram, PLOT_MARGIN, 0);
    const float position = fminf(fmaxf((x - plot.x) / plot.width, 0), 1);
    move_limit(&viewer->channels, made, end, axis.low + position * (axis.high - axis.low));
}

/* Pure blue, or a LUT that ends in black, would be lost on the dark panel. */
colour legible(colour paint)
{
    colour mixed = 0xFF;
    for (int shift = 8; shift < 32; shift += 8)
        mixed |= (64 + (paint >> shift & 255) * 3 / 4) << shift;
    return mixed;
}

/* Counts are drawn as their logarithms, since the background outnumbers all else. */
static void draw_bins(canvas *sheet, box plot, const layer_band *shown, colour paint)
{
    const span axis = axis_of(shown);
    const float bin = (shown->extent.high - shown->extent.low) / HISTOGRAM_BINS;
    int most = 1;
    for (int i = 0; i < HISTOGRAM_BINS; i++)
        most = shown->counts[i] > most ? shown->counts[i] : most;
    for (int i = 0; i < HISTOGRAM_BINS; i++) {
        const float left = place_on(plot, axis, shown->extent.low + i * bin);
        const float right = place_on(plot, axis, shown->extent.low + (i + 1) * bin);
        const float height = plot.height * log1pf((float)shown->counts[i]) / log1pf((float)most);
        fill_box(sheet, (box){left, plot.y + plot.height - height, right - left, height}, 0, paint);
    }
}

/* A press takes the nearer limit. */
static void draw_histogram(app *viewer, box area, const layer_band *shown, tint band_tint)
{
    canvas *sheet = &viewer->canvas;
    fill_box(sheet, area, RADIUS, GROUND);
    const box plot = inset(area, PLOT_MARGIN, 0);
    const float ends[] = {place_on(plot, axis_of(shown), band_tint.limits.low),
                          place_on(plot, axis_of(shown), band_tint.limits.high)};
    const int nearer = viewer->mouse_x > (ends[0] + ends[1]) / 2;
    const bool hovered = add_spot(viewer, (hot_spot){area, DRAG_LIMIT, nearer});
    draw_bins(sheet, (box){plot.x, plot.y + 6, plot.width, plot.height - 6}, shown,
              legible(band_tint.paint) & 0xFFFFFFC0);
    fill_box(sheet, (box){plot.x, plot.y, ends[0] - plot.x, plot.height}, 0, GROUND & 0xFFFFFFA0);
    fill_box(sheet, (box){ends[1], plot.y, plot.x + plot.width - ends[1], plot.height}, 0,
             GROUND & 0xFFFFFFA0);
    for (int end = 0; end < 2; end++) {
        const colour paint = hovered && end == nearer ? ACCENT : INK;
        const float x = roundf(ends[end]);
        fill_box(sheet, (box){x, plot.y, 1, plot.height}, 0, paint);
        fill_box(sheet, (box){x - (HANDLE - 1) / 2.0f, plot.y + plot.height - 5, HANDLE, HANDLE},
                 HANDLE, paint);
    }
}

/* Each below its handle, as far as the other leaves room. */
static void draw_limits(app *viewer, box row, const layer *listed, tint band_tint)
{
    canvas *sheet = &viewer->canvas;
    char texts[2][2 * OPTION_TEXT];
    box tags[2];
    cut_top(&row, 4);
    for (int end = 0; end < 2; end++) {
        const float value = end ? band_tint.limits.high : band_tint.limits.low;
        format_sample(listed, band_tint.band, value, texts[end]);
        const float width = ceilf(text_width(sheet, SMALL, texts[end])) + 1;
        const float x =
            place_on(inset(row, PLOT_MARGIN, 0), axis_of(&listed->bands[band_tint.band]), value);
        tags[end] = (box){x - width / 2, row.y, width, row.height};
    }
    const float last = row.x + row.width - tags[1].width;
    tags[0].x = fmaxf(fminf(tags[0].x, last - tags[0].width - 10), row.x);
    tags[1].x = fminf(fmaxf(tags[1].x, tags[0].x + tags[0].width + 10), last);
    for (int end = 0; end < 2; end++)
        draw_text(sheet, tags[end], LEFT, SMALL, MUTED, texts[end]);
}

static void draw_swatches(app *viewer, box row, tint band_tint)
{
    row = inset(row, 0, 3);
    draw_button(viewer, (hot_spot){cut_right(&row, button_width(viewer, "reset")), RESET_CHANNEL},
                "reset", false);
    draw_button(viewer, (hot_spot){cut_right(&row, button_width(viewer, "auto")), FIT_LIMITS},
                "auto", false);
    for (int i = 0; i < PALETTE_SIZE; i++) {
        const box cell = cut_left(&row, row.height);
        const colour paint = channel_palette[i].paint;
        if (add_spot(viewer, (hot_spot){cell, TINT_CHANNEL, i}) ||
            (!band_tint.lut && band_tint.paint == paint))
            fill_box(&viewer->canvas, cell, RADIUS, RAISED);
        fill_box(&viewer->canvas, inset(cell, 5, 5), 3, legible(paint));
    }
}

static void draw_channel(app *viewer, box row, const layer *listed, int index)
{
    canvas *sheet = &viewer->canvas;
    const tint band_tint = tint_of(&viewer->channels, listed, index);
    const bool on = is_switched_on(&viewer->channels, listed, index);
    const box wide = inset(row, -8, 0);
    const bool hovered = add_spot(viewer, (hot_spot){wide, SELECT_CHANNEL, index});
    if (hovered || index == viewer->channels.selected)
        fill_box(sheet, wide, RADIUS, index == viewer->channels.selected ? FIELD_GROUND : HOVER);
    const box cell = cut_left(&row, SWATCH + 10);
    add_spot(viewer, (hot_spot){inset(cell, -4, 0), SWITCH_CHANNEL, index});
    const box swatch = {cell.x, cell.y + (cell.height - SWATCH) / 2, SWATCH, SWATCH};
    fill_box(sheet, swatch, 3, legible(band_tint.paint));
    if (on)
        draw_text(sheet, inset(swatch, -4, 0), CENTRE, SMALL, GROUND, "✔");
    else
        fill_box(sheet, inset(swatch, 1, 1), 2, PANEL);

    char text[2 * OPTION_TEXT];
    snprintf(text, sizeof text, "%d", index);
    cut_right(&row, draw_text(sheet, row, RIGHT, SMALL, FAINT, text) + 8);
    name_band(listed, index, text);
    draw_text(sheet, row, LEFT, BODY, on ? INK : FAINT, text);
}

void draw_channel_panel(app *viewer, box *area, box visible, const result *made)
{
    const layer *listed = listed_layer(made);
    const channel_list *list = &viewer->channels;
    const bool open = is_open(viewer, made);
    char note[OPTION_TEXT];
    snprintf(note, sizeof note, "%d × %s  %s", list->count, ks_type_name(listed->shape.type),
             open ? "▾" : "▸");
    add_spot(viewer, (hot_spot){draw_heading(viewer, area, "CHANNELS", note), TOGGLE_CHANNELS});
    if (!open)
        return;
    const tint band_tint = tint_of(list, listed, list->selected);
    draw_histogram(viewer, cut_top(area, PLOT), &listed->bands[list->selected], band_tint);
    draw_limits(viewer, cut_top(area, LIMIT_ROW), listed, band_tint);
    draw_swatches(viewer, cut_top(area, SWATCH_ROW), band_tint);
    cut_top(area, 4);
    for (int i = 0; i < list->count; i++) {
        const box row = cut_top(area, CHANNEL_ROW);
        if (row.y + row.height > visible.y && row.y < visible.y + visible.height)
            draw_channel(viewer, row, listed, i);
    }
}
