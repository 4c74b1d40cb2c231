#include "viewer/options.h"

#define FIELD(name) offsetof(window_options, name)

static const ks_option window_rows[] = {
    {"show", KS_OPTION_TEXT, FIELD(show), KS_CHOICES("VIEW"),
     .help = "the view to start with, by the name on its button"},
    {"pass", KS_OPTION_TEXT, FIELD(pass), KS_CHOICES("NAME"), .help = "show this pass's output"},
    {"size", KS_OPTION_TEXT, FIELD(size), KS_CHOICES("WIDTHxHEIGHT"),
     .help = "the size of the window, before scaling; by default 1280x800"},
    {"scale", KS_OPTION_REAL, FIELD(scale), 0.5, 4, .automatic = true,
     .help = "the display's scale factor; auto asks the screen"},
    {"frames", KS_OPTION_INTEGER, FIELD(frames), 1, INT_MAX, .automatic = true,
     .help = "render this many frames offscreen, with no display, and stop"},
    {"screenshot", KS_OPTION_TEXT, FIELD(screenshot), KS_CHOICES("FILE"),
     .help = "render offscreen, and save the picture of the last frame"},
    {"shaders", KS_OPTION_TEXT, FIELD(shaders), KS_CHOICES("FOLDER"),
     .help = "read the engine's shaders from this copy of shaders/, and again on each save"},
};

const ks_option_table window_option_table = KS_OPTION_TABLE(window_options, window_rows);

#undef FIELD
#define FIELD(name) offsetof(display_options, name)

static const ks_option display_rows[] = {
    {"time", KS_OPTION_INTEGER, FIELD(time), 0, INT_MAX / 2,
     .help = "the time, or the frame, to start at"},
    {"slice", KS_OPTION_INTEGER, FIELD(slice), 0, INT_MAX / 2, .help = "the slice to start at"},
    {"switch-on", KS_OPTION_TEXT, FIELD(channels), KS_CHOICES("CHANNEL,..."),
     .help = "show only these channels, by number or name"},
    {"tints", KS_OPTION_TEXT, FIELD(colours), KS_CHOICES("[CHANNEL=]COLOUR,..."),
     .help = "the channels' colours, by name or as RRGGBB"},
    {"limits", KS_OPTION_TEXT, FIELD(limits), KS_CHOICES("[CHANNEL=]LOW:HIGH,..."),
     .help = "the channels' contrast limits; auto takes the plane's percentiles"},
    {"histogram", KS_OPTION_TEXT, FIELD(histogram), KS_CHOICES("CHANNEL"),
     .help = "select this channel, and show its histogram"},
    {"zoom", KS_OPTION_REAL, FIELD(zoom), 1, 1e6, .initial = 1,
     .help = "the magnification; 1 fits the image to its pane"},
    {"centre", KS_OPTION_TEXT, FIELD(centre), KS_CHOICES("X,Y"),
     .help = "the pixel in the middle of the panes"},
    {"cursor", KS_OPTION_TEXT, FIELD(cursor), KS_CHOICES("X,Y"),
     .help = "show and report the values of this pixel"},
    {"scale-bar", KS_OPTION_FLAG, FIELD(scale_bar), .initial = true,
     .help = "draw a scale bar if the file gives its pixel size"},
};

const ks_option_table display_option_table = KS_OPTION_TABLE(display_options, display_rows);
