/* A pass from a GLSL file, such as sharpen.comp, followed by one of Kasane's. */
#include <kasane/kasane.h>

static void sharpen(ks_graph *graph, const char *path, const ks_image *image,
                    const ks_image *result)
{
    const ks_shape shape = image->shape;
    const ks_shader_pass pass = {
        .path = path,
        .inputs = {{"source", ks_graph_input(graph, "image", image)}},
        .outputs = {{"result", {shape.width, shape.height, shape.channels, KS_F32}}},
        .uniforms = {{"amount", {2}}},
    };
    const ks_resource sharp = ks_graph_shader(graph, &pass, NULL);
    ks_graph_output(graph, ks_graph_convert(graph, sharp, shape.type), result);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: shader SHADER.comp IMAGE RESULT.png\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    ks_graph *graph = NULL;
    ks_image image = {0};
    ks_image result = {0};
    if (!context)
        return 1;

    bool failed = ks_image_read(context, argv[2], &image) ||
                  ks_image_create(context, image.shape, &result) ||
                  ks_graph_create(context, &graph);
    if (!failed) {
        sharpen(graph, argv[1], &image, &result);
        failed = ks_graph_run(graph) || ks_image_write(context, argv[3], &result);
    }
    if (failed)
        fprintf(stderr, "%s\n", ks_context_message(context));

    ks_graph_destroy(graph);
    ks_image_destroy(&image);
    ks_image_destroy(&result);
    ks_context_destroy(context);
    return failed;
}
