#include "bench/runner.h"

#include <kasane/check.h>

#include <string.h>

#define ENTRY(name) extern const workload name##_workload;
#include "workloads.inc"
#undef ENTRY

static const workload *const workloads[] = {
#define ENTRY(name) &name##_workload,
#include "workloads.inc"
#undef ENTRY
};

enum {
    OWN_WORKLOADS = sizeof workloads / sizeof(const workload *)
};

static bool has_own_workload(const char *name)
{
    for (int i = 0; i < OWN_WORKLOADS; i++)
        if (strcmp(workloads[i]->name, name) == 0)
            return true;
    return false;
}

const char *bench_workload_name(int index)
{
    if (index < OWN_WORKLOADS)
        return workloads[index]->name;
    index -= OWN_WORKLOADS;
    for (const ks_operation *const *each = ks_operations; *each; each++)
        if (!(*each)->auxiliary && !has_own_workload((*each)->name) && index-- == 0)
            return (*each)->name;
    return NULL;
}

static bool is_chosen(const bench_plan *plan, const char *name)
{
    for (int i = 0; i < plan->name_count; i++)
        if (strcmp(plan->names[i], name) == 0)
            return true;
    return plan->name_count == 0;
}

int bench_side(const bench *b, int side)
{
    return b->quick && side > 96 ? 64 + side / 64 * 2 : side;
}

ks_status bench_image(bench *b, ks_shape shape, ks_image **image)
{
    if (b->state->image_count == BENCH_IMAGES)
        return KS_ERROR_LIMIT;
    *image = &b->state->images[b->state->image_count++];
    return ks_image_create(b->context, shape, *image);
}

ks_status bench_scene(bench *b, ks_shape shape, int x, int y, ks_image **image)
{
    KS_TRY(bench_image(b, shape, image));
    return ks_test_scene(b->context, x, y, *image);
}

static ks_status print_heading(ks_context *context, ks_device device, FILE *table)
{
    ks_cpu_info cpu;
    ks_gl_info gl;
    const ks_status status = device == KS_DEVICE_GL ? ks_context_gl_info(context, &gl)
                                                    : ks_context_cpu_info(context, &cpu);
    if (status != KS_OK || !table)
        return status;
    if (device == KS_DEVICE_GL)
        fprintf(table, "OpenGL: %s%s\n", gl.renderer,
                gl.software ? " (a software renderer: these are not GPU times)" : "");
    else
        fprintf(table, "CPU: %s, %d threads\n", cpu.isa, cpu.threads);
    fprintf(table, "%-72s %10s %10s %10s %8s\n", "", "call, ms", "per second",
            device == KS_DEVICE_GL ? "shaders" : "", "GB/s");
    return KS_OK;
}

ks_status bench_run(ks_context *context, ks_device device, const bench_plan *plan)
{
    ks_context_options settings = ks_context_settings(context);
    settings.device = device;
    settings.profile = true;
    ks_status status = ks_context_configure(context, &settings);
    if (status == KS_OK)
        status = print_heading(context, device, plan->table);
    ks_context_set_callbacks(context, NULL);

    const char *name;
    for (int i = 0; status == KS_OK && (name = bench_workload_name(i)); i++) {
        if (!is_chosen(plan, name))
            continue;
        struct bench_state state = {plan, name};
        bench b = {context, device, plan->quick, &state};
        if ((i < OWN_WORKLOADS ? workloads[i]->run(&b)
                               : bench_operation(&b, ks_find_operation(name))) != KS_OK)
            bench_note_failure(&b, "the rows that remain");
        for (int n = 0; n < state.image_count; n++)
            ks_image_destroy(&state.images[n]);
        ks_context_release_cache(context);
    }
    return status;
}
