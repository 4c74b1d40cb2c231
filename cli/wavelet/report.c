#include "cli/wavelet/report.h"

#include <math.h>

const char *const band_names[] = {"LL", "HL", "LH", "HH"};

void report_transform(invocation *call, ks_shape shape, const ks_dwt_options *options)
{
    char wavelet[16];
    ks_option_describe_value(&ks_dwt_option_table.options[0], options, wavelet, sizeof wavelet);
    report_integer(call, "width", shape.width);
    report_integer(call, "height", shape.height);
    report_integer(call, "channels", shape.channels);
    report_text(call, "wavelet", wavelet);
    report_integer(call, "levels", ks_dwt_levels(shape, options));
}

ks_status report_axes(ks_task *task)
{
    invocation *call = task->user;
    const ks_axes_options *axes = task->options[1];
    const ks_stack_shape shape = task->read[0]->shape;
    report_transform(call, (ks_shape){shape.width, shape.height, shape.bands}, task->options[0]);
    if (axes->filters)
        report_text(call, "wavelet", axes->filters);
    report_text(call, "along", axes->along ? axes->along : "YX");
    json_object_set_new(call->report, "stationary", json_boolean(axes->stationary));
    return KS_OK;
}

static void print_energies(ks_shape shape, const ks_dwt_energies *energies)
{
    printf("%-5s %13s %12s %10s\n", "band", "size", "energy", "share");
    for (int i = 0; i < energies->count; i++) {
        const ks_band_energy *band = &energies->bands[i];
        const ks_band_area area = ks_dwt_band_area(shape, band->level, band->band);
        printf("%s%-3d %7dx%-5d %12.5e %9.4f%%\n", band_names[band->band], band->level, area.width,
               area.height, band->energy, 100 * band->share);
    }
}

void report_energies(invocation *call, ks_shape shape, const ks_dwt_energies *energies)
{
    if (!call->json) {
        print_energies(shape, energies);
        return;
    }
    json_t *bands = json_array();
    for (int i = 0; i < energies->count; i++) {
        const ks_band_energy *band = &energies->bands[i];
        const ks_band_area area = ks_dwt_band_area(shape, band->level, band->band);
        json_array_append_new(bands, json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:o, s:o}", "band",
                                               band_names[band->band], "level", band->level, "x",
                                               area.x, "y", area.y, "width", area.width, "height",
                                               area.height, "energy", json_number(band->energy),
                                               "share", json_number(band->share)));
    }
    json_object_set_new(call->report, "bands", bands);
}

typedef struct errors {
    double squares, count;
    float lowest, highest;
} errors;

static void add_errors(const float *before, const float *after, int count, errors *total)
{
    errors sum = *total;
    for (int i = 0; i < count; i++) {
        const double error = (double)after[i] - before[i];
        if (!isfinite(error))
            continue;
        sum.squares += error * error;
        sum.count++;
        sum.lowest = before[i] < sum.lowest ? before[i] : sum.lowest;
        sum.highest = before[i] > sum.highest ? before[i] : sum.highest;
    }
    *total = sum;
}

ks_status report_psnr(invocation *call, const ks_image *image, const ks_image *restored)
{
    const ks_shape shape = restored->shape;
    ks_image floats;
    KS_TRY(ks_image_create(call->context, (ks_shape){shape.width, 1, shape.channels, KS_F32},
                           &floats));
    ks_status status = KS_OK;
    errors all = {.lowest = INFINITY, .highest = -INFINITY};
    for (int y = 0; status == KS_OK && y < shape.height; y++) {
        const ks_image row = ks_image_crop(image, 0, y, shape.width, 1);
        status = ks_image_convert(call->context, &row, &floats);
        add_errors(floats.data, ks_image_row(restored, y), shape.width * shape.channels, &all);
    }
    ks_image_destroy(&floats);
    KS_TRY(status);
    const size_t bytes = ks_type_size(image->shape.type);
    const double range = (double)all.highest - all.lowest;
    const double peak = bytes == 1 ? UINT8_MAX : bytes == 2 ? UINT16_MAX : range;
    report_number(call, "psnr", 10 * log10(peak * peak * all.count / all.squares));
    return KS_OK;
}

void report_kept(invocation *call, const ks_image *coefficients)
{
    const ks_shape shape = coefficients->shape;
    /* A float's sign does not make it other than zero. */
    const uint32_t value_bits = shape.type == KS_F32 ? INT32_MAX : UINT32_MAX;
    long long kept = 0;
    for (int y = 0; y < shape.height; y++) {
        const uint32_t *row = ks_image_row(coefficients, y);
        for (int i = 0; i < shape.width * shape.channels; i++)
            kept += (row[i] & value_bits) != 0;
    }
    report_integer(call, "kept", kept);
    report_number(call, "kept_fraction",
                  (double)kept / shape.width / shape.height / shape.channels);
}
