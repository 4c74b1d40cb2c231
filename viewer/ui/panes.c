/* The panes: which are shown, where, and through what camera. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    GAP = 8,
    HEADER = 28,
    LEGEND_WIDTH = 110,
    LARGEST_PIXEL = 128,
    THINNEST = 24, /* a single row, such as a histogram, is drawn as a strip */
};

#define RADIANS_PER_UNIT 0.006f

static void add_pane(app *viewer, const result *made, pane added)
{
    if (viewer->pane_count == MAX_PANES || !made->layers[added.layer].present ||
        (added.second && !made->layers[added.second].present))
        return;
    if (added.style == BLINK) {
        const bool second = viewer->blink_held || fmod(viewer->now / BLINK_SECONDS, 2) >= 1;
        added = (pane){PICTURE, second ? added.second : added.layer};
        viewer->blinking = true;
    }
    viewer->panes[viewer->pane_count++].pane = added;
}

static void choose_panes(app *viewer, const result *made)
{
    const view *chosen = &made->mode->views[viewer->views[viewer->mode]];
    const layer *probed = &made->layers[PROBE_LAYER];
    if (probed->present && *viewer->job.probe.pass) {
        add_pane(viewer, made, (pane){PICTURE, made->leading});
        add_pane(viewer, made, (pane){probed->shape.bands > 2 ? PICTURE : COLOUR_MAP, PROBE_LAYER});
        return;
    }
    for (int i = 0; i < COUNT(chosen->panes); i++)
        add_pane(viewer, made, chosen->panes[i]);
}

static float fitting_scale(ks_stack_shape shape, float width, float height)
{
    return fmaxf(fminf(width / shape.width, height / shape.height), 1e-6f);
}

/* As many as make the images largest. */
static int count_columns(int count, ks_stack_shape shape, box area)
{
    int best = 1;
    float largest = 0;
    for (int columns = 1; columns <= count; columns++) {
        const int rows = (count + columns - 1) / columns;
        const float scale =
            fitting_scale(shape, area.width / columns - GAP, area.height / rows - GAP - HEADER);
        if (scale > largest) {
            largest = scale;
            best = columns;
        }
    }
    return best;
}

static void place_image(const camera *lens, ks_stack_shape shape, placed_pane *placed)
{
    const box bounds = placed->bounds;
    const float scale = lens->zoom * fitting_scale(shape, bounds.width, bounds.height);
    const float width = fmaxf(shape.width * scale, THINNEST);
    const float height = fmaxf(shape.height * scale, THINNEST);
    placed->image = (box){bounds.x + bounds.width / 2 - lens->x * width,
                          bounds.y + bounds.height / 2 - lens->y * height, width, height};
}

static void place_panes(app *viewer, const result *made, box area)
{
    const int count = viewer->pane_count;
    const int columns = count_columns(count, listed_layer(made)->shape, area);
    const int rows = (count + columns - 1) / columns;
    const float width = area.width / columns;
    const float height = area.height / rows;
    for (int i = 0; i < count; i++) {
        placed_pane *placed = &viewer->panes[i];
        const int row = i / columns;
        const box cell = {area.x + i % columns * width, area.y + row * height, width, height};
        placed->bounds = inset(cell, GAP / 2.0f, GAP / 2.0f);
        placed->header = cut_top(&placed->bounds, HEADER);
        place_image(&viewer->camera, made->layers[placed->pane.layer].shape, placed);
    }
}

void zoom_at(app *viewer, const placed_pane *target, float x, float y, float factor)
{
    const result *made = shown_result(viewer);
    camera *lens = &viewer->camera;
    if (is_relief(&target->pane)) {
        viewer->eye.zoom = fminf(fmaxf(viewer->eye.zoom * factor, 0.25f), 16);
    } else if (made) {
        const ks_stack_shape shape = made->layers[target->pane.layer].shape;
        const box bounds = target->bounds;
        const float fit = fitting_scale(shape, bounds.width, bounds.height);
        const float zoom = fmaxf(fminf(lens->zoom * factor, LARGEST_PIXEL / fit), 1);
        const float change = (1 / lens->zoom - 1 / zoom) / fit;
        lens->x += (x - bounds.x - bounds.width / 2) * change / shape.width;
        lens->y += (y - bounds.y - bounds.height / 2) * change / shape.height;
        lens->zoom = zoom;
        if (zoom == 1)
            lens->x = lens->y = 0.5f;
    }
}

void drag_pane(app *viewer, const placed_pane *target, float x, float y, bool shifts)
{
    camera *lens = &viewer->camera;
    orbit *eye = &viewer->eye;
    if (!is_relief(&target->pane)) {
        lens->x = fminf(fmaxf(lens->x - x / target->image.width, 0), 1);
        lens->y = fminf(fmaxf(lens->y - y / target->image.height, 0), 1);
    } else if (shifts) {
        eye->x += x / target->bounds.height;
        eye->y += y / target->bounds.height;
    } else {
        eye->yaw += x * RADIANS_PER_UNIT;
        eye->pitch = fminf(fmaxf(eye->pitch + y * RADIANS_PER_UNIT, -(float)M_PI_2), (float)M_PI_2);
    }
}

