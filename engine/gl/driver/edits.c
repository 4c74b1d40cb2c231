/* Shaders from a folder that someone is editing. */
#include "core/text_file.h"
#include "gl/driver/driver.h"

#include <kasane/inspect.h>

#include <string.h>
#include <unistd.h>

enum {
    LARGEST_SHADER = 1 << 20
};

ks_status ks_context_reload_shaders(ks_context *context, const char *folder)
{
    if (access(folder, R_OK | X_OK) != 0)
        return ks_fail_system(context, "read", folder);
    KS_TRY(ks_gl_open(context, false));
    ks_gl_edits *edits = &context->gl->edits;
    KS_TRY(ks_keep_path(context, folder, edits->folder));
    edits->edition++;
    *edits->error = '\0';
    return KS_OK;
}

const char *ks_context_shader_error(const ks_context *context)
{
    return context->gl && *context->gl->edits.error ? context->gl->edits.error : NULL;
}

ks_status ks_gl_read_edited(ks_context *context, const char *name, size_t length, char **text)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s", context->gl->edits.folder, (int)length, name);
    return ks_read_text(context, path, LARGEST_SHADER, text);
}

void ks_gl_note_broken_edit(ks_context *context)
{
    ks_gl_edits *edits = &context->gl->edits;
    if (!*edits->error)
        memcpy(edits->error, context->message, sizeof edits->error);
}
