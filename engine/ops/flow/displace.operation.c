/* Resampling through a displacement field, which `kasane warp --motion` does for such a file. */
#include "ops/flow/field.h"
#include "ops/flow/grid.h"
#include "ops/image/warp.h"
#include "ops/register/ground/geotags.h"

#include <string.h>

enum {
    SOURCE,
    FIELD,
    LIKE
};

/* The size of the reference, if neither the options nor the field's note give it. */
static ks_status find_size(ks_task *task, ks_field_layout *layout)
{
    ks_stack *like = task->read[LIKE];
    const ks_shape field = task->shapes[FIELD];
    if (like)
        KS_TRY(ks_stack_seek(like, 0, &(bool){false}));
    const ks_size_options *size = task->options[1];
    layout->width = size->width != KS_AUTO ? size->width : like ? like->shape.width : task->width;
    layout->height = size->height != KS_AUTO ? size->height
                     : like                  ? like->shape.height
                                             : task->height;
    int steps = 0;
    for (int step = 1; step <= ks_max(layout->width, layout->height); step++) {
        const bool fits = ks_divide_up(layout->width, step) == field.width &&
                          ks_divide_up(layout->height, step) == field.height;
        steps += fits;
        layout->step = fits ? step : layout->step;
    }
    if (steps == 1)
        return KS_OK;
    return ks_fail(task->context, KS_ERROR_ARGUMENT,
                   "a field of %dx%d fits %s of an image of %dx%d; %s", field.width, field.height,
                   steps ? "several steps" : "no step", layout->width, layout->height,
                   steps ? "a TIFF or NPY from `kasane flow` records its own"
                         : "give the reference's size");
}

/* East and north lead from the reference's place on the map to one in the source. */
static ks_status leave_map(ks_task *task, ks_field_layout layout, ks_positions_params *found)
{
    ks_mapping field;
    ks_mapping source;
    if (!ks_geotags_read(task->read[FIELD], &field) ||
        !ks_geotags_read(task->read[SOURCE], &source))
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "a field in map units needs georeferencing, and so does the image");
    ks_flow_ground ground;
    KS_TRY(ks_flow_find_ground(task->read[FIELD], layout.step, task->read[SOURCE], &ground));
    const ks_mapping to_pixels = ks_mapping_inverse(ground.to_map);
    for (int i = 0; i < 6; i++)
        found->to_pixels[i / 3][i % 3] = (float)to_pixels.m[i];
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    ks_field_layout layout = {0};
    const bool is_ours = ks_field_note_read(task->read[FIELD]->note, &layout) &&
                         ks_divide_up(layout.width, layout.step) == task->shapes[FIELD].width &&
                         ks_divide_up(layout.height, layout.step) == task->shapes[FIELD].height;
    const ks_metadata *said = ks_stack_metadata(task->read[FIELD]);
    layout.is_on_map |=
        said->band_count && said->bands[0].name && !strcmp(said->bands[0].name, "east");
    if (!is_ours)
        KS_TRY(find_size(task, &layout));
    ks_positions_params *found = task->found;
    *found = ks_dense_field((ks_region){0});
    found->step = layout.step;
    task->width = layout.width;
    task->height = layout.height;
    if (!task->held && !task->read[LIKE])
        KS_TRY(ks_flow_make_grid(task->read[FIELD], layout.step, 1, (const char *[]){NULL},
                                 (ks_stack **)&task->held));
    task->results[0].lineage.grid = task->read[LIKE] ? task->read[LIKE] : task->held;
    return layout.is_on_map ? leave_map(task, layout, found) : KS_OK;
}

/* The source's box holds the tile, moved by any of its vectors. */
static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    const ks_positions_params *found = task->found;
    const ks_region area = tile->area;
    ks_part part = task->parts[FIELD];
    const int x = ks_max(area.x / found->step - 1, 0);
    const int y = ks_max(area.y / found->step - 1, 0);
    part.area = tile->sources[FIELD] =
        (ks_region){x, y, ks_min(area.width / found->step + 4, part.area.width - x),
                    ks_min(area.height / found->step + 4, part.area.height - y)};
    ks_image field;
    KS_TRY(ks_stack_borrow(task->read[FIELD], part, &field));
    if (field.shape.type == KS_F32)
        tile->sources[SOURCE] =
            ks_field_footprint(&field, found->to_pixels, area, task->parts[SOURCE].area);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    ks_positions_params params = *(const ks_positions_params *)task->found;
    if (!task->is_surveyed) {
        ks_field_layout layout = {0};
        if (!ks_graph_check(graph, find_size(task, &layout)))
            return;
        task->tile.area = (ks_region){0, 0, layout.width, layout.height};
        params = ks_dense_field(task->tile.area);
        params.step = layout.step;
    }
    params.area = task->tile.area;
    params.corner[0] = task->tile.sources[FIELD].x * params.step;
    params.corner[1] = task->tile.sources[FIELD].y * params.step;
    results[0] =
        ks_graph_remap_part(graph, inputs[SOURCE], ks_graph_positions(graph, inputs[FIELD], params),
                            task->tile.sources[SOURCE], task->options[0]);
}

static void end(ks_task *task)
{
    ks_stack_close(task->held, KS_OK);
}

const ks_operation ks_displace_operation = {
    .name = "displace",
    .summary = "Resample an image through a field of displacements",
    .activity = "warping",
    .inputs = {{"source", "the image", KS_INPUT_BANDS},
               {"field", "dx and dy, at every pixel of the result or at every Nth", KS_INPUT_WHOLE,
                .may_be_still = true, .channels = 2},
               {"like", "an image whose size and georeferencing the result takes",
                KS_INPUT_SURVEYED, .optional = true}},
    .outputs = {{"warped", "the resampled image", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_warp_option_table, &ks_size_option_table},
    .found_size = sizeof(ks_positions_params),
    .auxiliary = true,
    .tiled = true,
    .uses_position = true,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .end = end,
};
