/* Middlebury's calib.txt: entries in any order, of which these matter.
 *
 *     cam0=[f 0 cx; 0 f cy; 0 0 1]    cam1=[...]    doffs=    baseline=    width=    ndisp=
 */
#include "core/context.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/calibration/calibration.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MATRIX = 9
};

typedef struct entries {
    double left[MATRIX], right[MATRIX];
    double offset, baseline, width, height, disparities;
} entries;

/* What follows the next "key =" or "key:", or NULL. */
static const char *find_value(const char *text, const char *from, const char *key)
{
    for (const char *at = strcasestr(from, key); at; at = strcasestr(at + 1, key)) {
        const char *sign = at + strlen(key) + strspn(at + strlen(key), " \t");
        if ((at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            (*sign == '=' || *sign == ':'))
            return sign + 1;
    }
    return NULL;
}

/* Leaves NaN if the key is absent. A number that runs on into a comma and digits, as 193,001 does,
 * could have a decimal comma or thousands, and is refused. */
static ks_status read_numbers(ks_context *context, const char *path, const char *text,
                              const char *key, double values[], int count)
{
    const char *next = find_value(text, text, key);
    if (next && find_value(text, next, key))
        return ks_fail(context, KS_ERROR_FORMAT, "%s gives %s twice", path, key);
    for (int i = 0; i < count; i++) {
        values[i] = NAN;
        if (!next)
            continue;
        next += strspn(next, count > 1 ? " \t\r\n[];," : " \t");
        char *end;
        values[i] = ks_parse_real(next, &end);
        const bool last = i == count - 1;
        if (end == next || isspace((unsigned char)*next) || !isfinite(values[i]) ||
            (last && count > 1 && end[strspn(end, " \t\r\n;")] != ']') ||
            (last && *end && strchr(",.' ", *end) && isdigit((unsigned char)end[1])))
            return ks_fail(context, KS_ERROR_FORMAT, "%s: %s must be %s, with a decimal point",
                           path, key, count > 1 ? "nine numbers in brackets" : "a number");
        next = end;
    }
    return KS_OK;
}

static void blank_comments(char *text)
{
    for (char *mark = text; (mark = strpbrk(mark, "#%/")); mark++)
        if (*mark != '/' || mark[1] == '/')
            memset(mark, ' ', strcspn(mark, "\r\n"));
}

/* Kalibr has a cam0 too, but no numbers follow it. */
bool ks_is_middlebury(char *text)
{
    blank_comments(text);
    const char *value = find_value(text, text, "cam0");
    return value && (value[-1] == '=' || value[strspn(value, " \t\r\n")] == '[');
}

static ks_status parse(ks_context *context, const char *path, const char *text, entries *found)
{
    const struct {
        const char *key;
        double *values;
        int count;
    } wanted[] = {
        {"cam0", found->left, MATRIX},     {"cam1", found->right, MATRIX},
        {"doffs", &found->offset, 1},      {"baseline", &found->baseline, 1},
        {"width", &found->width, 1},       {"height", &found->height, 1},
        {"ndisp", &found->disparities, 1},
    };
    for (int i = 0; i < KS_COUNT(wanted); i++)
        KS_TRY(read_numbers(context, path, text, wanted[i].key, wanted[i].values, wanted[i].count));
    if (!(found->left[0] > 0) || !(found->baseline > 0))
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s is no Middlebury calib.txt: it needs cam0=[f 0 cx; 0 f cy; 0 0 1] and "
                       "baseline=, both positive",
                       path);
    return KS_OK;
}

static int as_count(double value)
{
    return value > 0 ? (int)fmin(value, KS_MAX_SIDE) : 0;
}

ks_status ks_middlebury_parse(ks_context *context, const char *path, const char *text,
                              ks_calibration *calibration)
{
    entries found;
    KS_TRY(parse(context, path, text, &found));
    const ks_lens lens = {as_count(found.width),
                          as_count(found.height),
                          .focal = {found.left[0], found.left[0]},
                          .centre = {found.left[2], found.left[5]},
                          .model = KS_LENS_PINHOLE,
                          .rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    *calibration = (ks_calibration){
        .cameras = {{.rectified = lens}, {.rectified = lens, .place = {found.baseline}}},
        .has_rectified = true,
        .is_middlebury = true,
        .unit = KS_MILLIMETRES,
        .disparities = as_count(found.disparities),
    };
    const double offset = isnan(found.offset) ? found.right[2] - found.left[2] : found.offset;
    calibration->cameras[1].rectified.centre[0] += isnan(offset) ? 0 : offset;
    return KS_OK;
}
