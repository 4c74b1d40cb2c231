/* The error for a name that does not exist, with the nearest one that does. */
#include "lang/syntax/syntax.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 63
};

/* The edit distance without regard to case, in which a swap of two neighbours is one edit. */
static int edits_between(const char *a, const char *b)
{
    const int rows = (int)strnlen(a, LONGEST_NAME);
    const int columns = (int)strnlen(b, LONGEST_NAME);
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            int least = i + j;
            if (i && j)
                least = ks_min(ks_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                               edits[i - 1][j - 1] + (tolower(a[i - 1]) != tolower(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = ks_min(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[rows][columns];
}

void ks_offer_name(unknown_name *unknown, const char *candidate)
{
    if (!isalpha(*candidate) || strcmp(candidate, unknown->name) == 0)
        return;
    const int distance = edits_between(unknown->name, candidate);
    if (!unknown->nearest || distance < unknown->distance) {
        unknown->nearest = candidate;
        unknown->distance = distance;
    }
}

void ks_report_unknown(ir_unit *unit, unknown_name *unknown, const syntax *functions,
                       const char *what)
{
    for (int i = 0; i < functions->items.count; i++)
        ks_offer_name(unknown, ks_child(functions, i)->text);
    for (int i = 0; ks_function_name(i); i++)
        ks_offer_name(unknown, ks_function_name(i));
    ks_unit_error(unit, "unknown %s '%s'; the nearest is '%s'", what, unknown->name,
                  unknown->nearest);
}
