/* The kernels that search for the motion. Each one's source file gives its formula. Pairs of
 * numbers are x, then y. */
#ifndef KS_CPU_REF_REGISTER_SEARCH_H
#define KS_CPU_REF_REGISTER_SEARCH_H

#include "cpu_ref/fft/axis.h"
#include "cpu_ref/register/planes.h"

/* detail: source, optional mask -> planes */
typedef struct ks_detail_params {
    ks_planes patches;      /* of the source */
    int origin[2], size[2]; /* the part of each patch that is used */
    int bin[2];             /* powers of two */
    ks_planes planes;
} ks_detail_params;

/* spectrum: planes, x table, y table -> optional phase, optional amplitude */
typedef struct ks_spectrum_params {
    ks_planes planes;
    ks_fft_axis axes[2]; /* even, and at least as long as a plane */
    float taper[2];
    bool compress;
    /* Bins weaker than this share of the mean power fade out instead of being normalised. In a
     * smooth image they hold only what leaks from the window, which would match at no shift. */
    float floor;
} ks_spectrum_params;

/* How many frequencies v >= 0 are kept. The spectral weight leaves nothing of the rest. */
static inline int ks_spectrum_rows(const ks_fft_axis *y)
{
    return ks_divide_up(3 * y->length, 8);
}

/* An amplitude plane has v across, and u down from -width / 2. */
static inline ks_planes ks_amplitude_planes(const ks_fft_axis axes[2], ks_planes planes)
{
    return (ks_planes){ks_spectrum_rows(&axes[1]), axes[0].length, planes.columns, planes.count};
}

/* polar: amplitude, table of 2 * angles roots -> planes with radii across and angles down */
typedef struct ks_polar_params {
    ks_planes amplitudes, maps;
    int size[2];        /* of the transform */
    float least_radius; /* in cycles per pixel */
    float growth;       /* the logarithm of the ratio of neighbouring radii */
} ks_polar_params;

enum {
    KS_PEAKS = 4,
    KS_WRAPS = 4, /* the shifts that a peak of a periodic surface can stand for */
};

/* Unused entries are zero. */
typedef struct ks_peak {
    float x, y;
    float height; /* in units of the surface's RMS */
    float depth;  /* in a layer's first: that of the deepest trough */
} ks_peak;

/* Whole shifts, both ends included. */
typedef struct ks_shift_range {
    int least[2], most[2];
} ks_shift_range;

/* correlate: reference phase, moving phase, x table, y table -> KS_PEAKS peaks for each layer.
 * Layer i compares reference plane i with moving plane i % pairs. */
typedef struct ks_correlate_params {
    ks_fft_axis axes[2];
    int layers, pairs;
    ks_shift_range range;
} ks_correlate_params;

/* What is known of one pair. With points as complex numbers, and u = p - c, the reference's point p
 * lies at c + ((a + i b) u + stretch conj u + (dx, dy)) / (1 + tilt . u). */
typedef struct ks_estimate {
    float a, b, dx, dy;
    float margin; /* by what factor it passed its weakest test */
    float correlation;
    float correction; /* how far the last refinement moved a typical point */
    float dominance;  /* its peak's height over that of any other motion */
    float stretch[2], tilt[2];
    float residual; /* the model's misfit */
    float shared;   /* the RMS of the detail that both images have */
} ks_estimate;

/* No rotation; then two peaks of polar maps, each also half a turn further. The second is the best
 * of the other peaks if there are any, else the runner-up. */
enum {
    KS_GUESSES = 5
};

/* turn: planes, polar peaks, optional other peaks -> turned planes, guesses (estimates with only a
 * and b). Layer i is guess i / pairs for plane i % pairs. */
typedef struct ks_turn_params {
    ks_planes planes, turned;
    int border[2];            /* around the plane in a turned one, when z = 1 */
    float angle_step, growth; /* per sample of the polar map; no growth keeps the scale at 1 */
} ks_turn_params;

/* choose: reference planes, moving planes, peaks, optional guesses -> an estimate for each pair */
typedef struct ks_choose_params {
    ks_planes reference, moving;
    int period[2]; /* of the correlation surface */
    ks_shift_range range;
    int border[2];       /* of turned planes, which adds to the shift between the planes */
    float fallback[2];   /* (dx, dy) when there is no peak */
    bool prefers_motion; /* a motion that passes every other test beats a match at rest */
} ks_choose_params;

/* What a match needs: see choose.c. The lead is the ratio of its score to that of any other. */
#define KS_LEAST_HEIGHT 3.0f
#define KS_LEAST_SIGNIFICANCE 8.0f
#define KS_LEAST_LEAD 2.5f
#define KS_LATTICE_LEAD 5.5f /* more, over a rival that fits as well */
#define KS_LEAST_ROUNDNESS 0.005f
#define KS_LEAST_HOLD 7.0f
#define KS_FIRM 2.0f /* a margin of those two that leaves no doubt */
#define KS_EDGE_CORRELATION 0.3f
#define KS_LEAST_RELIEF 1.4f /* the peak's height over the depth of any trough */
#define KS_CHANCE_DEPTH 5.0f /* which noise alone reaches */
#define KS_MOST_DOMINANCE 100.0f
#define KS_SEARCH_ERROR 0.5f /* pixels: the correction that an estimate starts with */

KS_CPU_DECLARE(detail);
KS_CPU_DECLARE(spectrum);
KS_CPU_DECLARE(polar);
KS_CPU_DECLARE(correlate);
KS_CPU_DECLARE(turn);
KS_CPU_DECLARE(choose);

/* On one core, for each pixel of a pass. */
#define KS_DETAIL_NANOSECONDS 0.5
#define KS_SPECTRUM_NANOSECONDS 0.6
#define KS_RESAMPLE_NANOSECONDS 1.0
#define KS_CHOOSE_NANOSECONDS 0.3

#endif
