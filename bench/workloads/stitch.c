/* Mosaics from tiles in memory: finding their places, and blending them. */
#include "bench/bench.h"

#include <kasane/stitch.h>

enum {
    ACROSS = 4,
    TILES = ACROSS * ACROSS,
    JITTER = 7,
};

typedef struct job {
    ks_mosaic *mosaic;
    ks_image *image;
} job;

static ks_status align(ks_context *context, void *user)
{
    (void)context;
    ks_stitch_options options = ks_stitch_defaults();
    options.columns = options.rows = ACROSS;
    options.overlap = 0.1;
    return ks_mosaic_align(((job *)user)->mosaic, &options);
}

static ks_status blend(ks_context *context, void *user)
{
    (void)context;
    const job *drawing = user;
    return ks_mosaic_render(drawing->mosaic, 0, 0, drawing->image, NULL);
}

static ks_status time_stages(bench *b, job *work, ks_tile tiles[TILES])
{
    const ks_shape tile = tiles[0].image.shape;
    char label[96];
    snprintf(label, sizeof label, "align %d tiles of %dx%dx%d %s", TILES, tile.width, tile.height,
             tile.channels, ks_type_name(tile.type));
    KS_TRY(bench_time(b, &(bench_row){label, .call = align, .user = work}));

    for (int i = 0; i < TILES; i++) { /* between pixels, as real tiles are */
        tiles[i].x += 0.3;
        tiles[i].y += 0.4;
    }
    ks_shape shape;
    KS_TRY(ks_mosaic_shape(work->mosaic, &shape));
    KS_TRY(bench_image(b, shape, &work->image));
    const double bytes = (double)work->image->stride * shape.height +
                         (double)TILES * (double)tiles[0].image.stride * tile.height;
    snprintf(label, sizeof label, "blend them into %dx%d", shape.width, shape.height);
    return bench_time(b, &(bench_row){label, .bytes = bytes, .call = blend, .user = work});
}

static ks_status time_mosaic(bench *b, int side, int channels, ks_type type)
{
    const ks_shape shape = {bench_side(b, side), bench_side(b, side), channels, type};
    const int step = shape.width * 9 / 10;
    ks_tile tiles[TILES];
    for (int i = 0; i < TILES; i++) {
        ks_image *image;
        KS_TRY(bench_scene(b, shape, i % ACROSS * step + i * 3 % JITTER,
                           i / ACROSS * step + i * 5 % JITTER, &image));
        tiles[i] = (ks_tile){.image = *image};
    }
    job work;
    KS_TRY(ks_mosaic_create(b->context, tiles, TILES, &work.mosaic));
    const ks_status status = time_stages(b, &work, tiles);
    ks_mosaic_destroy(work.mosaic);
    return status;
}

static ks_status run(bench *b)
{
    KS_TRY(time_mosaic(b, 1024, 1, KS_U16));
    return b->quick ? KS_OK : time_mosaic(b, 512, 3, KS_U8);
}

const workload stitch_workload = {"stitch", run};
