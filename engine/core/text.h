/* Numbers in text, with a decimal point whatever the locale of the host program. */
#ifndef KS_CORE_TEXT_H
#define KS_CORE_TEXT_H

#include <kasane/extend.h>

/* snprintf in the "C" locale. Its twin, ks_parse_real(), is in <kasane/extend.h>. */
int ks_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
