#include "ops/flow/field.h"

#include "graph/gl_pass.h"
#include "ops/image/warp.h"

#include <math.h>
#include <string.h>

void ks_field_note_write(ks_field_layout layout, char note[KS_NOTE_SIZE])
{
    snprintf(note, KS_NOTE_SIZE, "kasane flow --step %d --width %d --height %d%s", layout.step,
             layout.width, layout.height, layout.is_on_map ? " --map-units" : "");
}

bool ks_field_note_read(const char *note, ks_field_layout *layout)
{
    // NOLINTNEXTLINE(cert-err34-c): eight digits cannot overflow
    if (!note || sscanf(note, "kasane flow --step %4d --width %8d --height %8d", &layout->step,
                        &layout->width, &layout->height) != 3)
        return false;
    layout->is_on_map = strstr(note, "--map-units") != NULL;
    return layout->step > 0 && layout->width > 0 && layout->height > 0;
}

/* Past the last vectors the field is extended, which may take it as far again beyond its range. */
ks_region ks_field_footprint(const ks_image *field, const float to_pixels[2][3], ks_region area,
                             ks_region whole)
{
    ks_interval shifts[] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    for (int y = 0; y < field->shape.height; y++) {
        const float(*vectors)[2] = ks_image_row(field, y);
        for (int x = 0; x < field->shape.width; x++) {
            for (int axis = 0; axis < 2; axis++) {
                const float *m = to_pixels[axis];
                const float shift = m[0] * vectors[x][0] + m[1] * vectors[x][1] + m[2];
                if (fabsf(shift) < KS_MAX_SIDE)
                    shifts[axis] = (ks_interval){fmin(shifts[axis].low, shift),
                                                 fmax(shifts[axis].high, shift)};
            }
        }
    }
    const int spans[][2] = {{area.x, area.width}, {area.y, area.height}};
    for (int axis = 0; axis < 2; axis++) {
        const double spare = fmax(shifts[axis].high - shifts[axis].low, 0);
        shifts[axis].low += spans[axis][0] - spare;
        shifts[axis].high += spans[axis][0] + spans[axis][1] + spare;
    }
    return ks_box_around(shifts, whole);
}

static void positions_on_gl(ks_gl_pass *pass)
{
    const ks_positions_params *params = pass->params;
    const float(*m)[3] = params->to_pixels;
    const ks_step step = {
        .compute = "flow/positions.comp",
        .uniforms = {KS_UNIFORM("first", params->area.x, params->area.y),
                     KS_UNIFORM("corner", params->corner[0], params->corner[1]),
                     KS_UNIFORM("spacing", params->step),
                     KS_UNIFORM("to_pixels", m[0][0], m[0][1], m[0][2], m[1][0], m[1][1], m[1][2])},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_graph_positions(ks_graph *graph, ks_resource field, ks_positions_params params)
{
    static const ks_kernel kernel = {
        .name = "flow positions",
        .inputs = {{"field", KS_TYPE(KS_F32)}},
        .outputs = {{"map", KS_TYPE(KS_F32)}},
        .params_size = sizeof params,
        .cpu = KS_CPU_VARIANTS(flow_positions),
        .gl = positions_on_gl,
    };
    if (field.shape.channels != 2 || field.shape.type != KS_F32)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a field has two float32 channels, not %s",
                             ks_shape_describe(field.shape).text);
    const ks_shape shape = {params.area.width, params.area.height, 2, KS_F32};
    const ks_pass pass = {&kernel, .inputs = {field}, .params = &params,
                          .cpu_nanoseconds = 0.5 * ks_shape_pixels(shape)};
    return ks_graph_apply(graph, &pass, shape);
}
