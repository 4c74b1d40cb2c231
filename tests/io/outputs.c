/* An output is invisible until it is closed. */
#include "tests/io/fixtures.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_text(const char *path, const char *text)
{
    const file_bytes file = load_file(path);
    assert_string_equal((const char *)file.data, text);
    free(file.data);
}

static void only_success_replaces_the_file(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path("notes.txt");
    save_file(path.text, "earlier", 7);
    ks_output *output;
    assert_ok(context, ks_output_open(context, path.text, &output));
    fputs("abandoned", ks_output_stream(output));
    assert_int_equal(ks_output_close(output, KS_CANCELLED), KS_CANCELLED);
    assert_text(path.text, "earlier");

    assert_ok(context, ks_output_open(context, path.text, &output));
    fputs("later", ks_output_stream(output));
    assert_ok(context, ks_output_close(output, KS_OK));
    assert_text(path.text, "later");
}

static void a_kill_keeps_the_earlier_file(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path("notes.txt");
    save_file(path.text, "earlier", 7);
    const pid_t child = fork();
    if (child == 0) {
        ks_output *output;
        if (ks_output_open(context, path.text, &output) != KS_OK)
            _exit(1);
        fputs("half", ks_output_stream(output));
        fflush(ks_output_stream(output));
        raise(SIGKILL);
    }
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending));
    assert_text(path.text, "earlier");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_success_replaces_the_file),
        cmocka_unit_test(a_kill_keeps_the_earlier_file),
    };
    return RUN_TESTS(tests);
}
