#include "io/video/colour.h"
#include "core/numbers.h"

#include <string.h>

enum {
    PQ = 16,
    HLG = 18
};

static const ks_colour_matrix matrices[] = {
    {"bt709", "bt709", 0.2126f, 0.0722f},       {"smpte170m", "bt601", 0.299f, 0.114f},
    {"bt470bg", "bt601", 0.299f, 0.114f},       {"fcc", "fcc", 0.30f, 0.11f},
    {"smpte240m", "smpte240m", 0.212f, 0.087f}, {"bt2020nc", "bt2020", 0.2627f, 0.0593f},
};

const ks_colour_matrix *ks_matrix_named(const char *name)
{
    for (int i = 0; i < KS_COUNT(matrices); i++)
        if (strcmp(name, matrices[i].name) == 0)
            return &matrices[i];
    return NULL;
}

static int code_of(const char *name, const char *const names[], int count)
{
    for (int code = 0; code < count; code++)
        if (names[code] && strcmp(name, names[code]) == 0)
            return code;
    return 0;
}

ks_siting ks_siting_named(const char *name)
{
    static const char *const names[] = {
        [KS_SITING_CENTRE] = "center", [KS_SITING_LEFT] = "left", [KS_SITING_TOP_LEFT] = "topleft"};
    return (ks_siting)code_of(name, names, KS_COUNT(names));
}

int ks_primaries_named(const char *name)
{
    static const char *const names[] = {
        [1] = "bt709", [4] = "bt470m", "bt470bg",  "smpte170m", "smpte240m",      "film",
        "bt2020",      "smpte428",     "smpte431", "smpte432",  [22] = "ebu3213",
    };
    return code_of(name, names, KS_COUNT(names));
}

int ks_transfer_named(const char *name)
{
    static const char *const names[] = {
        [1] = "bt709",  [4] = "bt470m",     "bt470bg",      "smpte170m",
        "smpte240m",    "linear",           "log100",       "log316",
        "iec61966-2-4", "bt1361e",          "iec61966-2-1", "bt2020-10",
        "bt2020-12",    [PQ] = "smpte2084", "smpte428",     [HLG] = "arib-std-b67",
    };
    return code_of(name, names, KS_COUNT(names));
}

/* Standard definition reaches 1024x576, or that on its side. */
const ks_colour_matrix *ks_guess_matrix(int width, int height)
{
    const bool high = ks_max(width, height) >= 1280 || ks_min(width, height) > 576;
    return ks_matrix_named(high ? "bt709" : "smpte170m");
}

ks_siting ks_colour_siting(const ks_video_colour *colour)
{
    if (colour->siting != KS_SITING_UNSTATED)
        return colour->siting;
    return colour->range == 'F' ? KS_SITING_CENTRE : KS_SITING_LEFT;
}

bool ks_colour_is_hdr(const ks_video_colour *colour)
{
    return colour->transfer == PQ || colour->transfer == HLG;
}
