/* Stacks in files: any area of any layout, metadata that a caller sets, and sinks that are misused.
 */
#include "io/stack/stack.h"
#include "tests/io/fixtures.h"

#include <kasane/metadata.h>

enum {
    TIMES = 2,
    SLICES = 3,
    BANDS = 5,
    HEIGHT = 70,
    WIDTH = 90,
};

static uint16_t samples[TIMES][SLICES][BANDS][HEIGHT][WIDTH];

static ks_stack *wrap_samples(ks_context *context)
{
    uint32_t seed = 1;
    for (size_t i = 0; i < sizeof samples / sizeof(uint16_t); i++)
        ((uint16_t *)samples)[i] = (uint16_t)(UINT16_MAX * next_random(&seed));
    const ks_stack_shape shape = {WIDTH, HEIGHT, BANDS, SLICES, TIMES, KS_U16};
    const ks_samples memory = {samples,
                               {sizeof *samples, sizeof **samples, sizeof ***samples,
                                sizeof ****samples, sizeof(uint16_t)}};
    ks_stack *stack;
    assert_ok(context, ks_stack_wrap(context, shape, &memory, &stack));
    return stack;
}

/* In tiles of 32 x 24. */
static ks_status copy_planes(ks_stack *source, ks_stack *sink, int planes)
{
    for (int i = 0; i < planes * BANDS; i++) {
        for (int y = 0; y < HEIGHT; y += 24) {
            for (int x = 0; x < WIDTH; x += 32) {
                const ks_part part = {
                    i / BANDS, i % BANDS, 1, {x, y, ks_min(32, WIDTH - x), ks_min(24, HEIGHT - y)}};
                ks_image tile;
                KS_TRY(ks_stack_borrow(source, part, &tile));
                KS_TRY(ks_stack_write(sink, part, &tile));
            }
        }
    }
    return KS_OK;
}

static ks_stack *begin_file(ks_stack *source, const char *name, const ks_lineage *lineage)
{
    ks_context *context = source->context;
    ks_stack *sink;
    assert_ok(context, ks_stack_create(context, scratch_path(name).text, source, (ks_frame_rate){0},
                                       true, &sink));
    assert_ok(context, ks_stack_begin(sink, source->shape, lineage));
    return sink;
}

static ks_stack *open_file(ks_context *context, const char *name)
{
    ks_stack *stack;
    assert_ok(context,
              ks_stack_open(context, (const char *[]){scratch_path(name).text}, 1, true, &stack));
    return stack;
}

/* Closes the source, and opens its copy. */
static ks_stack *through_file(ks_stack *source, const char *name, int x, int y)
{
    ks_context *context = source->context;
    const ks_lineage lineage = {source, source, source, source, .corner = {x, y}};
    ks_stack *sink = begin_file(source, name, &lineage);
    assert_ok(context, ks_stack_close(sink, copy_planes(source, sink, ks_stack_planes(source))));
    ks_stack_close(source, KS_OK);
    return open_file(context, name);
}

static int pick(uint32_t *seed, int count)
{
    return (int)(count * next_random(seed));
}

static void any_part_is_read_in_any_order(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"a.tif", ""},
                                           {"a.ome.tif", "CZTYX"},
                                           {"a.npy", ""},
                                           {"b.npy", "XCTYZ"},
                                           {"c.npy", "CTZYX"}};
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (int i = 0; i < 2 * KS_COUNT(cases); i++) {
        ks_metadata metadata = {0};
        snprintf(metadata.axes, sizeof metadata.axes, "%s", cases[i / 2][1]);
        ks_stack *memory = wrap_samples(context);
        assert_ok(context, ks_stack_set_metadata(memory, &metadata));
        ks_stack *file = through_file(memory, cases[i / 2][0], 0, 0);
        assert_true(!*metadata.axes || strcmp(ks_stack_metadata(file)->axes, metadata.axes) == 0);
        context->options.max_memory = i % 2 ? context->memory.used + (400 << 10) : 0;
        memory = wrap_samples(context);
        uint32_t seed = 2;
        for (int turn = 0; turn < 200; turn++) {
            ks_part part = {pick(&seed, TIMES * SLICES), pick(&seed, BANDS),
                            .area = {pick(&seed, WIDTH), pick(&seed, HEIGHT)}};
            part.bands = 1 + pick(&seed, ks_min(BANDS - part.band, KS_MAX_CHANNELS));
            part.area.width = 1 + pick(&seed, WIDTH - part.area.x);
            part.area.height = 1 + pick(&seed, HEIGHT - part.area.y);
            ks_image read;
            ks_image expected;
            assert_ok(context, ks_stack_borrow(file, part, &read));
            assert_ok(context, ks_stack_borrow(memory, part, &expected));
            assert_images_near(&read, &expected, 0);
        }
        ks_stack_close(memory, KS_OK);
        ks_stack_close(file, KS_OK);
        context->options.max_memory = 0;
    }
    assert_int_equal(context->memory.used, 0);
    ks_context_destroy(context);
}

