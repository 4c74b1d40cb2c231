/* Laying a mosaic onto an earlier one of the same slide:
 *
 *     overview   both mosaics, much reduced, give a first rigid motion
 *     samples    a few tiles confirm that, or else that the slide has hardly moved, and refine it
 *     tiles      each is turned by the motion's angle, and matched where the motion puts it */
#include "ops/stitch/corrections.h"

enum {
    OVERVIEW_SIDE = 1024,
    BAND_BYTES = 32 << 20,
    MOST_TRIED = 32,
    ENOUGH_FOUND = 9,
    NARROWEST = 16,
    BYTES_A_PIXEL = 128, /* that a search takes, with its surroundings */
};

#define NEAR 0.03 /* of a tile's radius: how far two good mosaics may differ */
#define FAR 0.6

/* The point p of this mosaic lies at turn p + shift of the earlier. */
typedef struct motion {
    ks_offset turn, shift;
} motion;

typedef struct sample {
    ks_offset own, found; /* the tile's centre */
    ks_offset turn;
    bool ok; /* in its own mosaic */
} sample;

static double degrees_of(ks_offset turn)
{
    return carg(turn) * 180 / M_PI;
}

/* The side of the square that the budget lets us look for. */
static double affordable_side(const ks_mosaic *mosaic)
{
    return fmax(sqrt((double)ks_mosaic_available(mosaic) / BYTES_A_PIXEL), 4 * NARROWEST);
}

/* Of the stack, or without one of the mosaic. */
static ks_status make_overview(ks_mosaic *mosaic, ks_stack *stack, ks_shape shape, int bin,
                               ks_image *overview)
{
    const ks_shape reduced =
        ks_shape_resized(ks_shape_retyped(shape, KS_F32), ks_max(shape.width / bin, 1),
                         ks_max(shape.height / bin, 1));
    KS_TRY(ks_mosaic_allocate(mosaic, reduced, overview));
    const double bytes = fmin(BAND_BYTES, (double)ks_mosaic_available(mosaic) / 8);
    const int step =
        ks_clamp((int)(bytes / bin / (double)ks_shape_row_bytes(shape)), 1, reduced.height);
    const int width = ks_min(reduced.width * bin, shape.width);
    ks_image band;
    ks_status status =
        ks_mosaic_allocate(mosaic, ks_shape_resized(shape, width, step * bin), &band);
    for (int y = 0; status == KS_OK && y < reduced.height; y += step) {
        const ks_image means =
            ks_image_crop(overview, 0, y, reduced.width, ks_min(step, reduced.height - y));
        const ks_region area = {0, y * bin, width, ks_min(means.shape.height * bin, shape.height)};
        const ks_image rows = ks_image_crop(&band, 0, 0, width, area.height);
        status = stack ? ks_stack_read(stack, (ks_part){0, 0, shape.channels, area}, &rows)
                       : ks_mosaic_paint(mosaic, 0, area.y, &rows);
        if (status == KS_OK)
            status = ks_cell_means(mosaic->context, &rows, INFINITY, &means);
    }
    ks_image_destroy(&band);
    return status;
}

static ks_status match_overviews(ks_mosaic *mosaic, ks_stack *earlier, motion *found)
{
    ks_shape shapes[2] = {[1] = ks_part_shape(earlier, ks_stack_group(earlier, 0, 0))};
    KS_TRY(ks_mosaic_shape(mosaic, &shapes[0]));
    const int bin = (int)ceil(sqrt(fmax(ks_shape_pixels(shapes[0]), ks_shape_pixels(shapes[1]))) /
                              fmin(OVERVIEW_SIDE, affordable_side(mosaic)));
    ks_image overviews[2] = {0};
    ks_register_options options = ks_register_defaults();
    options.model = KS_MODEL_RIGID;
    ks_registration coarse = {0};
    ks_status status = KS_OK;
    for (int i = 0; i < 2 && status == KS_OK; i++)
        status = make_overview(mosaic, i ? earlier : NULL, shapes[i], bin, &overviews[i]);
    ks_mosaic_unload_all(mosaic);
    if (status == KS_OK)
        status =
            ks_register_quietly(mosaic->context, &overviews[0], &overviews[1], &options, &coarse);
    ks_image_destroy(&overviews[0]);
    ks_image_destroy(&overviews[1]);
    const ks_offset turn = cexp(I * coarse.angle * M_PI / 180);
    const ks_offset first_centre = (1 + I) * (bin - 1) / 2.0;
    *found =
        (motion){turn, bin * (coarse.matrix[2] + I * coarse.matrix[5]) + (1 - turn) * first_centre};
    return status;
}

