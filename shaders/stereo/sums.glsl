// The type of a window's sums. Integers may wrap, because the difference that is wanted fits.

#if WIDE
#define SUM double
#define SUMS dvec4
#else
#define SUM int
#define SUMS ivec4
#endif
