/* The C for a whole plan: a function for each stage, one for a task of each group, and the entry
 * that lays out the scratch memory and runs the groups in turn. */
#include "core/text.h"
#include "lang/emit/emit.h"

enum {
    REAL_PARTS =
        8 /* of a scatter of reals: a fixed number, so that threads do not change its sums */
};

typedef struct writer {
    ir_plan *plan;
    ir_text text;
    unsigned needs;
} writer;

#define ADD(out, ...) ks_text_add((out)->plan->unit, &(out)->text, __VA_ARGS__)

static void write_frame(writer *out)
{
    ir_plan *plan = out->plan;
    ADD(out, "\n/* Where each array lies; strides are in bytes. */\ntypedef struct frame {\n"
             "    const double *values;\n    const program_host *host;\n"
             "    int origin; /* the column at which the rings start */\n");
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_stage *stage = plan->stages.items[i];
        for (int slot = 0; slot < stage->slots; slot++) {
            const char *field = ks_c_field(plan, stage, slot);
            if (ks_c_has_field(plan, stage, slot))
                ADD(out, "    char *%s;\n", field);
            if (ks_c_has_field(plan, stage, slot) && !ks_placed(plan, stage)->ring_rows)
                ADD(out, "    ptrdiff_t %s_stride;\n", field);
        }
    }
    ADD(out, "} frame;\n%s", ks_code_support("tasks.c"));
}

static void write_stage(writer *out, const ir_placed *placed)
{
    ir_code code = ks_c_code(out->plan, &out->needs);
    const ir_stage *stage = placed->stage;
    const int line = ks_unit_line(code.unit, stage->position);
    if (stage->kind == IR_TABLE)
        ks_code_table(&code, placed, &out->text);
    else if (stage->kind == IR_SCATTER)
        ADD(out,
            "\n/* %s, from line %d. */\nstatic void task_%s(const frame *f, int task, int tasks, "
            "char *rings)\n{\n    (void)tasks, (void)rings;\n%s}\n",
            stage->name, line, placed->name, ks_c_scatter(&code, placed));
    else if (stage->kind != IR_INPUT)
        ADD(out,
            "\n/* %s, from line %d: columns x0 to x1 - 1 of one row. */\nstatic void "
            "row_of_%s(const frame *f, int z, int y, int x0, int x1)\n{\n%s}\n",
            stage->name, line, placed->name, ks_c_sweep(&code, placed));
}

/* Gives the bytes of a group's rings, and with `code` their places. */
static size_t lay_out_rings(ir_plan *plan, const ir_group *group, ir_code *code)
{
    size_t used = 0;
    for (int i = 0; i + 1 < group->members.count; i++) {
        const ir_placed *member = group->members.items[i];
        for (int slot = 0; slot < member->stage->slots; slot++) {
            if (code)
                LINE(code, code->root, "own.%s = rings + %zu;",
                     ks_c_field(plan, member->stage, slot), used);
            used += member->ring_rows * ks_c_ring_stride(plan, member, slot);
        }
    }
    return used;
}

static bool scans_planes(const ir_stage *stage)
{
    return stage->kind == IR_SCAN && stage->axis == IR_Z;
}

static void write_rows(ir_code *code, const ir_group *group, code_scope *scope)
{
    code_scope *rows = ks_code_open(code, scope);
    int head_start = 0;
    for (int i = 0; i + 1 < group->members.count; i++) {
        const ir_placed *member = group->members.items[i];
        const ir_span span = member->rows;
        head_start = ks_max(head_start, span.high - span.low);
        code_scope *call = ks_code_open(code, rows);
        LINE(code, call, "row_of_%s(f, z, y + %d, greatest(x0 - %d, 0), least(x1 + %d, width));",
             member->name, span.high, -member->columns.low, member->columns.high);
        ks_code_close_if(code, call,
                         TEXT(code, "y + %d >= greatest(y0 - %d, 0) && y + %d < height", span.high,
                              -span.low, span.high));
    }
    const char *last = TEXT(code, "row_of_%s(f, z, y, x0, x1)", ks_group_last(group)->name);
    if (head_start)
        ks_code_if(code, rows, "y >= y0", last);
    else
        LINE(code, rows, "%s;", last);
    ks_code_close_loop(code, rows, (code_loop){"y", "y1", TEXT(code, "y0 - %d", head_start)});
}

