/* A program that names bands needs them together, and an image holds only four. So it gets an image
 * of one channel in which each row is followed by the same row of the other bands. */
#include "lang/run/operation.h"

/* Alpha is no band. It hides pixels, which their masks say. */
static int bands_of(const ks_stack *stack)
{
    return stack->shape.bands - ks_stack_has_alpha(stack->shape);
}

static ks_stack *source_of(const ks_stack *view)
{
    return *(ks_stack *const *)view->state;
}

static bool is_split(const ks_stack *stack)
{
    return ks_stack_group(stack, 0, 0).bands < stack->shape.bands;
}

static ks_status take_shape(ks_stack *view)
{
    const ks_stack *source = source_of(view);
    if (source->shape.height > KS_MAX_SIDE / bands_of(source))
        return ks_fail(view->context, KS_ERROR_LIMIT,
                       "a program that names bands takes at most %d rows in all of them together",
                       KS_MAX_SIDE);
    view->path = source->path;
    view->shape = source->shape;
    view->shape.height *= bands_of(source);
    view->shape.bands = 1;
    view->shape.meaning = (ks_meaning){0};
    return KS_OK;
}

static ks_status seek(ks_stack *view, int plane, bool *exists)
{
    KS_TRY(ks_stack_seek(source_of(view), plane, exists));
    return take_shape(view);
}

/* Parts begin and end between the rows of the source. */
static ks_part of_band(const ks_stack *view, ks_part part, int band)
{
    part.band = band;
    part.area.y /= bands_of(source_of(view));
    part.area.height /= bands_of(source_of(view));
    return part;
}

static ks_status prepare(ks_stack *view, ks_part largest)
{
    return ks_stack_prepare(source_of(view), of_band(view, largest, 0));
}

static ks_status read_bands(ks_stack *view, ks_part part, const ks_image *target)
{
    const int bands = bands_of(source_of(view));
    for (int band = 0; band < bands; band++) {
        const ks_part own = of_band(view, part, band);
        ks_image rows = ks_image_crop(target, 0, band, own.area.width, own.area.height);
        rows.stride *= bands;
        rows.mask_stride *= bands;
        KS_TRY(ks_stack_read(source_of(view), own, &rows));
    }
    return KS_OK;
}

ks_status ks_bands_start(ks_task *task, ks_stack *views[])
{
    static const ks_stack_methods methods = {.seek = seek, .prepare = prepare, .read = read_bands};
    const ks_program_info *info = &ks_task_program(task)->info;
    for (int i = 0; info->names_bands && i < info->input_count; i++) {
        ks_stack *source = task->read[i];
        if (!info->takes_image[i] || !is_split(source))
            continue;
        KS_TRY(ks_stack_make(task->context, &methods, sizeof(ks_stack *), &views[i]));
        *(ks_stack **)views[i]->state = source;
        views[i]->parent = source;
        task->read[i] = views[i];
        KS_TRY(take_shape(views[i]));
    }
    return KS_OK;
}

int ks_bands_in_rows(const ks_task *task, int port)
{
    const ir_views *views = task->held;
    return views && views->banded[port] ? bands_of(source_of(views->banded[port])) : 0;
}

ks_shape ks_bands_plane(const ks_task *task, int port)
{
    ks_shape plane = task->shapes[port];
    plane.height /= ks_max(ks_bands_in_rows(task, port), 1);
    return plane;
}

ks_status ks_bands_footprint(ks_task *task, ks_footprint *tile)
{
    for (int i = 0; i < ks_task_program(task)->info.input_count; i++) {
        const int bands = ks_bands_in_rows(task, i);
        const ks_region area = tile->area;
        if (bands &&
            ks_shape_same_size(ks_bands_plane(task, i), ks_bands_plane(task, task->leading)))
            tile->sources[i] = (ks_region){area.x, area.y * bands, area.width, area.height * bands};
    }
    return KS_OK;
}