static void draw_legend(canvas *sheet, box *area, float low, float high, const char *unit)
{
    char number[OPTION_TEXT];
    char text[2 * OPTION_TEXT];
    format_number(high, number);
    snprintf(text, sizeof text, "%s%s", number, unit ? unit : "");
    cut_right(area, draw_text(sheet, *area, RIGHT, SMALL, MUTED, text) + 6);
    const box ramp = cut_right(area, fminf(LEGEND_WIDTH, area->width / 3));
    fill_palette(sheet, inset(ramp, 0, (HEADER - 8) / 2.0f), 2);
    cut_right(area, 6);
    format_number(low, number);
    cut_right(area, draw_text(sheet, *area, RIGHT, SMALL, MUTED, number) + 12);
}

static void draw_key(canvas *sheet, box *area, colour paint, const char *name)
{
    box space = *area;
    cut_left(&space, space.width / 2);
    cut_right(area, draw_text(sheet, space, RIGHT, SMALL, MUTED, name) + 5);
    fill_box(sheet, inset(cut_right(area, 8), 0, (HEADER - 8) / 2.0f), 2, paint);
    cut_right(area, 12);
}

/* The title, and on the right what the colours mean. */
static void draw_header(app *viewer, const result *made, const placed_pane *placed,
                        const composite *mix)
{
    canvas *sheet = &viewer->canvas;
    const pane *shown = &placed->pane;
    const span limits = mix->tints[0].limits;
    const layer *first = &made->layers[shown->layer];
    box area = inset(placed->header, 10, 0);
    char note[OPTION_TEXT] = "";
    if (shown->style == COLOUR_MAP) {
        draw_legend(sheet, &area, limits.low, limits.high, shown->unit);
    } else if (shown->style == DISTANCE) {
        draw_legend(sheet, &area, 0, shown->reach, shown->unit);
    } else if (shown->style == OVERLAY) {
        draw_key(sheet, &area, 0x3CD860FF, made->layers[shown->second].title);
        draw_key(sheet, &area, 0xE85CE8FF, first->title);
    } else if (shown->style == DIFFERENCE) {
        snprintf(note, sizeof note, "black to white: ±%.3g",
                 shown->reach * (limits.high - limits.low));
    } else if (is_relief(shown)) {
        snprintf(note, sizeof note, "drag to orbit");
    } else {
        snprintf(note, sizeof note, "%d × %d%s   %.0f%%", first->shape.width, first->shape.height,
                 first->step > 1 ? ", thinned" : "",
                 100 * placed->image.width * sheet->scale / first->shape.width);
    }
    cut_left(&area,
             draw_text(sheet, area, LEFT, BOLD, INK, shown->title ? shown->title : first->title) +
                 12);
    draw_text(sheet, area, RIGHT, SMALL, FAINT, note);
}

/* A name stays in sight while any of its part is. */
static void draw_marks(canvas *sheet, const result *made, const placed_pane *placed)
{
    const float scale = placed->image.width / made->layers[placed->pane.layer].shape.width;
    for (const mark *each = made->marks; each < made->marks + made->mark_count; each++) {
        const float left = placed->image.x + each->area.x * scale;
        const float top = placed->image.y + each->area.y * scale;
        const box tag = {fmaxf(left, placed->bounds.x) + 4, fmaxf(top, placed->bounds.y) + 4,
                         text_width(sheet, SMALL, each->text) + 8, 16};
        if (tag.x + tag.width + 2 > left + each->area.width * scale ||
            tag.y + tag.height + 12 > top + each->area.height * scale)
            continue;
        fill_box(sheet, tag, 3, SHADE);
        draw_text(sheet, tag, CENTRE, SMALL, ACCENT, each->text);
    }
}

static void draw_pane(app *viewer, const result *made, const placed_pane *placed)
{
    canvas *sheet = &viewer->canvas;
    const pane *shown = &placed->pane;
    const bool has_two = shown->second && !shown->marked;
    composite mixes[2];
    compose(&viewer->channels, made, shown->layer, shown->style, &mixes[0]);
    compose(&viewer->channels, made, has_two ? shown->second : shown->layer, shown->style,
            &mixes[1]);
    box card = placed->header;
    card.height += placed->bounds.height;
    fill_box(sheet, card, RADIUS, CARD);
    draw_header(viewer, made, placed, mixes);
    if (is_relief(shown)) {
        const relief_key key = {made->serial, shown->style, viewer->eye,
                                .limits = tint_of(&viewer->channels, mixes[1].source, 0).limits};
        draw_relief(&viewer->painter, sheet, mixes, key, placed->bounds, CARD);
        return;
    }
    draw_flat(&viewer->painter, sheet, shown, mixes, placed->image, placed->bounds);
    clip_canvas(sheet, &placed->bounds);
    if (shown->marked)
        draw_marks(sheet, made, placed);
    draw_scale_bar(viewer, placed, mixes[0].source);
    clip_canvas(sheet, NULL);
}

void draw_panes(app *viewer, box area)
{
    const result *made = shown_result(viewer);
    *viewer->scale_text = '\0';
    viewer->pane_count = 0;
    viewer->blinking = false;
    if (!made)
        return;
    choose_panes(viewer, made);
    if (viewer->pane_count > 0)
        place_panes(viewer, made, inset(area, GAP / 2.0f, GAP / 2.0f));
    for (int i = 0; i < viewer->pane_count; i++) {
        add_spot(viewer, (hot_spot){viewer->panes[i].bounds, GRAB_PANE, i});
        draw_pane(viewer, made, &viewer->panes[i]);
    }
    draw_readouts(viewer);
}
