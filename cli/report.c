/* A command's results, as JSON or as lines for people, and its failures. */
#include "cli/frame.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

ks_status fail(invocation *call, ks_status status, const char *format, ...)
{
    char *message = call->state->message;
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof call->state->message, format, values);
    va_end(values);
    for (char *line_break; (line_break = strpbrk(message, "\r\n"));)
        *line_break = ' ';
    return status;
}

const char *failure_message(const invocation *call)
{
    return *call->state->message ? call->state->message : ks_context_message(call->context);
}

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value == 0 ? 0 : value) : json_null();
}

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
    if (ascii) {
        for (char *c = ascii; *c; c++)
            *c = *c & 0x80 ? '?' : *c;
        value = json_string(ascii);
        free(ascii);
    }
    return value;
}

void report_number(invocation *call, const char *key, double value)
{
    json_object_set_new(call->report, key, json_number(value));
}

void report_integer(invocation *call, const char *key, long long value)
{
    json_object_set_new(call->report, key, json_integer(value));
}

void report_text(invocation *call, const char *key, const char *text)
{
    json_object_set_new(call->report, key, json_text(text));
}

void report_device(invocation *call, ks_device device)
{
    report_text(call, "device", device == KS_DEVICE_GL ? "gl" : "cpu");
}

static void print_value(FILE *stream, json_t *value)
{
    const char *key;
    json_t *member;
    const char *separator = "";
    if (json_is_string(value)) {
        fputs(json_string_value(value), stream);
    } else if (json_is_null(value)) {
        fputs("none", stream);
    } else if (json_is_object(value)) {
        json_object_foreach (value, key, member) {
            fprintf(stream, "%s%s ", separator, key);
            print_value(stream, member);
            separator = ", ";
        }
    } else {
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
    }
}

static void print_lines(FILE *stream, json_t *object, int indent)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        fprintf(stream, "%*s%s:", indent, "", key);
        if (json_is_object(value)) {
            fputc('\n', stream);
            print_lines(stream, value, indent + 2);
            continue;
        }
        const bool is_list = json_is_object(json_array_get(value, 0));
        for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
            fprintf(stream, is_list ? "\n%*s  " : "%*s ", is_list ? indent : 0, "");
            print_value(stream, is_list ? json_array_get(value, i) : value);
        }
        fputc('\n', stream);
    }
}

ks_status print_report(invocation *call)
{
    const bool piped = call->state->output_is_piped;
    FILE *stream = piped ? stderr : stdout;
    if (piped && call->state->common.quiet)
        return KS_OK;
    if (call->json) {
        json_dumpf(call->report, stream, JSON_REAL_PRECISION(12));
        fputc('\n', stream);
    } else {
        print_lines(stream, call->report, 0);
    }
    if (fflush(stream) != 0 || ferror(stream))
        return fail(call, KS_ERROR_IO, "cannot print the results: %s", strerror(errno));
    return KS_OK;
}
