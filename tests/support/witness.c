#include "tests/support/witness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD = 0xA5,
    PADDING = 3
};

static const witness_size usual_sizes[WITNESS_SIZES] = {{1, 1},  {3, 5},     {64, 1},
                                                        {1, 37}, {257, 131}, {1031, 517}};

/* An image with guard bytes between its rows, and none after the last: a sanitizer watches there.
 */
typedef struct guarded {
    ks_image view;
    uint8_t *bytes;
    size_t size;
} guarded;

typedef struct trial {
    const witness_case *test;
    ks_image inputs[WITNESS_PORTS];
    ks_image expected[WITNESS_PORTS];
    guarded strided_inputs[WITNESS_PORTS];
    char label[160];
} trial;

static guarded make_guarded(ks_shape shape, bool bottom_up)
{
    const size_t row = ks_shape_row_bytes(shape);
    const size_t sample_bytes = ks_type_size(shape.type);
    const size_t stride = row + PADDING * sample_bytes * (bottom_up ? 1 : shape.channels);
    guarded image = {.size = sample_bytes + stride * (shape.height - 1) + row};
    image.bytes = ks_alloc(image_context(), image.size, 1);
    assert_non_null(image.bytes);
    memset(image.bytes, GUARD, image.size);
    image.view = (ks_image){shape, image.bytes + sample_bytes, (ptrdiff_t)stride};
    if (bottom_up) {
        image.view.data = ks_image_row(&image.view, shape.height - 1);
        image.view.stride = -image.view.stride;
    }
    return image;
}

/* Wipes the pixels; whatever else differs from the guard was written out of bounds. */
static void check_and_free(const trial *run, guarded *image)
{
    ks_image_fill_bytes(&image->view, GUARD);
    for (size_t i = 0; i < image->size; i++)
        if (image->bytes[i] != GUARD)
            fail_msg("%s: wrote between the rows", run->label);
    ks_free(image->bytes);
}

static bool same_bytes(const ks_image *a, const ks_image *b)
{
    for (int y = 0; y < a->shape.height; y++)
        if (memcmp(ks_image_row(a, y), ks_image_row(b, y), ks_shape_row_bytes(a->shape)) != 0)
            return false;
    return true;
}

static double largest_magnitude(const ks_image *image)
{
    const double *samples = image->data;
    double largest = 0;
    for (size_t i = 0; i < ks_shape_bytes(image->shape) / sizeof(double); i++)
        if (isfinite(samples[i]) && fabs(samples[i]) > largest)
            largest = fabs(samples[i]);
    return largest;
}

static image_difference find_large_outliers(const ks_image *actual, const ks_image *expected,
                                            const witness_tolerance *allowed)
{
    if (!allowed->outlier_error)
        return compare_images(actual, expected, allowed->outlier_size);
    image_difference found = {0};
    EACH_PIXEL (actual, x, y) {
        const double error = allowed->outlier_error(actual, expected, x, y);
        if (!(error <= allowed->outlier_size) && found.count++ == 0)
            snprintf(found.first, sizeof found.first, "(%d, %d) is off by %g, more than %g", x, y,
                     error, allowed->outlier_size);
    }
    return found;
}

image_difference find_violations(const ks_image *actual, const ks_image *expected,
                                 const witness_tolerance *allowed)
{
    const double tolerance = allowed->absolute + allowed->relative * largest_magnitude(expected);
    const image_difference outliers = compare_images(actual, expected, tolerance);
    const double samples = ks_shape_pixels(actual->shape) * actual->shape.channels;
    if (outliers.count == 0 || (double)outliers.count > allowed->outliers * samples)
        return outliers;
    return find_large_outliers(actual, expected, allowed);
}

static void check_output(const trial *run, int port, const ks_image *actual)
{
    const image_difference found =
        find_violations(actual, &run->expected[port], &run->test->tolerances[port]);
    if (found.count)
        fail_msg("%s: %ld samples of output %d differ; %s", run->label, found.count, port,
                 found.first);
}

static void compute_expected(trial *run, const ks_resource outputs[])
{
    for (int i = 0; i < WITNESS_PORTS && outputs[i].id; i++) {
        const ks_shape shape = outputs[i].shape;
        run->expected[i] = test_image(ks_shape_as(shape, shape.channels, KS_F64));
    }
    run->test->oracle(run->inputs, run->test->params, run->expected);
}

/* Plans the case, with the caller's outputs in `results`. NULL if the form is left out. */
static ks_graph *plan(trial *run, ks_context *context, int form, bool bottom_up, guarded results[])
{
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    ks_resource inputs[WITNESS_PORTS] = {0};
    ks_resource outputs[WITNESS_PORTS] = {0};
    for (int i = 0; i < WITNESS_PORTS && run->inputs[i].data; i++)
        inputs[i] = ks_graph_input(graph, "input", &run->strided_inputs[i].view);
    run->test->build(graph, inputs, run->test->params, form, outputs);
    for (int i = 0; i < WITNESS_PORTS && outputs[i].id; i++) {
        results[i] = make_guarded(outputs[i].shape, bottom_up);
        ks_graph_output(graph, outputs[i], &results[i].view);
    }
    const ks_status status = ks_graph_plan(graph);
    if (was_refused_a_draw(context, status)) {
        for (int i = 0; i < WITNESS_PORTS; i++)
            ks_free(results[i].bytes);
        ks_graph_destroy(graph);
        return NULL;
    }
    if (status != KS_OK)
        fail_msg("%s: %s", run->label, ks_context_message(context));
    assert_true(outputs[0].id);
    if (!run->expected[0].data)
        compute_expected(run, outputs);
    return graph;
}

