/* Reading a small text file whole. */
#include "core/text_file.h"
#include "core/context.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    READ_BYTES = 16 << 10
};

ks_status ks_fail_system(ks_context *context, const char *verb, const char *path)
{
    return ks_fail(context, KS_ERROR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static ks_status read_stream(ks_context *context, const char *path, FILE *file, size_t most_bytes,
                             char **text)
{
    size_t size = 0;
    do {
        char *grown = ks_grow(context, *text, size + READ_BYTES + 1, 1);
        if (!grown)
            return KS_ERROR_MEMORY;
        *text = grown;
        const size_t added = fread(grown + size, 1, READ_BYTES, file);
        if (ferror(file))
            return ks_fail_system(context, "read", path);
        if (memchr(grown + size, '\0', added))
            return ks_fail(context, KS_ERROR_FORMAT, "%s is not UTF-8 text: save it as that", path);
        size += added;
        grown[size] = '\0';
        if (size > most_bytes)
            return ks_fail(context, KS_ERROR_LIMIT, "%s is past the limit of %zu KiB", path,
                           most_bytes >> 10);
    } while (!feof(file));

    const size_t mark = strlen(BYTE_ORDER_MARK);
    if (strncmp(*text, BYTE_ORDER_MARK, mark) == 0)
        memmove(*text, *text + mark, size - mark + 1);
    return KS_OK;
}

ks_status ks_read_text(ks_context *context, const char *path, size_t most_bytes, char **text)
{
    *text = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return ks_fail_system(context, "read", path);
    const ks_status status = read_stream(context, path, file, most_bytes, text);
    fclose(file);
    if (status != KS_OK) {
        ks_free(*text);
        *text = NULL;
    }
    return status;
}

int ks_count_lines(const char *text, const char *end)
{
    int lines = 0;
    for (; text < end; text++)
        lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return lines;
}

ks_status ks_keep_path(ks_context *context, const char *path, char *copy)
{
    if (!path || !*path)
        return ks_fail(context, KS_ERROR_ARGUMENT, "a file name is empty");
    if (snprintf(copy, PATH_MAX, "%s", path) >= PATH_MAX)
        return ks_fail(context, KS_ERROR_IO, "the file name %.40s... is too long", path);
    return KS_OK;
}
