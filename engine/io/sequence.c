#include "io/sequence.h"
#include "io/files.h"

#include <kasane/io.h>

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIGITS = 20
};

/* The length of the %d or %0Nd that starts `text`, or 0. A width without its zero is left out: it
 * would make a pattern of "my%20dog.png". */
static size_t parse_placeholder(const char *text, int *digits)
{
    const size_t width = text[1] == '0' ? strspn(text + 1, "0123456789") : 0;
    const long value = width ? strtol(text + 1, NULL, 10) : 0;
    if (text[1 + width] != 'd' || value > MAX_DIGITS)
        return 0;
    *digits = (int)value;
    return width + 2;
}

/* As in "50%done" or "50 %done". */
static bool follows_number(const char *name, const char *sign)
{
    sign -= sign > name && sign[-1] == ' ';
    return sign > name && isdigit((unsigned char)sign[-1]);
}

bool ks_sequence_parse(const char *path, ks_sequence *sequence)
{
    if (!path || strlen(path) + MAX_DIGITS >= PATH_MAX)
        return false;
    const char *next = basename(path);
    int length = (int)(next - path);
    memcpy(sequence->around, path, length);
    int placeholders = 0;
    while (*next) {
        const size_t size = *next == '%' ? parse_placeholder(next, &sequence->digits) : 0;
        const bool in_word = size == 2 && isalpha((unsigned char)next[size]);
        if (size > 0 && !(in_word && follows_number(basename(path), next))) {
            sequence->in_word = in_word;
            sequence->number_at = length;
            placeholders++;
            next += size;
        } else {
            sequence->around[length++] = *next;
            next += next[0] == '%' && next[1] == '%' ? 2 : 1;
        }
    }
    sequence->around[length] = '\0';
    return placeholders == 1;
}

void ks_sequence_name(const ks_sequence *sequence, int number, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%.*s%0*d%s", sequence->number_at, sequence->around, sequence->digits,
             number, sequence->around + sequence->number_at);
}

/* The number of the file with this name, or -1 if it is not one of the sequence. */
static int number_of(const ks_sequence *sequence, const char *name)
{
    const size_t before = sequence->number_at - ks_folder_length(sequence->around);
    const size_t after = strlen(sequence->around + sequence->number_at);
    const size_t length = strlen(name);
    if (length <= before + after)
        return -1;
    char text[NAME_MAX + 1];
    snprintf(text, sizeof text, "%.*s", (int)(length - before - after), name + before);
    const long number = strtol(text, NULL, 10);
    if (number < 0 || number > INT_MAX - KS_MAX_FRAMES)
        return -1;
    char path[PATH_MAX];
    ks_sequence_name(sequence, (int)number, path);
    return strcmp(basename(path), name) == 0 ? (int)number : -1;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static ks_status list_numbers(ks_context *context, const ks_sequence *sequence, DIR *folder,
                              int **numbers, int *count)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int number = number_of(sequence, entry->d_name);
        if (number < 0)
            continue;
        if (*count == KS_MAX_FRAMES)
            return ks_fail(context, KS_ERROR_LIMIT, "the sequence is past the limit of %d frames",
                           KS_MAX_FRAMES);
        int *grown = ks_grow(context, *numbers, *count + 1, sizeof *grown);
        if (!grown)
            return KS_ERROR_MEMORY;
        grown[(*count)++] = number;
        *numbers = grown;
    }
    if (*numbers)
        qsort(*numbers, *count, sizeof **numbers, compare_numbers);
    return KS_OK;
}

ks_status ks_sequence_find(ks_context *context, const ks_sequence *sequence, int **numbers,
                           int *count)
{
    *numbers = NULL;
    *count = 0;
    char path[PATH_MAX];
    ks_folder_of(sequence->around, path);
    DIR *folder = opendir(path);
    if (!folder)
        return ks_fail_system(context, "read", path);
    const ks_status status = list_numbers(context, sequence, folder, numbers, count);
    closedir(folder);
    return status;
}
