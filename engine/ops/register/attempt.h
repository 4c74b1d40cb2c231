/* What the operation "register" needs to try a pair in several ways, and to describe its output. */
#ifndef KS_OPS_REGISTER_ATTEMPT_H
#define KS_OPS_REGISTER_ATTEMPT_H

#include "io/stack/stack.h"
#include "ops/register/retries.h"

#include <kasane/metadata.h>
#include <kasane/register.h>

enum {
    REFERENCE = KS_REGISTER_REFERENCE,
    MOVING = KS_REGISTER_MOVING,
};

/* ks_register(), or for an attempt whose failure needs no explaining, ks_register_as_tracked(). */
typedef __typeof__(ks_register) ks_register_function;

/* A plane of each of two measured stacks. */
typedef struct ks_plane_pair {
    ks_stack *stacks[2];
    int planes[2];
} ks_plane_pair;

static inline ks_status ks_register_whole(ks_register_function *method, const ks_plane_pair *pair,
                                          const ks_register_options *options,
                                          ks_registration *motion)
{
    ks_image images[2];
    for (int i = 0; i < 2; i++)
        KS_TRY(ks_stack_borrow(pair->stacks[i], ks_stack_group(pair->stacks[i], pair->planes[i], 0),
                               &images[i]));
    return method(pair->stacks[0]->context, &images[0], &images[1], options, motion);
}

/* For an attempt whose failure is no news. Put back the callbacks that it returns. */
static inline ks_callbacks ks_mute_log(ks_context *context)
{
    const ks_callbacks callbacks = context->callbacks;
    context->callbacks.log = NULL;
    return callbacks;
}

/* A stack without samples, whose copy of the metadata may be edited for a result's lineage. */
static inline ks_status ks_stack_of_metadata(const ks_stack *source, ks_stack **copy)
{
    static const ks_stack_methods none;
    KS_TRY(ks_stack_make(source->context, &none, 0, copy));
    return ks_stack_keep(copy, ks_stack_copy_metadata(*copy, source));
}

#endif