/* Looks for the turned tile, or its middle, with its corner near `place`. The result's dx and dy
 * are that corner. The reach is given in radii. */
static ks_status find_tile(ks_mosaic *mosaic, ks_stack *earlier, int index, ks_offset place,
                           ks_register_options options, ks_registration *found)
{
    ks_image tile;
    KS_TRY(ks_mosaic_fetch(mosaic, index, 0, &tile));
    const int trim[] = {(int)fmax((tile.shape.width - affordable_side(mosaic)) / 2, 0),
                        (int)fmax((tile.shape.height - affordable_side(mosaic)) / 2, 0)};
    tile = ks_image_crop(&tile, trim[0], trim[1], tile.shape.width - 2 * trim[0],
                         tile.shape.height - 2 * trim[1]);
    const ks_offset at = place + trim[0] + I * trim[1];
    const double reach = options.max_shift = fmax(options.max_shift * ks_radius_of(tile.shape), 8);
    const double left = fmax(floor(creal(at) - reach), 0);
    const double top = fmax(floor(cimag(at) - reach), 0);
    const double right = fmin(ceil(creal(at) + reach) + tile.shape.width, earlier->shape.width);
    const double bottom = fmin(ceil(cimag(at) + reach) + tile.shape.height, earlier->shape.height);
    *found = (ks_registration){0};
    if (fmin(right - left, bottom - top) >= reach + NARROWEST) {
        ks_part part = ks_stack_group(earlier, 0, 0);
        part.area = (ks_region){(int)left, (int)top, (int)(right - left), (int)(bottom - top)};
        ks_image around;
        KS_TRY(ks_stack_borrow(earlier, part, &around));
        options.expected_dx = creal(at) - left;
        options.expected_dy = cimag(at) - top;
        KS_TRY(ks_register_quietly(mosaic->context, &tile, &around, &options, found));
        found->dx += left - trim[0];
        found->dy += top - trim[1];
    }
    ks_mosaic_unload(mosaic, index);
    return KS_OK;
}

/* Turns the tile, and gives its corner. */
static ks_offset move_tile(ks_mosaic *mosaic, int index, motion moved)
{
    ks_tile *tile = &mosaic->tiles[index];
    const ks_offset centre = ks_centre_of(mosaic->slots[index].shape);
    tile->angle = degrees_of(moved.turn);
    return moved.turn * (tile->x + I * tile->y + centre) + moved.shift - centre;
}

static ks_register_options search_options(ks_model model, double reach)
{
    ks_register_options options = ks_register_defaults();
    options.model = model;
    options.max_shift = reach;
    options.min_confidence = reach > NEAR ? KS_PROBABLE : KS_LIKELY;
    return options;
}

static ks_status take_samples(ks_mosaic *mosaic, ks_stack *earlier, motion guess, sample samples[],
                              int *count)
{
    const int64_t stride = 1000003; /* a prime, so it visits each tile once, all over the mosaic */
    *count = 0;
    for (int i = 0; i < ks_min(mosaic->count, MOST_TRIED) && *count < ENOUGH_FOUND; i++) {
        const int index = (int)((mosaic->count / 2 + i * stride) % mosaic->count);
        const ks_tile *tile = &mosaic->tiles[index];
        const ks_offset centre = ks_centre_of(mosaic->slots[index].shape);
        ks_registration found;
        KS_TRY(find_tile(mosaic, earlier, index, move_tile(mosaic, index, guess),
                         search_options(KS_MODEL_RIGID, FAR), &found));
        if (found.ok)
            samples[(*count)++] =
                (sample){tile->x + I * tile->y + centre, found.dx + I * found.dy + centre,
                         guess.turn * cexp(I * found.angle * M_PI / 180), tile->ok};
    }
    return KS_OK;
}

