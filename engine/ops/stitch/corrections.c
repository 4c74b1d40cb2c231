/* A tile is unshaded, and then resampled once for its lens, its turn and its place. */
#include "ops/stitch/corrections.h"

#include "ops/stitch/blend.h"

static double distortion_of(const ks_mosaic *mosaic)
{
    return mosaic->corrections.findings ? mosaic->corrections.findings->distortion : 0;
}

bool ks_tile_is_warped(const ks_mosaic *mosaic, int index)
{
    return mosaic->tiles[index].angle != 0 || distortion_of(mosaic) != 0;
}

int ks_tile_margin(const ks_mosaic *mosaic, int index, int axis)
{
    const double angle = mosaic->tiles[index].angle * M_PI / 180;
    if (angle == 0)
        return 0;
    const ks_shape shape = mosaic->slots[index].shape;
    const int sides[] = {shape.width, shape.height};
    const double extent = fabs(cos(angle)) * sides[axis] + fabs(sin(angle)) * sides[1 - axis];
    return (int)fmax(ceil((extent - sides[axis]) / 2), 0);
}

static ks_shape loaded_shape(const ks_mosaic *mosaic, int index, ks_shape shape)
{
    if (!ks_tile_is_warped(mosaic, index))
        return shape;
    if (mosaic->corrections.drawing) {
        shape.width += 2 * ks_tile_margin(mosaic, index, 0);
        shape.height += 2 * ks_tile_margin(mosaic, index, 1);
    }
    return ks_shape_retyped(shape, KS_F32);
}

size_t ks_loaded_bytes(const ks_mosaic *mosaic, int index)
{
    return ks_shape_bytes(loaded_shape(mosaic, index, mosaic->slots[index].shape));
}

size_t ks_correcting_bytes(const ks_mosaic *mosaic)
{
    const ks_corrections *own = &mosaic->corrections;
    const ks_shape tile = mosaic->slots[0].shape;
    const int fields = (own->flat || own->shades) + (own->dark != NULL);
    const int for_warp = ks_tile_is_warped(mosaic, 0) ? 2 + 2 * tile.channels : 0;
    return ks_shape_bytes(ks_shape_as(tile, fields * tile.channels + for_warp, KS_F32));
}

ks_resampling ks_resampling_of(const ks_mosaic *mosaic, int index)
{
    const ks_tile *tile = &mosaic->tiles[index];
    const ks_warp_options *drawing = mosaic->corrections.drawing;
    if (!drawing || !ks_tile_is_warped(mosaic, index))
        return (ks_resampling){tile->angle, .interpolation = -1};
    return (ks_resampling){tile->angle, tile->x, tile->y, drawing->interpolation};
}

static ks_lens_params lens_of(const ks_mosaic *mosaic, int index)
{
    const ks_tile *tile = &mosaic->tiles[index];
    const ks_shape shape = mosaic->slots[index].shape;
    const ks_offset centre = ks_centre_of(shape);
    const ks_offset turn = cexp(-I * tile->angle * M_PI / 180);
    ks_offset origin = -centre;
    if (mosaic->corrections.drawing)
        origin += ks_layer_start(tile->x) - ks_tile_margin(mosaic, index, 0) - tile->x +
                  I * (ks_layer_start(tile->y) - ks_tile_margin(mosaic, index, 1) - tile->y);
    return (ks_lens_params){{(float)creal(origin), (float)cimag(origin)},
                            {(float)creal(turn), (float)cimag(turn)},
                            {(float)creal(centre), (float)cimag(centre)},
                            (float)(distortion_of(mosaic) / pow(ks_radius_of(shape), 2))};
}

/* A mean of bands is corrected as the first of them. */
static int first_band_shown(const ks_mosaic *mosaic, int channels)
{
    const ks_stack_shape planes = ks_mosaic_planes(mosaic);
    if (mosaic->shown.bands || channels == planes.bands)
        return mosaic->shown.band;
    return ks_max(planes.meaning.measured - 1, 0);
}

static ks_unshade_params levels_of(const ks_mosaic *mosaic, int index, ks_shape shape, int band)
{
    const int time = mosaic->shown.plane / ks_mosaic_planes(mosaic).slices;
    ks_unshade_params levels = {.exposure = {1, 1, 1, 1}};
    for (int c = 0; c < ks_shape_bands(shape); c++) {
        levels.offset[c] = (float)ks_shading_of(mosaic, band + c)->offset;
        if (mosaic->corrections.evens)
            levels.exposure[c] = (float)ks_exposures_of(mosaic, time, band + c)[index];
    }
    return levels;
}

static ks_resource optional_input(ks_graph *graph, const char *name, const ks_image *image)
{
    return image->data ? ks_graph_input(graph, name, image) : KS_NO_RESOURCE;
}

static ks_status correct(ks_mosaic *mosaic, int index, bool unshades, const ks_image *given,
                         const ks_image *corrected)
{
    const ks_corrections *own = &mosaic->corrections;
    const int band = first_band_shown(mosaic, given->shape.channels);
    if (unshades)
        KS_TRY(ks_make_fields(mosaic, given->shape, band));
    ks_graph *graph;
    KS_TRY(ks_graph_create(mosaic->context, &graph));
    ks_resource tile =
        ks_graph_input(graph, "tile", &(ks_image){given->shape, given->data, given->stride});
    if (unshades) {
        const ks_unshade_params levels = levels_of(mosaic, index, given->shape, band);
        tile = ks_stage_unshade(graph, tile, optional_input(graph, "gains", &own->gains),
                                optional_input(graph, "darks", &own->darks), &levels,
                                corrected->shape.type);
    } else {
        tile = ks_graph_convert(graph, tile, KS_F32);
    }
    if (ks_tile_is_warped(mosaic, index)) {
        const ks_lens_params lens = lens_of(mosaic, index);
        const ks_warp_options options = {
            own->drawing ? own->drawing->interpolation : KS_INTERPOLATION_CUBIC, NAN};
        tile = ks_graph_remap(graph, tile, ks_stage_lens_map(graph, corrected->shape, &lens),
                              &options);
    }
    ks_graph_output(graph, tile, corrected);
    return ks_graph_finish(graph);
}

ks_status ks_correct_tile(ks_mosaic *mosaic, int index, ks_image *image)
{
    const ks_corrections *own = &mosaic->corrections;
    const bool unshades = own->flat || own->dark || own->shades || own->evens;
    if (!unshades && !ks_tile_is_warped(mosaic, index))
        return KS_OK;
    ks_image corrected;
    KS_TRY(ks_image_create(mosaic->context, loaded_shape(mosaic, index, image->shape), &corrected));
    const ks_status status = correct(mosaic, index, unshades, image, &corrected);
    ks_image_destroy(status == KS_OK ? image : &corrected);
    if (status == KS_OK)
        *image = corrected;
    return status;
}

void ks_forget_corrected(ks_mosaic *mosaic)
{
    ks_mosaic_unload_all(mosaic);
    ks_image_destroy(&mosaic->corrections.gains);
    ks_image_destroy(&mosaic->corrections.darks);
}
