/* Limits from the files of mock machines. */
#include "tests/support/support.h"

#include "core/cache.h"
#include "core/cgroup.h"

#include <stdio.h>

#define V2 "sys/fs/cgroup/"
#define CPU "sys/fs/cgroup/cpu/"
#define NONE INT_MAX, SIZE_MAX

typedef struct machine {
    const char *name, *groups;
    ks_cgroup_limits expected;
    const char *files[5][2];
} machine;

static const machine machines[] = {
    {"no-groups", NULL, {NONE}},
    {"unlimited", "0::/\n", {NONE}, {{V2 "cpu.max", "max 100000\n"}, {V2 "memory.max", "max\n"}}},
    {"docker",
     "0::/\n",
     {2, 1 << 30},
     {{V2 "cpu.max", "200000 100000\n"}, {V2 "memory.max", "1073741824\n"}}},
    {"a-fraction", "0::/\n", {1, SIZE_MAX}, {{V2 "cpu.max", "10000 100000\n"}}},
    {"parent-is-tighter",
     "0::/pods/a:b/job\n",
     {3, SIZE_MAX},
     {{V2 "pods/cpu.max", "125000 50000\n"},
      {V2 "pods/a:b/cpu.max", "max 100000\n"},
      {V2 "pods/a:b/job/cpu.max", "800000 100000\n"},
      {V2 "pods/other/cpu.max", "100000 100000\n"}}},
    {"v1-unlimited",
     "3:cpu,cpuacct:/\n",
     {NONE},
     {{CPU "cpu.cfs_quota_us", "-1\n"}, {CPU "cpu.cfs_period_us", "100000\n"}}},
    {"v1-mounted-as-the-top",
     "5:memory:/docker/1f\n3:cpuacct,cpu:/docker/1f\n0::/\n",
     {2, 4096},
     {{CPU "cpu.cfs_quota_us", "150000\n"},
      {CPU "cpu.cfs_period_us", "100000\n"},
      {V2 "memory/memory.limit_in_bytes", "4096\n"}}},
    {"v1-batch-job",
     "9:name=systemd:/\n4:cpuset:/other\n3:cpu:/job\n",
     {4, SIZE_MAX},
     {{CPU "job/cpu.cfs_quota_us", "400000\n"},
      {CPU "job/cpu.cfs_period_us", "100000\n"},
      {CPU "other/cpu.cfs_quota_us", "100000\n"},
      {CPU "other/cpu.cfs_period_us", "100000\n"}}},
    {"garbled", "what\n0:\n0::/\n", {NONE}, {{V2 "cpu.max", "5 0"}, {V2 "memory.max", ""}}},
};

static void write_file(const char *root, const char *name, const char *text)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", root, name);
    ks_make_parents(path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_limit_counts(void **state)
{
    for (const machine *mock = machines; mock < machines + KS_COUNT(machines); mock++) {
        const test_path root = scratch_path(mock->name);
        if (mock->groups)
            write_file(root.text, "proc/self/cgroup", mock->groups);
        for (int i = 0; mock->files[i][0]; i++)
            write_file(root.text, mock->files[i][0], mock->files[i][1]);
        const ks_cgroup_limits found = ks_read_cgroup_limits(root.text);
        if (found.cores != mock->expected.cores || found.bytes != mock->expected.bytes)
            fail_msg("%s has %d cores and %zu bytes", mock->name, found.cores, found.bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_counts),
    };
    return RUN_TESTS(tests);
}
