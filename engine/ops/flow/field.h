/* Applying a field that has been measured. */
#ifndef KS_OPS_FLOW_FIELD_H
#define KS_OPS_FLOW_FIELD_H

#include "cpu_ref/flow/positions.h"
#include "graph/recipe.h"

#include <kasane/io.h>

/* What the note of a field's file says. */
typedef struct ks_field_layout {
    int step;
    int width, height; /* of the reference */
    bool is_on_map;
} ks_field_layout;

void ks_field_note_write(ks_field_layout layout, char note[KS_NOTE_SIZE]);
bool ks_field_note_read(const char *note, ks_field_layout *layout); /* accepts NULL */

/* Of a field in pixels that has a vector for each pixel of this area. */
static inline ks_positions_params ks_dense_field(ks_region area)
{
    return (ks_positions_params){area, {area.x, area.y}, 1, {{1, 0, 0}, {0, 1, 0}}};
}

/* The box of the `whole` source that holds every tap of an area, under any of these vectors. */
ks_region ks_field_footprint(const ks_image *field, const float to_pixels[2][3], ks_region area,
                             ks_region whole);

/* A map for ks_graph_remap(). */
ks_resource ks_graph_positions(ks_graph *graph, ks_resource field, ks_positions_params params);

#endif
