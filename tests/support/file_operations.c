/* The operations on files, series and programs. */
#include "io/stack/memory.h"
#include "tests/support/operations.h"

#include <kasane/kasane.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static test_path path_of(const trial *job, const char *name)
{
    test_path path;
    snprintf(path.text, sizeof path.text, "%.400s%s", job->prefix.text, name);
    return path;
}

static ks_status read_result(trial *job, const char *name)
{
    return ks_image_read(job->context, path_of(job, name).text, &job->results[job->result_count++]);
}

static ks_status write_text(trial *job, const char *name, const char *text)
{
    ks_output *output;
    KS_TRY(ks_output_open(job->context, path_of(job, name).text, &output));
    fputs(text, ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}

static ks_status as_bytes(trial *job, const ks_image *image, ks_image **bytes)
{
    KS_TRY(new_result(job, ks_shape_as(image->shape, image->shape.channels, KS_U8), bytes));
    return ks_image_convert(job->context, image, *bytes);
}

static ks_status image_files(trial *job)
{
    static const char *const names[] = {"a.png", "a.jpg", "a.tif", "a.pfm", "a.npy"};
    ks_image *bytes;
    KS_TRY(as_bytes(job, job->images, &bytes));
    KS_TRY(ks_image_add_mask(job->context, bytes));
    *bytes->mask = 0;
    for (int i = 0; i < KS_COUNT(names); i++) {
        const test_path path = path_of(job, names[i]);
        ks_file_info info;
        ks_image read;
        remove(path.text);
        const ks_status status = ks_image_write(job->context, path.text, bytes);
        if (status != KS_OK)
            return access(path.text, F_OK) == 0 ? KS_ERROR_IO : status; /* whole or not at all */
        KS_TRY(ks_image_probe(job->context, path.text, &info));
        KS_TRY(ks_image_read(job->context, path.text, &read));
        add_to_digest(job, read.data, ks_shape_bytes(read.shape));
        ks_image_destroy(&read);
    }
    return KS_OK;
}

static ks_status rows(trial *job)
{
    ks_row_writer *writer;
    KS_TRY(ks_row_writer_open(job->context, path_of(job, "rows.tif").text, job->images->shape,
                              false, NULL, &writer));
    KS_TRY(ks_row_writer_close(writer, ks_row_writer_write(writer, job->images)));
    return read_result(job, "rows.tif");
}

static ks_status copy_stack(ks_stack *source, const char *path)
{
    ks_context *context = source->context;
    ks_task *task;
    KS_TRY(ks_task_create(context, ks_find_operation("convert"), NULL, &task));
    task->inputs[0] = source;
    ks_stack **sink = &task->results[0].sink;
    ks_status status = ks_stack_create(context, path, source, (ks_frame_rate){0}, true, sink);
    status = ks_stack_close(*sink, status == KS_OK ? ks_task_run(task) : status);
    ks_task_destroy(task);
    return status;
}

/* The image is two slices of three named bands, and goes from each file to the next. */
static ks_status stack_files(trial *job)
{
    static const char *const names[] = {"stack.tif", "stack.ome.tif", "again.tif", "stack.npy"};
    static const ks_band_info bands[3] = {{"first", {0, 255, 0}, .range = {0, 9}}};
    static const ks_metadata metadata = {.axes = "ZYXC", .band_count = 3, bands, .info = "text"};
    const ks_image *image = job->images;
    ks_stack_shape shape = ks_stack_shape_of(image->shape, false);
    shape.slices = 2;
    const ks_samples samples = ks_samples_of(image);
    ks_stack *stack;
    ks_status status = ks_stack_wrap(job->context, shape, &samples, &stack);
    status = status == KS_OK ? ks_stack_set_metadata(stack, &metadata) : status;
    for (int i = 0; i < KS_COUNT(names) && status == KS_OK; i++) {
        const test_path path = path_of(job, names[i]);
        KS_TRY(ks_stack_close(stack, copy_stack(stack, path.text)));
        status = ks_stack_open(job->context, (const char *[]){path.text}, 1, true, &stack);
    }
    ks_image read;
    if (status == KS_OK)
        status = ks_stack_borrow(stack, ks_stack_group(stack, 1, 0), &read);
    if (status == KS_OK)
        add_to_digest(job, read.data, ks_shape_row_bytes(read.shape));
    return ks_stack_close(stack, status);
}

static ks_status array_files(trial *job)
{
    const test_path path = path_of(job, "array.npy");
    ks_array array = {ks_array_type_of(job->images->shape), job->images[0]};
    KS_TRY(ks_array_write(job->context, path.text, &array));
    KS_TRY(ks_array_read(job->context, path.text, &array));
    job->results[job->result_count++] = array.image;
    return KS_OK;
}

static ks_status point_cloud(trial *job)
{
    ks_camera_options camera = ks_camera_defaults();
    int disparities;
    KS_TRY(write_text(job, "calib.txt", "cam0=[90 0 20; 0 90 10; 0 0 1]\ndoffs=1\nbaseline=5\n"));
    KS_TRY(ks_camera_read(job->context, path_of(job, "calib.txt").text, 48, 32, &camera,
                          &disparities));
    return ks_point_cloud_write(job->context, path_of(job, "a.ply").text, job->images, job->images,
                                &camera);
}

/* Its focal length follows the images' size, as a lens's would. */
static ks_status write_rig(trial *job)
{
    const ks_shape shape = job->images->shape;
    char lens[64];
    char text[512];
    snprintf(lens, sizeof lens, "%d 0 %de-1 0 %d %de-1 0 0 1", shape.width + shape.height,
             5 * (shape.width - 1), shape.width + shape.height, 5 * (shape.height - 1));
    snprintf(text, sizeof text, "<a><M1>%s</M1><M2><data>%s</data></M2></a>", lens, lens);
    KS_TRY(write_text(job, "intrinsics.xml", text));
    return write_text(job, "extrinsics.yml",
                      "%YAML:1.0\nD1: &d [-0.01, 0, 0, 0, 0]\nD2: *d\nR: [0, 0, 0]\n"
                      "T: !!opencv-matrix\n  data: [-1, 0, 0]\n");
}

static ks_status calibrated_stereo(trial *job)
{
    KS_TRY(write_rig(job));
    const test_path paths[] = {path_of(job, "intrinsics.xml"), path_of(job, "extrinsics.yml")};
    ks_camera_options camera = ks_camera_defaults();
    camera.calib = paths[0].text;
    camera.right_calib = paths[1].text;
    camera.max_depth = 1000;
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 7;
    ks_image *depth;
    ks_task *task;
    KS_TRY(new_result(job, job->images->shape, &depth));
    KS_TRY(ks_task_create(job->context, ks_find_operation("stereo"),
                          (const void *[]){&options, &camera}, &task));
    const ks_status status = ks_task_run_images(
        task, (const ks_image *[KS_MAX_OPERANDS]){&job->images[0], &job->images[1]},
        (const ks_image *[KS_MAX_OPERANDS]){[KS_STEREO_DEPTH] = depth});
    ks_task_destroy(task);
    return status;
}

/* Each lies half a side below the one before. */
static ks_image part(const trial *job, int index)
{
    const ks_shape shape = job->images->shape;
    return ks_image_crop(&job->scene, index % 2, index * (shape.height / 2), shape.width,
                         shape.height);
}

static ks_status stitch_tiles(trial *job, ks_stitch_options options)
{
    ks_tile *tiles = calloc(job->count, sizeof *tiles);
    for (int i = 0; i < job->count; i++)
        tiles[i] = (ks_tile){.image = part(job, i), .y = i * (job->images->shape.height / 2.0)};
    const ks_status status =
        ks_stitch(job->context, tiles, job->count, &options, &job->results[job->result_count++]);
    free(tiles);
    return status;
}

static ks_status stitch_positions(trial *job)
{
    ks_stitch_options options = ks_stitch_defaults();
    options.positioned = true;
    return stitch_tiles(job, options);
}

static ks_status stitch_grid(trial *job)
{
    ks_stitch_options options = ks_stitch_defaults();
    options.columns = 1;
    options.rows = job->count;
    options.overlap = 0.5;
    options.max_shift = 4;
    return stitch_tiles(job, options);
}

static ks_status stitch_sequence(trial *job)
{
    return stitch_tiles(job, ks_stitch_defaults());
}

static ks_status mosaic_files(trial *job)
{
    const test_path tile = path_of(job, "tile.npy");
    const test_path list = path_of(job, "tiles.csv");
    const ks_tile listed[] = {{tile.text}};
    ks_tile *tiles;
    ks_mosaic *mosaic;
    int count;
    KS_TRY(ks_image_write(job->context, tile.text, job->images));
    KS_TRY(ks_positions_write(job->context, list.text, listed, 1));
    KS_TRY(ks_positions_read(job->context, list.text, NAN, NULL, 0, &tiles, &count));
    ks_status status = ks_mosaic_create(job->context, tiles, count, &mosaic);
    if (status == KS_OK)
        status = ks_mosaic_write(mosaic, path_of(job, "mosaic.tif").text, NULL);
    ks_mosaic_destroy(mosaic);
    ks_positions_free(tiles);
    return status == KS_OK ? read_result(job, "mosaic.tif") : status;
}

static ks_status draw_slide(trial *job, ks_mosaic *mosaic, const char *dark)
{
    ks_stitch_options options = ks_stitch_defaults();
    options.positioned = true;
    const ks_slide_options slide = {
        .flat = {"auto"}, .dark = {dark}, .even_exposure = true, .distortion = "0.01"};
    KS_TRY(ks_mosaic_prepare(mosaic, &options, &slide));
    return ks_mosaic_write(mosaic, path_of(job, "slide.ome.tif").text, NULL);
}

static ks_status slide_files(trial *job)
{
    const test_path paths[] = {path_of(job, "dark.tif"), path_of(job, "lit.ome.tif")};
    KS_TRY(ks_image_write(job->context, paths[1].text, job->images));
    ks_image *dark;
    KS_TRY(new_result(job, job->images->shape, &dark));
    ks_image_fill_bytes(dark, 0);
    KS_TRY(ks_image_write(job->context, paths[0].text, dark));
    ks_tile tiles[] = {{paths[1].text, .ok = true, .series = KS_SERIES(0)},
                       {paths[1].text, .x = TRIAL_SHIFT, .ok = true, .series = KS_SERIES(0)}};
    ks_mosaic *mosaic;
    KS_TRY(ks_mosaic_create(job->context, tiles, 2, &mosaic));
    const ks_status status = draw_slide(job, mosaic, paths[0].text);
    ks_mosaic_destroy(mosaic);
    return status == KS_OK ? read_result(job, "slide.ome.tif") : status;
}

typedef ks_status frame_work(trial *job, ks_frame_source *source, ks_frame_sink *sink);

/* Writes the frames to one name, and has them worked on from there to another. */
static ks_status through_files(trial *job, const char *from, const char *to, frame_work *work)
{
    const test_path path = path_of(job, from);
    ks_image *bytes;
    ks_frame_sink *sink;
    ks_frame_source *source;
    KS_TRY(as_bytes(job, job->images, &bytes));
    ks_status status = ks_frame_sink_open(job->context, path.text, NULL, &sink);
    for (int i = 0; i < job->count && status == KS_OK; i++) {
        const ks_image frame = part(job, i);
        status = ks_image_convert(job->context, &frame, bytes);
        status = status == KS_OK ? ks_frame_sink_write(sink, bytes) : status;
    }
    KS_TRY(ks_frame_sink_close(sink, status));
    KS_TRY(ks_frame_source_open_ahead(job->context, (const char *[]){path.text}, 1, &source));
    status = ks_frame_sink_open_behind(job->context, path_of(job, to).text, source, &sink);
    status = ks_frame_sink_close(sink, status == KS_OK ? work(job, source, sink) : status);
    ks_frame_source_close(source);
    return status;
}

static ks_status steady(trial *job, ks_frame_source *source, ks_frame_sink *sink)
{
    ks_drift_summary summary;
    KS_TRY(ks_stabilize(job->context, source, sink, NULL, NULL, NULL, &summary));
    add_to_digest(job, &summary.largest_shift, sizeof summary.largest_shift);
    return KS_OK;
}

static ks_status stabilize(trial *job)
{
    return through_files(job, "frame%d.npy", "steady.tif", steady);
}

static ks_status widen(void *user, ks_graph *graph, const ks_image frames[],
                       const ks_resource inputs[], ks_resource results[])
{
    results[0] = ks_graph_convert(graph, inputs[0], KS_U16);
    return KS_OK;
}

static void review(void *user, int index, const ks_image results[])
{
    add_to_digest(user, results->data, ks_shape_row_bytes(results->shape));
}

static ks_status run_stream(trial *job, ks_frame_source *source, ks_frame_sink *sink)
{
    const ks_stream_job stream = {"testing",       {source},         {sink},
                                  .recipe = widen, .review = review, .user = job};
    int frames;
    return ks_stream_run(job->context, &stream, &frames);
}

static ks_status stream(trial *job)
{
    return through_files(job, "in.y4m", "out.y4m", run_stream);
}

static ks_status finish_graph(trial *job, ks_graph *graph, ks_resource resource)
{
    ks_image *result;
    ks_status status = ks_graph_status(graph);
    if (status == KS_OK)
        status = new_result(job, resource.shape, &result);
    if (status == KS_OK) {
        ks_graph_output(graph, resource, result);
        status = ks_graph_run(graph);
    }
    ks_graph_destroy(graph);
    return status;
}

static ks_status refine_disparities(trial *job)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(job->context, &graph));
    const ks_resource left = ks_graph_input(graph, "left", &job->images[0]);
    const ks_resource right = ks_graph_input(graph, "right", &job->images[1]);
    ks_stereo_options options = ks_stereo_defaults();
    options.method = KS_STEREO_BLOCK;
    options.cost = KS_COST_ZNCC;
    options.max_disparity = 15;
    options.vertical_offset = 0;
    const ks_resource rough = ks_graph_stereo(graph, left, right, &options).disparity;
    const ks_resource fine = ks_graph_refine_stereo(graph, left, right, rough).disparity;
    return finish_graph(job, graph, ks_graph_despeckle(graph, fine, 30));
}

