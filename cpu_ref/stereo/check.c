/* From matches to disparities and confidences: see filters.h. */
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/select.h"

typedef struct claim_lists {
    uint32_t *partners; /* of each left pixel: its right pixel, or the width if it has none */
    uint32_t *claims;   /* of each left pixel: cost << 16 | index */
    uint32_t *winners;  /* of each right pixel, and of none: the least claim */
} claim_lists;

static bool is_missing(const ks_image *grey, int x, int y)
{
    return ks_present(grey) && isnan(((const float *)ks_image_row(grey, y))[x]);
}

static void fit_row(const ks_job *job, int y, const claim_lists *lists)
{
    const ks_check_params params = *(const ks_check_params *)job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_match *matches = ks_image_row(&job->inputs[0], y);
    float *disparities = ks_image_row(&job->outputs[0], y);
    for (int x = 0; x < shape.width; x += LANES32) {
        vu32 costs;
        vu32 places;
        ks_load_matches(matches + x, shape.width - x, &costs, &places);
        const vi32 before = (vi32)costs & 0xff;
        const vi32 cost = (vi32)costs >> 8 & 0xff;
        const vi32 after = (vi32)costs >> 16 & 0xff;
        const vi32 rise = vi32_max(before, after) - cost;
        const vi32 whole = ((vi32)places & 0xffff) + params.first;
        const vf32 disparity =
            vf32_from_i32(whole) + 0.5f * vf32_from_i32(before - after) / vf32_from_i32(rise);
        vf32_store_part(disparities + x, vf32_select(rise > 0, disparity, vf32_splat(NAN)),
                        shape.width - x);

        const vu32 partner = (vu32)(vi32_iota() + x - whole);
        const vi32 row_inside = (vu32)(y + ((vi32)places >> 16)) < (uint32_t)shape.height;
        vu32_store(lists->partners + x,
                   vu32_min(partner | (vu32)~row_inside, vu32_splat(shape.width)));
        vu32_store(lists->claims + x, (vu32)cost << 16 | (places & 0xffff));
    }
    for (int x = 0; (ks_present(&job->inputs[1]) || ks_present(&job->inputs[2])) && x < shape.width;
         x++) {
        const int partner = (int)lists->partners[x];
        if (partner < shape.width &&
            (is_missing(&job->inputs[1], x, y) ||
             is_missing(&job->inputs[2], partner, y + matches[x].vertical)))
            lists->partners[x] = shape.width;
    }
}

static void check_row(const ks_job *job, int y, claim_lists lists)
{

    const int width = job->inputs[0].shape.width;
    fit_row(job, y, &lists);
    memset(lists.winners, 0xff, (width + 1) * sizeof *lists.winners);
    for (int x = 0; x < width; x++) {
        uint32_t *winner = &lists.winners[lists.partners[x]];
        *winner = lists.claims[x] < *winner ? lists.claims[x] : *winner;
    }
    float *disparities = ks_image_row(&job->outputs[0], y);
    for (int x = 0; x < width; x += LANES32) {
        const vi32 partner = (vi32)vu32_load(lists.partners + x);
        const vu32 winner = vu32_gather_bytes((const uint8_t *)lists.winners, partner * 4);
        const vi32 difference =
            (vi32)(winner & 0xffff) - (vi32)(vu32_load(lists.claims + x) & 0xffff);
        const vi32 stands = (partner < width) & (vi32_max(difference, -difference) <= 1);
        const vf32 disparity = vf32_load_part(disparities + x, width - x);
        vf32_store_part(disparities + x, vf32_select(stands, disparity, vf32_splat(NAN)),
                        width - x);
    }
}

KS_CPU_KERNEL(check_matches)
{
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, 2 * ks_shape_pixels(shape));
    const size_t list_bytes = (shape.width + LANES32) * sizeof(uint32_t);
    const ks_per_thread partners = ks_scratch_per_thread(job, threads, list_bytes);
    const ks_per_thread claims = ks_scratch_per_thread(job, threads, list_bytes);
    const ks_per_thread winners = ks_scratch_per_thread(job, threads, list_bytes);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++)
        check_row(job, y, (claim_lists){ks_mine(partners), ks_mine(claims), ks_mine(winners)});
}

KS_CPU_KERNEL(describe_matches)
{
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, 0.5 * ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        const ks_match *matches = ks_image_row(&job->inputs[0], y);
        const float *disparities = ks_image_row(&job->inputs[1], y);
        if (ks_present(&job->outputs[0])) {
            float *restrict confidence = ks_image_row(&job->outputs[0], y);
            for (int x = 0; x < shape.width; x++) {
                const float margin =
                    (float)(matches[x].rival - matches[x].cost) / (float)(matches[x].rival + 1);
                confidence[x] = isnan(disparities[x]) ? 0 : margin;
            }
        }
        if (ks_present(&job->outputs[1])) {
            float *restrict vertical = ks_image_row(&job->outputs[1], y);
            for (int x = 0; x < shape.width; x++)
                vertical[x] = isnan(disparities[x]) ? NAN : (float)matches[x].vertical;
        }
    }
}
