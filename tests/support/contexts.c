/* Contexts for tests, and the run of a test program. */
#include "gl/gl.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const ks_device test_devices[2] = {KS_DEVICE_CPU, KS_DEVICE_GL};

static ks_context *shared_contexts[KS_DEVICE_CPU + 1];
static ks_context *owner_of_images;
static int driver_warnings;
static bool skipped; /* a test was left halfway, perhaps holding images */

void skip_test(void)
{
    skipped = true;
    skip();
}

static void count_driver_warning(void *user, ks_log_level level, const char *message)
{
    (void)user;
    if (level == KS_LOG_WARNING && strncmp(message, "OpenGL:", strlen("OpenGL:")) == 0) {
        fprintf(stderr, "%s\n", message);
        driver_warnings++;
    }
}

/* For tests/gl/validate-shaders. */
static void keep_shader(const char *file, const char *source)
{
    const char *folder = getenv("KASANE_COMPILED_SHADERS");
    if (!folder)
        return;
    mkdir(folder, 0777);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016llx%s", folder,
             (unsigned long long)ks_hash(KS_HASH_SEED, source, strlen(source)), strrchr(file, '.'));
    FILE *stream = fopen(path, "wx");
    if (stream) {
        fputs(source, stream);
        fclose(stream);
    }
}

bool was_refused_a_draw(const ks_context *context, ks_status status)
{
    return status == KS_ERROR_UNSUPPORTED && ks_gl_only_computes(context) &&
           strstr(ks_context_message(context), " draws, ");
}

bool device_is_wanted(ks_device device)
{
    const char *only = getenv("KASANE_TEST_DEVICE");
    return (!only || strcmp(only, device == KS_DEVICE_GL ? "gl" : "cpu") == 0) &&
           (KS_BUILT_WITH_GL || device != KS_DEVICE_GL);
}

/* NULL when there is no OpenGL and none is required. */
static ks_context *open_context(ks_device device)
{
    ks_context *context = ks_context_create();
    assert_non_null(context);
    context->options.device = device;
    context->checks = (ks_checks){.poison = true, .gl_debug = true, .shader_compiled = keep_shader};
    ks_context_set_callbacks(context, &(ks_callbacks){.log = count_driver_warning});

    ks_gl_info info;
    if (device == KS_DEVICE_GL && ks_context_gl_info(context, &info) != KS_OK) {
        print_error("%s\n", ks_context_message(context));
        ks_context_destroy(context);
        if (getenv("CI") || getenv("KASANE_REQUIRE_GL"))
            fail_msg("OpenGL is required here");
        return NULL;
    }
    return context;
}

static ks_context *shared_context(ks_device device)
{
    if (device_is_wanted(device) && !shared_contexts[device])
        shared_contexts[device] = open_context(device);
    return shared_contexts[device];
}

bool gl_is_usable(void)
{
    return shared_context(KS_DEVICE_GL) != NULL;
}

ks_context *new_test_context(ks_device device)
{
    ks_context *context = device_is_wanted(device) ? open_context(device) : NULL;
    if (!context)
        skip_test();
    return context;
}

ks_context *test_context(ks_device device)
{
    ks_context *context = shared_context(device);
    if (!context)
        skip_test();
    return context;
}

ks_context *image_context(void)
{
    if (!owner_of_images)
        owner_of_images = ks_context_create();
    return owner_of_images;
}

ks_context *state_context(void **state)
{
    return test_context(*(const ks_device *)*state);
}

/* Returns the bytes that were never freed. */
static size_t destroy_context(ks_context *context)
{
    if (!context)
        return 0;
    ks_context_release_cache(context);
    ks_gl_close(context);
    const size_t leaked = context->memory.used;
    ks_context_destroy(context);
    return leaked;
}

int run_tests_counted(const struct CMUnitTest tests[], int count)
{
    const char *filter = getenv("KASANE_TEST_FILTER");
    if (filter)
        cmocka_set_test_filter(filter);
    const char *unwanted = getenv("KASANE_TEST_SKIP");
    if (unwanted)
        cmocka_set_skip_filter(unwanted);
    const int failures = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);

    size_t leaked = destroy_context(owner_of_images);
    owner_of_images = NULL;
    for (int i = 0; i < KS_COUNT(shared_contexts); i++) {
        leaked += destroy_context(shared_contexts[i]);
        shared_contexts[i] = NULL;
    }
    leaked = skipped ? 0 : leaked;
    if (leaked && !failures)
        print_error("%zu bytes were leaked\n", leaked);
    if (driver_warnings)
        print_error("OpenGL complained %d times\n", driver_warnings);
    return failures || leaked || driver_warnings ? EXIT_FAILURE : EXIT_SUCCESS;
}
