/* The engine in a context that belongs to someone else. */
#include "gl/driver/driver.h"
#include "graph/recipe.h"
#include "tests/support/support.h"

#include <kasane/wavelet.h>

#include <pthread.h>

enum {
    SIDE = 24
};

static GLuint make_texture(GLenum format, const void *rgba)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    return texture;
}

/* Everything here would spoil a draw, an upload or a readback. */
static void set_awkward_state(GLuint texture)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER, 1024, NULL, GL_STATIC_DRAW);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, 256, 64);
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, texture);
    glActiveTexture(GL_TEXTURE3);
    glPixelStorei(GL_PACK_SKIP_ROWS, 2);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 7);
    glViewport(1, 2, 3, 4);
    glScissor(0, 0, 1, 1);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glBlendFunc(GL_ZERO, GL_ZERO);
    glCullFace(GL_FRONT_AND_BACK);
    const GLenum switches[] = {GL_BLEND, GL_SCISSOR_TEST, GL_CULL_FACE, GL_RASTERIZER_DISCARD,
                               GL_DEPTH_TEST};
    for (int i = 0; i < KS_COUNT(switches); i++)
        glEnable(switches[i]);
}

typedef struct snapshot {
    GLint values[32][4];
} snapshot;

static snapshot take_snapshot(void)
{
    const GLenum names[] = {
        GL_PIXEL_PACK_BUFFER_BINDING,
        GL_PIXEL_UNPACK_BUFFER_BINDING,
        GL_SHADER_STORAGE_BUFFER_BINDING,
        GL_ACTIVE_TEXTURE,
        GL_PACK_SKIP_ROWS,
        GL_PACK_ROW_LENGTH,
        GL_PACK_ALIGNMENT,
        GL_UNPACK_ROW_LENGTH,
        GL_VIEWPORT,
        GL_COLOR_WRITEMASK,
        GL_POLYGON_MODE,
        GL_BLEND,
        GL_SCISSOR_TEST,
        GL_CULL_FACE,
        GL_RASTERIZER_DISCARD,
        GL_DITHER,
        GL_CURRENT_PROGRAM,
        GL_VERTEX_ARRAY_BINDING,
        GL_DRAW_FRAMEBUFFER_BINDING,
        GL_READ_FRAMEBUFFER_BINDING,
    };
    snapshot taken = {0};
    int count = 0;
    for (; count < KS_COUNT(names); count++)
        glGetIntegerv(names[count], taken.values[count]);
    glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_START, 0, taken.values[count++]);
    glGetIntegeri_v(GL_IMAGE_BINDING_NAME, 0, taken.values[count++]);
    glActiveTexture(GL_TEXTURE0);
    glGetIntegerv(GL_TEXTURE_BINDING_2D, taken.values[count++]);
    glGetIntegerv(GL_SAMPLER_BINDING, taken.values[count]);
    glActiveTexture(taken.values[3][0]);
    return taken;
}

static ks_dwt_options drawn_transform(void)
{
    ks_dwt_options options = ks_dwt_defaults();
    assert_ok(image_context(),
              ks_options_set(image_context(), &ks_dwt_option_table, &options, "shader", "split"));
    return options;
}

static void textures_pass_through_and_state_is_kept(void **state)
{
    ks_context *host = new_test_context(KS_DEVICE_GL);
    ks_image picture = noise_image((ks_shape){SIDE, SIDE, 4, KS_U8}, 0, 255, 1);
    ks_image copied = test_image(picture.shape);
    ks_image bands = test_image(ks_shape_as(picture.shape, 4, KS_F32));
    ks_image expected = test_image(bands.shape);
    const ks_dwt_options options = drawn_transform();
    assert_ok(host, ks_dwt(host, &picture, &expected, &options));

    assert_ok(host, ks_gl_enter(host));
    const GLuint textures[] = {make_texture(GL_RGBA8, picture.data), make_texture(GL_RGBA8, NULL)};
    set_awkward_state(textures[1]);
    const snapshot before = take_snapshot();

    ks_context *guest = ks_context_create();
    ks_graph *graph;
    assert_ok(guest, ks_context_adopt_gl(guest));
    assert_ok(guest, ks_graph_create(guest, &graph));
    const ks_resource input = ks_graph_input_texture(graph, "picture", textures[0]);
    ks_graph_output_texture(graph, ks_graph_convert(graph, input, KS_U8), textures[1]);
    ks_graph_output(graph, ks_graph_dwt(graph, input, &options), &bands);
    assert_ok(guest, ks_graph_run(graph));
    assert_ok(guest, ks_graph_rebind_texture(graph, input, textures[1]));
    assert_fails(guest, ks_graph_run(graph), KS_ERROR_ARGUMENT, "overlaps");
    assert_fails(guest, ks_graph_rebind_texture(graph, input, 9999), KS_ERROR_ARGUMENT, "9999");
    ks_graph_destroy(graph);
    ks_context_destroy(guest);

    const snapshot after = take_snapshot();
    assert_memory_equal(&before, &after, sizeof before);
    ks_gl_state_neutralise(epoxy_has_gl_extension("GL_ARB_clip_control"));
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, copied.data);
    assert_ok(host, ks_gl_leave(host, KS_OK));
    assert_images_near(&copied, &picture, 0);
    assert_images_near(&bands, &expected, 0);

    ks_context_destroy(host);
    ks_image *images[] = {&picture, &copied, &bands, &expected};
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(images[i]);
}

