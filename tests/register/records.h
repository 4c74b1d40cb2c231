/* Records that a test gives to a stage, or expects of it. */
#ifndef TESTS_REGISTER_RECORDS_H
#define TESTS_REGISTER_RECORDS_H

#include "graph/recipe.h"
#include "tests/oracles/register.h"

#include <math.h>
#include <string.h>

static inline void copy_key(const ks_image *rows, const void *key)
{
    memcpy(rows->data, key, ks_shape_bytes(rows->shape));
}

static inline ks_resource records(ks_graph *graph, const void *values, size_t bytes)
{
    const ks_shape shape = {(int)(bytes / sizeof(float)), 1, 1, KS_F32};
    return ks_graph_table(graph, &(ks_table){"records", shape, true, copy_key, values, bytes});
}

static inline ks_planes whole(ks_shape shape)
{
    return (ks_planes){shape.width, shape.height, 1, 1};
}

static inline void set_row(const ks_image *expected, int y, const double values[], int count)
{
    memcpy(ks_image_row(expected, y), values, count * sizeof *values);
}

#endif