static void run_graph(const trial *run, ks_graph *graph)
{
    ks_context *context = ks_graph_context(graph);
    const long allocations = context->memory.allocations;
    if (ks_graph_run(graph) != KS_OK)
        fail_msg("%s: %s", run->label, ks_context_message(context));
    if (context->memory.allocations != allocations)
        fail_msg("%s: a planned graph allocated", run->label);
}

/* Runs the case twice. The second plan has other threads, or its dispatches in pieces, and its rows
 * run upwards. */
static void check_variant(trial *run, ks_context *context, int form)
{
    const bool on_cpu = context->options.device == KS_DEVICE_CPU;
    guarded first[WITNESS_PORTS] = {0};
    guarded second[WITNESS_PORTS] = {0};
    context->options.threads = on_cpu ? 3 : KS_AUTO;
    ks_graph *graph = plan(run, context, form, false, first);
    if (!graph)
        return;
    run_graph(run, graph);
    for (int i = 0; i < WITNESS_PORTS && first[i].bytes; i++)
        check_output(run, i, &first[i].view);

    /* A software renderer is slow, and a small image shows stale state just as well. */
    const bool repeat = on_cpu || ks_shape_pixels(run->inputs[0].shape) < 1e4;
    ks_graph *other = NULL;
    if (repeat) {
        run_graph(run, graph);
        context->options.threads = 1;
        context->checks.short_pieces = true;
        other = plan(run, context, form, true, second);
        context->checks.short_pieces = false;
        run_graph(run, other);
    }
    context->options.threads = KS_AUTO;
    for (int i = 0; i < WITNESS_PORTS && first[i].bytes; i++) {
        if (repeat && !same_bytes(&first[i].view, &second[i].view))
            fail_msg("%s: output %d depends on how the work is shared, or on an earlier run",
                     run->label, i);
        check_and_free(run, &first[i]);
        if (repeat)
            check_and_free(run, &second[i]);
    }
    ks_graph_destroy(other);
    ks_graph_destroy(graph);
}

static void check_device(trial *run, witness_size size, ks_device device)
{
    ks_context *context = test_context(device);
    const witness_form *forms = run->test->forms;
    const int count = device == KS_DEVICE_CPU ? KS_ISA_COUNT : WITNESS_FORMS;
    const ks_isa usual_isa = context->isa;
    for (int i = 0; i < count; i++) {
        const char *name = device == KS_DEVICE_CPU ? ks_isas[i].name : forms[i].name;
        if (device == KS_DEVICE_CPU ? !ks_isa_usable(i) : i > 0 && !name)
            continue;
        snprintf(run->label, sizeof run->label, "%dx%d, %s", size.width, size.height,
                 name ? name : "gl");
        if (device == KS_DEVICE_CPU)
            context->isa = i;
        check_variant(run, context, forms[device == KS_DEVICE_CPU ? 0 : i].value);
    }
    context->isa = usual_isa;
}

static void check_size(const witness_case *test, witness_size size, bool with_gl)
{
    trial run = {test};
    test->make_inputs(size, test->params, run.inputs);
    for (int i = 0; i < WITNESS_PORTS && run.inputs[i].data; i++) {
        guarded *copy = &run.strided_inputs[i];
        *copy = make_guarded(run.inputs[i].shape, size.height % 5 == 0);
        ks_image_copy(&run.inputs[i], &copy->view);
        copy->view.mask = run.inputs[i].mask;
        copy->view.mask_stride = run.inputs[i].mask_stride;
    }
    if (device_is_wanted(KS_DEVICE_CPU))
        check_device(&run, size, KS_DEVICE_CPU);
    if (with_gl)
        check_device(&run, size, KS_DEVICE_GL);

    for (int i = 0; i < WITNESS_PORTS; i++) {
        if (run.inputs[i].data) {
            if (!same_bytes(&run.inputs[i], &run.strided_inputs[i].view))
                fail_msg("%s: input %d was changed", run.label, i);
            check_and_free(&run, &run.strided_inputs[i]);
        }
        ks_image_destroy(&run.inputs[i]);
        ks_image_destroy(&run.expected[i]);
    }
}

static void check_case(void **state)
{
    const witness_case *test = *state;
    const witness_size *sizes = test->sizes[0].width ? test->sizes : usual_sizes;
    const bool with_gl = gl_is_usable();
    const char *limit = getenv("KASANE_TEST_PIXELS");
    const double most_pixels = limit ? strtod(limit, NULL) : INFINITY;
    for (int i = 0; i < WITNESS_SIZES && sizes[i].width; i++)
        if (i == 0 || (double)sizes[i].width * sizes[i].height <= most_pixels)
            check_size(test, sizes[i], with_gl);
    if (!with_gl && device_is_wanted(KS_DEVICE_GL))
        skip();
}

int run_witnesses(const witness_case cases[], int count)
{
    struct CMUnitTest *tests = calloc(count, sizeof *tests);
    if (!tests)
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++)
        tests[i] =
            (struct CMUnitTest){cases[i].name, check_case, .initial_state = (void *)&cases[i]};
    const int status = run_tests_counted(tests, count);
    free(tests);
    return status;
}
