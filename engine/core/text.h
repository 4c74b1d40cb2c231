/* Blanks and numbers in text. Numbers have a decimal point whatever the locale of the host program.
 */
#ifndef KS_CORE_TEXT_H
#define KS_CORE_TEXT_H

#include <kasane/extend.h>

/* snprintf in the "C" locale. Its twin, ks_parse_real(), is in <kasane/extend.h>. */
int ks_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The bytes of the space, tab or no-break space that the text starts with; 0 if it does not. */
int ks_blank_length(const char *text);
/* Cuts off the blanks at the end, and returns what follows those at the start. */
char *ks_trim(char *text);

bool ks_word_in(const char *word, const char *words); /* which spaces separate */

#endif
