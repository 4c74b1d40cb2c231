/* What the operation "register" measures at a time: a plane of each of two stacks. */
#ifndef KS_OPS_REGISTER_PLANE_PAIR_H
#define KS_OPS_REGISTER_PLANE_PAIR_H

#include <kasane/extend.h>
#include <kasane/register.h>
#include <kasane/stack.h>

typedef struct ks_plane_pair {
    ks_stack *stacks[2];
    int planes[2];
} ks_plane_pair;

static inline ks_status ks_register_whole(const ks_plane_pair *pair,
                                          const ks_register_options *options,
                                          ks_registration *motion)
{
    ks_image images[2];
    for (int i = 0; i < 2; i++)
        KS_TRY(ks_stack_borrow(pair->stacks[i], ks_stack_group(pair->stacks[i], pair->planes[i], 0),
                               &images[i]));
    return ks_register(pair->stacks[0]->context, &images[0], &images[1], options, motion);
}

#endif
