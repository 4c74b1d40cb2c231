/* What a container, a service manager or a batch scheduler allows this process. */
#ifndef KS_CORE_CGROUP_H
#define KS_CORE_CGROUP_H

#include <stddef.h>

typedef struct ks_cgroup_limits {
    int cores;    /* the CPU quota, rounded up; INT_MAX without one */
    size_t bytes; /* SIZE_MAX without a limit */
} ks_cgroup_limits;

/* The tightest of the process's control groups and those above them, of version 1 or 2. `root` is
 * the folder that holds proc and sys. */
ks_cgroup_limits ks_read_cgroup_limits(const char *root);

/* Those of this machine, as they were at the first call. */
ks_cgroup_limits ks_own_cgroup_limits(void);

#endif
