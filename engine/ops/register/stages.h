/* The stages of a registration. Each adds a pass of the kernel of that name, whose ports and
 * parameters are in cpu_ref/register/search.h, refine.h, evidence.h and camera.h. `label` names it
 * in profiles.
 *
 * These can be joined (ks_graph_join_passes): spectrum, polar or soften for the two images, alike
 * but for their planes; detail for each image at the same one or two bins; blocks and its fit, and
 * behind those compare and weigh. */
#ifndef KS_OPS_REGISTER_STAGES_H
#define KS_OPS_REGISTER_STAGES_H

#include "cpu_ref/register/camera.h"
#include "cpu_ref/register/evidence.h"
#include "cpu_ref/register/refine.h"
#include "ops/fft/lines.h"

#include <kasane/register.h>

enum {
    /* Samples of shared memory for transforms, which leaves room for a work group's sums. */
    KS_REGISTER_SHARED_SAMPLES = KS_FFT_SHARED_SAMPLES - 256,
    /* The peak search needs two lines in a work group. */
    KS_LARGEST_SEARCH = KS_REGISTER_SHARED_SAMPLES / 2,
};

typedef enum ks_spectrum_form {
    KS_PHASE,
    KS_AMPLITUDE,
} ks_spectrum_form;

typedef enum ks_fit_form {
    KS_ESTIMATES,
    KS_RESULTS,
} ks_fit_form;

ks_resource ks_stage_detail(ks_graph *graph, const char *label, ks_resource source,
                            const ks_detail_params *params);
ks_resource ks_stage_spectrum(ks_graph *graph, const char *label, ks_resource planes,
                              ks_spectrum_form form, const ks_spectrum_params *params);
ks_resource ks_stage_correlate(ks_graph *graph, const char *label, ks_resource reference,
                               ks_resource moving, const ks_correlate_params *params);
ks_resource ks_stage_polar(ks_graph *graph, const char *label, ks_resource amplitude,
                           const ks_polar_params *params);
ks_resource ks_stage_turn(ks_graph *graph, const char *label, ks_resource planes,
                          const ks_resource peaks[2], const ks_turn_params *params,
                          ks_resource *guesses);
ks_resource ks_stage_choose(ks_graph *graph, const char *label, const ks_resource planes[2],
                            ks_resource peaks, ks_resource guesses, const ks_choose_params *params);
ks_resource ks_stage_soften(ks_graph *graph, const char *label, ks_resource planes,
                            ks_resource estimates, const ks_soften_params *params);
ks_resource ks_stage_blocks(ks_graph *graph, const char *label, const ks_resource planes[2],
                            ks_resource estimates, const ks_refine_params *params);
ks_resource ks_stage_fit(ks_graph *graph, const char *label, ks_resource measurements,
                         ks_resource estimates, const ks_refine_params *params, ks_fit_form form);
ks_resource ks_stage_compare(ks_graph *graph, const ks_resource planes[2], ks_resource estimates,
                             const ks_compare_params *params);
ks_resource ks_stage_weigh(ks_graph *graph, ks_resource cells, ks_resource estimates,
                           ks_resource again, const ks_weigh_params *params, ks_fit_form form);
ks_resource ks_stage_follow(ks_graph *graph, ks_resource moving, ks_resource estimates,
                            const ks_compare_params *params);
ks_resource ks_stage_grey(ks_graph *graph, ks_resource image, const ks_grey_params *params);
ks_resource ks_stage_edges(ks_graph *graph, ks_resource image);
void ks_stage_despike(ks_graph *graph, const ks_resource images[2], ks_resource despiked[2]);
void ks_stage_mute(ks_graph *graph, const ks_resource planes[2], ks_resource muted[2]);
ks_resource ks_stage_vote(ks_graph *graph, const ks_resource planes[2], const ks_resource muted[2],
                          ks_resource results, const ks_vote_params *params);

/* What the stages' own files share. */

#define KS_FLOATS KS_TYPE(KS_F32)

/* For shaders/register/planes.glsl. */
#define KS_PLANES_VALUES(planes) (planes).width, (planes).height, (planes).columns, (planes).count
#define KS_PLANES_UNIFORM(name, planes) KS_UNIFORM(name, KS_PLANES_VALUES(planes))
#define KS_PAIR_UNIFORM(name, pair) KS_UNIFORM(name, (pair)[0], (pair)[1])

/* For shaders/register/result.glsl. */
#define KS_RESULT_UNIFORMS(result)                                                             \
    KS_UNIFORM("outcome", (result)->centre[0], (result)->centre[1], (result)->origin_shift[0], \
               (result)->origin_shift[1], (result)->expected[0], (result)->expected[1],        \
               (result)->max_shift, (result)->max_residual, (result)->min_confidence,          \
               KS_MOST_UNCERTAINTY, KS_MISFIT_REACH, KS_HIDING_NOISE)

/* Lists the step of a joined compare, and of its weigh, which counts in `finished` from 0. */
void ks_compare_step(ks_gl_pass *pass, const ks_gl_pass *compare, ks_resource finished);

/* A work group takes a tile of this side, four rows to an invocation. */
enum {
    KS_TILE = 32,
    KS_TILE_GROUP_HEIGHT = 8,
};

/* For shaders/register/sides.glsl: the port of the joined pass if there is one, and its parameters
 * or else the pass's own. */
#define KS_OTHER_SIDE(pass, port) ((pass)->next ? (pass)->next->port : KS_NO_RESOURCE)

static inline const void *ks_other_params(const ks_gl_pass *pass)
{
    return pass->next ? pass->next->params : pass->params;
}

static inline int ks_sides(const ks_gl_pass *pass)
{
    return pass->next ? 2 : 1;
}

/* Transforms for a shader whose reductions have `reduced_bytes` for each invocation. */
ks_fft_lines ks_register_lines(const ks_gl_pass *pass, int length, bool across, int available,
                               size_t reduced_bytes);

/* Of a plane's strips on OpenGL: see shaders/register/real_columns.glsl. */
static inline size_t ks_strips_bytes(int width, int rows)
{
    return sizeof(ks_complex) * width * (rows + 1);
}

/* A buffer with a row of floats for each of `rows` records. */
static inline ks_resource ks_graph_records(ks_graph *graph, const char *name, size_t bytes,
                                           int rows)
{
    return ks_graph_buffer(graph, name, (ks_shape){(int)(bytes / sizeof(float)), rows, 1, KS_F32});
}

static inline ks_resource ks_graph_fitted(ks_graph *graph, ks_fit_form form, int pairs)
{
    if (form == KS_ESTIMATES)
        return ks_graph_records(graph, "estimates", sizeof(ks_estimate), pairs);
    return ks_graph_image(graph, "registration",
                          (ks_shape){KS_REGISTRATION_VALUES, pairs, 1, KS_F32});
}

static inline ks_resource ks_graph_roots(ks_graph *graph, int length)
{
    const ks_table table = ks_fft_table(&length);
    return ks_graph_table(graph, &table);
}

#endif
