#include "ops/fft/lines.h"

enum {
    LARGEST_TEAM = 4,     /* a larger one shuffles more than a trip through shared memory moves */
    USUAL_GROUP = 128,    /* small, so that a small image still reaches most of a GPU's units */
    SMALLEST_GROUP = 32,  /* one subgroup */
    LARGEST_GROUP = 1024, /* what OpenGL 4.3 guarantees */
    LINES_IN_SECTOR = 4,  /* an access across this many fills 32 bytes */
};

/* The fewest stages, with the powers of two spread evenly. The first stage, which needs no twiddle
 * factors, has the largest radix, and the last has the next. */
static ks_fft_stages factorise(int length, int team, int largest_radix)
{
    int sorted[KS_FFT_LINE_STAGES];
    int count = 0;
    int rest = length / team;
    for (int radix = 3; radix <= 7; radix += 2)
        for (; rest % radix == 0; rest /= radix)
            sorted[count++] = radix;
    int bits = __builtin_ctz(rest);
    for (int left = ks_divide_up(bits, __builtin_ctz(largest_radix)); left > 0; left--) {
        const int radix = 1 << bits / left;
        bits -= bits / left;
        int place = count++;
        for (; place > 0 && sorted[place - 1] > radix; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = radix;
    }
    /* The shader has a first and a last stage, even if one does nothing. */
    ks_fft_stages stages = {team, ks_max(count, 2), {1, 1}};
    for (int i = 0; i < count; i++)
        stages.radices[(i + 1) % count] = sorted[i];
    return stages;
}

/* A team serves only where it spares a stage. */
static ks_fft_stages choose_stages(ks_fft_work_size size, int subgroup_size)
{
    ks_fft_stages best = factorise(size.length, 1, size.largest_radix);
    for (int team = 2; team <= ks_min(LARGEST_TEAM, subgroup_size) && size.length % team == 0;
         team *= 2) {
        const ks_fft_stages shuffled = factorise(size.length, team, size.largest_radix);
        if (shuffled.count < best.count)
            best = shuffled;
    }
    return best;
}

ks_fft_lines ks_fft_plan_lines(const ks_gl_pass *pass, ks_fft_work_size size)
{
    ks_fft_lines lines = {size.length, size.across, choose_stages(size, pass->subgroup_size), 1,
                          SMALLEST_GROUP};
    const int per_line = size.length / lines.stages.radices[0];
    const int fewest = size.across ? LINES_IN_SECTOR : 1;
    while (lines.per_group < size.available &&
           2 * lines.per_group * size.length <= size.shared_samples &&
           2 * lines.per_group * per_line <=
               (lines.per_group < fewest ? LARGEST_GROUP : USUAL_GROUP))
        lines.per_group *= 2;
    while (lines.invocations < lines.per_group * per_line)
        lines.invocations *= 2;
    return lines;
}

/* A stage that joins transforms of `span` samples finds exp(-2 pi i r j / (radix span)) at
 * r span + j, so that neighbouring invocations read neighbouring factors. As r starts at 1, the
 * stages' parts do not overlap. The first stage's span is its team. */
static void fill_twiddles(const ks_image *table, const void *key)
{
    const ks_fft_stages *stages = key;
    ks_complex *factors = table->data;
    for (int j = 0; j < stages->team; j++)
        factors[j] = (ks_complex){1, 0};
    for (int stage = 0, span = stages->team; stage < stages->count; stage++) {
        const int joined = span * stages->radices[stage];
        for (int i = span; i < joined; i++)
            factors[i] = ks_fft_root(i / span * (i % span), joined);
        span = joined;
    }
}

void ks_fft_add_step(ks_gl_pass *pass, const ks_fft_lines *lines, const ks_step *step)
{
    const ks_fft_stages *stages = &lines->stages;
    const ks_table twiddles = {
        .name = "twiddle factors",
        .shape = {lines->length, 1, 2, KS_F32},
        .buffer = true,
        .fill = fill_twiddles,
        .key = stages,
        .key_size = sizeof *stages,
    };
    int digits = 0;
    for (int stage = 0; stage + 1 < stages->count; stage++)
        digits |= (stages->radices[stage] - 1) << 4 * stage;
    const ks_step shared = {
        .bindings = {{"twiddles", ks_gl_table(pass, &twiddles), KS_READ}},
        .defines = {{"LENGTH", lines->length},
                    {"LINES", lines->per_group},
                    {"RADICES", digits},
                    {"TEAM", stages->team},
                    {"ACROSS", lines->across}},
    };
    ks_step whole = *step;
    ks_step_extend(&whole, &shared);
    whole.group[0] = lines->invocations;
    whole.invocations[0] *= lines->invocations;
    ks_gl_add_step(pass, &whole);
}