static void a_callers_metadata_comes_back(void **state)
{
    (void)state;
    const ks_band_info bands[BANDS] = {{"a=b\n<c>"}, {"µ", {255, 0, 255}}};
    const ks_metadata given = {
        .axes = "TZCYX",
        .rulers = {{0.5, 0, "min"}, {2, 6, "nm"}, [KS_AXIS_Y] = {0.25, 1, "µm"}, {0.5, 0, "µm"}},
        .band_count = BANDS,
        .bands = bands,
        .info = "two\nlines"};
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_stack *stack = wrap_samples(context);
    assert_ok(context, ks_stack_set_metadata(stack, &given));
    for (int turn = 1; turn <= 3; turn++) {
        stack =
            through_file(stack, (const char *[]){"1.tif", "2.ome.tif", "3.tif"}[turn - 1], 4, -8);
        const ks_metadata *kept = ks_stack_metadata(stack);
        assert_int_equal(kept->convention, turn == 1 ? KS_CONVENTION_IMAGEJ : KS_CONVENTION_OME);
        for (ks_axis axis = 0; axis < KS_AXES; axis++) {
            const ks_ruler *ruler = &given.rulers[axis];
            const double moved = axis == KS_AXIS_X ? 2 : axis == KS_AXIS_Y ? -2 : 0;
            assert_near(kept->rulers[axis].spacing, ruler->spacing, 0);
            assert_near(kept->rulers[axis].position, ruler->position + turn * moved, 0);
            assert_near(ks_unit_size(axis, kept->rulers[axis].unit),
                        ks_unit_size(axis, ruler->unit), 0);
        }
        assert_string_equal(kept->bands[0].name, bands[0].name);
        assert_string_equal(kept->bands[1].name, bands[1].name);
        assert_memory_equal(kept->bands[1].colour, bands[1].colour, 3);
        assert_string_equal(kept->info, given.info);
    }
    assert_fails(context, ks_stack_set_metadata(stack, &given), KS_ERROR_ARGUMENT, "being read");
    ks_stack_close(stack, KS_OK);
    ks_context_destroy(context);
}

static void a_corner_moves_the_georeferencing(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (int shear = 0; shear < 2; shear++) {
        const ks_metadata given = {.georeferenced = true, {500, 10, shear, 900, 0, -20}, 32631};
        ks_stack *stack = wrap_samples(context);
        stack->shape.times = stack->shape.slices = 1;
        assert_ok(context, ks_stack_set_metadata(stack, &given));
        stack = through_file(stack, "map.tif", 3, -2);
        const double expected[] = {530 - 2 * shear, 10, shear, 940, 0, -20};
        for (int i = 0; i < KS_COUNT(expected); i++)
            assert_near(ks_stack_metadata(stack)->transform[i], expected[i], 0);
        assert_int_equal(ks_stack_metadata(stack)->epsg, 32631);
        ks_stack_close(stack, KS_OK);
    }
    ks_file_info info;
    assert_ok(context, ks_image_probe(context, scratch_path("map.tif").text, &info));
    assert_int_equal(info.shape.channels, BANDS);
    assert_fails(context, ks_image_read(context, scratch_path("map.tif").text, &(ks_image){0}),
                 KS_ERROR_LIMIT, "as a stack");
    ks_context_destroy(context);
}

static void a_sink_keeps_only_whole_times(void **state)
{
    (void)state;
    static const char *const names[] = {"short.tif", "short.ome.tif", "short.npy"};
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_stack *memory = wrap_samples(context);
    for (int i = 0; i < KS_COUNT(names); i++) {
        ks_stack *sink = begin_file(memory, names[i], NULL);
        assert_fails(context, ks_stack_close(sink, copy_planes(memory, sink, 1)), KS_ERROR_ARGUMENT,
                     "not completed");
        sink = begin_file(memory, names[i], NULL);
        assert_ok(context, copy_planes(memory, sink, 1));
        assert_fails(context, ks_stack_close(sink, copy_planes(memory, sink, 1)), KS_ERROR_ARGUMENT,
                     "in order");
        assert_false(file_exists(scratch_path(names[i]).text));

        sink = begin_file(memory, names[i], NULL);
        assert_ok(context, ks_stack_close(sink, copy_planes(memory, sink, SLICES)));
        ks_stack *file = open_file(context, names[i]);
        assert_int_equal(file->shape.times, 1);
        assert_int_equal(file->shape.slices, SLICES);
        ks_stack_close(file, KS_OK);
    }
    ks_stack_close(memory, KS_OK);
    ks_context_destroy(context);
}

/* The released way to copy a file, a page at a time. */
static void frames_keep_the_axes_of_their_origin(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "origin.ome.tif" : "origin.tif";
        ks_stack_close(through_file(wrap_samples(context), name, 0, 0), KS_OK);
        const test_path path = scratch_path(name);
        const ks_origin origin = ks_origin_of(path.text);
        ks_frame_source *source;
        ks_frame_sink *sink;
        ks_image frame = {0};
        assert_ok(context, ks_frame_source_open(context, path.text, &source));
        assert_ok(context,
                  ks_frame_sink_open(context, scratch_path("frames.tif").text, source, &sink));
        assert_ok(context, ks_frame_sink_set_origin(sink, &origin, true));
        while (ks_frame_source_next(source, &frame) == KS_OK && frame.data)
            assert_ok(context, ks_frame_sink_write(sink, &frame));
        assert_ok(context, ks_frame_sink_close(sink, KS_OK));
        ks_frame_source_close(source);
        ks_stack *copy = open_file(context, "frames.tif");
        assert_string_equal(ks_stack_metadata(copy)->axes, "TZCYX");
        assert_memory_equal(ks_stack_metadata(copy)->sizes,
                            ((int[]){TIMES, SLICES, BANDS, HEIGHT, WIDTH}), KS_AXES * sizeof(int));
        ks_stack_close(copy, KS_OK);
    }
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_part_is_read_in_any_order),
        cmocka_unit_test(a_callers_metadata_comes_back),
        cmocka_unit_test(a_corner_moves_the_georeferencing),
        cmocka_unit_test(a_sink_keeps_only_whole_times),
        cmocka_unit_test(frames_keep_the_axes_of_their_origin),
    };
    return RUN_TESTS(tests);
}