typedef struct source_text {
    const char *name, *head, *line, *tail;
} source_text;

static const source_text pixel_source = {
    "a.ksn", "(image)in > A > (image)out{ (pixel)p@in{ v = p[1, 0].V;\n",
    "v = abs(v - p[0, 1].V);\n", "p.V = v; } }\n"};
static const source_text array_source = {"a.m", "function r = a(m)\nv = m;\n", "v = abs(v - 3);\n",
                                         "r = v + Max(m);\nend\n"};

static ks_status load(trial *job, const source_text *source, ks_program **program)
{
    const test_path path = path_of(job, source->name);
    FILE *file = fopen(path.text, "w");
    fputs(source->head, file);
    for (int i = 0; i < job->count; i++)
        fputs(source->line, file);
    fputs(source->tail, file);
    fclose(file);
    return ks_program_load(job->context, path.text, NULL, program);
}

static ks_status run_program(trial *job, const source_text *source)
{
    ks_program *program;
    ks_graph *graph;
    ks_status status = load(job, source, &program);
    if (status == KS_OK)
        status = ks_graph_create(job->context, &graph);
    if (status == KS_OK) {
        const ks_resource input = ks_graph_input(graph, "image", job->images);
        status = finish_graph(job, graph, ks_graph_program(graph, program, &input));
    }
    ks_program_destroy(program);
    return status;
}

