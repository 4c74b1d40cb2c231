/* The pairs' surfaces as one. A cell takes the mean of the pairs that agree best, so one that has
 * matched a wall or a cloud is outvoted, and a roof is never averaged with the street. */
#include "geo/consensus.h"
#include "geo/model/model.h"

/* Of a level cell's. A slope that faces away from the camera has its points far apart. */
#define LEAST_WEIGHT 0.02f

enum {
    MOST_PAIRS = 2 * KS_DEM_MOST_IMAGES,
    SUMS_AT_ONCE = 1 << 16
};

static const ks_model_cell unknown = {NAN, NAN, NAN, NAN};

/* The pairs' sums lie `pitch` apart. A pair weighs by its parallax and by how well it matched. */
static ks_model_cell fuse_cell(const ks_dem_job *job, const ks_cell_sums *sums, size_t pitch,
                               float step)
{
    ks_vote votes[MOST_PAIRS];
    float confidences[MOST_PAIRS];
    int count = 0;
    for (int i = 0; i < job->pair_count; i++, sums += pitch) {
        if (sums->weight < LEAST_WEIGHT)
            continue;
        const float confidence = sums->confidence / sums->weight;
        confidences[count] = confidence < 1 ? confidence : 1;
        votes[count++] =
            (ks_vote){sums->height, (0.01f + confidence) * (sums->weight < 1 ? sums->weight : 1) *
                                        (float)job->pairs[i].parallax.pixels_per_metre};
    }
    if (count <= 1)
        return count ? (ks_model_cell){votes->height, *confidences, 1, 0} : unknown;
    const float best = ks_best_supported(votes, count, step);
    ks_model_cell cell = {ks_mean_near(votes, count, best, step)};
    ks_span all = KS_EMPTY_SPAN;
    for (int i = 0; i < count; i++) {
        const bool agrees = fabsf(votes[i].height - best) <= step;
        cell.count += agrees;
        cell.confidence += agrees ? confidences[i] : 0;
        ks_span_include(&all, votes[i].height);
    }
    cell.confidence /= cell.count;
    cell.spread = (float)(all.high - all.low);
    return cell;
}

/* In bands of rows, so that many pairs take no more memory than one. */
static ks_status fuse(const ks_model_tiles *tiles, ks_box box, ks_model_cell cells[])
{
    const ks_dem_job *job = tiles->job;
    const int rows = ks_max(SUMS_AT_ONCE / (job->pair_count * box.width), 1);
    const size_t pitch = (size_t)box.width * (rows + 1);
    ks_cell_sums *sums = ks_alloc(job->context, pitch * job->pair_count, sizeof *sums);
    ks_status status = sums ? KS_OK : KS_ERROR_MEMORY;
    const float step = ks_least_step(job, job->pairs);
    for (int y = box.y; status == KS_OK && y < box.y + box.height; y += rows) {
        const ks_box band = ks_box_overlap(box, (ks_box){box.x, y, box.width, rows});
        for (int i = 0; status == KS_OK && i < job->pair_count; i++)
            status = ks_read_pair(tiles, &job->pairs[i], band, sums + i * pitch);
        for (size_t i = 0; status == KS_OK && i < ks_box_area(band); i++)
            *cells++ = fuse_cell(job, sums + i, pitch, step);
    }
    ks_free(sums);
    return status;
}

/* Bilinear, within the surface of the nearest of four cells. */
static ks_model_cell interpolate(const ks_model_cell *corner, int pitch, const float weights[4],
                                 int nearest, float step)
{
    ks_vote votes[4];
    for (int i = 0; i < 4; i++)
        votes[i] = (ks_vote){corner[i / 2 * pitch + i % 2].height, weights[i]};
    ks_model_cell cell = corner[nearest / 2 * pitch + nearest % 2];
    if (!isnan(cell.height))
        cell.height = ks_mean_near(votes, 4, cell.height, step);
    return cell;
}

ks_status ks_read_model(const ks_model_tiles *tiles, ks_box box, ks_model_cell cells[])
{
    const ks_dem_job *job = tiles->job;
    if (tiles->shift.x == 0 && tiles->shift.y == 0 && tiles->lift == 0)
        return fuse(tiles, box, cells);
    const ks_point whole = {ceil(tiles->shift.x), ceil(tiles->shift.y)};
    const ks_point t = ks_difference(whole, tiles->shift);
    const ks_box from = {box.x - (int)whole.x, box.y - (int)whole.y, box.width + 1, box.height + 1};
    ks_model_cell *unmoved = ks_alloc(job->context, ks_box_area(from), sizeof *unmoved);
    const ks_status status = unmoved ? fuse(tiles, from, unmoved) : KS_ERROR_MEMORY;
    const float weights[4] = {(float)((1 - t.x) * (1 - t.y)), (float)(t.x * (1 - t.y)),
                              (float)((1 - t.x) * t.y), (float)(t.x * t.y)};
    const int nearest = (t.x > 0.5) + 2 * (t.y > 0.5);
    const float step = ks_least_step(job, job->pairs);
    for (int y = 0; status == KS_OK && y < box.height; y++) {
        for (int x = 0; x < box.width; x++, cells++) {
            *cells = interpolate(unmoved + y * from.width + x, from.width, weights, nearest, step);
            cells->height += (float)tiles->lift;
        }
    }
    ks_free(unmoved);
    return status;
}
