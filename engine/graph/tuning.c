/* The file is a JSON object: {"renderer": {"knob": "candidate"}}. */
#include "graph/tuning.h"

#include "core/cache.h"
#include "gl/gl.h"

#include <jansson.h>
#include <string.h>

static json_t *devices_of(ks_context *context)
{
    if (!context->tuning) {
        char path[PATH_MAX];
        json_t *devices =
            ks_cache_path("tuning.json", path, sizeof path) ? json_load_file(path, 0, NULL) : NULL;
        if (!json_is_object(devices)) {
            json_decref(devices);
            devices = json_object();
        }
        context->tuning = devices;
    }
    return context->tuning;
}

int ks_tuning_choice(ks_context *context, const ks_knob *knob)
{
    const json_t *knobs = json_object_get(devices_of(context), ks_gl_device(context)->renderer);
    const char *chosen = json_string_value(json_object_get(knobs, knob->name));
    for (int i = 0; chosen && knob->candidates[i]; i++)
        if (strcmp(knob->candidates[i], chosen) == 0)
            return i;
    return 0;
}

ks_status ks_tuning_choose(ks_context *context, const ks_knob *knob, int candidate)
{
    json_t *devices = devices_of(context);
    const char *renderer = ks_gl_device(context)->renderer;
    if (!json_is_object(json_object_get(devices, renderer)))
        json_object_set_new(devices, renderer, json_object());
    json_t *knobs = json_object_get(devices, renderer);
    if (json_object_set_new(knobs, knob->name, json_string(knob->candidates[candidate])) != 0)
        return ks_fail(context, KS_ERROR_MEMORY, "out of memory");
    return KS_OK;
}

ks_status ks_tuning_write(ks_context *context, FILE *stream)
{
    if (json_dumpf(devices_of(context), stream, JSON_INDENT(2) | JSON_SORT_KEYS) != 0)
        return ks_fail(context, KS_ERROR_IO, "cannot write the tuning file");
    return KS_OK;
}

void ks_tuning_destroy(struct json_t *tuning)
{
    json_decref(tuning);
}
