/* The least time that a job could take: to move its bytes, or to do its arithmetic. */
#include <omp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    CHAINS = 12 /* enough to hide any latency, few enough to stay in registers */
};

typedef int32_t vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

void copy(char *target, const char *source, size_t bytes);
int add(size_t bytes);

/* A small copy is faster on one thread. */
void copy(char *target, const char *source, size_t bytes)
{
#pragma omp parallel if (bytes > 256 << 10)
    {
        const size_t begin = bytes * omp_get_thread_num() / omp_get_num_threads();
        const size_t end = bytes * (omp_get_thread_num() + 1) / omp_get_num_threads();
        memcpy(target + begin, source + begin, end - begin);
    }
}

/* Vector additions in registers, whose results amount to this many bytes. */
int add(size_t bytes)
{
    int total = 0;
#pragma omp parallel reduction(| : total)
    {
        vector sums[CHAINS] = {0};
        const vector step = {1};
        for (size_t round = bytes / sizeof sums / omp_get_num_threads(); round > 0; round--) {
#pragma GCC unroll 12
            for (int i = 0; i < CHAINS; i++) {
                sums[i] += step;
                __asm__ volatile("" : "+x"(sums[i]));
            }
        }
        total |= sums[0][0];
    }
    return total;
}
