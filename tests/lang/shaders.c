/* Generated shaders on a driver that divides and takes roots as badly as GLSL allows, and when
 * their dispatches are cut into pieces. */
#include "core/text.h"
#include "graph/graph.h"
#include "lang/emit/glsl.h"
#include "lang/run/program.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 300,
    HEIGHT = 100
};

/* The argument is the sign of the error. A quotient is 3 units of the last place off, where GLSL
 * allows 2.5, and a root 5, for the 2 of inversesqrt() and then a quotient. */
#define SLOPPY(sign)                                                                             \
    "\n\nfloat nudge(float x, int units)\n{\n"                                                   \
    "    int bits = floatBitsToInt(x);\n"                                                        \
    "    return x == 0.0 || !is_finite(x) ? x : intBitsToFloat(bits + units * (" sign "));\n}\n" \
    "\nfloat rough_quotient(float a, float b)\n{\n    return nudge(a / b, 3);\n}\n"              \
    "\nfloat rough_root(float x)\n{\n    return nudge(sqrt(x), 5);\n}\n"

static const char *const drivers[] = {NULL, SLOPPY("1"), SLOPPY("-1"), SLOPPY("(bits & 2) - 1")};

typedef struct built {
    ks_program *program;
    ks_graph *graph;
    ks_image result;
} built;

static built build(ks_context *context, const char *source, const ks_image *input)
{
    ks_program_options options;
    ks_options_reset(&ks_program_option_table, &options);
    options.interpret = true;
    built job;
    const char *name = strstr(source, "function") ? "p.m" : "p.ksn";
    assert_ok(context, ks_program_parse(context, name, source, &options, &job.program));
    assert_ok(context, ks_graph_create(context, &job.graph));
    const ks_resource given = ks_graph_input(job.graph, "input", input);
    const ks_resource made = ks_graph_program(job.graph, job.program, &given);
    assert_ok(context, ks_graph_status(job.graph));
    job.result = test_image(made.shape);
    ks_graph_output(job.graph, made, &job.result);
    return job;
}

static ks_image finish(built job)
{
    ks_graph_destroy(job.graph);
    ks_program_destroy(job.program);
    return job.result;
}

static ks_image run(ks_context *context, const char *source, const ks_image *input,
                    const char *driver)
{
    const built job = build(context, source, input);
    job.program->rough_glsl = driver;
    assert_ok(context, ks_graph_run(job.graph));
    return finish(job);
}

static ks_context *gl_context(void)
{
    if (!gl_is_usable())
        skip();
    return test_context(KS_DEVICE_GL);
}

/* Of images of 32 bits a sample. Any NaN is like any other. */
static int count_different_bits(const ks_image *a, const ks_image *b)
{
    int count = 0;
    for (int y = 0; y < a->shape.height; y++) {
        const float *rows[] = {ks_image_row(a, y), ks_image_row(b, y)};
        for (int x = 0; x < a->shape.width * a->shape.channels; x++) {
            uint32_t bits[2];
            for (int i = 0; i < 2; i++)
                memcpy(&bits[i], &rows[i][x], sizeof *bits);
            count += bits[0] != bits[1] &&
                     !(a->shape.type == KS_F32 && isnan(rows[0][x]) && isnan(rows[1][x]));
        }
    }
    return count;
}

static void expect_the_cpus_bits(const char *source, ks_image input)
{
    ks_image expected = run(test_context(KS_DEVICE_CPU), source, &input, NULL);
    for (int i = 0; i < KS_COUNT(drivers); i++) {
        ks_image actual = run(gl_context(), source, &input, drivers[i]);
        const int different = count_different_bits(&actual, &expected);
        if (different)
            fail_msg("%d samples differ on driver %d: %s", different, i, source);
        ks_image_destroy(&actual);
    }
    ks_image_destroy(&expected);
    ks_image_destroy(&input);
}

