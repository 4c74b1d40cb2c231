/* What the modes share. */
#include "viewer/modes/mode.h"

#define FIELD(name) offsetof(window_options, name)
#define PATTERN(text)                \
    .choices = (const char *const[]) \
    {                                \
        text, NULL                   \
    }

const mode *const modes[MODE_COUNT] = {&stereo_mode, &dwt_mode, &denoise_mode, &register_mode,
                                       &run_mode};

static const ks_option window_rows[] = {
    {"show", KS_OPTION_TEXT, FIELD(show), PATTERN("VIEW"),
     .help = "the view to start with, by the name on its button"},
    {"pass", KS_OPTION_TEXT, FIELD(pass), PATTERN("NAME"), .help = "show this pass's output"},
    {"size", KS_OPTION_TEXT, FIELD(size), PATTERN("WIDTHxHEIGHT"),
     .help = "of the window, before scaling; 1280x800 if not given"},
    {"scale", KS_OPTION_REAL, FIELD(scale), 0.5, 4, .automatic = true,
     .help = "screen pixels for each of the window's; auto asks the screen"},
    {"frames", KS_OPTION_INTEGER, FIELD(frames), 1, INT_MAX, .automatic = true,
     .help = "render this many frames offscreen, with no display, and stop"},
    {"screenshot", KS_OPTION_TEXT, FIELD(screenshot), PATTERN("FILE"),
     .help = "render offscreen, and save the picture of the last frame"},
    {"shaders", KS_OPTION_TEXT, FIELD(shaders), PATTERN("FOLDER"),
     .help = "read the engine's shaders from this copy of shaders/, and again on each save"},
};

const ks_option_table window_option_table = KS_OPTION_TABLE(window_options, window_rows);
const ks_option_table no_options = {window_rows, 0, 1};

ks_status save_layer(invocation *call, const result *made, int index, const char *path,
                     layer_writer *write)
{
    const layer *saved = &made->layers[index];
    ks_image image;
    ks_status status = read_layer(call, saved, write ? KS_F32 : saved->shape.type, &image);
    if (status == KS_OK)
        status =
            write ? write(call, path, &image, made) : ks_image_write(call->context, path, &image);
    ks_image_destroy(&image);
    return status;
}

ks_image with_input_mask(const result *made, const ks_image *image)
{
    const ks_image *mask = &made->mask;
    const bool fits =
        mask->shape.width == image->shape.width && mask->shape.height == image->shape.height;
    return (ks_image){image->shape, image->data, image->stride, fits ? mask->data : NULL,
                      mask->stride};
}
