/* The text header that PNM and PFM share: words between white space and # comments. */
#ifndef KS_IO_NETPBM_H
#define KS_IO_NETPBM_H

#include "io/reader.h"

enum {
    KS_WORD_SIZE = 64
};

/* These leave the white space after the word unread. */
ks_status ks_netpbm_word(ks_reader *reader, char word[KS_WORD_SIZE]);
ks_status ks_netpbm_number(ks_reader *reader, int64_t *number);

/* The next character that is neither white space nor comment, or EOF. */
int ks_netpbm_character(ks_reader *reader);

/* Steps from the header's last word to the binary samples, which must fill `size` bytes. */
ks_status ks_netpbm_begin_samples(ks_reader *reader, size_t size);

/* Call after the samples. Fails if another image follows them. */
ks_status ks_netpbm_end(ks_reader *reader);

static inline bool ks_is_space(int character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

#endif
