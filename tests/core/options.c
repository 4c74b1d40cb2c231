#include "tests/support/support.h"

#include <kasane/stereo.h>

#include <math.h>
#include <string.h>

static void text_becomes_values_and_back(void **state)
{
    static const char *const settings[][3] = {
        {"cost", "ZNCC", "zncc"},
        {"min-disparity", "-16", "-16"},
        {"max-disparity", "auto", "auto"},
        {"fill", "False", "false"},
        {"vertical-offset", "1.25e0", "1.25"},
    };
    ks_context *context = image_context();
    const ks_option_table *table = &ks_stereo_option_table;
    ks_stereo_options options = ks_stereo_defaults();
    assert_true(options.fill && options.window == KS_AUTO && isnan(options.vertical_offset));
    for (int i = 0; i < KS_COUNT(settings); i++) {
        assert_ok(context,
                  ks_options_set(context, table, &options, settings[i][0], settings[i][1]));
        const ks_option *option = table->options;
        while (strcmp(option->name, settings[i][0]) != 0)
            option++;
        char text[32];
        ks_option_describe_value(option, &options, text, sizeof text);
        assert_string_equal(text, settings[i][2]);
    }
    assert_true(options.cost == KS_COST_ZNCC && options.min_disparity == -16 && !options.fill);
}

static void sizes_take_the_usual_suffixes(void **state)
{
    static const char *const spellings[] = {"1610612736", "1536M",   "1.5G",
                                            "1.5gb",      "1536MiB", "1572864K"};
    ks_context *context = image_context();
    for (int i = 0; i < KS_COUNT(spellings); i++) {
        ks_context_options options = ks_context_defaults();
        assert_ok(context, ks_options_set(context, &ks_context_option_table, &options, "max-memory",
                                          spellings[i]));
        assert_int_equal(options.max_memory, 1536 << 20);
    }
}

static void a_bad_value_names_the_option_and_what_it_takes(void **state)
{
    static const char *const mistakes[][3] = {
        {"threads", "0", "threads must be a whole number in 1..1024, not '0'"},
        {"threads", "1.5", "not '1.5'"},
        {"threads", "2x", "not '2x'"},
        {"threads", "", "not ''"},
        {"threads", "nan", "not 'nan'"},
        {"device", "cuda", "one of auto|gl|cpu"},
        {"max-memory", "-1G", "512M or 2G"},
        {"max-memory", "2Q", "not '2Q'"},
        {"colour", "red", "one of false|true"},
        {"flavour", "red", "no option 'flavour'"},
    };
    ks_context *context = image_context();
    ks_context_options options = ks_context_defaults();
    for (int i = 0; i < KS_COUNT(mistakes); i++)
        assert_fails(context,
                     ks_options_set(context, &ks_context_option_table, &options, mistakes[i][0],
                                    mistakes[i][1]),
                     KS_ERROR_OPTION, mistakes[i][2]);
    assert_ok(context, ks_context_configure(context, &options));
    options.device = 7;
    assert_fails(context, ks_context_configure(context, &options), KS_ERROR_OPTION, "not '7'");
}

static void impossible_images_are_refused_before_allocating(void **state)
{
    ks_context *context = image_context();
    const long allocations = context->memory.allocations;
    ks_image image;
    assert_fails(context, ks_image_create(context, (ks_shape){0, 5, 1, KS_U8}, &image),
                 KS_ERROR_ARGUMENT, "empty");
    assert_fails(context, ks_image_create(context, (ks_shape){5, 5, 5, KS_U8}, &image),
                 KS_ERROR_LIMIT, "5 channels");
    assert_fails(context, ks_image_create(context, (ks_shape){1 << 20, 1 << 20, 1, KS_U8}, &image),
                 KS_ERROR_LIMIT, "limits");
    assert_null(ks_alloc(context, SIZE_MAX / 2, 4));
    assert_int_equal(context->memory.allocations, allocations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_values_and_back),
        cmocka_unit_test(sizes_take_the_usual_suffixes),
        cmocka_unit_test(a_bad_value_names_the_option_and_what_it_takes),
        cmocka_unit_test(impossible_images_are_refused_before_allocating),
    };
    return RUN_TESTS(tests);
}
