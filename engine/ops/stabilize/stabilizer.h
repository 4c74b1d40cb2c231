/* What the operation needs of a stabilizer, beyond the public calls. */
#ifndef KS_OPS_STABILIZE_STABILIZER_H
#define KS_OPS_STABILIZE_STABILIZER_H

#include <kasane/stabilize.h>

/* A frame that the model misses has a match, and is moved by it, but is not `ok`. No other frame
 * that is not `ok` has a residual. */
static inline bool ks_is_misfit(const ks_registration *motion)
{
    return !motion->ok && motion->residual > 0;
}

static inline bool ks_is_matched(const ks_registration *motion)
{
    return motion->ok || ks_is_misfit(motion);
}

/* Whether later frames may still improve the motions of those so far. */
bool ks_stabilizer_may_revise(const ks_stabilizer *stabilizer);

/* A template is the better for frames from all over the series. This is how many it takes now. */
int ks_stabilizer_previews_wanted(const ks_stabilizer *stabilizer);

/* Shows it the frame that lies `ahead` of the latest, in their order. If it still `wants_more`
 * after the last, finish. */
ks_status ks_stabilizer_preview(ks_stabilizer *stabilizer, const ks_image *frame, int ahead,
                                bool *wants_more);

/* After the last frame, or the last that is previewed. */
ks_status ks_stabilizer_finish(ks_stabilizer *stabilizer);

/* How many of the latest frames the last call has given better motions, and those, oldest first. */
int ks_stabilizer_revisions(const ks_stabilizer *stabilizer, const ks_registration **motions);

/* reference.c: what the option "reference" names. */

typedef struct ks_reference {
    bool keys_only;
    int frame;        /* or -1 */
    const char *path; /* or NULL */
} ks_reference;

ks_reference ks_reference_parse(const char *text);

/* `path` must outlive the stack. */
ks_status ks_reference_open(ks_context *context, const char *const *path, ks_stack **stack);

/* Sets what is measured of the stack, as the mean of its slices. */
ks_status ks_stabilizer_read_reference(ks_stabilizer *stabilizer, ks_stack *stack);

#endif
