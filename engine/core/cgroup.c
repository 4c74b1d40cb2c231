#include "core/cgroup.h"

#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two numbers, with 0 for "max". Without the file they stay as they were. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    char line[64];
    if (!file)
        return;
    char *rest = fgets(line, sizeof line, file);
    for (int i = 0; rest && i < 2; i++)
        numbers[i] = strtoll(rest, &rest, 10);
    fclose(file);
}

/* A folder has the files of one version. */
static void tighten(const char *folder, ks_cgroup_limits *limits)
{
    long long quota[3] = {0}; /* and its period */
    read_numbers(folder, "cpu.max", quota);
    read_numbers(folder, "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", quota + 1);
    if (quota[0] > 0 && quota[1] > 0 && (quota[0] - 1) / quota[1] < limits->cores)
        limits->cores = (int)((quota[0] - 1) / quota[1]) + 1;

    long long bytes[2] = {0};
    read_numbers(folder, "memory.max", bytes);
    read_numbers(folder, "memory.limit_in_bytes", bytes);
    if (bytes[0] > 0 && (unsigned long long)bytes[0] < limits->bytes)
        limits->bytes = (size_t)bytes[0];
}

/* A container may have its own group mounted as the top, so that the lower folders are not there.
 */
static void tighten_upwards(const char *root, const char *controller, const char *group,
                            ks_cgroup_limits *limits)
{
    char folder[PATH_MAX];
    for (const char *end = group + strlen(group); end; end = memrchr(group, '/', end - group)) {
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%.*s", root, controller,
                 (int)(end - group), group);
        tighten(folder, limits);
    }
}

/* A line is "4:cpu,cpuacct:/group", or "0::/group" for version 2. */
static void take_membership(const char *root, char *line, ks_cgroup_limits *limits)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    for (const char *name; group && (name = strsep(&controllers, ","));)
        if (!*name || strcmp(name, "cpu") == 0 || strcmp(name, "memory") == 0)
            tighten_upwards(root, name, group, limits);
}

ks_cgroup_limits ks_read_cgroup_limits(const char *root)
{
    ks_cgroup_limits limits = {INT_MAX, SIZE_MAX};
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/proc/self/cgroup", root);
    FILE *file = fopen(text, "re");
    if (!file)
        return limits;
    while (fgets(text, sizeof text, file))
        take_membership(root, text, &limits);
    fclose(file);
    return limits;
}

static ks_cgroup_limits own;

static void read_own(void)
{
    own = ks_read_cgroup_limits("");
}

ks_cgroup_limits ks_own_cgroup_limits(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own);
    return own;
}
