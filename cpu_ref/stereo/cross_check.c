/* The left-right check of cells, and what a match's own costs say of it: see cells.h. */
#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/cells.h"
#include "cpu_ref/stereo/select.h"

enum {
    REACH = 2,
    TAPS = 2 * REACH + 1
};

typedef struct signatures {
    vu32 words[2];
} signatures;

/* The partners of a vector of cells, from REACH steps of disparity above their matches to as many
 * below. `row` has room for those that lie outside, and they are missing. */
KS_INLINE void gather_partners(const uint32_t *row, vi32 partner, signatures found[TAPS])
{
    int32_t places[LANES32];
    vf32 words[2 * TAPS];
    vi32_store(places, 2 * (partner - REACH));
    for (int i = 0; i < 2; i++)
        vf32_gather_quads((const float *)row + 4 * i, places, words + 4 * i);
    vf32_gather_pairs((const float *)row + 8, vi32_load(places), words + 8);
    for (int tap = 0; tap < TAPS; tap++)
        found[tap] = (signatures){{(vu32)words[2 * tap], (vu32)words[2 * tap + 1]}};
}

/* The cost's share from the first word, and all of it. */
KS_INLINE void compare(const ks_cost_params *params, signatures a, signatures b, vi32 costs[2])
{
    const vi32 gradients[] = {(vi32)a.words[0] & 0xff, (vi32)b.words[0] & 0xff};
    const vi32 apart = vi32_max(gradients[0] - gradients[1], gradients[1] - gradients[0]);
    costs[0] = vi32_min(apart, vi32_splat(params->gradient_cap)) +
               vu32_count_bits((a.words[0] ^ b.words[0]) >> 8);
    costs[1] = vi32_select(vi32_min(gradients[0], gradients[1]) == 0, vi32_splat(params->neutral),
                           costs[0] + vu32_count_bits(a.words[1] ^ b.words[1]));
}

KS_INLINE signatures load_cells(const uint32_t *row, int x, int width)
{
    vf32 parts[4];
    for (int i = 0; i < 4; i++) {
        const int left = 2 * (width - KS_CELL * x) - i * LANES32;
        parts[i] = left > 0 ? (vf32)vu32_load_part(row + 4 * x + i * LANES32, left) : (vf32){0};
    }
    const vf32 firsts[] = {vf32_evens(parts[0], parts[1]), vf32_evens(parts[2], parts[3])};
    const vf32 seconds[] = {vf32_odds(parts[0], parts[1]), vf32_odds(parts[2], parts[3])};
    return (signatures){
        {(vu32)vf32_evens(firsts[0], firsts[1]), (vu32)vf32_evens(seconds[0], seconds[1])}};
}

/* `partner` lies inside the row. */
KS_INLINE vi32 is_confirmed(const ks_job *job, int y, vi32 partner, vi32 index)
{
    const ks_cost_params *params = job->params;
    const uint8_t *places = (const uint8_t *)ks_image_row(&job->inputs[1], y) + sizeof(uint32_t);
    const vi32 last = vi32_splat(job->inputs[1].shape.width - 1);
    vi32 confirmed = {0};
    for (int i = 0; i < KS_CELL; i++) {
        const vi32 cell = vi32_min((partner + i) >> 1, last);
        const vi32 other = (vi32)vu32_gather_bytes(places, cell * (int)sizeof(ks_match)) & 0xffff;
        confirmed |= (vu32)(params->count - other - index) <= 2;
    }
    return confirmed;
}

KS_INLINE void store(const ks_job *job, int port, int x, int y, vf32 values)
{
    const ks_image *output = &job->outputs[port];
    if (ks_present(output))
        vf32_store_part((float *)ks_image_row(output, y) + x, values, output->shape.width - x);
}

static void check_cells(const ks_job *job, int x, int y, const uint32_t *partners)
{
    const ks_cost_params *params = job->params;
    const int width = job->inputs[2].shape.width;
    vu32 sums;
    vu32 places;
    ks_load_matches((const ks_match *)ks_image_row(&job->inputs[0], y) + x,
                    job->inputs[0].shape.width - x, &sums, &places);
    const vi32 index = (vi32)places & 0xffff;
    const vi32 wanted = KS_CELL * (vi32_iota() + x) - params->first - index;
    const vi32 partner = vi32_min(vi32_max(wanted, (vi32){0}), vi32_splat(width - 1));
    const signatures own = load_cells(ks_image_row(&job->inputs[2], y), x, width);
    signatures others[TAPS];
    vi32 costs[TAPS][2];
    gather_partners(partners, partner, others);
    for (int tap = 0; tap < TAPS; tap++)
        compare(params, own, others[TAPS - 1 - tap], costs[tap]);

    const vi32 sum = (vi32)sums >> 8 & 0xff;
    const vi32 stands = (partner == wanted) & is_confirmed(job, y, partner, index) &
                        (vi32_max((vi32)sums & 0xff, (vi32)sums >> 16 & 0xff) > sum) &
                        ((own.words[0] & 0xff) != 0) & ((others[REACH].words[0] & 0xff) != 0);
    const vi32 before = costs[REACH - 1][1];
    const vi32 cost = costs[REACH][1];
    const vi32 after = costs[REACH + 1][1];
    const vi32 rise = vi32_max(vi32_max(before, after) - cost, vi32_splat(KS_LEAST_RISE));
    const vf32 tip =
        vf32_clamp(0.5f * vf32_from_i32(before - after) / vf32_from_i32(rise), -0.5f, 0.5f);
    const vf32 disparity =
        vf32_clamp(vf32_from_i32(index + params->first) + tip, (float)params->first,
                   (float)(params->first + params->count - 1));
    const vi32 rival = (vi32)(sums >> 24);
    const vf32 evidence = 0.5f * vf32_from_i32(costs[0][1] + costs[TAPS - 1][1] - 2 * cost);
    const vf32 none = {0};
    store(job, 0, x, y, vf32_select(stands, disparity, vf32_splat(NAN)));
    store(job, 1, x, y, vf32_select(stands, evidence, none));
    store(job, 2, x, y, vf32_select(stands, vf32_from_i32(costs[REACH][0]), none));
    store(job, 3, x, y,
          vf32_select(stands, vf32_from_i32(rival - sum) / vf32_from_i32(rival + 1), none));
}

KS_CPU_KERNEL(cross_check)
{
    const ks_shape shape = job->inputs[0].shape;
    const size_t row_bytes = ks_shape_row_bytes(job->inputs[3].shape);
    const size_t margin = sizeof(uint32_t[2]) * REACH;
    const int threads = ks_job_threads(job, 3 * ks_shape_pixels(shape));
    const ks_per_thread rows = ks_scratch_per_thread(job, threads, row_bytes + 2 * margin);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++) {
        char *partners = (char *)ks_mine(rows) + margin;
        memset(partners - margin, 0, margin);
        memcpy(partners, ks_image_row(&job->inputs[3], y), row_bytes);
        memset(partners + row_bytes, 0, margin);
        for (int x = 0; x < shape.width; x += LANES32)
            check_cells(job, x, y, (const uint32_t *)partners);
    }
}
