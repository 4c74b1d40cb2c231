#include "core/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* Switches this thread to the "C" locale, and returns the one to give back to restore(). */
static locale_t use_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void restore(locale_t previous)
{
    freelocale(uselocale(previous));
}

double ks_parse_real(const char *text, char **end)
{
    locale_t previous = use_c_locale();
    const double value = strtod(text, end);
    restore(previous);
    return value;
}

int ks_format(char *text, size_t size, const char *format, ...)
{
    locale_t previous = use_c_locale();
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(text, size, format, values);
    va_end(values);
    restore(previous);
    return length;
}

int ks_blank_length(const char *text)
{
    return *text == ' ' || *text == '\t' ? 1 : strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

char *ks_trim(char *text)
{
    while (ks_blank_length(text))
        text += ks_blank_length(text);
    char *end = text;
    for (char *c = text; *c;) {
        const int blank = ks_blank_length(c);
        c += blank ? blank : 1;
        end = blank ? end : c;
    }
    *end = '\0';
    return text;
}

bool ks_word_in(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (; *words; words += strspn(words, " ")) {
        const size_t span = strcspn(words, " ");
        if (span == length && strncmp(words, word, length) == 0)
            return true;
        words += span;
    }
    return false;
}
