/* Tuned schedules, one file for each source text and machine, with a line "knob value" for each
 * choice. A file that cannot be read leaves the cost model in charge. */
#include "core/text.h"
#include "lang/run/libraries.h"
#include "lang/run/program.h"

#include <kasane/io.h>

#include <string.h>
#include <sys/utsname.h>

static bool path_for(ks_program *program, ks_device device, char *path)
{
    ks_context *context = program->unit.context;
    char machine[256];
    ks_gl_info gl;
    ks_cpu_info cpu;
    struct utsname host;
    if (device == KS_DEVICE_GL && ks_context_gl_info(context, &gl) == KS_OK)
        ks_format(machine, sizeof machine, "%s", gl.renderer);
    else if (ks_context_cpu_info(context, &cpu) == KS_OK && uname(&host) == 0)
        ks_format(machine, sizeof machine, "%s %s %d", host.nodename, cpu.isa, cpu.threads);
    else
        return false;
    const uint64_t hash = ks_hash(KS_HASH_SEED, program->source.text, strlen(program->source.text));
    char name[64];
    ks_format(name, sizeof name, "%016llx.schedule",
              (unsigned long long)ks_hash(hash, machine, strlen(machine)));
    return ks_private_path(name, path);
}

ir_schedule ks_schedule_for(ks_program *program, ks_device device, bool *tuned)
{
    ir_schedule schedule;
    ks_options_reset(&ks_schedule_table, &schedule);
    *tuned = false;
    if (program->trial)
        return *program->trial;
    char path[PATH_MAX];
    FILE *file =
        program->options.tuned && path_for(program, device, path) ? fopen(path, "re") : NULL;
    if (!file)
        return schedule;
    ir_schedule saved = schedule;
    char knob[32];
    char value[32];
    bool valid = true;
    while (valid && fscanf(file, "%31s %31s", knob, value) == 2)
        *tuned = valid =
            ks_options_set(program->unit.context, &ks_schedule_table, &saved, knob, value) == KS_OK;
    fclose(file);
    return *tuned ? saved : schedule;
}

ks_status ks_schedule_save(ks_program *program, ks_device device, const ir_schedule *schedule)
{
    ks_context *context = program->unit.context;
    char path[PATH_MAX];
    if (!path_for(program, device, path))
        return ks_fail(
            context, KS_ERROR_IO,
            "there is no private cache folder to keep the schedule in: set XDG_CACHE_HOME");
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    for (int i = 0; i < ks_schedule_table.count; i++) {
        char value[32];
        ks_option_describe_value(&ks_schedule_table.options[i], schedule, value, sizeof value);
        fprintf(ks_output_stream(output), "%s %s\n", ks_schedule_table.options[i].name, value);
    }
    return ks_output_close(output, KS_OK);
}
