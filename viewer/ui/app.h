/* The viewer's state, apart from any window. Drawing it also lists its hot spots, which is how
 * the next click finds what it means. */
#ifndef VIEWER_UI_APP_H
#define VIEWER_UI_APP_H

#include "viewer/ui/channels.h"

#define GROUND 0x0E0F12FF
#define CARD 0x16181DFF
#define PANEL 0x1C1F26FF
#define FIELD_GROUND 0x2A2E38FF
#define RAISED 0x434957FF
#define HOVER 0xFFFFFF14
#define SHADE 0x0B0C0FD8
#define INK 0xE8EAEEFF
#define MUTED 0xA3AAB8FF
#define FAINT 0x737B8CFF
#define ACCENT 0xF8A04CFF
#define ACCENT_WASH 0xF8A04C38
#define ERROR_INK 0xFF7B72FF

enum {
    MAX_CONTROLS = 64,
    MAX_SPOTS = 512,
    RADIUS = 4,
};

#define BLINK_SECONDS 0.5
#define PROGRESS_DELAY_SECONDS 0.25 /* a job that takes longer is shown to be running */

/* What a click or a key can do. `index` says to what. */
typedef enum action {
    NOTHING,
    CHOOSE_MODE,
    CHOOSE_VIEW,
    CHOOSE_DEVICE,
    CHOOSE_PASS,
    FOCUS_CONTROL,
    CHOOSE_VALUE, /* `value` of a choice or a flag */
    TOGGLE_AUTO,
    TYPE_VALUE,
    OPEN_MENU,
    SLIDE,
    SCRUB,
    SCRUB_SLICES,
    GRAB_PANE,
    SCROLL_SIDEBAR,
    TOGGLE_PLAY,
    STEP,
    STEP_SLICE,
    TOGGLE_CHANNELS,
    SELECT_CHANNEL,
    STEP_CHANNEL,
    SWITCH_CHANNEL, /* -1 is the selected one */
    SHOW_ALONE,
    TINT_CHANNEL,
    DRAG_LIMIT, /* 0 is the lower */
    FIT_LIMITS,
    RESET_CHANNEL,
    TOGGLE_SCALE_BAR,
    TOGGLE_HELP,
    SAVE_RESULT,
    SAVE_SCREENSHOT,
    COPY_COMMAND,
} action;

typedef struct hot_spot {
    box area;
    action action;
    int index, value;
} hot_spot;

/* An option of a table, or a parameter of a program. */
typedef struct control {
    ks_option option;
    void *values; /* NULL for a parameter */
    slider_range slider_range;
    bool live;    /* it takes effect without a new graph */
    double value; /* NaN for auto; the index of a choice */
    double used;  /* the same, with what auto came to if that is known */
} control;

/* A pane on the screen. */
typedef struct placed_pane {
    pane pane;
    box header, bounds;
    box image; /* where all of its image lies, which may be far outside the bounds */
} placed_pane;

/* What all flat panes show: this point, as shares of the image, lies in the middle. */
typedef struct camera {
    float x, y;
    float zoom; /* 1 fits the image */
} camera;

typedef struct app {
    invocation *call;
    canvas canvas;
    layer_painter painter;
    ks_gl_info gl;
    double now;

    /* What is wanted. */
    settings settings[MAX_MODES];
    int views[MAX_MODES];
    int mode;
    job job;
    bool job_is_new;
    job saving;                   /* while it has a target */
    const display_options *flags; /* until the first result has let them be applied */
    bool playing, may_play;       /* the second until the inputs' first result */
    double next_frame_due;

    /* What has come of it. */
    bool busy;
    int answered; /* the revision of the last job done */
    double job_started;
    const result *latest;
    timeline timeline;
    job_error error;
    const result *saved;  /* of the latest saving, if nothing has changed since */
    double frame_seconds; /* between the frames of late */

    /* How it is shown. */
    camera camera;
    orbit eye;
    channel_list channels;
    bool scale_bar;
    char scale_text[OPTION_TEXT]; /* of the first that was drawn */
    bool has_pin;                 /* a cursor from the command line, until the mouse comes */
    float pin[2];                 /* as shares of the image */
    bool help;
    float scroll, sidebar_height;
    bool follows_focus; /* the sidebar is to scroll to it */
    char notice[MESSAGE_SIZE];
    double notice_until;
    char *command_line;
    bool blinking, blink_held;

    /* The mouse and the keyboard. */
    float mouse_x, mouse_y;
    hot_spot spots[MAX_SPOTS], held;
    int spot_count;
    placed_pane panes[MAX_PANES];
    int pane_count;
    control controls[MAX_CONTROLS];
    int control_count;
    int focus, menu; /* controls, or -1 */
    box menu_anchor;
    bool typing;
    char typed[OPTION_TEXT];

    /* For the window to do. */
    bool changed; /* since it was last drawn */
    bool wants_save, wants_screenshot, wants_copy, wants_to_close;
} app;

