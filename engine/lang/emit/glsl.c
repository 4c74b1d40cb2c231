/* A compute shader for each group of the plan. Its work groups first fill their tiles in shared
 * memory, one after another, and then compute the stage that is stored. */
#include "lang/emit/glsl.h"

/* An invocation for each element; for a scan, for each line. */
static void write_sweep(ir_code *code, ir_shader *shader, ir_expr *values[])
{
    const ir_stage *stage = shader->placed->stage;
    const int along = stage->kind == IR_SCAN ? stage->axis : -1;
    code_scope *body = along >= 0 ? ks_code_open(code, code->root) : code->root;
    for (int axis = IR_X, dimension = 0; axis >= 0; axis--) {
        const char *name = TEXT(code, "%c", "zyx"[axis]);
        ks_code_bind(code, stage->index[axis],
                     (code_value){name, IR_I32, axis == along ? body : code->root});
        if (axis == along)
            continue;
        LINE(code, code->root, "int %s = int(GLOBAL_ID.%c);", name, "xyz"[dimension]);
        if (dimension == 0 || !ks_ir_is(stage->extent[axis], 1))
            ks_code_if(code, code->root,
                       TEXT(code, "%s >= %s", name,
                            ks_code_integer(code, code->root, stage->extent[axis])),
                       "return");
        shader->invocations[dimension++] = stage->extent[axis];
    }
    if (along < 0) {
        ks_glsl_store(code, body, stage, values);
        return;
    }
    const ir_loop loop = {
        .size = stage->slots, .totals = stage->totals, .starts = stage->starts, .nexts = values};
    ks_code_start_totals(code, body, &loop, false);
    ks_code_advance_totals(code, body, &loop, false);
    ks_glsl_store(code, body, stage, stage->totals);
    const char *steps = ks_code_integer(code, code->root, stage->extent[along]);
    ks_code_close_loop(code, body, (code_loop){TEXT(code, "%c", "zyx"[along]), steps});
}

/* Beyond the stage's edges a tile repeats them, so that its readers need not clamp. */
static void write_tile(ir_code *code, ir_shader *shader, const ir_placed *placed)
{
    const ir_stage *stage = placed->stage;
    const int width = placed->tile[0];
    const int area = width * placed->tile[1];
    const int words = ks_glsl_layout(code->plan, stage).words;
    ks_text_add(code->unit, &shader->shared, "shared uint %s[%d];\n", placed->name, words * area);

    code_scope *outside = code->root;
    code_scope *body = code->root = ks_code_open(code, outside);
    LINE(code, body, "int x = clamp(origin.x + i %% %d - %d, 0, %s - 1);", width,
         -placed->columns.low, ks_code_integer(code, body, stage->extent[IR_X]));
    LINE(code, body, "int y = clamp(origin.y + i / %d - %d, 0, %s - 1);", width, -placed->rows.low,
         ks_code_integer(code, body, stage->extent[IR_Y]));
    LINE(code, body, "int z = int(GLOBAL_ID.z);");
    for (int axis = 0; axis < IR_AXES; axis++)
        ks_code_bind(code, stage->index[axis],
                     (code_value){TEXT(code, "%c", "zyx"[axis]), IR_I32, body});
    const char **packed = ks_glsl_pack(code, body, stage, stage->values);
    for (int i = 0; i < words; i++)
        LINE(code, body, "%s[%d + i] = %s;", placed->name, i * area, packed[i]);
    ks_glsl_close_shared(code, body, area);
    LINE(code, outside, "synchronise_shared();");
    code->root = outside;
    code->values = (ir_map){0};
}

void ks_glsl_close_shared(ir_code *code, code_scope *body, int count)
{
    ks_code_close_loop(code, body,
                       (code_loop){"i", TEXT(code, "%d", count),
                                   .first = "int(gl_LocalInvocationIndex)",
                                   .next = "i + int(gl_WorkGroupSize.x * gl_WorkGroupSize.y)"});
}

static void write_group(ir_code *code, ir_shader *shader)
{
    const ir_list *members = &shader->placed->group->members;
    if (members->count > 1)
        LINE(code, code->root, "ivec2 origin = ivec2(GROUP_ID.xy * gl_WorkGroupSize.xy);");
    for (int i = 0; i < members->count; i++) {
        const ir_placed *member = members->items[i];
        shader->cpu_nanoseconds += ks_plan_nanoseconds(code->plan, member->stage);
        if (member != shader->placed)
            write_tile(code, shader, member);
    }
    write_sweep(code, shader, shader->placed->stage->values);
}

static void write_starts(ir_code *code, ir_shader *shader)
{
    const ir_stage *stage = shader->placed->stage;
    const int bytes = 4 * ks_glsl_layout(code->plan, stage).words;
    shader->cpu_nanoseconds = IR_NANOSECONDS_PER_BYTE * bytes * ks_ir_elements(stage);
    write_sweep(code, shader, stage->starts);
}

static ir_shader *write_shader(ir_plan *plan, const ir_placed *placed, bool alone,
                               void (*write_body)(ir_code *code, ir_shader *shader))
{
    ir_unit *unit = plan->unit;
    ir_shader *shader = IR_NEW(unit, ir_shader, 1);
    ir_expr *one = ks_ir_integer(unit, 1);
    *shader = (ir_shader){placed, placed->stage->name, .alone = alone, .group = {1, 1, 1},
                          .invocations = {one, one, one}};
    ir_code code = {plan, unit, true, .access = ks_glsl_access, .user = shader};
    code.root = ks_code_open(&code, NULL);
    write_body(&code, shader);
    ks_plan_work_group(plan, ks_ir_is(shader->invocations[1], 1), shader->group);

    ir_text text = {0};
    ks_glsl_declare(&code, shader, &text);
    ks_text_add(unit, &text, "%s%s\nvoid main()\n{\n%s}\n", ks_text_of(&shader->shared),
                ks_glsl_definitions(&code), ks_code_text(&code, code.root));
    shader->text = text.bytes;
    return shader;
}

ir_list ks_emit_glsl(ir_plan *plan, bool alone)
{
    ir_unit *unit = plan->unit;
    ir_list shaders = {0};
    for (int i = 0; i < plan->groups.count; i++) {
        const ir_group *group = plan->groups.items[i];
        const ir_placed *placed = ks_group_last(group);
        const bool scatters = placed->stage->kind == IR_SCATTER;
        if (scatters)
            ks_list_add(unit, &shaders, write_shader(plan, placed, alone, write_starts));
        if (ks_glsl_sums_floats(placed->stage))
            ks_list_add(unit, &shaders, write_shader(plan, placed, alone, ks_glsl_scatter_sizes));
        ir_shader *shader =
            write_shader(plan, placed, alone, scatters ? ks_glsl_scatter : write_group);
        ks_list_add(unit, &shaders, shader);
        ks_plan_explain(
            plan, placed->stage, "a dispatch in work groups of %dx%d%s", shader->group[0],
            shader->group[1],
            scatters && shader->shared.length ? ", each with its own bins in shared memory" : "");
    }
    return shaders;
}
