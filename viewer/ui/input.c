/* What the keys and the mouse do. overlays.c tells the user. */
#include "viewer/ui/app.h"

#include <GLFW/glfw3.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

#define ZOOM_PER_NOTCH 1.25f

enum {
    SCROLL_PER_NOTCH = 48,
    LONG_STRIDE = 10,
};

static void finish_typing(app *viewer)
{
    if (viewer->typing && *viewer->typed)
        type_control(viewer, viewer->focus, viewer->typed);
    viewer->typing = false;
}

static void start_typing(app *viewer)
{
    viewer->typing = true;
    *viewer->typed = '\0';
}

static void drag(app *viewer, float x, float y, bool shifts)
{
    const hot_spot *held = &viewer->held;
    const double position = fmin(fmax((viewer->mouse_x - held->area.x) / held->area.width, 0), 1);
    if (held->action == SLIDE && held->index < viewer->control_count)
        slide_control(viewer, held->index, position);
    else if (held->action == SCRUB)
        go_to_frame(viewer, (int)lround(position * (viewer->timeline.expected - 1)));
    else if (held->action == SCRUB_SLICES)
        go_to_slice(viewer, (int)lround(position * (viewer->timeline.slices - 1)));
    else if (held->action == DRAG_LIMIT)
        drag_limit(viewer, held->index, held->area, viewer->mouse_x);
    else if (held->action == GRAB_PANE && held->index < viewer->pane_count)
        drag_pane(viewer, &viewer->panes[held->index], x, y, shifts);
}

static void act_on_control(app *viewer, const hot_spot *spot)
{
    if (spot->index >= viewer->control_count)
        return;
    viewer->focus = spot->index;
    if (spot->action == CHOOSE_VALUE)
        set_control(viewer, spot->index, spot->value);
    else if (spot->action == TOGGLE_AUTO)
        toggle_auto(viewer, spot->index);
    else if (spot->action == TYPE_VALUE)
        start_typing(viewer);
    else if (spot->action == OPEN_MENU)
        viewer->menu = spot->index;
}

static void act_on_channel(app *viewer, hot_spot spot)
{
    const result *made = shown_result(viewer);
    channel_list *list = &viewer->channels;
    if (!made || list->count == 0 || (spot.action != TINT_CHANNEL && spot.index >= list->count))
        return;
    channel *selected = &list->channels[list->selected];
    if (spot.action == TOGGLE_CHANNELS)
        toggle_channel_panel(viewer, made);
    else if (spot.action == SELECT_CHANNEL)
        list->selected = spot.index;
    else if (spot.action == STEP_CHANNEL)
        list->selected = (list->selected + 1) % list->count;
    else if (spot.action == SWITCH_CHANNEL)
        switch_channel(list, made, spot.index < 0 ? list->selected : spot.index);
    else if (spot.action == SHOW_ALONE)
        show_alone(list, made, list->selected);
    else if (spot.action == TINT_CHANNEL)
        selected->paint = channel_palette[spot.index].paint;
    else if (spot.action == FIT_LIMITS)
        fit_limits(list, made, list->selected);
    else if (spot.action == RESET_CHANNEL)
        *selected = (channel){selected->on};
}

/* In a stack that has only slices, they are the frames. */
static void step(app *viewer, hot_spot spot)
{
    if (spot.action == STEP_SLICE || viewer->timeline.length == 1) {
        go_to_slice(viewer, viewer->job.slice + spot.index);
        return;
    }
    viewer->playing = false;
    go_to_frame(viewer, viewer->job.frame + spot.index);
}

