/* What a file says of one camera, under the names that the formats and people's scripts use. */
#include "core/numbers.h"
#include "core/text.h"
#include "io/calibration/entries.h"

#include <math.h>
#include <string.h>

#define MATRIX \
    "k m cameramatrix cammatrix mtx cm intrinsics intrinsic intrinsicmatrix intrinsicmtx kmatrix"
#define DISTORTION                                                                              \
    "d distortioncoefficients distortioncoeffs distortioncoefs distcoeffs distcoeff distcoefs " \
    "distcoef distortioncoefficents distortion dist dc"
#define PROJECTION "prect p projectionmatrix projmatrix projmat projection proj"

#define PINHOLE_MODELS                                                                        \
    "plumbbob radtan radtan8 radialtangential rationalpolynomial rational brownconrady none " \
    "pinhole opencv fullopencv"
#define FISHEYE_MODELS \
    "equidistant equi fisheye kannalabrandt kannalabrandt4 kannalabrandt8 kb4 opencvfisheye"

bool ks_entries_have_lens(ks_entries *entries, const char *tags)
{
    return ks_entries_list(entries, MATRIX " " PROJECTION, tags) ||
           ks_entries_value(entries, "fx", tags);
}

/* Returns how many of those values, which are single numbers, are given. */
static int read_values(ks_entries *entries, const char *const names[], const char *tags,
                       double values[])
{
    int count = 0;
    for (int i = 0; names[i]; i++)
        count +=
            ks_entries_numbers(entries, ks_entries_value(entries, names[i], tags), "1", &values[i]);
    return count;
}

