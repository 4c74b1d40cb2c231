#include "io/note.h"
#include "io/files.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".kasane-note"
#define KEY "crc32="

enum {
    KEY_SIZE = 16
};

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

typedef struct note_name {
    char text[PATH_MAX + sizeof SUFFIX];
} note_name;

static note_name name_beside(const char *path)
{
    note_name name;
    snprintf(name.text, sizeof name.text, "%s" SUFFIX, path);
    return name;
}

/* The start of the line whose note is of this file. */
static void fingerprint(FILE *file, char key[KEY_SIZE])
{
    uint8_t block[1 << 16];
    uint32_t crc = 0;
    ssize_t size;
    for (off_t offset = 0; (size = pread(fileno(file), block, sizeof block, offset)) > 0;
         offset += size)
        crc = crc32_gzip_refl(crc, block, size);
    snprintf(key, KEY_SIZE, KEY "%08" PRIx32 " ", crc);
}

/* A line without a checksum, as in older files, suits any file. */
static const char *find_line(const char *text, FILE *file)
{
    char key[KEY_SIZE];
    fingerprint(file, key);
    for (; *text; text += strspn(text, "\r\n")) {
        if (strncmp(text, KEY, strlen(KEY)) != 0)
            return text;
        if (strncmp(text, key, strlen(key)) == 0)
            return text + strlen(key);
        text += strcspn(text, "\r\n");
    }
    return KS_NOTE_OUTDATED;
}

ks_status ks_note_read_beside(ks_context *context, const char *path, FILE *file,
                              char note[KS_NOTE_SIZE])
{
    const note_name name = name_beside(path);
    char *text = NULL;
    if (access(name.text, F_OK) == 0)
        KS_TRY(ks_read_text(context, name.text, 1 << 10, &text));
    ks_note_copy(note, text && *text ? find_line(text, file) : NULL);
    ks_free(text);
    return KS_OK;
}

static ks_status read_earlier(ks_context *context, const char *path, char note[KS_NOTE_SIZE])
{
    FILE *file = ks_is_regular_file(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return KS_OK;
    const ks_status status = ks_note_read_beside(context, path, file, note);
    fclose(file);
    return status == KS_ERROR_MEMORY ? status : KS_OK;
}

static ks_status write_lines(ks_context *context, const char *path, const char *key,
                             const char *note, const char *earlier)
{
    ks_output *output;
    KS_TRY(ks_output_open(context, name_beside(path).text, &output));
    fprintf(ks_output_stream(output), *earlier ? "%s%s\n%s\n" : "%s%s\n", key, note, earlier);
    return ks_output_close(output, KS_OK);
}

/* Two files cannot be replaced at once. Until the new one is in place, the note has a line for it
 * and one for the earlier, so that a kill leaves either with its own. */
ks_status ks_note_close_output(ks_context *context, const char *path, const char *note,
                               ks_output *output)
{
    const note_name name = name_beside(path);
    if (!*note && access(name.text, F_OK) != 0)
        return ks_output_close(output, KS_OK);
    char key[KEY_SIZE];
    char earlier[KS_NOTE_SIZE] = "";
    ks_status status = fflush(ks_output_stream(output)) == 0
                           ? read_earlier(context, path, earlier)
                           : ks_fail_system(context, "write", path);
    fingerprint(ks_output_stream(output), key);
    if (status == KS_OK)
        status = write_lines(context, path, key, note, earlier);
    KS_TRY(ks_output_close(output, status));
    if (!*note)
        unlink(name.text);
    return *note && *earlier ? write_lines(context, path, key, note, "") : KS_OK;
}
