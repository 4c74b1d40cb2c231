/* A record is drivers/FINGERPRINT.json, and drivers/latest-GPU links to one:
 *
 *     {"renderer": "...", "checks": {"name": "outcome"}, "figures": {"name": [value, time]}} */
#include "graph/record.h"

#include "core/cache.h"
#include "gl/gl.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FOLDER "drivers/"
#define FRESH_SECONDS (24 * 3600)

typedef struct file_name {
    char text[48];
} file_name;

static file_name own_name(const ks_context *context)
{
    file_name name;
    snprintf(name.text, sizeof name.text, FOLDER "%016llx.json",
             (unsigned long long)ks_gl_fingerprint(context));
    return name;
}

static file_name latest_name(const ks_context *context)
{
    file_name name;
    const int gpu = context->options.gpu;
    snprintf(name.text, sizeof name.text, gpu == KS_AUTO ? FOLDER "latest" : FOLDER "latest-%d",
             gpu);
    return name;
}

static json_t *section_of(const ks_context *context, const char *name)
{
    if (!json_is_object(json_object_get(context->record, name)))
        json_object_set_new(context->record, name, json_object());
    return json_object_get(context->record, name);
}

/* Without a cache, the context still remembers what it has found out itself. */
void ks_record_load(ks_context *context)
{
    const uint64_t driver = context->gl ? ks_gl_fingerprint(context) : 0;
    if (driver != context->recorded_driver)
        ks_record_forget(context);
    context->recorded_driver = driver;
    if (!context->record)
        context->record = json_object();
    char path[PATH_MAX];
    if (!ks_cache_path((driver ? own_name : latest_name)(context).text, path, sizeof path))
        return;
    json_t *stored = json_load_file(path, 0, NULL);
    json_object_update_recursive(context->record, stored);
    json_decref(stored);
}

void ks_record_make_latest(ks_context *context)
{
    char path[PATH_MAX];
    if (!ks_cache_path(latest_name(context).text, path, sizeof path))
        return;
    ks_make_parents(path);
    unlink(path);
    if (symlink(own_name(context).text + strlen(FOLDER), path) != 0)
        ks_log(context, KS_LOG_INFO, "cannot write %s", path);
}

void ks_record_forget(ks_context *context)
{
    json_decref(context->record);
    context->record = NULL;
}

double ks_record_figure(const ks_context *context, const char *name)
{
    const json_t *pair = json_object_get(json_object_get(context->record, "figures"), name);
    const double age = (double)time(NULL) - json_number_value(json_array_get(pair, 1));
    return age >= 0 && age < FRESH_SECONDS ? json_number_value(json_array_get(pair, 0)) : 0;
}

const char *ks_record_outcome(const ks_context *context, const char *check)
{
    if (context->recorded_driver != ks_gl_fingerprint(context))
        return NULL;
    return json_string_value(json_object_get(json_object_get(context->record, "checks"), check));
}

static void keep(ks_context *context, const char *section, const char *name, json_t *value)
{
    const int lock = ks_cache_lock(FOLDER "writing");
    ks_record_load(context);
    json_object_set_new(context->record, "renderer", json_string(ks_gl_device(context)->renderer));
    json_object_set_new(section_of(context, section), name, value);
    char *text = json_dumps(context->record, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    if (text)
        ks_cache_save(own_name(context).text, text, strlen(text));
    free(text);
    if (lock >= 0)
        close(lock);
}

void ks_record_keep_figure(ks_context *context, const char *name, double value)
{
    keep(context, "figures", name, json_pack("[f,I]", value, (json_int_t)time(NULL)));
}

void ks_record_keep_outcome(ks_context *context, const char *check, const char *outcome)
{
    keep(context, "checks", check, json_string(outcome));
}
