/* A command that needs heavy libraries is a program of its own, beside this one. */
#include "cli/frame.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int start_sibling(const command *chosen, char **words)
{
    char self[PATH_MAX] = "";
    char path[2 * PATH_MAX] = "/proc/self/exe";
    if (readlink(path, self, sizeof self - 1) > 0) {
        snprintf(path, sizeof path, "%s/kasane-%s", dirname(self), chosen->name);
        words[0] = path;
        execv(path, words);
    }
    fprintf(stderr, "kasane %s: cannot start %s (%s): %s\n", chosen->name, path, strerror(errno),
            chosen->details);
    return EXIT_FAILURE;
}
