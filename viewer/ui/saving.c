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
    char *operands[MAX_OPERANDS];
    for (int i = 0; i < chosen->operand_count; i++)
        operands[i] = chosen->operands[i];
    invocation call = *viewer->call;
    call.operands = operands;
    call.operand_count = chosen->operand_count;
    call.output = path;
    ks_format_info format;
    KS_TRY(check_outputs(&call));
    return ks_output_format(call.context, path, &format);
}

ks_status save_result(app *viewer, const char *path)
{
    const result *made = shown_result(viewer);
    char unused[PATH_MAX];
    if (!made || viewer->trouble.status != KS_OK)
        return fail(viewer->call, KS_ERROR_ARGUMENT, "these settings have no result to save");
    path = path ? path : new_name(made->mode->usual_output, unused);
    KS_TRY(check_target(viewer, path));
    viewer->call->origin = (ks_origin){0};
    KS_TRY(made->mode->save(viewer->call, made, path));
    notify(viewer, "Saved %s", path);
    return KS_OK;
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
