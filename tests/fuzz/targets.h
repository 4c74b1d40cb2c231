/* What is done with one input of each parser that we wrote. Any status is fine. A sanitizer's
 * report, memory that is kept, or a message that is not one line is a finding, and aborts. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "graph/graph.h"
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"
#include "io/video/y4m.h"
#include "lang/run/program.h"

#include <kasane/kasane.h>

#include <isa-l/crc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s does not hold\n", #condition), abort()))

typedef struct fuzz_input {
    ks_context *context;
    const char *path;
    const char *text; /* the file's bytes, and a null */
    const char *name; /* of the target */
} fuzz_input;

static bool succeeds(const fuzz_input *input, ks_status status)
{
    const char *message = ks_context_message(input->context);
    REQUIRE(status == KS_OK || (*message && !strpbrk(message, "\r\n")));
    return status == KS_OK;
}

static void try_image(const fuzz_input *input)
{
    ks_file_info info;
    ks_image image;
    const bool probed = succeeds(input, ks_image_probe(input->context, input->path, &info));
    if (succeeds(input, ks_image_read(input->context, input->path, &image)))
        REQUIRE(probed && ks_shape_equal(info.shape, image.shape));
    ks_image_destroy(&image);
}

/* Its first and last parts, and its description as it would be written back. */
static void try_stack(const fuzz_input *input)
{
    ks_stack *stack;
    if (!succeeds(input, ks_stack_open(input->context, &input->path, 1, false, &stack)))
        return;
    ks_image image;
    succeeds(input, ks_stack_borrow(stack, (ks_part){0, 0, 1, {0, 0, 1, 1}}, &image));
    const ks_stack_shape shape = stack->shape;
    const ks_part last = {
        ks_stack_planes(stack) - 1, shape.bands - 1, 1, {shape.width - 1, shape.height - 1, 1, 1}};
    succeeds(input, ks_stack_borrow(stack, last, &image));
    ks_arena arena = {input->context};
    const ks_plan plan = ks_plan_stack("a.tif", shape, stack->tags);
    const ks_shape page = {shape.width, shape.height, plan.page_bands, shape.type};
    const ks_tags tags = ks_tags_for(stack->tags, &plan, page);
    const ks_description file = {&tags, &plan, page, &arena, &(ks_builder){&arena}};
    ks_blob fields[KS_FIELDS] = {0};
    ks_imagej_write(&file, fields);
    ks_gdal_write(&file, fields);
    ks_ome_write(&file, fields);
    REQUIRE(arena.failed ||
            ks_xml_parse(&arena, fields[KS_DESCRIPTION].bytes, &(const char *){0}) || arena.failed);
    ks_arena_release(&arena);
    ks_stack_close(stack, KS_OK);
}

static void try_array(const fuzz_input *input)
{
    ks_array array;
    try_image(input);
    try_stack(input);
    succeeds(input, ks_array_read(input->context, input->path, &array));
    ks_image_destroy(&array.image);
}

static void try_sidecars(const fuzz_input *input)
{
    static const char *const names[] = {"a.pgm.aux.xml", "a.wld", "a.rpb"};
    char folder[] = P_tmpdir "/kasane-fuzz-XXXXXX";
    char image[sizeof folder + 16];
    char beside[sizeof folder + 16];
    REQUIRE(mkdtemp(folder));
    snprintf(image, sizeof image, "%s/a.pgm", folder);
    snprintf(beside, sizeof beside, "%s/%s", folder, names[strlen(input->text) % KS_COUNT(names)]);
    FILE *file = fopen(image, "w");
    REQUIRE(file && fputs("P2 2 1 255 0 7\n", file) >= 0 && fclose(file) == 0);
    REQUIRE(symlink(input->path, beside) == 0);
    ks_stack *stack;
    if (succeeds(input, ks_stack_open(input->context, &(const char *){image}, 1, false, &stack)))
        ks_stack_close(stack, KS_OK);
    REQUIRE(unlink(beside) == 0 && unlink(image) == 0 && rmdir(folder) == 0);
}

