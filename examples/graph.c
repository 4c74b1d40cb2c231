/* Three operations in one graph: denoise both views, match them, and colour the result. On a GPU
 * the pair goes up once, and only the picture comes back. */
#include <kasane/kasane.h>

static ks_resource show_depth(ks_graph *graph, const ks_image *left, const ks_image *right)
{
    const ks_resource clean_left =
        ks_graph_denoise(graph, ks_graph_input(graph, "left", left), KS_U8, NULL);
    const ks_resource clean_right =
        ks_graph_denoise(graph, ks_graph_input(graph, "right", right), KS_U8, NULL);

    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 63;
    const ks_stereo_maps maps = ks_graph_stereo(graph, clean_left, clean_right, &options);
    return ks_graph_colourise(graph, maps.disparity, 0, options.max_disparity);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: graph LEFT RIGHT PICTURE.png\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    ks_graph *graph = NULL;
    ks_image left = {0};
    ks_image right = {0};
    ks_image picture = {0};
    if (!context)
        return 1;

    bool failed = ks_image_read(context, argv[1], &left) ||
                  ks_image_read(context, argv[2], &right) || ks_graph_create(context, &graph);
    if (!failed) {
        /* Building returns no status: the first failure sticks to the graph. */
        const ks_resource coloured = show_depth(graph, &left, &right);
        failed = ks_graph_status(graph) || ks_image_create(context, coloured.shape, &picture);
        if (!failed)
            ks_graph_output(graph, coloured, &picture);
    }
    failed = failed || ks_graph_run(graph) || ks_image_write(context, argv[3], &picture);
    if (failed)
        fprintf(stderr, "%s\n", ks_context_message(context));

    ks_graph_destroy(graph);
    ks_image_destroy(&left);
    ks_image_destroy(&right);
    ks_image_destroy(&picture);
    ks_context_destroy(context);
    return failed;
}
