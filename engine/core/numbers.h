/* Small arithmetic that every layer uses. */
#ifndef KS_CORE_NUMBERS_H
#define KS_CORE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#define KS_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int ks_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int ks_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int ks_clamp(int value, int low, int high)
{
    return ks_min(ks_max(value, low), high);
}

static inline int ks_divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t ks_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

#define KS_HASH_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a, continued from `hash`. */
static inline uint64_t ks_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