static void try_frames(const fuzz_input *input)
{
    ks_frame_source *source;
    ks_image frame = {0};
    if (!succeeds(input, ks_frame_source_open(input->context, input->path, &source)))
        return;
    while (succeeds(input, ks_frame_source_next(source, &frame)) && frame.data)
        continue;
    if (succeeds(input, ks_frame_source_seek(source, 1)))
        succeeds(input, ks_frame_source_next(source, &frame));
    ks_image_destroy(&frame);
    ks_frame_source_close(source);
}

static void try_calibration(const fuzz_input *input)
{
    ks_camera_options camera = ks_camera_defaults();
    int disparities;
    if (succeeds(input,
                 ks_camera_read(input->context, input->path, 741, 500, &camera, &disparities)))
        REQUIRE(camera.baseline > 0 && camera.focal_length > 0 && disparities >= 0);

    ks_rig rig;
    const ks_shape frame = {24, 16, 1, KS_U8};
    camera = ks_camera_defaults();
    camera.calib = camera.right_calib = input->path;
    if (!succeeds(input, ks_rig_read(input->context, &camera, frame, frame, &rig)) ||
        rig.width * (double)rig.height > 24 * 16)
        return;
    float places[24 * 16 * 2];
    const ks_image map = ks_image_wrap(places, (ks_shape){rig.width, rig.height, 2, KS_F32});
    if (succeeds(input, ks_rig_map(input->context, &rig, 1, &map)))
        for (int i = 0; i < 2 * rig.width * rig.height; i++)
            REQUIRE(isfinite(places[i]));
}

static void try_positions(const fuzz_input *input)
{
    static const char *const given[] = {"a.tif", "tiles/b.tif"};
    for (int way = 0; way < 2; way++) {
        ks_tile *tiles;
        int count;
        succeeds(input, ks_positions_read(input->context, input->path, way ? 2 : NAN, given,
                                          2 * way, &tiles, &count));
        for (int i = 0; i < count; i++)
            REQUIRE(tiles[i].path && isfinite(tiles[i].x) && isfinite(tiles[i].y));
        ks_positions_free(tiles);
    }
}

/* A sound program may run for hours, and a built-in operation is not what is being tried. */
static bool is_quick(const ks_graph *graph)
{
    return ks_graph_status(graph) == KS_OK && graph->stage_count == 1 &&
           graph->stages[0].pass.cpu_nanoseconds < 100;
}

static ks_status interpret(ks_context *context, ks_program *program, const ks_array_type types[])
{
    const ks_program_info *info = ks_program_describe(program);
    ks_image images[2][KS_PROGRAM_MAX_PORTS] = {0};
    ks_graph_array inputs[KS_PROGRAM_MAX_PORTS] = {0};
    ks_graph_array outputs[KS_PROGRAM_MAX_PORTS];
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    for (int i = 0; i < info->input_count; i++) {
        if (!ks_graph_check(graph,
                            ks_image_create(context, ks_array_shape(types[i]), &images[0][i])))
            break;
        ks_image_fill_bytes(&images[0][i], 0xc1 * i + 0x7f);
        inputs[i] = (ks_graph_array){types[i], ks_graph_input(graph, "input", &images[0][i])};
    }
    ks_graph_program_arrays(graph, program, inputs, outputs);
    for (int i = 0; i < info->output_count && is_quick(graph); i++)
        if (ks_graph_check(graph,
                           ks_image_create(context, outputs[i].resource.shape, &images[1][i])))
            ks_graph_output(graph, outputs[i].resource, &images[1][i]);
    const ks_status status = is_quick(graph) ? ks_graph_run(graph) : ks_graph_status(graph);
    ks_graph_destroy(graph);
    for (int i = 0; i < 2 * KS_PROGRAM_MAX_PORTS; i++)
        ks_image_destroy(&images[i % 2][i / 2]);
    return status;
}

