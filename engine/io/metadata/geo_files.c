/* Georeferencing in text files beside an image: world files, and a satellite's RPCs. */
#include "io/metadata/conventions.h"
#include "io/sidecars.h"

enum {
    MAX_BYTES = 1 << 20,
    RPC_ERRORS = 2, /* which come first, and may be left out */
    RPC_SINGLES = 12,
    RPC_TERMS = 20, /* in each of the four polynomials that follow */
};

bool ks_parse_finite_numbers(const char *text, int count, double *numbers)
{
    for (int i = 0; i < count; i++) {
        char *end;
        text += strspn(text, " \t\r\n,:=(");
        numbers[i] = ks_parse_real(text, &end);
        if (end == text || !isfinite(numbers[i]))
            return false;
        text = end;
    }
    return true;
}

/* Its six lines go down the columns of the matrix, and place the centre of the first pixel. */
static bool parse_world_file(const char *text, ks_tags *tags)
{
    static const char blanks[] = " \t\r\n";
    double n[6];
    for (int i = 0; i < KS_COUNT(n); i++) {
        text += strspn(text, blanks);
        if (!ks_parse_gdal_number(text, strcspn(text, blanks), &n[i]) || !isfinite(n[i]))
            return false;
        text += strcspn(text, "\r\n");
    }
    ks_geo_set_transform(tags, (double[]){n[4] - (n[0] + n[2]) / 2, n[0], n[2],
                                          n[5] - (n[1] + n[3]) / 2, n[1], n[3]});
    return n[0] * n[3] != n[1] * n[2];
}

static bool parse_after(const char *text, const char *key, int count, double *numbers)
{
    const char *found = strcasestr(text, key);
    return found && ks_parse_finite_numbers(found + strlen(key), count, numbers);
}

/* NAME_RPC.TXT has a line for each term. */
static bool parse_terms(const char *text, const char *name, double *terms)
{
    for (int i = 0; i < RPC_TERMS; i++) {
        char key[32];
        snprintf(key, sizeof key, "%s_%d:", name, i + 1);
        if (!parse_after(text, key, 1, &terms[i]))
            return false;
    }
    return true;
}

bool ks_rpc_parse(const char *text, ks_tags *tags)
{
    /* In the order of the TIFF tag, as GDAL and as NAME.RPB spell them. */
    static const char *const names[][2] = {
        {"ERR_BIAS", "errBias"},           {"ERR_RAND", "errRand"},
        {"LINE_OFF", "lineOffset"},        {"SAMP_OFF", "sampOffset"},
        {"LAT_OFF", "latOffset"},          {"LONG_OFF", "longOffset"},
        {"HEIGHT_OFF", "heightOffset"},    {"LINE_SCALE", "lineScale"},
        {"SAMP_SCALE", "sampScale"},       {"LAT_SCALE", "latScale"},
        {"LONG_SCALE", "longScale"},       {"HEIGHT_SCALE", "heightScale"},
        {"LINE_NUM_COEFF", "lineNumCoef"}, {"LINE_DEN_COEFF", "lineDenCoef"},
        {"SAMP_NUM_COEFF", "sampNumCoef"}, {"SAMP_DEN_COEFF", "sampDenCoef"},
    };
    double rpc[RPC_SINGLES + 4 * RPC_TERMS];
    double *next = rpc;
    for (int i = 0; i < KS_COUNT(names); i++) {
        const int count = i < RPC_SINGLES ? 1 : RPC_TERMS;
        const bool found = parse_after(text, names[i][0], count, next) ||
                           parse_after(text, names[i][1], count, next) ||
                           (count > 1 && parse_terms(text, names[i][0], next));
        if (!found && i >= RPC_ERRORS)
            return false;
        *next = found ? *next : -1;
        next += count;
    }
    ks_tags_keep(tags, KS_GEO_RPC, rpc, sizeof rpc);
    return true;
}

static ks_status read_file(const char *path, bool (*parse)(const char *text, ks_tags *tags),
                           const char *expected, ks_tags *tags)
{
    ks_context *context = tags->arena.context;
    char *text;
    KS_TRY(ks_read_text(context, path, MAX_BYTES, &text));
    const bool sound = !*text || parse(text, tags);
    ks_free(text);
    return sound ? KS_OK
                 : ks_fail(context, KS_ERROR_FORMAT, "%s is damaged: it must have %s", path,
                           expected);
}

ks_status ks_geo_read_beside(const ks_reader *reader, ks_tags *tags)
{
    const ks_blob *fields = tags->fields;
    char path[PATH_MAX];
    KS_TRY(ks_pam_read(reader, tags));
    if (!fields[KS_GEO_TIE_POINTS].size && !fields[KS_GEO_MATRIX].size &&
        ks_find_world_file(reader->path, path))
        KS_TRY(read_file(path, parse_world_file, "six numbers that place the pixels", tags));
    if (ks_find_sibling(reader->path, ".rpb", path) ||
        ks_find_sibling(reader->path, "_rpc.txt", path))
        KS_TRY(read_file(path, ks_rpc_parse, "the offsets, scales and 80 terms of RPCs", tags));
    return KS_OK;
}
