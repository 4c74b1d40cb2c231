/* Filter banks: those of the biorthogonal and the orthogonal families, and the caller's own. */
#include "core/context.h"
#include "core/text.h"
#include "ops/wavelet/families.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define ROUNDING 1e-5 /* of taps that were printed with a few decimals */

enum {
    MOST_FILE_BYTES = 1 << 16
};

typedef struct polynomial {
    int length;
    double at[KS_MAX_TAPS];
} polynomial;

static polynomial product(polynomial a, polynomial b)
{
    polynomial c = {a.length + b.length - 1};
    for (int i = 0; i < a.length; i++)
        for (int j = 0; j < b.length; j++)
            c.at[i + j] += a.at[i] * b.at[j];
    return c;
}

/* The taps of sqrt(2) cos^zeros(w / 2) q(sin^2(w / 2)), about the tap `middle`, or for an even
 * length about the middle of the bank. */
static void symmetric_filter(int zeros, polynomial q, int middle, int taps, double filter[])
{
    polynomial h = {1, {q.at[q.length - 1]}};
    for (int k = q.length - 2; k >= 0; k--) {
        h = product(h, (polynomial){3, {-0.25, 0.5, -0.25}});
        h.at[h.length / 2] += q.at[k];
    }
    for (int i = 0; i < zeros; i++)
        h = product(h, (polynomial){2, {0.5, 0.5}});
    for (int j = 0; j < h.length; j++)
        filter[(h.length % 2 ? middle : taps / 2) - h.length / 2 + j] = M_SQRT2 * h.at[j];
}

/* Cohen, Daubechies and Feauveau, "Biorthogonal Bases of Compactly Supported Wavelets": with 2n
 * zeros between them, the two low-pass filters share out the factors of the sum of
 * (n - 1 + k choose k) y^k for k < n. */
static void derive_low_passes(const ks_wavelet_family *family, ks_filter_bank *bank)
{
    const int n = (family->zeros[0] + family->zeros[1]) / 2;
    const double *given = family->factor;
    const polynomial factor = {1 + (given[0] != 0) + (given[1] != 0), {1, given[0], given[1]}};
    polynomial quotient = {n - factor.length + 1};
    double binomial = 1;
    for (int k = 0; k < quotient.length; k++) {
        quotient.at[k] = binomial;
        for (int j = 1; j < factor.length && j <= k; j++)
            quotient.at[k] -= factor.at[j] * quotient.at[k - j];
        binomial = binomial * (n + k) / (k + 1);
    }
    const polynomial shares[] = {factor, quotient};
    const int analysed = !family->reversed;
    symmetric_filter(family->zeros[analysed], shares[analysed], bank->taps / 2, bank->taps,
                     bank->analysis[0]);
    symmetric_filter(family->zeros[!analysed], shares[!analysed], bank->taps / 2 - 1, bank->taps,
                     bank->synthesis[0]);
}

static void lift(const ks_wavelet_family *family, int step, double line[], int length)
{
    for (int i = 2 - (step + 1) % 2; i < length - 1; i += 2)
        line[i] -= family->lifts[step] * (line[i - 1] + line[i + 1]);
}

/* A synthesis filter is what undoing the lifting steps makes of one coefficient. */
static void unlift(const ks_wavelet_family *family, ks_filter_bank *bank)
{
    enum {
        MIDDLE = 2 * KS_MAX_LIFTS
    };
    for (int band = 0; band < 2; band++) {
        double line[2 * MIDDLE] = {0};
        line[MIDDLE + band] = band ? 1 / family->scale : family->scale;
        for (int step = family->lift_count - 1; step >= 0; step--)
            lift(family, step, line, KS_COUNT(line));
        for (int j = 0; j < bank->taps; j++) {
            bank->synthesis[band][j] = line[MIDDLE - family->lift_count + j];
            bank->analysis[!band][j] = (j % 2 == band ? 1 : -1) * bank->synthesis[band][j];
        }
    }
}

ks_filter_bank ks_wavelet_bank(ks_wavelet wavelet)
{
    if ((unsigned)wavelet >= KS_WAVELET_COUNT)
        return (ks_filter_bank){0};
    const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
    ks_filter_bank bank = {family->lift_count ? 2 * family->lift_count + 2 : family->length};
    if (family->lift_count) {
        unlift(family, &bank);
        return bank;
    }
    if (!family->low_pass)
        derive_low_passes(family, &bank);
    for (int j = 0; family->low_pass && j < bank.taps; j++)
        bank.analysis[0][j] = bank.synthesis[0][bank.taps - 1 - j] = family->low_pass[j];
    for (int j = 0; j < bank.taps; j++) {
        bank.analysis[1][j] = (j % 2 ? 1 : -1) * bank.synthesis[0][j];
        bank.synthesis[1][j] = (j % 2 ? -1 : 1) * bank.analysis[0][j];
    }
    return bank;
}