static ks_status pixel_program(trial *job)
{
    return run_program(job, &pixel_source);
}

static ks_status array_program(trial *job)
{
    return run_program(job, &array_source);
}

static ks_status emit(trial *job)
{
    ks_program *program;
    ks_emit_options options;
    ks_emitted emitted;
    ks_options_reset(&ks_emit_option_table, &options);
    ks_status status = load(job, &pixel_source, &program);
    for (options.emit = KS_EMIT_C; options.emit <= KS_EMIT_MEX && status == KS_OK; options.emit++)
        status = ks_program_emit(program, "a", NULL, &options, &emitted);
    ks_program_destroy(program);
    return status;
}

static ks_status own_shader(trial *job)
{
    const test_path path = path_of(job, "a.comp");
    ks_graph *graph;
    KS_TRY(write_text(job, "a.comp",
                      "INPUT(a);\nOUTPUT(b);\nvoid main() {\n"
                      "ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n"
                      "if (inside(at, imageSize(b))) store(b, at, fetch(a, at)); }\n"));
    KS_TRY(ks_graph_create(job->context, &graph));
    const ks_shader_pass pass = {
        path.text, {{"a", ks_graph_input(graph, "a", job->images)}}, {{"b", job->images->shape}}};
    return finish_graph(job, graph, ks_graph_shader(graph, &pass, NULL));
}

