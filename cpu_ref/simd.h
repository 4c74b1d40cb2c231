/* Vectors as wide as the instruction set being compiled for. Kernels use C's operators on them,
 * and these headers for the operations that need a particular instruction. Nothing outside simd/
 * uses an intrinsic or asks which instruction set this is, and every operation has a portable
 * form. */
#ifndef KS_CPU_REF_SIMD_H
#define KS_CPU_REF_SIMD_H

#include "cpu_ref/simd/vector.h"

#include "cpu_ref/simd/float.h"
#include "cpu_ref/simd/integer.h"
#include "cpu_ref/simd/reduce.h"
#include "cpu_ref/simd/shuffle.h"

#endif
