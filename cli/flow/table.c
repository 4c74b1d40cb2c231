/* A field as CSV: on the map, or in the unit of the reference's pixel size, or else in pixels. */
#include "cli/flow/flow.h"

#include <kasane/metadata.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct units {
    double place[2][3];      /* from x, y and 1 */
    double vector[2], pixel; /* the factors for dx and dy, and for an uncertainty */
    char name[32];
} units;

static units find_units(const ks_task *task)
{
    const ks_metadata *metadata = ks_stack_metadata(task->inputs[KS_FLOW_REFERENCE]);
    const char *map_unit = ((const ks_flow_summary *)task->figures)->unit;
    const ks_ruler x = metadata->rulers[KS_AXIS_X];
    const ks_ruler y = metadata->rulers[KS_AXIS_Y];
    const double *t = metadata->transform;
    units found = {{{1, 0, 0}, {0, 1, 0}}, {1, 1}, 1};
    const char *name = "px";
    if (*map_unit) {
        found = (units){
            {{t[1], t[2], t[0] + (t[1] + t[2]) / 2}, {t[4], t[5], t[3] + (t[4] + t[5]) / 2}},
            {1, 1},
            sqrt(fabs(t[1] * t[5] - t[2] * t[4]))};
        name = map_unit;
    } else if (!metadata->georeferenced && x.spacing > 0 && y.spacing > 0 && *x.unit &&
               !strcmp(x.unit, y.unit)) {
        found = (units){{{x.spacing, 0, x.position}, {0, y.spacing, y.position}},
                        {x.spacing, y.spacing},
                        sqrt(x.spacing * y.spacing)};
        name = x.unit;
    }
    /* Letters alone cannot end the field, or make it a formula. */
    for (char *end = found.name; *name; name++)
        if (isalpha((unsigned char)*name) || (unsigned char)*name > 127)
            *end++ = *name;
    return found;
}

ks_status add_vectors(ks_task *task, ks_part part, const ks_image results[])
{
    FILE *file = ks_output_stream(task->user);
    const int step = ((const ks_flow_options *)task->options[0])->step;
    const bool has_frames = ks_stack_planes(ks_task_leading(task)) != 1;
    const bool is_on_map = *((const ks_flow_summary *)task->figures)->unit;
    const units unit = find_units(task);
    if (part.plane == 0 && part.area.x == 0 && part.area.y == 0)
        fprintf(file, "%sx,y,%s,confidence,uncertainty,unit\n", has_frames ? "frame," : "",
                is_on_map ? "east,north" : "dx,dy");
    for (int row = 0; row < part.area.height; row++) {
        const float(*vectors)[2] = ks_image_row(&results[KS_FLOW_FIELD], row);
        const float *confidences = ks_image_row(&results[KS_FLOW_CONFIDENCE], row);
        const float *uncertainties = ks_image_row(&results[KS_FLOW_UNCERTAINTY], row);
        for (int i = 0; i < part.area.width; i++) {
            const double at[] = {(double)step * (part.area.x + i),
                                 (double)step * (part.area.y + row)};
            if (has_frames)
                fprintf(file, "%d,", part.plane);
            for (int axis = 0; axis < 2; axis++)
                fprintf(file, "%.12g,",
                        unit.place[axis][0] * at[0] + unit.place[axis][1] * at[1] +
                            unit.place[axis][2]);
            fprintf(file, "%.7g,%.7g,%.3f,%.3g,%s\n", unit.vector[0] * vectors[i][0],
                    unit.vector[1] * vectors[i][1], confidences[i], unit.pixel * uncertainties[i],
                    unit.name);
        }
    }
    return KS_OK;
}
