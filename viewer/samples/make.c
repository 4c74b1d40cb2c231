/* make-samples ASSETS FOLDER: the build makes the viewer's turned, noisy, shaky and tiled samples.
 */
#include <kasane/io.h>
#include <kasane/warp.h>

#include <math.h>
#include <stdlib.h>

#define NOISE 20.0
#define SHAKY_FRAMES 12

typedef ks_status change(ks_context *context, const ks_image *photo, const ks_image *result,
                         int frame);

/* Enlarged enough for the turned photograph to fill its frame. */
static ks_status turn(ks_context *context, const ks_image *photo, const ks_image *result, int frame)
{
    (void)frame;
    const double a = cos(7 * M_PI / 180) / 1.25;
    const double b = sin(7 * M_PI / 180) / 1.25;
    const double x = (photo->shape.width - 1) / 2.0;
    const double y = (photo->shape.height - 1) / 2.0;
    const double matrix[] = {a, b, x - a * x - b * y - 34, -b, a, y + b * x - a * y + 9};
    return ks_warp(context, photo, matrix, result, NULL);
}

static ks_status add_noise(ks_context *context, const ks_image *photo, const ks_image *result,
                           int frame)
{
    (void)context, (void)frame;
    unsigned short seed[3] = {1, 2, 3};
    const uint8_t *clean = photo->data;
    uint8_t *noisy = result->data;
    for (ptrdiff_t i = 0; i < photo->stride * photo->shape.height; i++) {
        const double radius = NOISE * sqrt(-2 * log(1 - erand48(seed)));
        noisy[i] =
            (uint8_t)fmin(fmax(rint(clean[i] + radius * cos(2 * M_PI * erand48(seed))), 0), 255);
    }
    return KS_OK;
}

static ks_status shake(ks_context *context, const ks_image *photo, const ks_image *result,
                       int frame)
{
    const double phase = 2 * M_PI * frame / SHAKY_FRAMES;
    const double matrix[] = {0.9, 0, 25 + 16 * sin(phase), 0, 0.9, 25 + 10 * sin(2 * phase)};
    return ks_warp(context, photo, matrix, result, NULL);
}

static ks_status make(ks_context *context, char *const folders[2], const char *from, change *apply,
                      const char *to, int frame)
{
    char path[PATH_MAX];
    ks_image photo;
    ks_image result = {0};
    snprintf(path, sizeof path, "%s/%s", folders[0], from);
    ks_status status = ks_image_read(context, path, &photo);
    if (status == KS_OK)
        status = ks_image_create(context, photo.shape, &result);
    if (status == KS_OK)
        status = apply(context, &photo, &result, frame);
    snprintf(path, sizeof path, "%s/%s", folders[1], to);
    if (status == KS_OK)
        status = ks_image_write(context, path, &result);
    ks_image_destroy(&photo);
    ks_image_destroy(&result);
    return status;
}

/* Three by two, from a stage that is a little off. */
static ks_status make_tiles(ks_context *context, char *const folders[2])
{
    char path[PATH_MAX];
    ks_image photo;
    snprintf(path, sizeof path, "%s/coffee.png", folders[0]);
    ks_status status = ks_image_read(context, path, &photo);
    for (int i = 0; status == KS_OK && i < 6; i++) {
        const ks_image tile =
            ks_image_crop(&photo, i % 3 * 175 + i * 5 % 9, i / 3 * 170 + i * 4 % 7, 240, 220);
        snprintf(path, sizeof path, "%s/tile_%d.png", folders[1], i);
        status = ks_image_write(context, path, &tile);
    }
    ks_image_destroy(&photo);
    return status;
}

int main(int argc, char **argv)
{
    ks_context *context = argc == 3 ? ks_context_create() : NULL;
    if (!context)
        return EXIT_FAILURE;
    ks_status status = make(context, argv + 1, "coffee.png", turn, "coffee_turned.png", 0);
    if (status == KS_OK)
        status = make(context, argv + 1, "chelsea.png", add_noise, "chelsea_noisy.png", 0);
    for (int frame = 0; status == KS_OK && frame < SHAKY_FRAMES; frame++) {
        char name[32];
        snprintf(name, sizeof name, "shaky_%d.jpg", frame);
        status = make(context, argv + 1, "camera.png", shake, name, frame);
    }
    if (status == KS_OK)
        status = make_tiles(context, argv + 1);
    if (status != KS_OK)
        fprintf(stderr, "make-samples: %s\n", ks_context_message(context));
    ks_context_destroy(context);
    return status == KS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
