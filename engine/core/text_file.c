/* Reading a small text file whole. */
#include "core/text_file.h"
#include "core/context.h"

#include <errno.h>
#include <iconv.h>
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

static ks_status read_bytes(ks_context *context, const char *path, FILE *file, size_t most_bytes,
                            char **text, size_t *size)
{
    do {
        char *grown = ks_grow(context, *text, *size + READ_BYTES + 1, 1);
        if (!grown)
            return KS_ERROR_MEMORY;
        *text = grown;
        *size += fread(grown + *size, 1, READ_BYTES, file);
        grown[*size] = '\0';
        if (ferror(file))
            return ks_fail_system(context, "read", path);
        if (*size > most_bytes)
            return ks_fail(context, KS_ERROR_LIMIT, "%s is past the limit of %zu KiB", path,
                           most_bytes >> 10);
    } while (!feof(file));
    return KS_OK;
}

static ks_status decode_utf16(ks_context *context, const char *path, char **text, size_t *size)
{
    size_t capacity = *size / 2 * 3;
    char *decoded = ks_alloc_zeroed(context, capacity + 1, 1);
    if (!decoded)
        return KS_ERROR_MEMORY;
    char *from = *text;
    char *to = decoded;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    const bool whole = iconv(decoder, &from, size, &to, &capacity) != (size_t)-1;
    iconv_close(decoder);
    ks_free(*text);
    *text = decoded;
    *size = (size_t)(to - decoded);
    return whole ? KS_OK : ks_fail(context, KS_ERROR_FORMAT, "%s is cut off, or not UTF-16", path);
}

static bool starts(const char *text, const char *mark)
{
    return strncmp(text, mark, strlen(mark)) == 0;
}

static ks_status read_stream(ks_context *context, const char *path, FILE *file, size_t most_bytes,
                             char **text)
{
    size_t size = 0;
    KS_TRY(read_bytes(context, path, file, most_bytes, text, &size));
    if (starts(*text, "\xff\xfe") || starts(*text, "\xfe\xff"))
        KS_TRY(decode_utf16(context, path, text, &size));
    if (strlen(*text) < size)
        return ks_fail(context, KS_ERROR_FORMAT, "%s is not UTF-8 text: save it as that", path);
    const size_t mark = strlen(BYTE_ORDER_MARK);
    if (starts(*text, BYTE_ORDER_MARK))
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

bool ks_is_utf8(const char *text)
{
    char *rest = (char *)text;
    char copy[PATH_MAX];
    char *end = copy;
    iconv_t checker = iconv_open("UTF-8", "UTF-8");
    const size_t result = iconv(checker, &rest, &(size_t){strlen(text)}, &end, &(size_t){PATH_MAX});
    const bool valid = result != (size_t)-1 || (errno != EILSEQ && errno != EINVAL);
    iconv_close(checker);
    return valid;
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