/* Three channels of any bits at all, after every pair of the floats at the ends of the ranges. */
static ks_image awkward_floats(void)
{
    static const float ends[] = {
        0,  0x1p-149F,     0x3p-149F,     0x7fffffp-149F, 0x1p-126F,     1,        2,  3, 4,
        41, 0xffffffp-23F, 0x800001p-23F, 0x1p127F,       0xffffffp104F, INFINITY, NAN};
    const int count = 2 * KS_COUNT(ends);
    uint32_t seed = 1;
    ks_image image = test_image((ks_shape){WIDTH, HEIGHT, 3, KS_F32});
    for (int y = 0; y < HEIGHT; y++) {
        float *row = ks_image_row(&image, y);
        for (int i = 0; i < 3 * WIDTH; i++) {
            const uint32_t bits = (uint32_t)(next_random(&seed) * 0x1p32);
            memcpy(&row[i], &bits, sizeof bits);
        }
        for (int x = 0; y < count && x < count; x++) {
            row[3 * x] = x % 2 ? -ends[x / 2] : ends[x / 2];
            row[3 * x + 1] = y % 2 ? -ends[y / 2] : ends[y / 2];
        }
    }
    return image;
}

static ks_image integers(void)
{
    return noise_image((ks_shape){WIDTH, HEIGHT, 3, KS_U16}, 0, 65535, 1);
}

#define PROGRAM(type, body) "(image)in > F > (image " type ")out{ (pixel)p@in{ " body " } }"

static void quotients_and_roots_are_correctly_rounded(void **state)
{
    gl_context();
    expect_the_cpus_bits(PROGRAM("single", "p = {p.R / p.G, sqrt(p.R), p.B / 41};"),
                         awkward_floats());
}

static const char modulo[] = PROGRAM(
    "int32",
    "v = single(p.R); p = {mod(v, 41), rem(-v, single(p.G % 90)), floor(hypot(3 * v, 4 * v))};");

static void integers_from_floats_are_the_cpus(void **state)
{
    gl_context();
    expect_the_cpus_bits(modulo, integers());
}

static void wide_quotients_are_exact(void **state)
{
    gl_context();
    expect_the_cpus_bits(PROGRAM("int32",
                                 "a = (p.R - 32768) * p.G * p.B * p.R; b = p.G * p.B - p.R * p.R;"
                                 "p = {a / (p.x % 7 - 3) % 1000003, a % b / 4, b * p.B / b};"),
                         integers());
}

/* A double is shown whole, as three singles. Scaling reaches the ends of the doubles' range. */
#define PARTS_OF(value)                                                                        \
    PROGRAM("single", "a = double(p.R) * pi; b = p.G + 0.1; q = " value "; r = q - single(q);" \
                      "p = {single(q), single(r), single(r - single(r))};")

static void doubles_are_correctly_rounded(void **state)
{
    gl_context();
    expect_the_cpus_bits(PARTS_OF("(a - 99999) / b"), integers());
    expect_the_cpus_bits(PARTS_OF("sqrt(a * b)"), integers());
    expect_the_cpus_bits(PARTS_OF("sqrt(a * 1e-300) / (b * 1e303) * 1e300 + mod(p.B + 0 * b, 41)"),
                         integers());
    expect_the_cpus_bits(
        PROGRAM("single", "a = double(p.R % 5 - 2) * pi * 4e307; b = (p.G % 5 - 2) * pi * 4e307;"
                          "p = {a / b, sqrt(a) * 1e-150, a / 1e-9};"),
        integers());
}

/* Else the tests above would prove nothing. */
static void the_sloppy_driver_is_used(void **state)
{
    ks_context *context = gl_context();
    ks_image input = integers();
    ks_image right = run(context, modulo, &input, NULL);
    ks_image wrong = run(context, modulo, &input, SLOPPY("100000"));
    assert_true(count_different_bits(&right, &wrong) > WIDTH * HEIGHT / 2);
    ks_image_destroy(&right);
    ks_image_destroy(&wrong);
    ks_image_destroy(&input);
}