/* The length of the text chooses one of the four things that can be done with a program. */
static ks_status use_program(const fuzz_input *input, ks_program *program)
{
    const size_t way = strlen(input->text) % 4;
    if (way <= KS_EMIT_MEX) {
        const ks_emit_options options = {(ks_emit)way, KS_UINT8, KS_AUTO};
        ks_emitted emitted;
        return ks_program_emit(program, "fuzzed", NULL, &options, &emitted);
    }
    ks_array_type types[KS_PROGRAM_MAX_PORTS] = {0};
    KS_TRY(ks_program_input_types(program, types));
    for (int i = 0; i < KS_PROGRAM_MAX_PORTS; i++)
        for (int axis = 0; axis < types[i].rank; axis++)
            types[i].size[axis] = types[i].size[axis] ? types[i].size[axis] : 8 + axis;
    return interpret(input->context, program, types);
}

static void try_program(const fuzz_input *input)
{
    ks_program_options options = ks_program_defaults();
    options.interpret = true;
    const char *path = strcmp(input->name, "pixel") == 0 ? "fuzzed.ksn" : "fuzzed.m";
    ks_program *program;
    if (succeeds(input, ks_program_parse(input->context, path, input->text, &options, &program)))
        succeeds(input, use_program(input, program));
    ks_program_destroy(program);
}

/* Without this, nearly every change to a PNG would be stopped by a checksum. */
static void mend_checksums(uint8_t *file, size_t size)
{
    for (size_t at = 8; at + 12 <= size;) {
        const size_t length = ks_load_big(file + at, 4);
        if (length > size - at - 12)
            return;
        const uint32_t crc = crc32_gzip_refl(0, file + at + 4, 4 + length);
        at += 8 + length;
        for (int shift = 24; shift >= 0; shift -= 8)
            file[at++] = (uint8_t)(crc >> shift);
    }
}

typedef struct fuzz_target {
    const char *name;
    void (*try_input)(const fuzz_input *input);
    const ks_decoder *decoder; /* of an image */
} fuzz_target;

static const fuzz_target fuzz_targets[] = {
    {"pnm", try_image, &ks_pnm_decoder},
    {"pfm", try_image, &ks_pfm_decoder},
    {"npy", try_array, &ks_npy_decoder},
    {"tiff", try_stack, &ks_tiff_decoder},
    {"bmp", try_image, &ks_bmp_decoder},
    {"png", try_image, &ks_png_decoder},
    {"jp2", try_stack, &ks_jp2_decoder},
    {"webp", try_image, &ks_webp_decoder},
    {"sidecar", try_sidecars},
    {"y4m", try_frames},
    {"pixel", try_program},
    {"array", try_program},
    {"calibration", try_calibration},
    {"positions", try_positions},
};

/* Other inputs would go to another parser, or to ffmpeg. */
static bool is_for(const fuzz_target *target, const uint8_t *bytes, size_t size)
{
    uint8_t head[KS_HEAD_SIZE] = {0};
    memcpy(head, bytes, size < sizeof head ? size : sizeof head);
    if (target->try_input == try_frames)
        return memcmp(head, KS_Y4M_SIGNATURE, strlen(KS_Y4M_SIGNATURE)) == 0;
    return !target->decoder || target->decoder->recognises(head);
}

/* False if the input was skipped. */
static bool fuzz(const fuzz_target *target, const uint8_t *bytes, size_t size)
{
    if (!is_for(target, bytes, size))
        return false;
    uint8_t *copy = memcpy(calloc(size + 1, 1), bytes, size);
    if (target->decoder == &ks_png_decoder)
        mend_checksums(copy, size);
    const int file = memfd_create("fuzzed", MFD_CLOEXEC);
    REQUIRE(write(file, copy, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    ks_context *context = ks_context_create();
    const ks_context_options options = {KS_DEVICE_CPU, KS_AUTO, 1, .max_memory = 4 << 20};
    REQUIRE(ks_context_configure(context, &options) == KS_OK);
    target->try_input(&(fuzz_input){context, path, (const char *)copy, target->name});
    ks_context_release_cache(context);
    REQUIRE(context->memory.used == 0);
    ks_context_destroy(context);
    close(file);
    free(copy);
    return true;
}

#endif
