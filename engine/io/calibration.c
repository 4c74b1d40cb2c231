/* Middlebury's calib.txt: entries in any order, of which these matter.
 *
 *     cam0=[f 0 cx; 0 f cy; 0 0 1]    cam1=[...]    doffs=    baseline=    width=    ndisp=
 */
#include "core/numbers.h"
#include "core/text.h"
#include "io/files.h"

#include <kasane/depth.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MOST_BYTES = 1 << 20,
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

static ks_status parse(ks_context *context, const char *path, char *text, entries *found)
{
    for (char *mark = text; (mark = strpbrk(mark, "#%/")); mark++)
        if (*mark != '/' || mark[1] == '/')
            memset(mark, ' ', strcspn(mark, "\r\n"));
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

static void keep_or_set(double *field, double value)
{
    *field = isnan(*field) ? value : *field;
}

ks_status ks_camera_read(ks_context *context, const char *path, int width, int height,
                         ks_camera_options *camera, int *disparities)
{
    char *text;
    entries found;
    KS_TRY(ks_read_text(context, path, MOST_BYTES, &text));
    const ks_status status = parse(context, path, text, &found);
    ks_free(text);
    KS_TRY(status);

    /* Published sets are shrunk with their sizes rounded and cropped by a few pixels. */
    const double scale = found.width > 0 ? width / found.width : 1;
    if (fabs(found.height * scale - height) > 2 + 0.02 * height)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s is for images of %.0fx%.0f, not %dx%d", path,
                       found.width, found.height, width, height);
    keep_or_set(&found.offset, found.right[2] - found.left[2]);
    keep_or_set(&camera->focal_length, found.left[0] * scale);
    keep_or_set(&camera->baseline, found.baseline);
    keep_or_set(&camera->disparity_offset, found.offset * scale);
    keep_or_set(&camera->centre_x, (found.left[2] + 0.5) * scale - 0.5);
    keep_or_set(&camera->centre_y, (found.left[5] + 0.5) * scale - 0.5);
    *disparities =
        found.disparities > 0 ? (int)fmin(ceil(found.disparities * scale), KS_MAX_SIDE) : 0;
    return KS_OK;
}
