/* The C side of overhead.py: the same calls, on the same memory, in a loop. */
#include <kasane/kasane.h>

#include <string.h>
#include <time.h>

typedef struct job {
    ks_context *context;
    ks_image first, second, floats, bytes;
    ks_program *program;
    ks_graph *graph;
} job;

static ks_status call(job *j, const char *name)
{
    if (strcmp(name, "dwt") == 0)
        return ks_dwt(j->context, &j->first, &j->floats, NULL);
    if (strcmp(name, "denoise") == 0)
        return ks_denoise(j->context, &j->first, &j->bytes, NULL);
    if (strcmp(name, "warp") == 0)
        return ks_warp(j->context, &j->first, (double[]){1, 0, 0.5, 0, 1, 0.5}, &j->bytes, NULL);
    if (strcmp(name, "register") == 0)
        return ks_register(j->context, &j->first, &j->second, NULL, &(ks_registration){0});
    if (strcmp(name, "program") == 0)
        return ks_graph_run(j->graph);
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 15;
    return ks_stereo(j->context, &j->first, &j->second, &j->floats, &options);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double seconds_per_call(const char *name, int side, void *const memory[3], const char *program,
                        int repeats);

/* `memory` is two uint8 inputs, and room for a float32 result. Negative on failure. */
double seconds_per_call(const char *name, int side, void *const memory[3], const char *program,
                        int repeats)
{
    static ks_context *context;
    context = context ? context : ks_context_create();
    const ks_shape grey = {side, side, 1, KS_U8};
    job j = {context, ks_image_wrap(memory[0], grey), ks_image_wrap(memory[1], grey),
             ks_image_wrap(memory[2], (ks_shape){side, side, 1, KS_F32}),
             ks_image_wrap(memory[2], grey)};
    bool sound = ks_program_load(context, program, NULL, &j.program) == KS_OK &&
                 ks_graph_create(context, &j.graph) == KS_OK;
    if (sound) {
        const ks_resource input = ks_graph_input(j.graph, "image", &j.first);
        ks_graph_output(j.graph, ks_graph_program(j.graph, j.program, &input), &j.bytes);
        sound = call(&j, name) == KS_OK;
    }
    const double start = now();
    for (int i = 0; sound && i < repeats; i++)
        sound = call(&j, name) == KS_OK;
    const double seconds = now() - start;
    ks_graph_destroy(j.graph);
    ks_program_destroy(j.program);
    return sound ? seconds / repeats : -1;
}