/* Pieces also change the order in which a scatter's terms arrive. */
static void pieces_change_nothing(void **state)
{
    static const char *const sources[] = {
        PROGRAM("int32", "p.V = sum(around(p, 7, 5)) + median(around(p, 3, 3));"),
        "(image)in > F > (array single)n[9, 9]{ (pixel)p@in{ n[p.G % 9, p.B % 9] += sin(p.R) * "
        "p.R; } }",
        "(image)in > F > (array single)n[90, 90]{ (pixel)p@in{ n[p.G % 90, p.B % 9] += sin(p.R) * "
        "p.R; } }",
    };
    ks_context *context = gl_context();
    ks_image input = noise_image((ks_shape){WIDTH, 3 * HEIGHT / 2, 3, KS_U16}, 0, 65535, 1);
    for (int i = 0; i < KS_COUNT(sources); i++) {
        ks_image whole = run(context, sources[i], &input, NULL);
        context->checks.short_pieces = true;
        ks_image cut = run(context, sources[i], &input, NULL);
        context->checks.short_pieces = false;
        assert_int_equal(count_different_bits(&whole, &cut), 0);
        ks_image_destroy(&whole);
        ks_image_destroy(&cut);
    }
    ks_image_destroy(&input);
}

typedef struct emission {
    ir_module *module;
    ir_list shaders;
} emission;

static void emit(void *argument)
{
    emission *job = argument;
    ir_instance *instance = job->module->instance;
    ir_plan plan = {&instance->unit, IR_FOR_GL, instance->program->options, .vector_bytes = 32};
    ks_options_reset(&ks_schedule_table, &plan.schedule);
    ks_plan_make(&plan, &job->module->ports);
    job->shaders = ks_emit_glsl(&plan, false);
}

/* The last shader, which lasts as long as the program. */
static const ir_shader *last_shader(const built *job)
{
    ir_instance *instance = job->program->instances;
    emission emitted = {instance->modules.items[0]};
    assert_int_equal(ks_unit_attempt(&instance->unit, emit, &emitted), KS_OK);
    return emitted.shaders.items[emitted.shaders.count - 1];
}

static void tables_are_storage_blocks(void **state)
{
    ks_image input = integers();
    const built job =
        build(test_context(KS_DEVICE_CPU),
              PROGRAM("int32", "(array)t = {3, 1, 4, 1, 5, 9}; p.V = t[p.R % 6];"), &input);
    const char *text = last_shader(&job)->text;
    assert_non_null(strstr(text, "INPUT_BUFFER(uint, constants)"));
    assert_null(strstr(text, "const "));
    ks_image result = finish(job);
    ks_image_destroy(&result);
    ks_image_destroy(&input);
}

/* The loop's work does not depend on its index, which must not hide it. Loading and storing the
 * pixels takes the same time at any length. */
static void a_long_loop_counts_as_long(void **state)
{
    ks_image input = integers();
    static const int lengths[] = {2000, 4000, 22000};
    double of_step[KS_COUNT(lengths)];
    double of_pass[KS_COUNT(lengths)];
    for (int i = 0; i < KS_COUNT(lengths); i++) {
        char source[200];
        ks_format(source, sizeof source,
                  PROGRAM("single", "z = single(p.R); k@1..%d{ z = z * z * 0.1 + p.G; } p.V = z;"),
                  lengths[i]);
        const built job = build(test_context(KS_DEVICE_CPU), source, &input);
        of_step[i] = last_shader(&job)->cpu_nanoseconds / (WIDTH * HEIGHT);
        of_pass[i] = job.graph->stages[0].pass.cpu_nanoseconds / (WIDTH * HEIGHT);
        ks_image result = finish(job);
        ks_image_destroy(&result);
    }
    assert_in_range(of_step[0], 50, 2000); /* 6,000 operations, in lanes */
    assert_in_range(of_pass[0], 50, 2000);
    assert_near((of_step[2] - of_step[0]) / (of_step[1] - of_step[0]), 10, 0.01);
    assert_near((of_pass[2] - of_pass[0]) / (of_pass[1] - of_pass[0]), 10, 0.01);
    ks_image_destroy(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotients_and_roots_are_correctly_rounded),
        cmocka_unit_test(integers_from_floats_are_the_cpus),
        cmocka_unit_test(wide_quotients_are_exact),
        cmocka_unit_test(doubles_are_correctly_rounded),
        cmocka_unit_test(the_sloppy_driver_is_used),
        cmocka_unit_test(pieces_change_nothing),
        cmocka_unit_test(tables_are_storage_blocks),
        cmocka_unit_test(a_long_loop_counts_as_long),
    };
    return RUN_TESTS(tests);
}
