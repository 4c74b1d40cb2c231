#include "viewer/mode.h"

#include <kasane/check.h>
#include <kasane/inspect.h>

static void note_warning(void *user, ks_log_level level, const char *message)
{
    job_error *heard = &((workbench *)user)->filling->error;
    if (level == KS_LOG_WARNING && !*heard->message)
        snprintf(heard->message, sizeof heard->message, "%s", message);
}

static bool goes_on(void *user, const char *task, double fraction)
{
    (void)user, (void)task, (void)fraction;
    return !interrupting_signal();
}

static ks_status note_failure(const workbench *bench, ks_status status, job_error *failure)
{
    failure->status = status;
    if (status == KS_OK)
        return KS_OK;
    const char *message = failure_message(&bench->call);
    snprintf(failure->message, sizeof failure->message, "%s",
             *message ? message : failure_message(&bench->display));
    snprintf(failure->excerpt, sizeof failure->excerpt, "%s", bench->call.detail);
    return status;
}

static ks_status adopt(workbench *bench, ks_context_options options)
{
    ks_context *context = bench->call.context;
    if (!context || !bench->display.context || !bench->call.report)
        return fail(&bench->call, KS_ERROR_MEMORY, "out of memory");
    ks_context_options unlimited = ks_context_defaults();
    unlimited.device = KS_DEVICE_CPU;
    unlimited.threads = options.threads;
    KS_TRY(ks_context_configure(bench->display.context, &unlimited));
    options.profile = true;
    ks_context_set_callbacks(context, &(ks_callbacks){note_warning, goes_on, note_passes, bench,
                                                      .graph_built = attach_probe});
    KS_TRY(ks_context_configure(context, &options));
    KS_TRY(ks_context_adopt_gl(context));
    bench->guarded = options.device == KS_DEVICE_AUTO && !bench->shader_folder;
    if (bench->guarded)
        ks_context_guard_gl(context);
    return bench->shader_folder ? ks_context_reload_shaders(context, bench->shader_folder) : KS_OK;
}

ks_status open_workbench(workbench *bench, const invocation *asker, const char *shader_folder,
                         job_error *failure)
{
    bench->state.settings = asker->state->settings;
    bench->state.common.quiet = asker->state->common.quiet;
    bench->call = (invocation){ks_context_create(), .report = json_object(), .json = asker->json,
                               .state = &bench->state};
    bench->display =
        (invocation){ks_context_create(), .report = bench->call.report, .state = &bench->state};
    bench->drawings = asker->state->common.graph ? json_object() : NULL;
    bench->shader_folder = shader_folder;
    bench->filling = &bench->results[0];
    return note_failure(bench, adopt(bench, asker->state->settings), failure);
}

void close_workbench(workbench *bench)
{
    forget_task(bench);
    close_inputs(&bench->inputs);
    for (result *each = bench->results; each < bench->results + 2; each++) {
        json_decref(each->report);
        for (int i = 0; i < MAX_LAYERS; i++)
            free_layer(&each->layers[i]);
    }
    json_decref(bench->saved.report);
    json_decref(bench->drawings);
    json_decref(bench->call.report);
    ks_context_destroy(bench->call.context);
    ks_context_destroy(bench->display.context);
}

static void begin_result(workbench *bench, const job *wanted)
{
    result *made = bench->filling;
    made->error = (job_error){0};
    made->mode = wanted->settings.mode;
    made->revision = wanted->revision;
    made->mark_count = made->fact_count = made->parameter_count = 0;
    made->pass_count = made->probe_count = 0;
    for (int i = 0; i < MAX_LAYERS; i++)
        made->layers[i].present = false;
    *bench->state.message = *bench->call.detail = '\0';
    json_object_clear(bench->call.report);
}

static ks_status end_result(workbench *bench, ks_status status)
{
    result *made = bench->filling;
    json_decref(made->report);
    made->report = json_copy(bench->call.report);
    /* Another context may use a texture only once it is complete. */
    glFinish();
    return note_failure(bench, status, &made->error);
}

/* A driver that fails a shader's check leaves the job to the CPU. */
static ks_status compute_anywhere(workbench *bench, const job *wanted, bool *has_changed)
{
    const ks_status status = compute(bench, wanted, has_changed);
    if (status != KS_ERROR_DEVICE || !bench->guarded || bench->job.device != KS_DEVICE_GL)
        return status;
    job on_cpu = *wanted;
    on_cpu.device = KS_DEVICE_CPU;
    begin_result(bench, wanted);
    note_warning(bench, KS_LOG_WARNING, ks_context_message(bench->call.context));
    forget_task(bench);
    return compute(bench, &on_cpu, has_changed);
}

static const result *write_save_result(workbench *bench, const job *wanted)
{
    result *next = bench->filling;
    const result *shown = last_result(bench);
    bench->filling = &bench->saved;
    bench->saved.is_of_saving = true;
    begin_result(bench, wanted);
    end_result(bench, save(bench, wanted, shown));
    bench->filling = next;
    return &bench->saved;
}

const result *do_job(workbench *bench, const job *wanted)
{
    if (*wanted->target)
        return write_save_result(bench, wanted);
    result *made = bench->filling;
    result *last = last_result(bench);
    bool has_changed = true;
    begin_result(bench, wanted);
    made->serial = last->serial + 1;
    if (end_result(bench, compute_anywhere(bench, wanted, &has_changed)) != KS_OK) {
        forget_task(bench);
        return made;
    }
    if (!has_changed) {
        last->timeline.length = last->timeline.expected = made->timeline.length;
        return last;
    }
    bench->filling = last;
    return made;
}