const operation file_operations[] = {
    {"image files", image_files, 3, .only = KS_DEVICE_CPU},
    {"row writer", rows, 1, .only = KS_DEVICE_CPU},
    {"stack files", stack_files, 3, .only = KS_DEVICE_CPU},
    {"array files", array_files, 1, .only = KS_DEVICE_CPU},
    {"calibration, point cloud", point_cloud, 1, .only = KS_DEVICE_CPU},
    {"calibrated stereo", calibrated_stereo, 1, .approximates = true, .slow_on_gl = true},
    {"stitch by positions", stitch_positions, 1, "tiles", .slow_on_gl = true},
    {"stitch a grid", stitch_grid, 1, "tiles", KS_DEVICE_CPU},
    {"stitch a sequence", stitch_sequence, 1, "tiles", KS_DEVICE_CPU},
    {"mosaic files", mosaic_files, 1},
    {"slide files", slide_files, 1, .only = KS_DEVICE_CPU},
    {"stabilize", stabilize, 1, "frames", .slow_on_gl = true},
    {"stream", stream, 3, "frames"},
    {"refine, despeckle", refine_disparities, 1, .slow_on_gl = true},
    {"pixel program", pixel_program, 1, "lines"},
    {"array program", array_program, 1, "lines"},
    {"emit", emit, 1, "lines", KS_DEVICE_CPU},
    {"own shader", own_shader, 1, .only = KS_DEVICE_GL},
    {0},
};
