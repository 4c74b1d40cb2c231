/* One or two calibration files, told apart by what they hold. */
#include "core/text_file.h"
#include "io/calibration/entries.h"

#include <string.h>

enum {
    MAX_BYTES = 1 << 20
};

static ks_status check_cameras(ks_context *context, const char *text)
{
    if (!text || (strlen(text) == 3 && text[1] == ',' && text[0] != text[2] &&
                  strchr("0123456789", text[0]) && strchr("0123456789", text[2])))
        return KS_OK;
    return ks_fail(context, KS_ERROR_OPTION,
                   "calib-cameras must be the numbers of two cameras, such as 2,3, not '%s'", text);
}

static void add_text(ks_entries *entries, char *text)
{
    if (text[strspn(text, " \t\r\n")] == '<')
        ks_entries_add_xml(entries, text);
    else if (ks_is_ost(text))
        ks_entries_add_ost(entries, text);
    else if (ks_is_kitti(text))
        ks_entries_add_kitti(entries, text);
    else
        ks_entries_add_yaml(entries, text);
}

static ks_status add_file(ks_entries *entries, const char *path, ks_calibration *calibration)
{
    ks_context *context = entries->arena.context;
    char *read;
    KS_TRY(ks_read_text(context, path, MAX_BYTES, &read));
    char *text = ks_arena_copy(&entries->arena, read, strlen(read));
    entries->path = path;
    if (text && ks_is_middlebury(read))
        entries->status = ks_middlebury_parse(context, path, read, calibration);
    else if (text)
        add_text(entries, text);
    ks_free(read);
    return ks_entries_status(entries);
}

/* Two files have a camera each, or else share out the entries of both, as OpenCV's sample does. */
static ks_status add_second_file(ks_entries *entries, const char *path, ks_calibration *calibration)
{
    const char *first = entries->path;
    const bool one_each = ks_entries_have_lens(entries, NULL);
    if (one_each)
        ks_entries_tag(entries, NULL, "left");
    const ks_entry *earlier = entries->latest;
    KS_TRY(add_file(entries, path, calibration));
    if (calibration->is_middlebury)
        return ks_fail(entries->arena.context, KS_ERROR_OPTION,
                       "a Middlebury calib.txt has both cameras, and takes no second file");
    if (one_each && !ks_entries_have_lens(entries, NULL))
        ks_entries_fail(entries, "%s describes one camera, but %s does not describe the other",
                        first, path);
    if (one_each)
        ks_entries_tag(entries, earlier, "right");
    entries->path = first;
    return ks_entries_status(entries);
}

ks_status ks_calibration_read(ks_context *context, const ks_camera_options *options, bool grey,
                              ks_calibration *calibration)
{
    if (!options->calib)
        return ks_fail(context, KS_ERROR_OPTION, "calib, the first calibration file, is missing");
    KS_TRY(check_cameras(context, options->calib_cameras));
    *calibration = (ks_calibration){0};
    ks_entries entries = {{context}};
    ks_status status = add_file(&entries, options->calib, calibration);
    if (status == KS_OK && options->right_calib)
        status = add_second_file(&entries, options->right_calib, calibration);
    if (status == KS_OK && !calibration->is_middlebury) {
        ks_entries_interpret(&entries, options, grey, calibration);
        status = ks_entries_status(&entries);
    }
    ks_arena_release(&entries.arena);
    return status;
}
