#include "io/sidecars.h"
#include "core/numbers.h"
#include "io/files.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool find(const char *path, size_t kept, const char *ending, char found[PATH_MAX])
{
    if (snprintf(found, PATH_MAX, "%.*s%s", (int)kept, path, ending) >= PATH_MAX)
        return false;
    for (int capitals = 0; capitals < 2; capitals++) {
        for (char *letter = found + kept; *letter; letter++)
            if (isascii(*letter) && isalpha(*letter))
                *letter = (char)(capitals ? *letter & ~' ' : *letter | ' ');
        if (ks_is_regular_file(found))
            return true;
    }
    return false;
}

/* With its dot; or the empty end of the path. */
static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

bool ks_find_appended(const char *path, const char *ending, char found[PATH_MAX])
{
    return find(path, strlen(path), ending, found);
}

bool ks_find_sibling(const char *path, const char *ending, char found[PATH_MAX])
{
    return find(path, suffix_of(path) - path, ending, found);
}

/* a.tfw or a.tifw. */
static bool find_own_world_file(const char *path, char found[PATH_MAX])
{
    const char *suffix = suffix_of(path);
    const size_t length = strlen(suffix);
    if (length < 3)
        return false;
    char longer[NAME_MAX + 2];
    snprintf(longer, sizeof longer, "%sw", suffix);
    return ks_find_sibling(path, (char[]){'.', suffix[1], suffix[length - 1], 'w', '\0'}, found) ||
           ks_find_sibling(path, longer, found);
}

bool ks_find_world_file(const char *path, char found[PATH_MAX])
{
    return find_own_world_file(path, found) || ks_find_sibling(path, ".wld", found);
}

/* a.tfw may be that of a.tiff too. */
static bool shares_world_file(const char *path)
{
    static const char *const spellings[] = {".tif", ".tiff", ".jpg", ".jpeg"};
    char other[PATH_MAX];
    for (int i = 0; i < KS_COUNT(spellings); i++)
        if (strcasecmp(suffix_of(path), spellings[i]) == 0)
            return ks_find_sibling(path, spellings[i ^ 1], other);
    return false;
}

/* A world file without its image was put there for the one that is coming. */
bool ks_remove_sidecars(const char *path)
{
    static const char *const endings[] = {".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr"};
    char stale[PATH_MAX];
    for (int i = 0; i < KS_COUNT(endings); i++)
        while (ks_find_appended(path, endings[i], stale))
            if (unlink(stale) != 0)
                return false;
    while (ks_is_regular_file(path) && find_own_world_file(path, stale) && !shares_world_file(path))
        if (unlink(stale) != 0)
            return false;
    return true;
}