/* Least squares over all the samples' pixels. A place that was inferred counts for little. */
static motion fit_motion(const sample samples[], int count, double radius)
{
    double total = 0;
    ks_offset own = 0;
    ks_offset found = 0;
    ks_offset turn = 0;
    for (const sample *s = samples; s < samples + count; s++) {
        const double weight = s->ok ? 1 : 1e-4;
        total += weight;
        own += weight * s->own;
        found += weight * s->found;
        turn += weight * conj(s->own) * s->found + s->turn * radius * radius / 3;
    }
    turn -= conj(own) * found / total;
    turn /= cabs(turn);
    return (motion){turn, (found - turn * own) / total};
}

/* Drops the worst sample until all agree. */
static motion agree(sample samples[], int *count, double radius)
{
    for (;; --*count) {
        const motion fitted = fit_motion(samples, *count, radius);
        int worst = -1;
        double most = radius;
        for (int i = 0; i < *count; i++) {
            const double misfit =
                cabs(fitted.turn * samples[i].own + fitted.shift - samples[i].found) /
                (samples[i].ok ? NEAR : FAR);
            worst = misfit > most ? i : worst;
            most = fmax(misfit, most);
        }
        if (worst < 0)
            return fitted;
        samples[worst] = samples[*count - 1];
    }
}

/* `support` is the number of tiles that bear it out. */
static ks_status find_motion(ks_mosaic *mosaic, ks_stack *earlier, motion *best, int *support)
{
    motion guesses[] = {{0}, {1, 0}};
    KS_TRY(match_overviews(mosaic, earlier, &guesses[0]));
    *best = guesses[1];
    *support = 0;
    for (int i = 0; i < KS_COUNT(guesses) && 2 * *support < ks_min(mosaic->count, ENOUGH_FOUND);
         i++) {
        sample samples[ENOUGH_FOUND];
        int count;
        KS_TRY(take_samples(mosaic, earlier, guesses[i], samples, &count));
        const motion fitted =
            count ? agree(samples, &count, ks_radius_of(mosaic->slots[0].shape)) : *best;
        *best = count > *support ? fitted : *best;
        *support = ks_max(count, *support);
    }
    return KS_OK;
}

ks_status ks_align_to(ks_mosaic *mosaic, ks_stack *measured)
{
    motion moved;
    int support;
    KS_TRY(find_motion(mosaic, measured, &moved, &support));
    int matched = 0;
    for (int i = 0; i < mosaic->count; i++) {
        KS_TRY(ks_progress(mosaic->context, "aligning", (double)i / mosaic->count));
        ks_tile *tile = &mosaic->tiles[i];
        const ks_offset place = move_tile(mosaic, i, moved);
        ks_registration found = {0};
        if (support && tile->ok)
            KS_TRY(find_tile(mosaic, measured, i, place, search_options(KS_MODEL_SHIFT, NEAR),
                             &found));
        if (support && !found.ok)
            KS_TRY(
                find_tile(mosaic, measured, i, place, search_options(KS_MODEL_SHIFT, FAR), &found));
        tile->x = found.ok ? found.dx : creal(place);
        tile->y = found.ok ? found.dy : cimag(place);
        matched += tile->ok = found.ok;
    }
    if (matched < mosaic->count)
        ks_log(mosaic->context, KS_LOG_WARNING,
               "%d of %d tiles were not found in the earlier mosaic, and %s",
               mosaic->count - matched, mosaic->count,
               support ? "follow the others" : "stay where they are; check --channel");
    return ks_progress(mosaic->context, "aligning", 1);
}