static inline settings *current_settings(app *viewer)
{
    return &viewer->settings[viewer->mode];
}

/* NULL until the current mode has one. */
static inline const result *shown_result(const app *viewer)
{
    return viewer->latest && viewer->latest->mode == &modes[viewer->mode] ? viewer->latest : NULL;
}

/* app.c */
void revise(app *viewer);
void start_with(app *viewer, int mode_index);
void choose_mode(app *viewer, int index);
void choose_view(app *viewer, int index);
void choose_pass(app *viewer, int row);
void step_probe(app *viewer, int direction);
void go_to_frame(app *viewer, int frame);
void go_to_slice(app *viewer, int slice);
void toggle_play(app *viewer);
void reset_cameras(app *viewer);
void drop_files(app *viewer, const char *const paths[], int count);
const char *describe_command(app *viewer, bool brief); /* until the next call */
void notify(app *viewer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The next job, or NULL while none is due or one is being done. */
const job *next_job(app *viewer);
void receive_result(app *viewer, const result *made);

/* When the picture will change by itself, or a job be due; INFINITY for never. */
double next_change(const app *viewer);

/* flags.c: applies the display's options, the second once the first result has come. */
void start_at(app *viewer, const display_options *flags);
ks_status apply_flags(app *viewer);

/* controls.c */
void list_controls(app *viewer);
int count_choices(const control *row);
void set_control(app *viewer, int index, double value);
void type_control(app *viewer, int index, const char *text);
void nudge_control(app *viewer, int index, int steps);
void slide_control(app *viewer, int index, double position);
void toggle_auto(app *viewer, int index);
double slider_position(const control *row); /* 0..1, or NaN */

/* input.c. Keys, buttons and modifiers are GLFW's. */
void press_key(app *viewer, int key, int modifiers);
void type_character(app *viewer, unsigned character);
void press_button(app *viewer);
void release_button(app *viewer);
void move_mouse(app *viewer, float x, float y, bool shifts);
void turn_wheel(app *viewer, float notches);

/* widgets.c */
bool add_spot(app *viewer, hot_spot spot); /* returns whether the mouse is over it */
const hot_spot *spot_at_mouse(const app *viewer, action wanted); /* NOTHING: the topmost */
float button_width(app *viewer, const char *label);
void draw_button(app *viewer, hot_spot spot, const char *label, bool chosen);
void format_number(double value, char text[OPTION_TEXT]);

/* screen.c, which calls those after it */
void draw_app(app *viewer);
void draw_sidebar(app *viewer, box area);
box draw_heading(app *viewer, box *area, const char *title, const char *note);
void draw_transport(app *viewer, box *area);
void draw_control(app *viewer, box area, int index);
void draw_menu(app *viewer, box screen);
void draw_panes(app *viewer, box area);
void draw_help(app *viewer, box screen);
void draw_error(app *viewer, box area);
void draw_notice(app *viewer, box area);

/* panes.c */
void zoom_at(app *viewer, const placed_pane *target, float x, float y, float factor);
void drag_pane(app *viewer, const placed_pane *target, float x, float y, bool shifts);

/* readout.c */
void draw_readouts(app *viewer);
json_t *report_pin(const app *viewer);
void format_sample(const layer *source, int band_index, double sample, char text[2 * OPTION_TEXT]);

/* scale_bar.c */
void draw_scale_bar(app *viewer, const placed_pane *placed, const layer *source);
void format_length(double length, const char *unit, char text[OPTION_TEXT]);

/* channel_panel.c */
void draw_channel_panel(app *viewer, box *area, box visible, const result *made);
void toggle_channel_panel(app *viewer, const result *made);
void drag_limit(app *viewer, int end, box histogram, float x);
colour legible(colour paint);

static inline bool is_relief(const pane *shown)
{
    return shown->style == SCENE || shown->style == SURFACE;
}

/* saving.c. With no path, these choose a new file in the working folder. */
ks_status check_target(app *viewer, const char *path);
ks_status ask_to_save(app *viewer, const char *path); /* the next job does it */
void receive_save_result(app *viewer, const result *saved);
ks_status save_screenshot(app *viewer, const char *path); /* of what has just been drawn */
void notify_failure(app *viewer, ks_status status);

#endif
