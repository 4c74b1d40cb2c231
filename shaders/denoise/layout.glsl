// The layout of denoising's tables. The C code includes this file too.

// A noise model has a column for each plane, and these rows. One that has a single row is white
// noise of that deviation. Where GAIN is above 0, a sample y has the variance GAIN * (y - ZERO),
// and the deviations are those that remain once that is stabilised.
#define KS_MODEL_SIGMAS 0 // at each scale, from the finest; the last stands for all beyond
#define KS_NOISE_SCALES 3
#define KS_MODEL_GAIN 3
#define KS_MODEL_ZERO 4
#define KS_MODEL_OFFSET 5 // the value of no light
#define KS_MODEL_UNIT 6   // in the samples' units, what a deviation of 1 is at the mean brightness
#define KS_MODEL_ROWS 7

// A patch table has a column for each patch, and these rows for each plane. An energy is the mean
// square of some coefficients (u, v) of the patch's orthonormal DCT. Those with u = 0 or v = 0
// carry ramps and straight edges, so only TEXTURE has any.
#define KS_PATCH_SIDE 16
#define KS_PATCH_FINEST 0  // both from 8 on
#define KS_PATCH_FINE 1    // one from 8 on
#define KS_PATCH_MEDIUM 2  // the higher from 4 to 7
#define KS_PATCH_COARSE 3  // the higher 2 or 3
#define KS_PATCH_TEXTURE 4 // (1, 1), and from 2 to 7 on the axes
#define KS_PATCH_ENERGIES 5
#define KS_PATCH_COUNTS 64.0f, 112.0f, 40.0f, 8.0f, 13.0f
#define KS_PATCH_MEAN 5
#define KS_PATCH_SKEW 6 // the third moment of the noise, over FINEST
#define KS_PATCH_LEAST 7
#define KS_PATCH_MOST 8
#define KS_PATCH_USABLE 9 // 1; or 0, like all the other rows, if the patch is flat or has a hole
#define KS_PATCH_ROWS 10
// The skew comes from the inner samples, each less the mean of its four neighbours. That takes out
// ramps, and leaves 15/16 of the third moment.
#define KS_PATCH_SKEW_COUNT (14.0f * 14.0f * 15.0f / 16.0f)
#define KS_PATCH_LEAST_ENERGY 1e-30f // added to a divisor

// The energy that a coefficient belongs to, or KS_PATCH_ENERGIES for none.
#define KS_PATCH_ENERGY(lower, higher)                                                        \
    ((lower) == 0    ? ((higher) >= 2 && (higher) < 8 ? KS_PATCH_TEXTURE : KS_PATCH_ENERGIES) \
     : (lower) >= 8  ? KS_PATCH_FINEST                                                        \
     : (higher) >= 8 ? KS_PATCH_FINE                                                          \
     : (higher) >= 4 ? KS_PATCH_MEDIUM                                                        \
     : (higher) >= 2 ? KS_PATCH_COARSE                                                        \
                     : KS_PATCH_TEXTURE)

// A group is the blocks that are most like a reference block, which comes first. References lie a
// cell apart. A member is a candidate's number: its frame, and its corner in the search window.
#define KS_CELL_SIDE 4
#define KS_BLOCK_SIDE 8
#define KS_GROUP_MEMBERS 16
#define KS_CANDIDATE(frame, x, y) ((frame) << 10 | (y) << 5 | (x))
#define KS_CANDIDATE_X(candidate) ((candidate) & 31)
#define KS_CANDIDATE_Y(candidate) ((candidate) >> 5 & 31)
#define KS_CANDIDATE_FRAME(candidate) ((candidate) >> 10 & 15)
#define KS_CANDIDATE_MASK 0x3fff

// The scale of a block's coefficient, by the higher of its two frequencies.
#define KS_BLOCK_SCALE(higher) ((higher) >= 4 ? 0 : (higher) >= 2 ? 1 : 2)