static void write_task(writer *out, const ir_group *group)
{
    const ir_stage *stage = ks_group_last(group)->stage;
    ir_code function = ks_c_code(out->plan, &out->needs);
    ir_code *code = &function;
    code_scope *root = code->root;
    LINE(code, root, "(void)tasks, (void)rings;");
    LINE(code, root, "frame own = *shared;");
    LINE(code, root, "const frame *const f = &own;");
    LINE(code, root, "const int width = %s;", ks_code_integer(code, root, stage->extent[IR_X]));
    LINE(code, root, "const int height = %s;", ks_code_integer(code, root, stage->extent[IR_Y]));
    LINE(code, root, "const int tiles = (width - 1) / %d + 1;", group->tile_width);
    LINE(code, root, "const int ranges = (height - 1) / %d + 1;", group->range_rows);
    LINE(code, root, "const int x0 = task %% tiles * %d;", group->tile_width);
    LINE(code, root, "const int x1 = least(x0 + %d, width);", group->tile_width);
    LINE(code, root, "const int y0 = task / tiles %% ranges * %d;", group->range_rows);
    LINE(code, root, "const int y1 = least(y0 + %d, height);", group->range_rows);
    if (lay_out_rings(out->plan, group, code))
        LINE(code, root, "own.origin = x0 - %zu;", ks_round_up(-group->columns.low, KS_ALIGNMENT));
    if (scans_planes(stage)) {
        const char *depth = ks_code_integer(code, root, stage->extent[IR_Z]);
        code_scope *planes = ks_code_open(code, root);
        write_rows(code, group, planes);
        ks_code_close_loop(code, planes, (code_loop){"z", depth});
    } else {
        LINE(code, root, "const int z = task / tiles / ranges;");
        write_rows(code, group, root);
    }
    ADD(out,
        "\nstatic void task_%s(const frame *shared, int task, int tasks, char *rings)\n{\n%s}\n",
        ks_group_last(group)->name, ks_code_text(code, root));
}

static const char *product_of(ir_code *code, ir_expr *const extents[], int count)
{
    ir_text text = {0};
    for (int i = 0; i < count; i++)
        if (!ks_ir_is(extents[i], 1))
            ks_text_add(code->unit, &text, " * %s", ks_code_integer(code, code->root, extents[i]));
    return ks_text_of(&text);
}

static void choose_threads(ir_code *code, const ir_group *group)
{
    const ir_stage *stage = ks_group_last(group)->stage;
    const char *name = ks_group_last(group)->name;
    ir_expr *extents[IR_MAX_LOOPS];
    const int count = stage->kind == IR_SCATTER ? stage->loop_count : IR_AXES;
    for (int i = 0; i < count; i++)
        extents[i] = stage->kind == IR_SCATTER ? stage->loops[i]->extent : stage->extent[i];
    char share[32];
    ks_format(share, sizeof share, "%.2e", group->nanoseconds / 1e3 / IR_MICROSECONDS_PER_THREAD);
    LINE(code, code->root, "const int %s_threads = threads_for(%s%s, threads);", name, share,
         product_of(code, extents, count));
    if (stage->kind != IR_SCATTER)
        return;
    /* Each task has bins of its own, which must not outweigh the work. */
    const double worthwhile = ks_plan_evaluations(stage) / ks_ir_elements(stage) / 4;
    const int most = worthwhile < 1 || !count ? 1 : worthwhile > 64 ? 64 : (int)worthwhile;
    if (stage->held[0]->kind == IR_EXACT)
        LINE(code, code->root, "const int %s_tasks = least(%s_threads, %d);", name, name, most);
    else
        LINE(code, code->root, "const int %s_tasks = %d;", name, ks_min(most, REAL_PARTS));
}

static void lay_out_whole(ir_code *code, const ir_placed *placed)
{
    const ir_stage *stage = placed->stage;
    const bool scatters = stage->kind == IR_SCATTER;
    const char *width = ks_code_integer(code, code->root, stage->extent[IR_X]);
    const char *rows = product_of(code, stage->extent, 2);
    for (int slot = 0; slot < stage->slots; slot++) {
        const char *field = ks_c_field(code->plan, stage, slot);
        const char *type = ks_code_type(code, ks_plan_stored_type(code->plan, stage, slot));
        LINE(code, code->root, "own.%s_stride = (ptrdiff_t)%s(sizeof(%s) * %s);", field,
             scatters ? "" : "padded", type, width);
        LINE(code, code->root, "own.%s = take(scratch, &used, (size_t)own.%s_stride%s%s);", field,
             field, rows,
             scatters ? TEXT(code, " * %d * %s_tasks", ks_c_scatter_copies(stage), placed->name)
                      : "");
    }
}

static void merge_bins(ir_code *code, const ir_placed *placed)
{
    const ir_stage *stage = placed->stage;
    const char *type = ks_code_type(code, ks_plan_stored_type(code->plan, stage, 0));
    code_scope *parts = ks_code_open(code, code->root);
    LINE(code, parts, "const int size = 1%s;", product_of(code, stage->extent, IR_AXES));
    LINE(code, parts, "%s *const bins = (%s *)own.%s;", type, type, placed->name);
    LINE(code, parts, "const %s *const more = bins + (size_t)size * part;", type);
    code_scope *each = ks_code_open(code, parts);
    LINE(code, each, "bins[i] = %s;", ks_code_combine(code, stage->combine, "more[i]", "bins[i]"));
    ks_code_close_loop(code, each, (code_loop){"i", "size", .pragma = "omp simd"});
    const char *count = TEXT(code, "%d * %s_tasks", ks_c_scatter_copies(stage), placed->name);
    ks_code_close_loop(code, parts, (code_loop){"part", count, .first = "1"});
}

