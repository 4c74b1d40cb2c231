/* kasane register REFERENCE MOVING [-o ALIGNED] */
#include "cli/command.h"

#include <kasane/register.h>
#include <kasane/warp.h>

#include <string.h>

typedef struct mask_files {
    const char *reference, *moving;
} mask_files;

static const ks_option mask_rows[] = {
    {"reference-mask", KS_OPTION_TEXT, offsetof(mask_files, reference),
     .help = "an image that is 0 where the reference is to be ignored"},
    {"moving-mask", KS_OPTION_TEXT, offsetof(mask_files, moving),
     .help = "the same for the moving image"},
};

static const ks_option_table mask_table = KS_OPTION_TABLE(mask_files, mask_rows);

/* The mask is the invocation's, so `masked` is a view. */
static ks_status apply_mask(invocation *call, const ks_image *image, const char *path,
                            ks_image *masked)
{
    *masked = *image;
    if (!path)
        return KS_OK;
    ks_image *file;
    KS_TRY(read_mask_or_map(call, path, &file));
    const ks_shape shape = file->shape;
    if (shape.width != image->shape.width || shape.height != image->shape.height)
        return fail(call, KS_ERROR_ARGUMENT, "the mask %s is %dx%d, but its image is %dx%d", path,
                    shape.width, shape.height, image->shape.width, image->shape.height);
    ks_image *mask;
    KS_TRY(new_image(call, (ks_shape){shape.width, shape.height, 1, KS_U8}, &mask));
    const ks_image own = ks_image_mask(image);
    if (own.data)
        KS_TRY(ks_image_convert(call->context, &own, mask));
    else
        memset(mask->data, 1, (size_t)shape.width * shape.height);
    masked->mask = mask->data;
    masked->mask_stride = mask->stride;
    return ks_image_mask_by(call->context, masked, file);
}

static void report(invocation *call, const ks_registration *found)
{
    const double *m = found->matrix;
    report_number(call, "dx", found->dx);
    report_number(call, "dy", found->dy);
    report_number(call, "angle", found->angle);
    report_number(call, "scale", found->scale);
    json_object_set_new(call->report, "matrix",
                        json_pack("[[fff][fff]]", m[0], m[1], m[2], m[3], m[4], m[5]));
    report_number(call, "uncertainty", found->uncertainty);
    report_number(call, "correlation", found->correlation);
    report_number(call, "confidence", found->confidence);
    json_object_set_new(call->report, "ok", json_boolean(found->ok));
    call->unreliable = !found->ok;
}

static ks_status write_aligned(invocation *call, const ks_image *moving, ks_shape reference,
                               const ks_registration *found)
{
    const ks_shape shape = ks_shape_resized(moving->shape, reference.width, reference.height);
    ks_image *aligned;
    KS_TRY(new_image(call, shape, &aligned));
    KS_TRY(ks_warp(call->context, moving, found->matrix, aligned, call->options[1]));
    return write_warped(call, call->output, aligned, call->operands[0], call->operands[1]);
}

static ks_status run(invocation *call)
{
    const mask_files *masks = call->options[2];
    ks_image *reference;
    ks_image *moving;
    ks_image masked[2];
    KS_TRY(read_image(call, call->operands[0], &reference));
    KS_TRY(read_image(call, call->operands[1], &moving));
    KS_TRY(apply_mask(call, reference, masks->reference, &masked[0]));
    KS_TRY(apply_mask(call, moving, masks->moving, &masked[1]));

    ks_registration found;
    KS_TRY(ks_register(call->context, &masked[0], &masked[1], call->options[0], &found));
    report(call, &found);
    return call->output && found.ok ? write_aligned(call, moving, reference->shape, &found) : KS_OK;
}

const command register_command = {
    .name = "register",
    .operands = "REFERENCE MOVING",
    .summary = "Measure the shift, rotation and scale between two images",
    .details = "Reports where the reference's content went: its point p lies in the moving image "
               "at c + scale R(angle) (p - c) + (dx, dy), with c the reference's centre, x to the "
               "right and y down. -o writes the moving image resampled onto the reference. Without "
               "a reliable match the best guess is printed, nothing is written, and the exit "
               "status is 3.",
    .least_operands = 2,
    .most_operands = 2,
    .output = OUTPUT_OPTIONAL,
    .tables = {&ks_register_option_table, &ks_warp_option_table, &mask_table},
    .run = run,
};
