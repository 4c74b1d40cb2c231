#include "cli/wavelet/note.h"

#include <kasane/stack.h>

#include <string.h>

enum {
    NOTED_OPTIONS = 3, /* the first rows of the table: those that decide the coefficients */
    VALUE_SIZE = 16,
};

bool is_image_transform(const ks_axes_options *axes)
{
    return ks_axes_along(axes) == (1u << KS_AXIS_Y | 1u << KS_AXIS_X) && !axes->stationary &&
           !axes->filters;
}

ks_status check_filters_flag(invocation *call)
{
    if (was_given(call, "filters") && was_given(call, "wavelet"))
        return fail(call, KS_ERROR_OPTION, "give --wavelet or --filters, not both");
    return KS_OK;
}

/* The operation itself reads the checksums of a filter bank and a mask, and the channels. */
static ks_status read_note(invocation *call, char *note, transform_options options, ks_type *type)
{
    char *rest = note + strlen(KS_DWT_NOTE);
    *options.axes = (ks_axes_options){.filters = options.axes->filters};
    for (char *name; (name = strtok_r(rest, " =", &rest));) {
        const char *value = strtok_r(rest, " ", &rest);
        value = value ? value : "";
        if (strcmp(name, "type") == 0) {
            for (ks_type known = KS_U8; known <= KS_F64; known++)
                *type = strcmp(value, ks_type_name(known)) == 0 ? known : *type;
        } else if (strcmp(name, "filters") == 0) {
            if (!options.axes->filters)
                return fail(call, KS_ERROR_OPTION,
                            "%s was made with a filter bank: give its file as --filters",
                            call->operands[0]);
        } else if (strcmp(name, "mask") != 0 && strcmp(name, "as") != 0 &&
                   ks_options_set(call->context, &ks_axes_option_table, options.axes, name,
                                  value) &&
                   ks_options_set(call->context, &ks_dwt_option_table, options.dwt, name, value)) {
            return fail(call, KS_ERROR_FORMAT, "%s: its note is damaged: %s", call->operands[0],
                        ks_context_message(call->context));
        }
    }
    return KS_OK;
}

static void warn_of_assumptions(invocation *call, const ks_dwt_options *options)
{
    char assumed[NOTED_OPTIONS][VALUE_SIZE];
    for (int i = 0; i < NOTED_OPTIONS; i++)
        ks_option_describe_value(&ks_dwt_option_table.options[i], options, assumed[i], VALUE_SIZE);
    warn(call, "%s does not say how it was made; assuming wavelet=%s levels=%s border=%s",
         call->operands[0], assumed[0], assumed[1], assumed[2]);
}

static ks_status contradict(invocation *call, const char *flag, const char *noted,
                            const char *given)
{
    return fail(call, KS_ERROR_OPTION, "%s was made with --%s %s, not %s; leave the flag out",
                call->operands[0], flag, noted, given);
}

static ks_status compare(invocation *call, const ks_option *row, const void *noted_values,
                         const void *flags)
{
    char given[VALUE_SIZE];
    char noted[VALUE_SIZE];
    ks_option_describe_value(row, flags, given, sizeof given);
    ks_option_describe_value(row, noted_values, noted, sizeof noted);
    if (was_given(call, row->name) && strcmp(given, "auto") != 0 && strcmp(given, noted) != 0)
        return contradict(call, row->name, noted, given);
    return KS_OK;
}

ks_status follow_note(invocation *call, char *note, ks_shape shape, transform_options options,
                      ks_type *type)
{
    const bool is_spelt =
        (was_given(call, "wavelet") || was_given(call, "filters")) && was_given(call, "levels");
    if (strcmp(note, KS_NOTE_OUTDATED) == 0 && !is_spelt)
        return fail(
            call, KS_ERROR_FORMAT,
            "%s has changed since its note was written; give --wavelet, --levels and --border",
            call->operands[0]);
    const ks_dwt_options flags = *options.dwt;
    const ks_axes_options axes = *options.axes;
    if (strncmp(note, KS_DWT_NOTE, strlen(KS_DWT_NOTE)) != 0) {
        const ks_dwt_options assumed =
            is_image_transform(&axes) ? ks_dwt_resolved(shape, &flags) : flags;
        if (!is_spelt)
            warn_of_assumptions(call, &assumed);
        return KS_OK;
    }
    KS_TRY(read_note(call, note, options, type));
    *options.dwt = ks_dwt_resolved(shape, options.dwt);
    for (int i = 0; i < NOTED_OPTIONS; i++)
        KS_TRY(compare(call, &ks_dwt_option_table.options[i], options.dwt, &flags));
    if (axes.along && ks_axes_along(&axes) != ks_axes_along(options.axes))
        return contradict(call, "along", options.axes->along ? options.axes->along : "YX",
                          axes.along);
    return compare(call, &ks_axes_option_table.options[1], options.axes, &axes);
}