static void act(app *viewer, hot_spot spot)
{
    switch (spot.action) {
    case CHOOSE_MODE:
        choose_mode(viewer, spot.index);
        break;
    case CHOOSE_VIEW:
        choose_view(viewer, spot.index);
        break;
    case CHOOSE_DEVICE:
        viewer->job.device = spot.index;
        revise(viewer);
        break;
    case CHOOSE_PASS:
        choose_pass(viewer, spot.index);
        break;
    case FOCUS_CONTROL:
    case CHOOSE_VALUE:
    case TOGGLE_AUTO:
    case TYPE_VALUE:
    case OPEN_MENU:
    case SLIDE:
        act_on_control(viewer, &spot);
        break;
    case TOGGLE_PLAY:
        toggle_play(viewer);
        break;
    case STEP:
    case STEP_SLICE:
    case SCRUB:
        step(viewer, spot);
        break;
    case TOGGLE_SCALE_BAR:
        viewer->scale_bar = !viewer->scale_bar;
        break;
    case TOGGLE_HELP:
        viewer->help = !viewer->help;
        break;
    case SAVE_RESULT:
        viewer->wants_save = true;
        break;
    case SAVE_SCREENSHOT:
        viewer->wants_screenshot = true;
        break;
    case COPY_COMMAND:
        viewer->wants_copy = true;
        break;
    default:
        act_on_channel(viewer, spot);
    }
}

void press_button(app *viewer)
{
    const hot_spot *spot = spot_at_mouse(viewer, NOTHING);
    viewer->held = spot ? *spot : (hot_spot){0};
    finish_typing(viewer);
    viewer->menu = -1;
    act(viewer, viewer->held);
    drag(viewer, 0, 0, false);
}

void release_button(app *viewer)
{
    viewer->held.action = NOTHING;
}

void move_mouse(app *viewer, float x, float y, bool shifts)
{
    const float right = x - viewer->mouse_x;
    const float down = y - viewer->mouse_y;
    viewer->mouse_x = x;
    viewer->mouse_y = y;
    drag(viewer, right, down, shifts);
}

void turn_wheel(app *viewer, float notches)
{
    const hot_spot *over = spot_at_mouse(viewer, GRAB_PANE);
    if (over)
        zoom_at(viewer, &viewer->panes[over->index], viewer->mouse_x, viewer->mouse_y,
                powf(ZOOM_PER_NOTCH, notches));
    else if (spot_at_mouse(viewer, SCROLL_SIDEBAR))
        viewer->scroll -= notches * SCROLL_PER_NOTCH;
}

static void zoom_middle(app *viewer, float notches)
{
    const placed_pane *target = viewer->panes;
    if (viewer->pane_count > 0)
        zoom_at(viewer, target, target->bounds.x + target->bounds.width / 2,
                target->bounds.y + target->bounds.height / 2, powf(ZOOM_PER_NOTCH, notches));
}

static void edit_typed(app *viewer, int key)
{
    const size_t length = strlen(viewer->typed);
    if (key == GLFW_KEY_BACKSPACE && length > 0)
        viewer->typed[length - 1] = '\0';
    else if (key == GLFW_KEY_ESCAPE)
        viewer->typing = false;
    else if (key == GLFW_KEY_ENTER || key == GLFW_KEY_KP_ENTER || key == GLFW_KEY_TAB)
        finish_typing(viewer);
}

static void move_focus(app *viewer, int direction)
{
    const int count = viewer->control_count;
    if (count == 0)
        return;
    viewer->focus = viewer->focus < 0 && direction < 0
                        ? count - 1
                        : (viewer->focus + direction + count) % count;
    viewer->menu = -1;
    viewer->follows_focus = true;
}

static void close_topmost(app *viewer)
{
    if (viewer->help)
        viewer->help = false;
    else if (viewer->menu >= 0)
        viewer->menu = -1;
    else if (*viewer->job.probe.pass)
        choose_view(viewer, viewer->views[viewer->mode]);
    else
        viewer->focus = -1;
}

