/* What a file of coefficients says of itself, so that its inverse needs no options:
 *
 *     kasane dwt wavelet=db4 levels=3 border=periodic type=uint8 along=ZYX stationary=true
 *
 * A filter bank is too long for it, so that has a checksum in place of the wavelet. */
#include "io/stack/stack.h"
#include "ops/wavelet/dwt.h"
#include "ops/wavelet/dwtn.h"

#include <math.h>
#include <string.h>

#define BANK_KEY " filters="

enum {
    NOTED_OPTIONS = 3, /* the first rows of the table: those that decide the coefficients */
    VALUE_SIZE = 16,
};

static bool is_of_transform(const char *note)
{
    return note && strncmp(note, KS_DWT_NOTE, strlen(KS_DWT_NOTE)) == 0;
}

static void describe_bank(const ks_filter_bank *bank, char text[VALUE_SIZE])
{
    uint64_t hash = KS_HASH_SEED;
    for (int i = 0; i < 4 * bank->taps; i++) {
        const double tap = (i % 4 < 2 ? bank->analysis : bank->synthesis)[i % 2][i / 4];
        const int64_t millionths = llround(tap * 1e6);
        hash = ks_hash(hash, &millionths, sizeof millionths);
    }
    snprintf(text, VALUE_SIZE, "%08x", (unsigned)hash);
}

static void add_entry(char note[KS_NOTE_SIZE], const char *name, const char *value)
{
    const size_t length = strlen(note);
    snprintf(note + length, KS_NOTE_SIZE - length, " %s=%s", name, value);
}

void ks_make_note(const ks_dwt_options *options, int type, ks_stack_shape image,
                  const ks_axes_options *axes, const ks_filter_bank *bank, const char *mask,
                  char note[KS_NOTE_SIZE])
{
    char value[VALUE_SIZE];
    snprintf(note, KS_NOTE_SIZE, KS_DWT_NOTE);
    for (int i = bank != NULL; i < NOTED_OPTIONS; i++) {
        const ks_option *row = &ks_dwt_option_table.options[i];
        ks_option_describe_value(row, options, value, sizeof value);
        add_entry(note, row->name, value);
    }
    if (type != KS_AUTO)
        add_entry(note, "type", ks_type_name(type));
    if (ks_stack_is_colour(image))
        add_entry(note, "as", ks_stack_has_alpha(image) ? "rgba" : "rgb");
    else if (ks_stack_has_alpha(image))
        add_entry(note, "as", "alpha");
    if (axes && axes->along)
        add_entry(note, "along", axes->along);
    if (axes && axes->stationary)
        add_entry(note, "stationary", "true");
    if (mask)
        add_entry(note, "mask", mask);
    if (bank) {
        describe_bank(bank, value);
        add_entry(note, "filters", value);
    }
}

ks_meaning ks_noted_meaning(const ks_stack *file, ks_shape part)
{
    const char *entry = file && is_of_transform(file->note) ? strstr(file->note, " as=") : NULL;
    char kind[VALUE_SIZE];
    if (!entry || part.channels != file->shape.bands || sscanf(entry, " as=%15s", kind) != 1)
        return part.meaning;
    const ks_meaning noted = ks_meaning_of(strcmp(kind, "alpha") != 0, strcmp(kind, "rgb") != 0);
    return ks_meaning_overruled(noted, file->context->options.meaning);
}

ks_status ks_check_noted_options(ks_context *context, const char *note,
                                 const ks_dwt_options *resolved)
{
    if (!is_of_transform(note))
        return KS_OK;
    for (int i = 0; i < NOTED_OPTIONS; i++) {
        const ks_option *row = &ks_dwt_option_table.options[i];
        const char *entry = strstr(note, row->name);
        char given[VALUE_SIZE];
        char noted[VALUE_SIZE];
        ks_option_describe_value(row, resolved, given, sizeof given);
        if (entry && sscanf(entry, "%*[a-z]=%15s", noted) == 1 && strcmp(noted, "auto") != 0 &&
            strcmp(noted, given) != 0)
            return ks_fail(context, KS_ERROR_OPTION,
                           "the coefficients were made with %s=%s, not %s", row->name, noted,
                           given);
    }
    return KS_OK;
}

ks_status ks_check_noted_bank(ks_context *context, const char *note, const ks_filter_bank *bank)
{
    if (!is_of_transform(note))
        return KS_OK;
    const char *noted = strstr(note, BANK_KEY);
    char given[VALUE_SIZE] = "";
    if (bank)
        describe_bank(bank, given);
    if (strcmp(noted ? noted + strlen(BANK_KEY) : "", given) == 0)
        return KS_OK;
    return ks_fail(context, KS_ERROR_OPTION, "the coefficients were made with %s",
                   !noted ? "a wavelet: leave --filters out"
                   : bank ? "another filter bank"
                          : "a filter bank: give its file as --filters");
}