/* The first three columns of a matrix whose rows are `pitch` long. */
static void take_matrix(ks_entries *entries, const ks_entry *entry, const double *values,
                        ptrdiff_t pitch, ks_lens *lens)
{
    const double *middle = values + pitch;
    const double *last = middle + pitch;
    *lens = (ks_lens){.focal = {values[0], middle[1]},
                      .centre = {values[2], middle[2]},
                      .skew = values[1],
                      .model = KS_LENS_PINHOLE,
                      .rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const double stray = fabs(middle[0]) + fabs(last[0]) + fabs(last[1]) + fabs(last[2] - 1);
    if (!(values[0] > 0 && middle[1] > 0 && stray < 1e-6))
        ks_entries_fail(entries, "%s: %s must be [fx 0 cx; 0 fy cy; 0 0 1], with fx and fy > 0%s",
                        entry->path, entry->name, last[0] > 1 ? ": is it transposed?" : "");
}

static bool read_matrix(ks_entries *entries, const char *tags, ks_lens *lens)
{
    double v[9];
    const ks_entry *entry = ks_entries_list(entries, MATRIX, tags);
    int count = ks_entries_numbers(entries, entry, "4 or 9", v);
    if (!entry && (entry = ks_entries_value(entries, "fx", tags)))
        count = read_values(entries, (const char *[]){"fx", "fy", "cx", "cy", NULL}, tags, v);
    if (entry && count == 4)
        take_matrix(entries, entry, (double[]){v[0], 0, v[2], 0, v[1], v[3], 0, 0, 1}, 3, lens);
    else if (entry && count == 9)
        take_matrix(entries, entry, v, 3, lens);
    return count >= 4;
}

/* A camera's own entry, or else one for the whole rig. */
static const ks_entry *find_setting(ks_entries *entries, const char *names, const char *tags)
{
    const ks_entry *own = ks_entries_value(entries, names, tags);
    return own ? own : ks_entries_value(entries, names, NULL);
}

static ks_lens_model named_model(ks_entries *entries, const ks_entry *entry)
{
    const char *word = entry ? ks_entries_key(entries, entry->text) : "";
    return ks_word_in(word, FISHEYE_MODELS)   ? KS_LENS_FISHEYE
           : ks_word_in(word, PINHOLE_MODELS) ? KS_LENS_PINHOLE
                                              : KS_LENS_AUTO;
}

/* Kalibr names a projection and a distortion. A plain `model` may be the product's name. */
static ks_lens_model read_model(ks_entries *entries, const char *tags)
{
    ks_lens_model model = named_model(entries, find_setting(entries, "model type", tags));
    const ks_entry *flag = find_setting(entries, "fisheyemodel fisheye isfisheye", tags);
    if (flag)
        model = strchr("1tTyY", *flag->text) ? KS_LENS_FISHEYE : KS_LENS_PINHOLE;
    const ks_entry *mirror = ks_entries_value(entries, "xi", tags);
    if (mirror)
        ks_entries_fail(entries,
                        "%s: %s belongs to the omnidirectional model, which cannot be read",
                        mirror->path, mirror->name);
    const char *const names[] = {"cameramodel cameratype",
                                 "distortionmodel distortiontype lensmodel"};
    for (int i = 0; i < KS_COUNT(names); i++) {
        const ks_entry *entry = find_setting(entries, names[i], tags);
        model = entry ? named_model(entries, entry) : model;
        if (entry && model == KS_LENS_AUTO)
            ks_entries_fail(entries,
                            "%s: %s is '%.32s', but the models that can be read are pinhole "
                            "(plumb_bob, radtan, rational_polynomial) and fisheye (equidistant)",
                            entry->path, entry->name, ks_entries_key(entries, entry->text));
    }
    return model;
}

static void read_distortion(ks_entries *entries, const char *tags, ks_lens_model model,
                            ks_lens *lens)
{
    const bool fisheye = model == KS_LENS_FISHEYE;
    lens->model = fisheye ? KS_LENS_FISHEYE : KS_LENS_PINHOLE;
    const ks_entry *entry = ks_entries_list(entries, DISTORTION, tags);
    double *d = lens->distortion;
    lens->coefficients = ks_entries_numbers(entries, entry, "0, 4, 5, 8, 12 or 14", d);
    const char *const names[][6] = {{"k1", "k2", "p1", "p2", "k3"}, {"k1", "k2", "k3", "k4"}};
    if (!entry && read_values(entries, names[fisheye], tags, d))
        lens->coefficients = fisheye ? 4 : 5;

    for (int i = 4; entry && fisheye && i < lens->coefficients; i++)
        if (d[i] != 0)
            ks_entries_fail(entries, "%s: %s has %d coefficients, but a fisheye has 4", entry->path,
                            entry->name, lens->coefficients);
    if (ks_entries_status(entries) != KS_OK || entries->has_warned)
        return;
    const bool is_ambiguous =
        model == KS_LENS_AUTO && lens->coefficients == 4 && (d[2] != 0 || d[3] != 0);
    entries->has_warned = is_ambiguous || (!entry && !lens->coefficients);
    if (!entry && !lens->coefficients)
        ks_log(entries->arena.context, KS_LOG_WARNING,
               "%s gives no distortion coefficients, such as D1, so they are taken for 0",
               entries->path);
    else if (entry && is_ambiguous)
        ks_log(entries->arena.context, KS_LOG_WARNING,
               "%s names no model, so %s is taken for k1 k2 p1 p2: set lens to fisheye if "
               "cv::fisheye made it, or to pinhole",
               entry->path, entry->name);
}

bool ks_entries_lens(ks_entries *entries, const char *tags, ks_lens_model model, ks_lens *lens)
{
    const ks_lens_model named = read_model(entries, tags);
    if (!read_matrix(entries, tags, lens))
        return false;
    read_distortion(entries, tags, model == KS_LENS_AUTO ? named : model, lens);
    return true;
}

bool ks_entries_projection(ks_entries *entries, const char *tags, ks_calibrated_camera *camera)
{
    double p[12];
    const ks_entry *entry = ks_entries_list(entries, PROJECTION, tags);
    if (!ks_entries_numbers(entries, entry, "12", p))
        return false;
    take_matrix(entries, entry, p, 4, &camera->rectified);
    camera->place[0] = -p[3] / p[0];
    camera->place[1] = -p[7] / p[5];
    return true;
}

static void set_size(ks_entries *entries, const double size[2], ks_lens *lens)
{
    if (size[0] >= 0 && size[0] <= KS_MAX_SIDE && size[1] >= 0 && size[1] <= KS_MAX_SIDE &&
        (size[0] >= 1) == (size[1] >= 1)) {
        lens->width = (int)size[0];
        lens->height = (int)size[1];
    } else {
        ks_entries_fail(entries, "%s is for images of %gx%g, which cannot be", entries->path,
                        size[0], size[1]);
    }
}

static bool read_size(ks_entries *entries, const char *tags, double size[2])
{
    const char *const sides[] = {
        "imagewidth width imgwidth framewidth camerawidth imagesizewidth",
        "imageheight height imgheight frameheight cameraheight imagesizeheight", NULL};
    const char *names = tags ? "resolution imagesize imgsize size s"
                             : "resolution imagesize imgsize framesize size";
    return ks_entries_numbers(entries, ks_entries_list(entries, names, tags), "2", size) ||
           read_values(entries, sides, tags, size);
}

void ks_entries_sizes(ks_entries *entries, const char *tags, ks_calibrated_camera *camera)
{
    double size[2] = {0};
    if (!read_size(entries, tags, size))
        read_size(entries, NULL, size);
    set_size(entries, size, &camera->raw);
    ks_entries_numbers(entries, ks_entries_list(entries, "srect", tags), "2", size);
    set_size(entries, size, &camera->rectified);
}
