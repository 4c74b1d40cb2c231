/* Samples in memory, with their axes in any order. */
#ifndef KS_IO_STACK_MEMORY_H
#define KS_IO_STACK_MEMORY_H

#include "io/stack/stack.h"

/* The image as a plane that stands for every time and slice. */
ks_samples ks_samples_of(const ks_image *image);

/* As the methods of a stack of that shape. */
ks_image ks_samples_lend(const ks_samples *samples, ks_stack_shape shape, ks_part part);
void ks_samples_read(const ks_samples *samples, ks_stack_shape shape, ks_part part,
                     const ks_image *target);

#endif
