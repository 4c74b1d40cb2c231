#include "ops/register/report.h"

#include "ops/register/motion.h"
#include "ops/task/runner.h"

static ks_model model_of(const ks_task *task)
{
    return ((const ks_register_options *)task->options[0])->model;
}

/* Georeferencing may turn and scale the arrays under any model. */
static bool may_turn(const ks_task *task)
{
    return model_of(task) >= KS_MODEL_RIGID || ((const ks_registration *)task->figures)->angle != 0;
}

static bool may_scale(const ks_task *task)
{
    return model_of(task) >= KS_MODEL_SIMILARITY ||
           ((const ks_registration *)task->figures)->scale != 1;
}

/* The seven digits that are printed would move a UTM origin by up to half a metre. */
static bool never(const ks_task *task)
{
    (void)task;
    return false;
}

#define MOTION(name, type) #name, type, offsetof(ks_register_report, motion.name)
#define REAL(name, field) name, KS_FIGURE_REAL, offsetof(ks_register_report, field)
#define OTHER(name, type) #name, type, offsetof(ks_register_report, name)

const ks_figure ks_register_figures[] = {
    {MOTION(dx, KS_FIGURE_REAL), "shift right", " px", 3},
    {MOTION(dy, KS_FIGURE_REAL), "shift down", " px", 3},
    {REAL("dz", dz), "shift in z", " slices", 3, .optional = true},
    {REAL("z_scale", z_scale), .optional = true},
    {REAL("best_slice", best_slice), "lies at slice", "", 1, .optional = true},
    {REAL("map_dx", map_dx), .optional = true},
    {REAL("map_dy", map_dy), .optional = true},
    {REAL("physical_dx", physical[0]), .optional = true},
    {REAL("physical_dy", physical[1]), .optional = true},
    {REAL("physical_dz", physical[2]), .optional = true},
    {OTHER(unit, KS_FIGURE_TEXT), .optional = true},
    {MOTION(angle, KS_FIGURE_REAL), "angle", "°", 3, .matters = may_turn},
    {MOTION(scale, KS_FIGURE_REAL), "scale", "", 5, .matters = may_scale},
    {REAL("stretch", stretch), "stretch", "", 5, .optional = true},
    {OTHER(matrix, KS_FIGURE_MATRIX), .rows = 3, .columns = 3, .optional = true},
    {REAL("matrix_error", matrix_error), .optional = true},
    {OTHER(geotransform, KS_FIGURE_LIST), .columns = 6, .matters = never},
    {MOTION(uncertainty, KS_FIGURE_REAL)},
    {MOTION(residual, KS_FIGURE_REAL), "residual", " px", 3},
    {MOTION(correlation, KS_FIGURE_REAL)},
    {MOTION(confidence, KS_FIGURE_REAL), "confidence", "", 2},
    {MOTION(ok, KS_FIGURE_FLAG)},
};

void ks_report_motion(ks_task *task, const ks_registration *motion)
{
    ks_register_report *report = task->figures;
    ks_figures_reset(&task->operation->figures, report);
    report->motion = *motion;
    report->motion.ok = task->ok = task->ok && motion->ok;

    const ks_mapping matrix = ks_mapping_of(motion);
    for (int i = 0; i < (model_of(task) == KS_MODEL_HOMOGRAPHY ? 9 : 6); i++)
        report->matrix[i] = matrix.m[i];
    const ks_stack_shape shape = task->read[KS_REGISTER_REFERENCE]->shape;
    const ks_xy centre = ks_centre_of(shape.width, shape.height);
    const ks_xy gains = ks_mapping_gains(ks_mapping_tangent(matrix, centre));
    if (model_of(task) >= KS_MODEL_AFFINE)
        report->stretch = gains.x / gains.y;
}