ks_status ks_check_bank(ks_context *context, const ks_filter_bank *bank)
{
    if (bank->taps < 2 || bank->taps > KS_MAX_BANK_TAPS || bank->taps % 2)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a filter has an even number of taps from 2 to %d, not %d", KS_MAX_BANK_TAPS,
                       bank->taps);
    for (int i = 0; i < 4; i++) {
        const double *filter = i < 2 ? bank->analysis[i] : bank->synthesis[i - 2];
        double size = 0;
        for (int j = 0; j < bank->taps; j++)
            size += fabs(filter[j]);
        if (!isfinite(size) || size == 0)
            return ks_fail(context, KS_ERROR_ARGUMENT,
                           "filter %d of the bank is all zero, or not finite", i + 1);
    }
    return KS_OK;
}

ks_status ks_check_mirror(ks_context *context, const ks_filter_bank *bank, const char *name)
{
    for (int band = 0; band < 2; band++) {
        for (int j = 0; j < bank->taps; j++) {
            const int twin = bank->taps - 2 * band - j;
            const double *filter = bank->analysis[band];
            if (fabs(filter[j] - (twin >= 0 && twin < bank->taps ? filter[twin] : 0)) > ROUNDING)
                return ks_fail(context, KS_ERROR_OPTION,
                               "%s is not symmetric about a sample, so a mirrored border would not "
                               "invert: use periodic",
                               name);
        }
    }
    return KS_OK;
}

/* What comes back of an even sample, and of an odd one, must be that sample alone. */
void ks_warn_unless_bank_inverts(ks_context *context, const ks_filter_bank *bank)
{
    double responses[2][2 * KS_MAX_BANK_TAPS] = {0};
    for (int band = 0; band < 2; band++)
        for (int i = 0; i < bank->taps; i++)
            for (int j = 0; j < bank->taps; j++)
                responses[i % 2][i + j] += bank->analysis[band][i] * bank->synthesis[band][j];
    double error = 0;
    for (int i = 0; i < 4 * bank->taps; i++)
        error = fmax(error, fabs(responses[i % 2][i / 2] - (i / 2 == bank->taps - 1)));
    if (error > ROUNDING)
        ks_log(context, KS_LOG_WARNING,
               "the filter bank does not reconstruct: a sample of 1 comes back off by %.2g", error);
}

/* Where something else separates the numbers, a comma between digits is a decimal mark. */
static void replace_decimal_commas(char *line)
{
    bool is_separated = false;
    for (const char *c = line; *c && c[1]; c++)
        is_separated |=
            isdigit((uint8_t)*c) && strchr(" \t;\"", c[1]) && strpbrk(c + 1, "0123456789");
    if (!is_separated || strchr(line, '.'))
        return;
    for (char *c = line + 1; *c; c++)
        if (*c == ',' && isdigit((uint8_t)c[-1]) && isdigit((uint8_t)c[1]))
            *c = '.';
}

/* Returns how many there are, or -1 if the line has anything else. */
static int parse_taps(char *line, double filter[])
{
    int count = 0;
    replace_decimal_commas(line);
    for (char *word, *end; (word = strtok_r(line, " \t,;[]()\"", &line)); count++) {
        const double tap = ks_parse_real(word, &end);
        if (*end || count == KS_MAX_BANK_TAPS)
            return -1;
        filter[count] = tap;
    }
    return count;
}

static ks_status parse_bank(ks_context *context, const char *path, char *text, ks_filter_bank *bank)
{
    double *filters[] = {bank->analysis[0], bank->analysis[1], bank->synthesis[0],
                         bank->synthesis[1], (double[KS_MAX_BANK_TAPS]){0}};
    int found = 0;
    for (char *line; found <= 4 && (line = strtok_r(text, "\r\n", &text));) {
        line[strcspn(line, "#")] = '\0';
        const int taps = parse_taps(line, filters[found]);
        if (taps < 0 || (taps && found && taps != bank->taps))
            return ks_fail(context, KS_ERROR_FORMAT,
                           "%s: filter %d must be up to %d numbers, as many as the others", path,
                           found + 1, KS_MAX_BANK_TAPS);
        bank->taps = taps ? taps : bank->taps;
        found += taps > 0;
    }
    if (found != 4)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s must have four lines: the low and high analysis filters, and then those "
                       "of synthesis",
                       path);
    bank->taps += bank->taps % 2;
    return ks_check_bank(context, bank);
}

ks_status ks_filter_bank_read(ks_context *context, const char *path, ks_filter_bank *bank)
{
    char *text;
    *bank = (ks_filter_bank){0};
    KS_TRY(ks_read_text(context, path, MOST_FILE_BYTES, &text));
    const ks_status status = parse_bank(context, path, text, bank);
    ks_free(text);
    return status;
}
