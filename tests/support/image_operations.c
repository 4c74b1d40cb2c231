/* The calls from images to images that no declared operation covers. */
#include "graph/recipe.h"
#include "tests/support/operations.h"

#include <kasane/kasane.h>

static ks_status like_input(trial *job, int channels, ks_type type, ks_image **result)
{
    return new_result(job, ks_shape_as(job->images->shape, channels, type), result);
}

static ks_status convert(trial *job)
{
    ks_image *bytes;
    KS_TRY(like_input(job, 3, KS_U8, &bytes));
    KS_TRY(ks_image_add_mask(job->context, bytes));
    return ks_image_convert(job->context, job->images, bytes);
}

static ks_status fill_missing(trial *job)
{
    ks_image *bytes;
    KS_TRY(like_input(job, 1, KS_U8, &bytes));
    KS_TRY(ks_image_convert(job->context, job->images, bytes));
    KS_TRY(ks_image_mask_value(job->context, bytes, 100));
    return ks_image_fill_missing(job->context, bytes);
}

/* The image is its own map. Three frames pass through a history, without waiting. */
static ks_status remap_ahead(trial *job)
{
    ks_image *earlier;
    ks_graph *graph;
    KS_TRY(like_input(job, 2, KS_F32, &earlier));
    KS_TRY(ks_graph_create(job->context, &graph));
    const ks_resource frame = ks_graph_input(graph, "frame", job->images);
    const ks_resource before =
        ks_graph_history(graph, "before", ks_graph_remap(graph, frame, frame, NULL));
    ks_graph_output(graph, ks_graph_convert(graph, before, KS_F32), earlier);
    ks_status status = KS_OK;
    bool delivered;
    for (int i = 0; i < 3 && status == KS_OK; i++)
        status = ks_graph_run_ahead(graph, &delivered);
    if (status == KS_OK)
        status = ks_graph_drain(graph, &delivered);
    ks_graph_destroy(graph);
    return status;
}

static ks_status stay_on_gpu(trial *job)
{
    ks_image *back;
    ks_gpu_image *held;
    KS_TRY(like_input(job, 3, KS_F32, &back));
    KS_TRY(ks_gpu_image_create(job->context, back->shape, &held));
    ks_status status = ks_gpu_image_upload(held, job->images);
    if (status == KS_OK)
        status = ks_gpu_image_download(held, back);
    ks_gpu_image_destroy(held);
    return status;
}

static ks_status there_and_back(trial *job, ks_dwt_shader shader)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.shader = shader;
    ks_image *bands;
    ks_image *back;
    KS_TRY(like_input(job, 1, KS_F32, &bands));
    KS_TRY(like_input(job, 1, KS_F32, &back));
    KS_TRY(ks_dwt(job->context, job->images, bands, &options));
    return ks_idwt(job->context, bands, back, &options);
}

static ks_status dwt_by_draws(trial *job)
{
    KS_TRY(there_and_back(job, KS_DWT_SHADER_SPLIT));
    return there_and_back(job, KS_DWT_SHADER_LUT);
}

static ks_status bands(trial *job)
{
    ks_dwt_energies energies;
    ks_image *kept;
    ks_image *picture;
    KS_TRY(like_input(job, 1, KS_F32, &kept));
    KS_TRY(like_input(job, 1, KS_U8, &picture));
    KS_TRY(ks_dwt_energy(job->context, job->images, &energies, NULL));
    add_to_digest(job, &energies.bands->energy, sizeof(double));
    KS_TRY(ks_dwt_keep(job->context, job->images, kept, 0.5, NULL));
    return ks_dwt_picture(job->context, kept, picture, 1, NULL);
}

static ks_status with_motion(trial *job, ks_status status, const ks_registration *found)
{
    if (status == KS_OK)
        add_to_digest(job, found, offsetof(ks_registration, ok) + sizeof found->ok);
    return status;
}

static ks_status similarity_of_patches(trial *job)
{
    const ks_shape shape = job->images->shape;
    ks_register_options options = ks_register_defaults();
    options.model = KS_MODEL_SIMILARITY;
    ks_registration found;
    const ks_status status = ks_register_patches(job->context, &job->images[0], &job->images[1],
                                                 shape.width, shape.height, &options, &found);
    return with_motion(job, status, &found);
}

static ks_status track(trial *job)
{
    ks_tracker *tracker;
    ks_registration found;
    ks_status status = ks_tracker_create(job->context, job->images, NULL, &tracker);
    for (int i = 0; i < job->count && status == KS_OK; i++)
        status = with_motion(job, ks_tracker_register(tracker, &job->images[1], &found), &found);
    ks_tracker_destroy(tracker);
    return status;
}

/* The second image says that its pixels are turned, which is refuted only by the last attempt. */
static ks_status register_placed(trial *job, ks_task *task)
{
    const ks_metadata grids[] = {{.georeferenced = true, .transform = {0, 1, 0, 0, 0, -1}},
                                 {.georeferenced = true, .transform = {0, 0, 2, 0, -2, 0}}};
    for (int i = 0; i < 2; i++) {
        KS_TRY(ks_stack_of_image(job->context, &job->images[i], "the image", &task->inputs[i]));
        KS_TRY(ks_stack_set_metadata(task->inputs[i], &grids[i]));
    }
    return with_motion(job, ks_task_run(task), task->figures);
}

static ks_status correct_georeferencing(trial *job)
{
    const ks_georeferencing_options options = {.georeferencing = true, .resample = false};
    ks_task *task;
    KS_TRY(ks_task_create(job->context, ks_find_operation("register"),
                          (const void *[]){NULL, NULL, &options}, &task));
    const ks_status status = register_placed(job, task);
    ks_stack *stacks[] = {task->inputs[0], task->inputs[1]};
    ks_task_destroy(task);
    for (int i = 0; i < KS_COUNT(stacks); i++)
        ks_stack_close(stacks[i], status);
    return status;
}

const operation image_operations[] = {
    {"change of type", convert, 3, .only = KS_DEVICE_CPU},
    {"mask, fill", fill_missing, 1, .only = KS_DEVICE_CPU},
    {"remap, history, running ahead", remap_ahead, 2},
    {"image on the GPU", stay_on_gpu, 3, .only = KS_DEVICE_GL},
    {"dwt by draws", dwt_by_draws, 1, .only = KS_DEVICE_GL},
    {"energy, keep, picture", bands, 1, .approximates = true, .slow_on_gl = true},
    {"register patches, similarity", similarity_of_patches, 1, .slow_on_gl = true},
    {"register, georeferenced", correct_georeferencing, 1, .only = KS_DEVICE_CPU},
    {"tracker", track, 1, "frames", .slow_on_gl = true},
    {0},
};
