/* The rows of the operations that the engine declares. One that works with its defaults on grey
 * images needs nothing here. */
#include "tests/support/operations.h"

#include <kasane/operation.h>

#include <string.h>

enum {
    MOST_ROWS = 64
};

/* Each stands in for the row that its operation would get. */
static const operation special_rows[] = {
    {"convert", .declared = "convert", .only = KS_DEVICE_CPU},
    {"depth", .declared = "depth", .options = {{"focal-length", "100"}, {"baseline", "100"}}},
    {"fft2", .declared = "fft2", .channels = 2},
    {"ifft2", .declared = "ifft2", .channels = 2},
    {"irfft2", .declared = "irfft2", .channels = 2, .slow_on_gl = true},
    {"fftn", .declared = "fftn", .channels = 2, .slow_on_gl = true},
    {"ifftn", .declared = "ifftn", .channels = 2, .slow_on_gl = true},
    {"irfftn", .declared = "irfftn", .channels = 2, .slow_on_gl = true},
    {"dwt", .declared = "dwt"},
    {"warp", .declared = "warp", .channels = 3},
    {"remap", .declared = "remap"},
    {"displace", .declared = "displace"},
    {"flow", .declared = "flow", .approximates = true, .slow_on_gl = true},
    {"denoise", .declared = "denoise", .approximates = true, .slow_on_gl = true},
    {"denoise, best", .declared = "denoise", .approximates = true, .slow_on_gl = true,
     .options = {{"quality", "best"}}},
    {"stereo", .declared = "stereo", .approximates = true, .slow_on_gl = true},
    {"stereo, best", .declared = "stereo", .approximates = true, .slow_on_gl = true,
     .options = {{"quality", "best"}, {"max-disparity", "15"}}},
    {"stereo, blocks", .declared = "stereo", .approximates = true,
     .options = {{"method", "block"}, {"cost", "zncc"}, {"max-disparity", "15"}}},
};

static ks_status digest_plane(void *job, const ks_stack *stack, const ks_lineage *lineage,
                              ks_part part, const ks_image *image)
{
    for (int y = 0; y < image->shape.height; y++)
        add_to_digest(job, ks_image_row(image, y), ks_shape_row_bytes(image->shape));
    return KS_OK;
}

static ks_status set_option(ks_task *task, const char *const option[2])
{
    const ks_option_table *const *tables = task->operation->options;
    if (ks_options_set(task->context, tables[0], task->options[0], option[0], option[1]) == KS_OK)
        return KS_OK;
    return ks_options_set(task->context, tables[1], task->options[1], option[0], option[1]);
}

/* A port that takes a certain number of channels gets the first that many times. */
static ks_status open_port(trial *job, ks_task *task, int port)
{
    const ks_image *image = &job->images[port % 2];
    const int channels = task->operation->inputs[port].channels;
    ks_stack_shape shape = ks_stack_shape_of(image->shape, false);
    shape.bands = channels ? channels : shape.bands;
    const ptrdiff_t size = sizeof(float);
    const ks_samples samples = {
        image->data, {0, 0, channels ? 0 : size, image->stride, size * image->shape.channels}};
    return ks_stack_wrap(job->context, shape, &samples, &task->inputs[port]);
}

static ks_status run_task(trial *job, ks_task *task)
{
    const ks_operation *declared = task->operation;
    for (int i = 0; job->kind->options[i][0]; i++)
        KS_TRY(set_option(task, job->kind->options[i]));
    for (int i = 0; declared->inputs[i].name && !declared->inputs[i].optional; i++)
        KS_TRY(open_port(job, task, i));
    KS_TRY(ks_stack_gather(job->context, digest_plane, job, &task->results[0].sink));
    KS_TRY(ks_task_run(task));
    add_to_digest(job, &task->ok, sizeof task->ok);
    return KS_OK;
}

static ks_status run_declared(trial *job)
{
    ks_task *task;
    KS_TRY(ks_task_create(job->context, ks_find_operation(job->kind->declared), NULL, &task));
    const ks_status status = run_task(job, task);
    for (int i = 0; i < KS_MAX_OPERANDS; i++)
        ks_stack_close(task->inputs[i], status);
    ks_stack_close(task->results[0].sink, status);
    ks_task_destroy(task);
    return status;
}

static bool has_special_row(const char *name)
{
    for (int i = 0; i < KS_COUNT(special_rows); i++)
        if (strcmp(special_rows[i].declared, name) == 0)
            return true;
    return false;
}

const operation *declared_operations(void)
{
    static operation rows[MOST_ROWS + 1];
    if (rows->name)
        return rows;
    int count = KS_COUNT(special_rows);
    memcpy(rows, special_rows, sizeof special_rows);
    for (const ks_operation *const *each = ks_operations; *each; each++) {
        assert_true(count < MOST_ROWS);
        if (!has_special_row((*each)->name))
            rows[count++] =
                (operation){(*each)->name, .declared = (*each)->name, .slow_on_gl = true};
    }
    for (operation *row = rows; row->name; row++) {
        row->run = run_declared;
        row->channels = ks_max(row->channels, 1);
    }
    return rows;
}
