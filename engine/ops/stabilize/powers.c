/* The powers of a template's scene, pattern and noise, ring by ring. */
#include "ops/stabilize/bins.h"

#include <string.h>

#define LEAST_NOISE 1e-3 /* as a share of the power; the sums are only floats */
#define SIGMAS 2.0       /* standard errors that the motion's evidence must exceed */
#define MISFIT 0.07      /* and the share of a power that tapering and flattening may get wrong */

/* Shifts are fitted to the same frames that then test them, so a part of the scene's own activity
 * passes for motion: up to this share of its amplitude. */
#define MIMICRY 0.3

enum {
    OCTAVE = 4 /* rings, roughly */
};

typedef struct powers {
    double scene, pattern, noise;
} powers;

static void set_powers(ks_template *template, const powers rings[KS_RINGS])
{
    float table[KS_RINGS + 1][3] = {0};
    for (int ring = 0; ring < KS_RINGS; ring++) {
        if (!(rings[ring].noise > 0))
            continue;
        table[ring][0] = (float)(rings[ring].scene / rings[ring].noise);
        table[ring][1] = (float)(rings[ring].pattern / rings[ring].noise);
        table[ring][2] = (float)(1 / rings[ring].noise);
    }
    for (int i = 0; i < template->band.count; i++) {
        template->scene_power[i] = table[template->rings[i]][0];
        template->pattern_power[i] = table[template->rings[i]][1];
        template->precision[i] = table[template->rings[i]][2];
    }
}

/* Sums over a ring. */
typedef struct tally {
    double bins, power;
    double residual, freedom; /* of a least-squares fit of the scene and the pattern */
    double moved, spread;     /* the first is about the scene's power times the second */
} tally;

static void tally_rings(const ks_template *template, tally rings[KS_RINGS + 1])
{
    memset(rings, 0, (KS_RINGS + 1) * sizeof *rings);
    for (int i = 0; i < template->band.count; i++) {
        const ks_bin bin = ks_weigh_bin(&template->sums, i, i + template->band.count);
        const float moving = ks_dot(bin.moving, bin.moving);
        const float per_spread = 1 / (bin.spread + 1e-4f * bin.frames);
        const float power = template->sums.power[i];
        tally *ring = &rings[template->rings[i]];
        ring->bins++;
        ring->power += power / bin.frames;
        ring->residual += power - ks_dot(bin.plain, bin.plain) / bin.frames - moving * per_spread;
        ring->freedom += bin.frames - 1 - bin.spread * per_spread;
        ring->moved += ks_dot(bin.moving, bin.aligned) / bin.frames;
        ring->spread += bin.spread;
    }
}

/* The outer rings are taken for noise. The scene is what exceeds that, and a little that is smooth
 * in case nothing does. */
void ks_template_guess(ks_template *template, double white)
{
    tally rings[KS_RINGS + 1];
    tally_rings(template, rings);
    const tally *outer = &rings[KS_RINGS - 2];
    const double level = (outer[0].power + outer[1].power) / (outer[0].bins + outer[1].bins);
    powers guessed[KS_RINGS];
    for (int ring = 0; ring < KS_RINGS; ring++) {
        const double power = rings[ring].power / rings[ring].bins;
        const double smooth = 0.05 * level * exp(-pow(ks_ring_radius(ring + 0.5f) / 0.16, 2));
        guessed[ring] = (powers){fmax(power - level, 0) + smooth, white,
                                 fmax(level - white, LEAST_NOISE * power)};
    }
    set_powers(template, guessed);
}

static double noise_of(const tally *ring)
{
    return fmax(ring->residual / ring->freedom, LEAST_NOISE * ring->power / ring->bins);
}

/* The part of a ring's noise that exceeds the white noise of the outer rings. */
static double activity_of(const tally rings[KS_RINGS], int ring)
{
    return fmax(noise_of(&rings[ring]) - noise_of(&rings[KS_RINGS - 2]), 0);
}

ks_activity ks_template_activity(const ks_template *template)
{
    tally rings[KS_RINGS + 1];
    tally_rings(template, rings);
    double bins = 0;
    double active = 0;
    double total = 0;
    for (int ring = 0; ring < KS_RINGS; ring++) {
        const double power = rings[ring].bins * activity_of(rings, ring);
        bins += power > 0 ? power / noise_of(&rings[ring]) : 0;
        active += power;
        total += rings[ring].power;
    }
    return (ks_activity){bins * template->sums.frames, active / total};
}

/* Whether the frames share more than the sensor's pattern could have by chance, in any octave. */
static bool exceeds_pattern(const tally rings[KS_RINGS], double white)
{
    for (int first = 0; first + OCTAVE <= KS_RINGS; first++) {
        double excess = 0;
        double bins = 0;
        for (const tally *ring = rings + first; ring < rings + first + OCTAVE; ring++) {
            excess +=
                ring->bins ? ring->power - ring->bins * (noise_of(ring) + (1 + MISFIT) * white) : 0;
            bins += ring->bins;
        }
        if (excess > 2 * SIGMAS * white * sqrt(bins))
            return true;
    }
    return false;
}

/* What the frames share beyond the sensor's pattern counts as the scene, as far as the motion does
 * not show that more or less of it moved. */
static powers split_power(const tally *ring, int frames, double white, double activity,
                          bool has_scene)
{
    const double noise = noise_of(ring);
    const double shared = fmax(ring->power / ring->bins - noise, 0);
    const double chance = (noise / frames + SIGMAS * white) / sqrt(ring->bins);
    const double presumed =
        has_scene && shared > (1 + MISFIT) * white + chance ? shared - white : 0;
    const double moved = ring->moved / ring->spread - noise / frames; /* NaN without motion */
    const double error = MISFIT * fabs(moved) +
                         SIGMAS * sqrt(noise * (shared + noise / frames) / (2 * ring->spread)) +
                         MIMICRY * sqrt(activity * shared * ring->bins * frames / ring->spread);
    if (moved + error < presumed)
        return (powers){fmax(moved + error, 0), shared - fmax(moved + error, 0), noise};
    const double scene =
        moved - error > presumed ? fmin(moved - error, shared - white + chance) : presumed;
    return (powers){fmax(scene, 0), fmin(white, shared), noise};
}

double ks_template_likelihood(const ks_template *template)
{
    double sum = 0;
    for (int i = 0; i < template->band.count; i++) {
        const float precision = template->precision[i];
        if (precision == 0)
            continue;
        const ks_bin bin = ks_weigh_bin(&template->sums, i, i + template->band.count);
        const ks_bin_fit fit =
            ks_solve_bin(&bin, template->scene_power[i], template->pattern_power[i]);
        const float explained = ks_dot(fit.scene, bin.aligned) + ks_dot(fit.pattern, bin.plain);
        sum += bin.frames * logf(precision) - logf(fit.determinant) -
               precision * (template->sums.power[i] - explained);
    }
    return sum;
}

void ks_template_learn(ks_template *template, double white)
{
    tally rings[KS_RINGS + 1];
    tally_rings(template, rings);
    const bool has_scene = exceeds_pattern(rings, white);
    powers learnt[KS_RINGS];
    for (int ring = 0; ring < KS_RINGS; ring++)
        learnt[ring] = split_power(&rings[ring], template->sums.frames, white,
                                   activity_of(rings, ring), has_scene);
    set_powers(template, learnt);
}
