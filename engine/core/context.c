#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name) offsetof(ks_context_options, name)

static const ks_option options[] = {
    {"device", KS_OPTION_CHOICE, FIELD(device),
     .choices = (const char *const[]){"auto", "gl", "cpu", NULL},
     .help = "where to compute; auto moves to a hardware GPU when that pays"},
    {"gpu", KS_OPTION_INTEGER, FIELD(gpu), 0, 63, .automatic = true,
     .help = "which EGL device to use; auto prefers hardware"},
    {"threads", KS_OPTION_INTEGER, FIELD(threads), 1, 1024, .automatic = true,
     .help = "the number of CPU threads"},
    {"max-memory", KS_OPTION_BYTES, FIELD(max_memory),
     .help = "the limit on host and GPU memory together; 0 means no limit"},
    {"profile", KS_OPTION_FLAG, FIELD(profile), .help = "time each pass"},
    {"alpha", KS_OPTION_FLAG, FIELD(meaning.alpha), .automatic = true, .answer = true,
     .help = "whether the last channel is alpha; by default only if the file says so"},
    {"colour", KS_OPTION_FLAG, FIELD(meaning.colour), .automatic = true, .answer = true,
     .help = "whether the first three channels are RGB; by default if the file says so, or if the "
             "samples are uint8"},
    {"channel", KS_OPTION_TEXT, FIELD(channel), KS_CHOICES("N|NAME"),
     .help = "the channel to measure, by name or counted from 0; by default the luma, or the mean "
             "of the channels"},
    {"axes", KS_OPTION_TEXT, FIELD(axes), KS_CHOICES("TZCYX"),
     .help = "the axes of an input that does not name them, the slowest first"},
    {"series", KS_OPTION_INTEGER, FIELD(series), 0, INT_MAX, .automatic = true,
     .help = "which image to read from a file that holds several, counted from 0"},
    {"pyramid-level", KS_OPTION_INTEGER, FIELD(pyramid_level), 0, 31,
     .help = "which resolution to read from a pyramid; 0 is the finest"},
};

const ks_option_table ks_context_option_table = KS_OPTION_TABLE(ks_context_options, options);

ks_context_options ks_context_defaults(void)
{
    ks_context_options defaults;
    ks_options_reset(&ks_context_option_table, &defaults);
    return defaults;
}

/* `*text` may point into `kept` already. */
static ks_status keep_text(ks_context *context, const char *name, const char **text, char *kept,
                           size_t size)
{
    if (!*text)
        return KS_OK;
    const size_t length = strlen(*text);
    if (length == 0 || length >= size)
        return ks_fail(context, KS_ERROR_OPTION, "%s must have 1 to %zu characters, not '%s'", name,
                       size - 1, *text);
    *text = memmove(kept, *text, length + 1);
    return KS_OK;
}

/* Only a name is left for the file's reader to look up. */
static void settle_channel(ks_context_options *settings)
{
    const char *text = settings->channel;
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    const bool is_number = digits > 0 && digits < 10 && !text[digits];
    if (is_number)
        settings->meaning.measured = KS_CHANNEL((int)strtol(text, NULL, 10));
    if (is_number || (text && strcmp(text, "auto") == 0))
        settings->channel = NULL;
}

ks_status ks_context_configure(ks_context *context, const ks_context_options *settings)
{
    KS_TRY(ks_options_check(context, &ks_context_option_table, settings));
    if (context->gl && settings->gpu != context->options.gpu)
        return ks_fail(context, KS_ERROR_OPTION, "gpu cannot change once OpenGL is open");
    ks_context_options kept = *settings;
    settle_channel(&kept);
    KS_TRY(keep_text(context, "channel", &kept.channel, context->channel, sizeof context->channel));
    KS_TRY(keep_text(context, "axes", &kept.axes, context->axes, sizeof context->axes));
    context->options = kept;
    return KS_OK;
}

ks_context_options ks_context_settings(const ks_context *context)
{
    return context->options;
}

void ks_context_set_callbacks(ks_context *context, const ks_callbacks *callbacks)
{
    context->callbacks = callbacks ? *callbacks : (ks_callbacks){0};
}

ks_callbacks ks_context_callbacks(const ks_context *context)
{
    return context->callbacks;
}

const char *ks_context_message(const ks_context *context)
{
    return context->message;
}

size_t ks_context_peak_memory(const ks_context *context)
{
    return context->memory.peak;
}

ks_status ks_fail_with(ks_context *context, ks_status status, const char *format, va_list values)
{
    char message[KS_MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, values);
    /* File names and drivers' logs bring line breaks of their own. */
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    memcpy(context->message, message, sizeof message);
    return status;
}

ks_status ks_fail(ks_context *context, ks_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    ks_fail_with(context, status, format, values);
    va_end(values);
    return status;
}

void ks_log(ks_context *context, ks_log_level level, const char *format, ...)
{
    if (!context->callbacks.log)
        return;
    char message[KS_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    context->callbacks.log(context->callbacks.user, level, message);
}

ks_status ks_progress(ks_context *context, const char *task, double fraction)
{
    const ks_callbacks *callbacks = &context->callbacks;
    if (callbacks->progress && !callbacks->progress(callbacks->user, task, fraction))
        return ks_fail(context, KS_CANCELLED, "%s was cancelled", task);
    return KS_OK;
}

ks_status ks_context_use_isa(ks_context *context, const char *name)
{
    for (int isa = KS_ISA_COUNT - 1; isa >= 0; isa--) {
        if (name && strcmp(name, ks_isas[isa].name) != 0)
            continue;
        if (ks_isa_usable(isa)) {
            context->isa = isa;
            return KS_OK;
        }
    }
    if (!name)
        return ks_fail(context, KS_ERROR_UNSUPPORTED,
                       "this build has no kernels for this processor");
    char listed[32];
    snprintf(listed, sizeof listed, " %s,", name);
    if (strstr(" " KS_ISA_NAMES ",", listed))
        return ks_fail(context, KS_ERROR_UNSUPPORTED,
                       "the %s kernels cannot run on this processor or are not in this build",
                       name);
    return ks_fail(context, KS_ERROR_OPTION, "KASANE_ISA must be one of " KS_ISA_NAMES ", not '%s'",
                   name);
}

ks_status ks_context_isa(ks_context *context, ks_isa *isa)
{
    if (context->isa == KS_ISA_COUNT) {
        const char *name = getenv("KASANE_ISA");
        KS_TRY(ks_context_use_isa(context, name && *name ? name : NULL));
    }
    *isa = context->isa;
    return KS_OK;
}

int ks_context_threads(const ks_context *context)
{
    return context->options.threads == KS_AUTO ? ks_default_threads() : context->options.threads;
}

ks_status ks_context_cpu_info(ks_context *context, ks_cpu_info *info)
{
    ks_isa isa;
    KS_TRY(ks_context_isa(context, &isa));
    *info = (ks_cpu_info){ks_isas[isa].name, ks_context_threads(context)};
    return KS_OK;
}