static void press_on_control(app *viewer, int key, int stride)
{
    const ks_option *option = &viewer->controls[viewer->focus].option;
    if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
        nudge_control(viewer, viewer->focus, key == GLFW_KEY_LEFT ? -stride : stride);
    else if (key == GLFW_KEY_BACKSPACE || key == GLFW_KEY_DELETE)
        set_control(viewer, viewer->focus, option->automatic ? NAN : option->initial);
    else if (key == GLFW_KEY_ENTER && option->type == KS_OPTION_FLAG)
        nudge_control(viewer, viewer->focus, 1);
    else if (key == GLFW_KEY_ENTER)
        start_typing(viewer);
}

void press_key(app *viewer, int key, int modifiers)
{
    const bool shifted = modifiers & GLFW_MOD_SHIFT;
    const int stride = shifted ? LONG_STRIDE : 1;
    if (viewer->typing)
        edit_typed(viewer, key);
    else if (key == GLFW_KEY_ESCAPE)
        close_topmost(viewer);
    else if (key == GLFW_KEY_F1)
        viewer->help = !viewer->help;
    else if (key == GLFW_KEY_TAB)
        choose_mode(viewer, viewer->mode + (shifted ? -1 : 1));
    else if (key == GLFW_KEY_UP || key == GLFW_KEY_DOWN)
        move_focus(viewer, key == GLFW_KEY_UP ? -1 : 1);
    else if (key == GLFW_KEY_PAGE_UP || key == GLFW_KEY_PAGE_DOWN)
        step_probe(viewer, key == GLFW_KEY_PAGE_UP ? -1 : 1);
    else if (key == GLFW_KEY_HOME)
        act(viewer,
            (hot_spot){.action = STEP,
                       -(viewer->timeline.length == 1 ? viewer->job.slice : viewer->job.frame)});
    else if (viewer->focus >= 0)
        press_on_control(viewer, key, stride);
    else if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
        act(viewer, (hot_spot){.action = STEP, key == GLFW_KEY_LEFT ? -stride : stride});
}

/* By character rather than by key, so that they are the same on any keyboard layout. */
void type_character(app *viewer, unsigned character)
{
    static const hot_spot shortcuts[128] = {
        [' '] = {.action = TOGGLE_PLAY},
        [','] = {.action = STEP, -1},
        ['.'] = {.action = STEP, 1},
        ['h'] = {.action = TOGGLE_HELP},
        ['?'] = {.action = TOGGLE_HELP},
        ['s'] = {.action = SAVE_RESULT},
        ['p'] = {.action = SAVE_SCREENSHOT},
        ['c'] = {.action = COPY_COMMAND},
        ['<'] = {.action = STEP_SLICE, -1},
        ['>'] = {.action = STEP_SLICE, 1},
        ['l'] = {.action = TOGGLE_CHANNELS},
        ['n'] = {.action = STEP_CHANNEL},
        ['v'] = {.action = SWITCH_CHANNEL, -1},
        ['o'] = {.action = SHOW_ALONE},
        ['a'] = {.action = FIT_LIMITS},
        ['r'] = {.action = RESET_CHANNEL},
        ['b'] = {.action = TOGGLE_SCALE_BAR},
    };
    if (character >= COUNT(shortcuts))
        return;
    const int letter = tolower((int)character);
    const size_t length = strlen(viewer->typed);
    const bool on_gl = viewer->job.device == KS_DEVICE_GL;
    if (viewer->typing)
        snprintf(viewer->typed + length, sizeof viewer->typed - length, "%c", letter);
    else if (letter >= '1' && letter <= '9')
        choose_view(viewer, letter - '1');
    else if (letter == 'g')
        act(viewer, (hot_spot){.action = CHOOSE_DEVICE, on_gl ? KS_DEVICE_CPU : KS_DEVICE_GL});
    else if (letter == '[' || letter == ']')
        step_probe(viewer, letter == '[' ? -1 : 1);
    else if (letter == '+' || letter == '=' || letter == '-')
        zoom_middle(viewer, letter == '-' ? -2 : 2);
    else if (letter == 'f' || letter == '0')
        reset_cameras(viewer);
    else if (letter == 'q')
        viewer->wants_to_close = true;
    else
        act(viewer, shortcuts[letter]);
}
