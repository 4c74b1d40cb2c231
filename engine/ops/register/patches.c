/* Many patches in one call. */
#include "ops/register/stages.h"

#include <kasane/register.h>

/* Patches go in batches of about this many pixels, whose spectra stay in the processor's cache. */
#define BATCH_PIXELS (1 << 20)
#define TALLEST_BATCH 8192

static ks_status register_batch(ks_context *context, const ks_image images[2], const int patch[2],
                                const ks_register_options *options, ks_registration results[])
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource from = ks_graph_input(graph, "reference", &images[0]);
    const ks_resource to = ks_graph_input(graph, "moving", &images[1]);
    const ks_resource found =
        ks_graph_register_patches(graph, from, to, patch[0], patch[1], options);
    ks_image rows = {0};
    ks_status status = ks_graph_status(graph);
    if (status == KS_OK)
        status = ks_image_create(context, found.shape, &rows);
    if (status == KS_OK) {
        ks_graph_output(graph, found, &rows);
        status = ks_graph_run(graph);
    }
    for (int i = 0; status == KS_OK && i < rows.shape.height; i++)
        results[i] = ks_registration_unpack(ks_image_row(&rows, i));
    ks_graph_destroy(graph);
    ks_image_destroy(&rows);
    return status;
}

ks_status ks_register_patches(ks_context *context, const ks_image *reference,
                              const ks_image *moving, int patch_width, int patch_height,
                              const ks_register_options *options, ks_registration results[])
{
    KS_TRY(ks_image_check(context, reference, "reference"));
    KS_TRY(ks_image_check(context, moving, "moving"));
    const ks_shape shape = reference->shape;
    const int patch[2] = {patch_width, patch_height};
    const int columns = patch_width > 0 ? shape.width / patch_width : 0;
    const int rows = patch_height > 0 ? shape.height / patch_height : 0;
    if (columns == 0 || rows == 0 || !ks_shape_same_size(shape, moving->shape))
        return register_batch(context, (ks_image[]){*reference, *moving}, patch, options, results);

    const int tallest = ks_min(BATCH_PIXELS / shape.width, TALLEST_BATCH);
    const int batch = ks_max(ks_min(tallest / patch_height, KS_REGISTER_MAX_PATCHES / columns), 1);
    for (int row = 0; row < rows; row += batch) {
        const int top = row * patch_height;
        const int height = ks_min(batch, rows - row) * patch_height;
        const ks_image parts[2] = {ks_image_crop(reference, 0, top, shape.width, height),
                                   ks_image_crop(moving, 0, top, shape.width, height)};
        KS_TRY(register_batch(context, parts, patch, options, results + (size_t)row * columns));
    }
    return KS_OK;
}
