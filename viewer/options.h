/* The viewer's own flags, which every mode has after those of its command. */
#ifndef VIEWER_OPTIONS_H
#define VIEWER_OPTIONS_H

#include <kasane/options.h>

typedef struct window_options {
    const char *show, *pass, *size, *screenshot, *shaders;
    int frames;
    double scale;
} window_options;

/* What the mouse and the keys can also set. */
typedef struct display_options {
    int time, slice;
    const char *channels, *colours, *limits, *histogram;
    double zoom;
    const char *centre, *cursor;
    bool scale_bar;
} display_options;

extern const ks_option_table window_option_table, display_option_table;

#endif
