#include "gl/shader.h"

#include "core/numbers.h"

/* Moves the named entries of a list into the unnamed places of the step's. One that finds no room
 * is missed when the shader is compiled. */
#define MERGE(list)                                                   \
    for (int from = 0, to = 0; from < KS_COUNT(more->list); from++) { \
        while (to < KS_COUNT(step->list) && step->list[to].name)      \
            to++;                                                     \
        if (to < KS_COUNT(step->list) && more->list[from].name)       \
            step->list[to] = more->list[from];                        \
    }

void ks_step_extend(ks_step *step, const ks_step *more)
{
    MERGE(bindings)
    MERGE(defines)
    MERGE(uniforms)
}