static GLint minifying_filter(GLuint texture)
{
    GLint filter;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &filter);
    return filter;
}

typedef struct onlooker {
    GLuint texture;
    GLint filter; /* during the run */
    bool interrupts;
} onlooker;

static bool look_at_filter(void *user)
{
    onlooker *seen = user;
    seen->filter = minifying_filter(seen->texture);
    return seen->interrupts;
}

/* A GPU drops the stores to a texture whose filter wants mipmaps that it lacks. */
static void textures_are_complete_for_the_length_of_a_run(void **state)
{
    ks_context *host = new_test_context(KS_DEVICE_GL);
    assert_ok(host, ks_gl_enter(host));
    const GLuint source = make_texture(GL_RGBA8, NULL);
    onlooker seen = {make_texture(GL_RGBA8, NULL)};
    ks_context *guest = ks_context_create();
    ks_context_set_callbacks(guest, &(ks_callbacks){.interrupted = look_at_filter, .user = &seen});
    ks_graph *graph;
    assert_ok(guest, ks_context_adopt_gl(guest));
    assert_ok(guest, ks_graph_create(guest, &graph));
    ks_graph_input_texture(graph, "the same", source);
    const ks_resource input = ks_graph_input_texture(graph, "picture", source);
    ks_graph_output_texture(graph, ks_graph_convert(graph, input, KS_U8), seen.texture);
    for (int run = 0; run < 2; run++) {
        seen = (onlooker){seen.texture, .interrupts = run};
        assert_int_equal(ks_graph_run(graph), run ? KS_CANCELLED : KS_OK);
        assert_int_equal(seen.filter, GL_NEAREST);
        assert_int_equal(minifying_filter(seen.texture), GL_NEAREST_MIPMAP_LINEAR);
        assert_int_equal(minifying_filter(source), GL_NEAREST_MIPMAP_LINEAR);
    }
    ks_graph_destroy(graph);
    ks_context_destroy(guest);
    assert_ok(host, ks_gl_leave(host, KS_OK));
    ks_context_destroy(host);
}

static void a_private_context_leaves_the_callers_current(void **state)
{
    ks_context *host = new_test_context(KS_DEVICE_GL);
    ks_context *other = ks_context_create();
    assert_fails(other, ks_context_adopt_gl(other), KS_ERROR_DEVICE,
                 "no OpenGL context is current");
    assert_ok(host, ks_gl_enter(host));
    EGLContext current = eglGetCurrentContext();
    ks_gl_info info;
    assert_ok(other, ks_context_gl_info(other, &info));
    ks_context_destroy(other);
    assert_ptr_equal(eglGetCurrentContext(), current);
    assert_ok(host, ks_gl_leave(host, KS_OK));
    ks_context_destroy(host);
}

typedef struct errand {
    ks_context *context;
    ks_image source, bands;
    ks_status status;
} errand;

static void *transform(void *user)
{
    errand *e = user;
    for (int i = 0; i < 5 && e->status == KS_OK; i++)
        e->status = ks_dwt(e->context, &e->source, &e->bands, NULL);
    return NULL;
}

/* They were opened on this thread, and time their passes by the queries that a GPU would use. */
static void contexts_work_on_other_threads(void **state)
{
    errand errands[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        errands[i] = (errand){new_test_context(KS_DEVICE_GL),
                              noise_image((ks_shape){SIDE, SIDE, 1, KS_U8}, 0, 255, 2),
                              test_image((ks_shape){SIDE, SIDE, 1, KS_F32})};
        errands[i].context->options.profile = true;
        errands[i].context->gl->info.software = false;
    }
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, transform, &errands[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_images_near(&errands[0].bands, &errands[1].bands, 0);
    for (int i = 0; i < 2; i++) {
        assert_ok(errands[i].context, errands[i].status);
        ks_context_destroy(errands[i].context);
        ks_image_destroy(&errands[i].source);
        ks_image_destroy(&errands[i].bands);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textures_pass_through_and_state_is_kept),
        cmocka_unit_test(textures_are_complete_for_the_length_of_a_run),
        cmocka_unit_test(a_private_context_leaves_the_callers_current),
        cmocka_unit_test(contexts_work_on_other_threads),
    };
    return RUN_TESTS(tests);
}