static void run_group(ir_code *code, const ir_group *group)
{
    const ir_placed *last = ks_group_last(group);
    ir_expr *const *extent = last->stage->extent;
    const char *tasks = TEXT(code, "%s_tasks", last->name);
    if (last->stage->kind != IR_SCATTER) {
        ir_expr *cuts[IR_AXES] = {extent[IR_Z]};
        for (int axis = IR_Y; axis <= IR_X; axis++) {
            const int side = axis == IR_Y ? group->range_rows : group->tile_width;
            cuts[axis] = ks_ir_with(code->unit, IR_DIVIDE,
                                    ks_ir_with(code->unit, IR_ADD, extent[axis], side - 1), side);
        }
        const int first = scans_planes(last->stage);
        tasks = TEXT(code, "1%s", product_of(code, cuts + first, IR_AXES - first));
    }
    LINE(code, code->root, "run_tasks(task_%s, f, %s, %s_threads, %s, rings, ring_bytes);",
         last->name, tasks, last->name, group->pinned ? "true" : "false");
    if (last->stage->kind == IR_SCATTER)
        merge_bins(code, last);
}

static void write_entry(writer *out, const char *linkage)
{
    ir_plan *plan = out->plan;
    ir_code function = ks_c_code(plan, &out->needs);
    ir_code *code = &function;
    code_scope *root = code->root;
    LINE(code, root, "frame own = {.values = values, .host = host};");
    LINE(code, root, "const frame *const f = &own;");
    LINE(code, root, "size_t used = 0;");
    LINE(code, root, "int threads = host->threads;");
    const int most_threads = plan->options.parallel ? plan->schedule.threads : 1;
    if (most_threads != KS_AUTO)
        LINE(code, root, "threads = least(threads, %d);", most_threads);
    for (int i = 0, port = 0; i < plan->ports.count; i++) {
        const ir_stage *stage = plan->ports.items[i];
        for (int slot = 0; slot < stage->slots && ks_c_has_field(plan, stage, slot);
             slot++, port++) {
            LINE(code, root, "own.%s = ports[%d];", ks_c_field(plan, stage, slot), port);
            LINE(code, root, "own.%s_stride = strides[%d];", ks_c_field(plan, stage, slot), port);
        }
    }
    size_t ring_bytes = 0;
    for (int i = 0; i < plan->groups.count; i++) {
        const ir_group *group = plan->groups.items[i];
        const size_t bytes = lay_out_rings(plan, group, NULL);
        ring_bytes = bytes > ring_bytes ? bytes : ring_bytes;
        choose_threads(code, group);
        if (!ks_group_last(group)->stage->buffer)
            lay_out_whole(code, ks_group_last(group));
    }
    LINE(code, root, "const size_t ring_bytes = %zu;", ring_bytes);
    LINE(code, root, "char *const rings = take(scratch, &used, ring_bytes * threads);");
    ks_code_if(code, root, "!scratch", "return used");
    for (int i = 0; i < plan->groups.count; i++)
        run_group(code, plan->groups.items[i]);
    ADD(out,
        "\n/* Returns the bytes of scratch memory that it needs, and runs if it is given them. */\n"
        "%ssize_t run_program(void *const ports[], const ptrdiff_t strides[], const double "
        "values[],\n"
        "    const program_host *host, char *scratch)\n"
        "{\n%s    return used;\n}\n",
        linkage, ks_code_text(code, root));
}

size_t ks_c_least_scratch(ir_plan *plan)
{
    size_t stored = 0;
    size_t rings = 0;
    for (int i = 0; i < plan->groups.count; i++) {
        const ir_group *group = plan->groups.items[i];
        const ir_stage *stage = ks_group_last(group)->stage;
        const size_t bytes = lay_out_rings(plan, group, NULL);
        rings = bytes > rings ? bytes : rings;
        for (int slot = 0; !stage->buffer && slot < stage->slots; slot++)
            stored += (size_t)ks_ir_elements(stage) *
                      ks_type_bytes(ks_plan_stored_type(plan, stage, slot));
    }
    return stored + rings;
}

const char *ks_emit_c(ir_plan *plan, const char *linkage)
{
    writer out = {plan};
    write_frame(&out);
    for (int i = 0; i < plan->stages.count; i++) {
        const ir_placed *placed = ks_placed(plan, plan->stages.items[i]);
        write_stage(&out, placed);
        if (placed->group && placed == ks_group_last(placed->group) &&
            placed->stage->kind != IR_SCATTER)
            write_task(&out, placed->group);
    }
    write_entry(&out, linkage);
    return ks_unit_format(
        plan->unit, "%s%s%s%s%s%s%s%s", ks_code_support("head.c"),
        plan->options.simd ? "" : "\n#pragma GCC optimize(\"no-tree-vectorize\")\n",
        out.needs & NEEDS_MATH ? ks_code_support("math.c") : "",
        out.needs & NEEDS_SUMS ? ks_code_support("sums.c") : "",
        out.needs & NEEDS_LOADS ? ks_code_support("loads.c") : "",
        out.needs & NEEDS_SAD ? ks_code_support("sad.c") : "",
        out.needs & NEEDS_LOOKUP ? ks_code_support("lookup.c") : "", out.text.bytes);
}
