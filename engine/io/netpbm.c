#include "io/netpbm.h"

#include <stdlib.h>
#include <string.h>

int ks_netpbm_character(ks_reader *reader)
{
    for (bool in_comment = false;;) {
        const int character = getc_unlocked(reader->file);
        if (character == '#' || character == '\n' || character == '\r')
            in_comment = character == '#';
        else if (character == EOF || !(in_comment || ks_is_space(character)))
            return character;
    }
}

ks_status ks_netpbm_word(ks_reader *reader, char word[KS_WORD_SIZE])
{
    int length = 0;
    int character = ks_netpbm_character(reader);
    while (character != EOF && character != '#' && !ks_is_space(character) &&
           length < KS_WORD_SIZE - 1) {
        word[length++] = (char)character;
        character = getc_unlocked(reader->file);
    }
    word[length] = '\0';
    ungetc(character, reader->file);
    if (length == KS_WORD_SIZE - 1)
        return ks_reader_damaged(reader, "a word of its text is too long");
    return length > 0 ? KS_OK : ks_reader_cut_off(reader);
}

ks_status ks_netpbm_number(ks_reader *reader, int64_t *number)
{
    char word[KS_WORD_SIZE];
    *number = 0;
    KS_TRY(ks_netpbm_word(reader, word));
    char *end;
    *number = strtoll(word, &end, 10);
    if (*end || end == word || *number < 0)
        return ks_reader_damaged(reader, "a whole number was expected");
    return KS_OK;
}

ks_status ks_netpbm_begin_samples(ks_reader *reader, size_t size)
{
    FILE *file = reader->file;
    int separator = getc(file);
    if (separator == '#')
        while (separator != '\n' && separator != EOF)
            separator = getc(file);
    /* One byte ends the header. More white space, such as the LF of a CRLF, belongs to the header
     * only if the file is too long for it to be a sample. */
    while (separator != '\n' && reader->size - ftello(file) > (int64_t)size) {
        separator = getc(file);
        if (!ks_is_space(separator)) {
            ungetc(separator, file);
            break;
        }
    }
    return ks_reader_expect(reader, size);
}

ks_status ks_netpbm_end(ks_reader *reader)
{
    if (ks_netpbm_character(reader) != 'P')
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "a %s file of several images cannot be read; save them as files",
                          reader->decoder->name);
}
