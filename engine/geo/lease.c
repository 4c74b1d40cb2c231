/* Sharing the work folder. Every open job holds a shared lock on a lease file, and one that has
 * written its model leaves a byte there. Whoever then leaves last removes the tiles. */
#include "geo/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_TRIES = 100
};

typedef struct lease_path {
    char text[PATH_MAX + 64];
} lease_path;

/* An output's own folder has one lease, since it is also cleared of abandoned runs. */
static lease_path path_of(const ks_dem_job *job)
{
    lease_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 ".kasane-lease", job->folder,
             job->options.work_folder ? job->fingerprint : 0);
    return path;
}

/* The last job to leave may be removing the lease and the folder just now. */
ks_status ks_store_enter(ks_dem_job *job)
{
    const lease_path path = path_of(job);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (mkdir(job->folder, ACCESSPERMS) != 0 && errno != EEXIST)
            break;
        job->lease = open(path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
        if (job->lease < 0 && errno != ENOENT)
            break;
        if (job->lease < 0)
            continue;
        flock(job->lease, LOCK_SH); /* where there are no locks, each job takes itself for alone */
        struct stat held;
        struct stat named;
        if (fstat(job->lease, &held) == 0 && stat(path.text, &named) == 0 &&
            held.st_ino == named.st_ino)
            return KS_OK;
        close(job->lease);
        job->lease = -1;
    }
    return ks_fail_system(job->context, "create the work folder", job->folder);
}

static void remove_tiles(const ks_dem_job *job)
{
    char own[32] = "";
    if (job->options.work_folder)
        snprintf(own, sizeof own, "%016" PRIx64, job->fingerprint);
    char patterns[2][64];
    snprintf(patterns[0], sizeof *patterns, "%s*" KS_TILE_SUFFIX, own);
    snprintf(patterns[1], sizeof *patterns, "%s*" KS_CAMERAS_SUFFIX, own);
    DIR *folder = opendir(job->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!fnmatch(patterns[0], entry->d_name, 0) || !fnmatch(patterns[1], entry->d_name, 0))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

void ks_store_leave(ks_dem_job *job, bool finished)
{
    if (job->lease < 0)
        return;
    char mark = 1;
    if (finished && pwrite(job->lease, &mark, 1, 0) == 1)
        fsync(job->lease);
    flock(job->lease, LOCK_UN);
    const bool alone = flock(job->lease, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    struct stat held;
    if (alone && fstat(job->lease, &held) == 0 && held.st_nlink > 0) {
        if (finished || held.st_size > 0)
            remove_tiles(job);
        unlink(path_of(job).text);
    }
    close(job->lease);
    job->lease = -1;
    if (alone && !job->options.work_folder)
        rmdir(job->folder);
}
