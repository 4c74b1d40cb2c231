#include "cli/wavelet/note.h"

#include <string.h>

#define OPENING "kasane dwt"

enum {
    NOTED_OPTIONS = 3, /* the first rows of the table: those that decide the coefficients */
    VALUE_SIZE = 16,
};

/* Spells out what `auto` stands for, so that a note outlasts a change of the defaults. */
static ks_dwt_options resolved(ks_dwt_options options, const ks_shape *image)
{
    if (image)
        options.levels = ks_dwt_levels(*image, &options);
    if (options.border == KS_DWT_BORDER_AUTO)
        options.border =
            options.wavelet < KS_WAVELET_HAAR ? KS_DWT_BORDER_MIRROR : KS_DWT_BORDER_PERIODIC;
    return options;
}

void make_note(const ks_dwt_options *options, const ks_shape *image, char note[KS_NOTE_SIZE])
{
    const ks_dwt_options made = resolved(*options, image);
    int length = snprintf(note, KS_NOTE_SIZE, OPENING);
    for (int i = 0; i < NOTED_OPTIONS; i++) {
        const ks_option *row = &ks_dwt_option_table.options[i];
        char value[VALUE_SIZE];
        ks_option_describe_value(row, &made, value, sizeof value);
        length += snprintf(note + length, KS_NOTE_SIZE - length, " %s=%s", row->name, value);
    }
    if (image)
        snprintf(note + length, KS_NOTE_SIZE - length, " type=%s", ks_type_name(image->type));
}

static ks_status read_note(invocation *call, char *note, ks_dwt_options *options, ks_type *type)
{
    char *rest = note + strlen(OPENING);
    for (char *name; (name = strtok_r(rest, " =", &rest));) {
        const char *value = strtok_r(rest, " ", &rest);
        value = value ? value : "";
        if (strcmp(name, "type") == 0) {
            for (ks_type known = KS_U8; known <= KS_F64; known++)
                *type = strcmp(value, ks_type_name(known)) == 0 ? known : *type;
        } else if (ks_options_set(call->context, &ks_dwt_option_table, options, name, value)) {
            return fail(call, KS_ERROR_FORMAT, "%s: its note is damaged: %s", call->operands[0],
                        ks_context_message(call->context));
        }
    }
    return KS_OK;
}

static void warn_of_assumptions(invocation *call, ks_shape shape, const ks_dwt_options *options)
{
    char assumed[KS_NOTE_SIZE];
    ks_dwt_options spelled = resolved(*options, &shape);
    make_note(&spelled, NULL, assumed);
    if (!was_given(call, "wavelet") || !was_given(call, "levels"))
        warn(call, "%s does not say how it was made; assuming%s", call->operands[0],
             assumed + strlen(OPENING));
}

ks_status follow_note(invocation *call, char *note, ks_shape shape, ks_dwt_options *options,
                      ks_type *type)
{
    if (strcmp(note, KS_NOTE_OUTDATED) == 0 &&
        !(was_given(call, "wavelet") && was_given(call, "levels")))
        return fail(
            call, KS_ERROR_FORMAT,
            "%s has changed since its note was written; give --wavelet, --levels and --border",
            call->operands[0]);
    if (strncmp(note, OPENING, strlen(OPENING)) != 0) {
        warn_of_assumptions(call, shape, options);
        return KS_OK;
    }
    const ks_dwt_options flags = *options;
    KS_TRY(read_note(call, note, options, type));
    *options = resolved(*options, &shape);
    for (int i = 0; i < NOTED_OPTIONS; i++) {
        const ks_option *row = &ks_dwt_option_table.options[i];
        char given[VALUE_SIZE];
        char noted[VALUE_SIZE];
        ks_option_describe_value(row, &flags, given, sizeof given);
        ks_option_describe_value(row, options, noted, sizeof noted);
        if (was_given(call, row->name) && strcmp(given, "auto") != 0 && strcmp(given, noted) != 0)
            return fail(call, KS_ERROR_OPTION,
                        "%s was made with --%s %s, not %s; leave the flag out", call->operands[0],
                        row->name, noted, given);
    }
    return KS_OK;
}
