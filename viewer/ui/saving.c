/* Results and screenshots. Only a file that the user has named is ever replaced. */
#include "viewer/ui/app.h"

#include <string.h>
#include <sys/stat.h>

/* "bands.tif", or else "bands-2.tif" and so on. */
static const char *new_name(const char *usual, char path[PATH_MAX])
{
    const char *suffix = strrchr(usual, '.');
    struct stat existing;
    snprintf(path, PATH_MAX, "%s", usual);
    for (int number = 2; lstat(path, &existing) == 0; number++)
        snprintf(path, PATH_MAX, "%.*s-%d%s", (int)(suffix - usual), usual, number, suffix);
    return path;
}

/* By the command's own rule, but with the inputs of the moment. */
ks_status check_target(app *viewer, const char *path)
{
    settings *chosen = current_settings(viewer);
    invocation call = *viewer->call;
    call.operands = chosen->operands;
    call.operand_count = chosen->operand_count;
    call.output = path;
    ks_format_info format;
    KS_TRY(check_outputs(&call));
    return ks_frame_sink_format(call.context, path, &format);
}

ks_status ask_to_save(app *viewer, const char *path)
{
    const result *made = shown_result(viewer);
    const settings *chosen = current_settings(viewer);
    char unused[PATH_MAX];
    if (!made || viewer->error.status != KS_OK)
        return fail(viewer->call, KS_ERROR_ARGUMENT, "these settings have no result to save");
    const char *usual = chosen->is_stack ? made->mode->texts.output : made->mode->usual_output;
    const char *target = path ? path : new_name(usual, unused);
    KS_TRY(check_target(viewer, target));
    viewer->saving = (job){*chosen, .target_was_named = path != NULL};
    snprintf(viewer->saving.target, sizeof viewer->saving.target, "%s", target);
    return KS_OK;
}

void receive_save_result(app *viewer, const result *saved)
{
    const char *path = viewer->saving.target;
    if (saved->error.status != KS_OK)
        notify(viewer, "%s", saved->error.message);
    else if (saved->withheld)
        notify(viewer, "There is no reliable match, so %s was not written", path);
    else
        notify(viewer, "Saved %s", path);
    viewer->saved = saved->error.status == KS_OK ? saved : NULL;
    *viewer->saving.target = '\0';
}

ks_status save_screenshot(app *viewer, const char *path)
{
    const canvas *sheet = &viewer->canvas;
    ks_context *context = viewer->call->context;
    char unused[PATH_MAX];
    path = path ? path : new_name("screenshot.png", unused);
    ks_image pixels;
    KS_TRY(ks_image_create(context, (ks_shape){sheet->width, sheet->height, 3, KS_U8}, &pixels));
    glBindFramebuffer(GL_READ_FRAMEBUFFER, sheet->framebuffer);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, sheet->width, sheet->height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data);
    const ks_image upright = {pixels.shape, ks_image_row(&pixels, sheet->height - 1),
                              -pixels.stride};
    const ks_status status = ks_image_write(context, path, &upright);
    ks_image_destroy(&pixels);
    if (status == KS_OK)
        notify(viewer, "Saved %s", path);
    return status;
}

void notify_failure(app *viewer, ks_status status)
{
    if (status != KS_OK)
        notify(viewer, "%s", failure_message(viewer->call));
    *viewer->call->state->message = '\0';
}
