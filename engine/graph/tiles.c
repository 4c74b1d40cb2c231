#include "graph/tiles.h"

#include "gl/gl.h"

/* One axis of the tiling. */
typedef struct axis {
    int length, halo, alignment;
    int core; /* of a tile: the part that is kept */
} axis;

static int tile_count(const axis *a)
{
    return ks_divide_up(a->length, a->core);
}

static int longest_tile(const axis *a)
{
    return ks_min(a->core + ks_min(tile_count(a) - 1, 2) * a->halo, a->length);
}

/* Even tiles, about a third smaller. */
static axis divided(axis a)
{
    const int even = ks_divide_up(a.length, tile_count(&a) + ks_max(tile_count(&a) / 2, 1));
    const int core = (int)ks_round_up(even, a.alignment);
    a.core = core < a.core
                 ? core
                 : ks_max((a.core - 1) / a.alignment * a.alignment, ks_min(a.core, a.alignment));
    return a;
}

/* Divides the axis that keeps the larger share of a tile. False when tiles would be mostly halo. */
static bool shrink(axis axes[2])
{
    double shares[2];
    for (int i = 0; i < 2; i++) {
        const axis smaller = divided(axes[i]);
        const bool helps = smaller.core < axes[i].core && 4 * smaller.core >= smaller.halo;
        shares[i] = helps ? (double)smaller.core / (smaller.core + 2 * smaller.halo) : 0;
    }
    const int chosen = shares[1] >= shares[0];
    axes[chosen] = divided(axes[chosen]);
    return shares[chosen] > 0;
}

typedef struct tile {
    ks_graph *graph;
    ks_image results[KS_TILE_OUTPUTS]; /* the caller's own where the tile is the whole */
} tile;

static void discard(tile *t)
{
    ks_graph_destroy(t->graph);
    for (int i = 0; i < KS_TILE_OUTPUTS; i++)
        ks_image_destroy(&t->results[i]);
}

/* `remaining` counts this tile and those that follow it. */
static ks_status plan_tile(ks_context *context, const ks_tiled_job *job, ks_region area,
                           int remaining, tile *t)
{
    KS_TRY(ks_graph_create(context, &t->graph));
    ks_graph_expect_runs(t->graph, remaining);
    ks_resource results[KS_TILE_OUTPUTS] = {0};
    job->recipe(t->graph, area, job->user, results);
    KS_TRY(ks_graph_status(t->graph));
    const bool whole = area.width == job->width && area.height == job->height;
    for (int i = 0; i < KS_TILE_OUTPUTS; i++) {
        if (!job->outputs[i])
            continue;
        if (!whole)
            KS_TRY(ks_image_create(context, results[i].shape, &t->results[i]));
        if (!whole && job->outputs[i]->mask)
            KS_TRY(ks_image_add_mask(context, &t->results[i]));
        ks_graph_output(t->graph, results[i], whole ? job->outputs[i] : &t->results[i]);
    }
    return ks_graph_plan(t->graph);
}

static void keep_core(const ks_image *result, ks_region area, ks_region core,
                      const ks_image *output)
{
    const ks_image from =
        ks_image_crop(result, core.x - area.x, core.y - area.y, core.width, core.height);
    const ks_image to = ks_image_crop(output, core.x, core.y, core.width, core.height);
    const ks_image mask_from = ks_image_mask(&from);
    const ks_image mask_to = ks_image_mask(&to);
    ks_image_copy(&from, &to);
    ks_image_copy(&mask_from, &mask_to);
}

static ks_status run_tile(ks_context *context, const ks_tiled_job *job, const axis axes[2],
                          int index)
{
    const int x = index % tile_count(&axes[0]) * axes[0].core;
    const int y = index / tile_count(&axes[0]) * axes[1].core;
    const ks_region core = {x, y, ks_min(axes[0].core, job->width - x),
                            ks_min(axes[1].core, job->height - y)};
    ks_region area = {ks_max(x - axes[0].halo, 0), ks_max(y - axes[1].halo, 0)};
    area.width = ks_min(x + core.width + axes[0].halo, job->width) - area.x;
    area.height = ks_min(y + core.height + axes[1].halo, job->height) - area.y;

    tile t = {0};
    const int remaining = tile_count(&axes[0]) * tile_count(&axes[1]) - index;
    ks_gl_hold(context);
    ks_status status = plan_tile(context, job, area, remaining, &t);
    if (status == KS_OK)
        status = ks_graph_run(t.graph);
    ks_gl_let_go(context);
    for (int i = 0; status == KS_OK && i < KS_TILE_OUTPUTS; i++)
        if (t.results[i].data)
            keep_core(&t.results[i], area, core, job->outputs[i]);
    discard(&t);
    return status;
}

ks_status ks_run_tiled(ks_context *context, const ks_tiled_job *job, int *tiles)
{
    const int alignment = job->alignment;
    axis axes[2] = {
        {job->width, (int)ks_round_up(job->halo[0], alignment), alignment, job->width},
        {job->height, (int)ks_round_up(job->halo[1], alignment), alignment, job->height},
    };
    /* Planning touches no pixels, so trying the largest tile is the cheapest way to know it fits.
     */
    for (bool fits = false; !fits;) {
        *tiles = tile_count(&axes[0]) * tile_count(&axes[1]);
        tile trial = {0};
        ks_gl_hold(context);
        ks_status status = plan_tile(
            context, job, (ks_region){0, 0, longest_tile(&axes[0]), longest_tile(&axes[1])}, *tiles,
            &trial);
        fits = status == KS_OK;
        if (fits && *tiles == 1)
            status = ks_graph_run(trial.graph);
        ks_gl_let_go(context);
        discard(&trial);
        const bool too_large = !fits && (status == KS_ERROR_MEMORY || status == KS_ERROR_LIMIT);
        if (too_large ? !shrink(axes) : status != KS_OK || *tiles == 1)
            return status;
    }
    for (int index = 0; index < *tiles; index++) {
        KS_TRY(ks_progress(context, job->task, (double)index / *tiles));
        KS_TRY(run_tile(context, job, axes, index));
    }
    return ks_progress(context, job->task, 1);
}
