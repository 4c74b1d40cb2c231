/* The disparity of a rectified pair, with its range estimated. */
#include <kasane/kasane.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: stereo LEFT RIGHT DISPARITY.tif\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    ks_image left = {0};
    ks_image right = {0};
    ks_image disparity = {0};
    if (!context)
        return 1;

    const bool failed =
        ks_image_read(context, argv[1], &left) || ks_image_read(context, argv[2], &right) ||
        ks_image_create(context, (ks_shape){left.shape.width, left.shape.height, 1, KS_F32},
                        &disparity) ||
        ks_stereo(context, &left, &right, &disparity, NULL) ||
        ks_image_write(context, argv[3], &disparity);
    if (failed)
        fprintf(stderr, "%s\n", ks_context_message(context));

    ks_image_destroy(&left);
    ks_image_destroy(&right);
    ks_image_destroy(&disparity);
    ks_context_destroy(context);
    return failed;
}
