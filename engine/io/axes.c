#include "io/axes.h"
#include "core/context.h"

#include <stdio.h>
#include <string.h>

void ks_axes_add(ks_axes *axes, char name, int size)
{
    const size_t count = strlen(axes->names);
    if (count < KS_MAX_AXES) {
        axes->names[count] = name;
        axes->sizes[count] = size;
    }
}

void ks_axes_add_long(ks_axes *axes, char name, int size)
{
    if (size != 1)
        ks_axes_add(axes, name, size);
}

int64_t ks_axes_count(const ks_axes *axes, const char *letters)
{
    int64_t count = 1;
    for (int i = 0; axes->names[i]; i++)
        if (strchr(letters, axes->names[i]) &&
            __builtin_mul_overflow(count, axes->sizes[i], &count))
            return INT64_MAX;
    return count;
}

int ks_axes_index(const ks_axes *axes, int time, int slice, int band)
{
    int index = 0;
    for (int i = (int)strlen(axes->names) - 1, step = 1; i >= 0; i--) {
        const char name = axes->names[i];
        if (name == 'Y' || name == 'X')
            continue;
        int *rest = name == 'T' ? &time : name == 'Z' ? &slice : &band;
        index += *rest % axes->sizes[i] * step;
        *rest /= axes->sizes[i];
        step *= axes->sizes[i];
    }
    return index;
}

ks_status ks_axes_given(ks_context *context, char names[KS_MAX_AXES + 1])
{
    static const char letters[] = "TZCYXStzcyxs";
    const char *given = context->options.axes;
    memset(names, 0, KS_MAX_AXES + 1);
    unsigned seen = 0;
    bool sound = true;
    for (int i = 0; given && given[i] && sound; i++) {
        const char *letter = strchr(letters, given[i]);
        const int kind = letter ? (int)(letter - letters) % (KS_AXES + 1) : 0;
        sound = letter && !(seen >> kind & 1);
        seen |= 1U << kind;
        names[i] = "TZCYXC"[kind];
    }
    if (!given || (sound && strchr(names, 'Y') && strchr(names, 'X')))
        return KS_OK;
    return ks_fail(context, KS_ERROR_OPTION,
                   "axes must have Y and X, and may have T, Z, C and S, each once; not '%s'",
                   given);
}

ks_axes_text ks_axes_describe(const ks_axes *axes)
{
    ks_axes_text described;
    char *end = stpcpy(described.text, axes->names);
    for (int i = 0; axes->names[i]; i++)
        end += sprintf(end, "%s%d", i ? ", " : " (", axes->sizes[i]);
    stpcpy(end, ")");
    return described;
}
