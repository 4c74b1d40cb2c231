#include "io/note.h"

#include <string.h>
#include <unistd.h>

#define SUFFIX ".kasane-note"

bool ks_note_is_ours(const char *text)
{
    static const char opening[] = "kasane ";
    return strncmp(text, opening, sizeof opening - 1) == 0;
}

void ks_note_copy(char note[KS_NOTE_SIZE], const char *text)
{
    text = text ? text + strspn(text, " ") : "";
    size_t length = strcspn(text, "\r\n");
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(note, KS_NOTE_SIZE, "%.*s", (int)length, text);
}

ks_status ks_note_write_beside(ks_context *context, const char *path, const char *note)
{
    char name[PATH_MAX + sizeof SUFFIX];
    snprintf(name, sizeof name, "%s" SUFFIX, path);
    if (!*note) {
        unlink(name);
        return KS_OK;
    }
    ks_output *output;
    KS_TRY(ks_output_open(context, name, &output));
    fprintf(ks_output_stream(output), "%s\n", note);
    return ks_output_close(output, KS_OK);
}

ks_status ks_note_read_beside(ks_context *context, const char *path, char note[KS_NOTE_SIZE])
{
    char name[PATH_MAX + sizeof SUFFIX];
    snprintf(name, sizeof name, "%s" SUFFIX, path);
    char *text = NULL;
    if (access(name, F_OK) == 0)
        KS_TRY(ks_read_text(context, name, 1 << 10, &text));
    ks_note_copy(note, text);
    ks_free(text);
    return KS_OK;
}
