/* Every input that a fuzzer once found fault with. Its name starts with its target's. */
#include "tests/fuzz/targets.h"
#include "tests/io/fixtures.h"

#include <glob.h>

static void past_findings_do_no_harm(void **state)
{
    size_t replayed = 0;
    for (const fuzz_target *target = fuzz_targets; target < fuzz_targets + KS_COUNT(fuzz_targets);
         target++) {
        char pattern[64];
        snprintf(pattern, sizeof pattern, "../tests/fuzz/found/%s-*", target->name);
        glob_t found = {0};
        glob(asset_path(pattern).text, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++, replayed++) {
            const file_bytes file = load_file(found.gl_pathv[i]);
            assert_true(fuzz(target, file.data, file.size));
            free(file.data);
        }
        globfree(&found);
    }
    assert_true(replayed > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(past_findings_do_no_harm)};
    return RUN_TESTS(tests);
}
