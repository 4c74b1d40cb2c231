/* shaders/common/subgroup.glsl against plain loops, for teams smaller and larger than a subgroup.
 * Where the driver has no shuffles, this tests the core form. */
#include "core/text.h"
#include "graph/gl_pass.h"
#include "tests/support/support.h"

#include <string.h>

enum {
    WIDTH = 2048, /* two of the largest work groups */
    TURNS = 7
};

typedef struct team_test {
    const char *shader;
    /* The four results of one member, from its team's values. */
    void (*expect)(const uint32_t values[], int members, int member, uint32_t results[4]);
} team_test;

typedef struct team_params {
    const char *text;
    int group, members;
} team_params;

/* The first reduction is used twice running, so its shared memory is written over. */
static const char reducing[] =
    "REDUCTION(total, uint, add)\n"
    "#define extremes(a, b) uvec2(min((a).x, (b).x), max((a).y, (b).y))\n"
    "REDUCTION(span, uvec2, extremes)\n"
    "uvec4 results_of(uint value)\n"
    "{\n"
    "    uint sum = total(value, MEMBERS);\n"
    "    return uvec4(sum, total(value ^ sum, MEMBERS), span(uvec2(value), MEMBERS));\n"
    "}\n";

static void expect_reductions(const uint32_t values[], int members, int member, uint32_t results[4])
{
    uint32_t sum = 0;
    uint32_t second_sum = 0;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (int i = 0; i < members; i++) {
        sum += values[i];
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    for (int i = 0; i < members; i++)
        second_sum += values[i] ^ sum;
    memcpy(results, (uint32_t[]){sum, second_sum, least, most}, 4 * sizeof *results);
}

static const char exchanging[] =
    "EXCHANGE(team, MEMBERS)\n"
    "uvec4 results_of(uint value)\n"
    "{\n"
    "    int member = INVOCATION % MEMBERS;\n"
    "    uvec4 seen = uvec4(0u);\n"
    "    team_start();\n"
    "    for (int turn = 0; turn < TURNS; turn++) {\n"
    "        team_offer(value << turn, turn);\n"
    "        seen = 3u * seen + uvec4(team_from(max(member - 1, 0), turn),\n"
    "                                 team_from((member + 1) % MEMBERS, turn),\n"
    "                                 team_from(turn % MEMBERS, turn), team_least(turn));\n"
    "    }\n"
    "    return seen;\n"
    "}\n";

static void expect_exchanges(const uint32_t values[], int members, int member, uint32_t results[4])
{
    memset(results, 0, 4 * sizeof *results);
    for (int turn = 0; turn < TURNS; turn++) {
        const int sources[] = {ks_max(member - 1, 0), (member + 1) % members, turn % members};
        for (int i = 0; i < KS_COUNT(sources); i++)
            results[i] = 3 * results[i] + (values[sources[i]] << turn);
        uint32_t least = UINT32_MAX;
        for (int i = 0; i < members; i++)
            least = values[i] << turn < least ? values[i] << turn : least;
        results[3] = 3 * results[3] + least;
    }
}

static void teams_on_gl(ks_gl_pass *pass)
{
    const team_params *params = pass->params;
    const ks_step step = {
        .compute = "teams.comp",
        .text = params->text,
        .defines = {{"MEMBERS", params->members}, {"TURNS", TURNS}},
        .group = {params->group},
        .invocations = {WIDTH},
    };
    ks_gl_add_sole_step(pass, &step);
}

static void run_teams(const team_params *params, const ks_image *values, ks_image *results)
{
    static const ks_kernel kernel = {
        .name = "teams",
        .inputs = {{"values", KS_TYPE(KS_U32)}},
        .outputs = {{"results", KS_TYPE(KS_U32)}},
        .params_size = sizeof *params,
        .gl = teams_on_gl,
    };
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_pass pass = {&kernel, .inputs = {ks_graph_input(graph, "values", values)},
                          .params = params};
    ks_graph_output(graph, ks_graph_apply(graph, &pass, results->shape), results);
    assert_ok(context, ks_graph_finish(graph));
}

static const char *library_text(void)
{
    const ks_shader_file *file = ks_shader_files;
    while (strcmp(file->name, "common/subgroup.glsl") != 0)
        file++;
    return file->text;
}

static void check_teams(const team_test *test)
{
    static const int shapes[][2] = {{8, 1},     {8, 8},      {24, 2},     {64, 4},
                                    {64, 8},    {96, 16},    {64, 32},    {256, 64},
                                    {256, 256}, {1024, 512}, {1024, 1024}}; /* group, team */
    static char text[16384];
    ks_format(text, sizeof text,
              "%s%sINPUT(values);\nOUTPUT(results);\n"
              "void main()\n"
              "{\n"
              "    ivec2 place = ivec2(GLOBAL_ID.xy);\n"
              "    uvec4 own = results_of(fetch_clamped(values, place).r);\n"
              "    if (inside(place, imageSize(results)))\n"
              "        store(results, place, own);\n"
              "}\n",
              library_text(), test->shader);
    test_context(KS_DEVICE_GL); /* skips before there are images to leak */
    ks_image values = noise_image((ks_shape){WIDTH, 1, 1, KS_U32}, 0, UINT32_MAX, 1);
    ks_image results = test_image((ks_shape){WIDTH, 1, 4, KS_U32});
    for (int i = 0; i < KS_COUNT(shapes); i++) {
        const team_params params = {text, shapes[i][0], shapes[i][1]};
        run_teams(&params, &values, &results);
        for (int x = 0; x < WIDTH; x++) {
            const int member = x % params.members;
            uint32_t expected[4];
            test->expect((const uint32_t *)values.data + x - member, params.members, member,
                         expected);
            if (memcmp((const uint32_t *)results.data + 4 * x, expected, sizeof expected) != 0)
                fail_msg("invocation %d, in teams of %d and groups of %d", x, params.members,
                         params.group);
        }
    }
    ks_image_destroy(&values);
    ks_image_destroy(&results);
}

static void every_member_receives_its_teams_reduction(void **state)
{
    check_teams(&(team_test){reducing, expect_reductions});
}

static void members_see_what_their_team_offered_this_turn(void **state)
{
    check_teams(&(team_test){exchanging, expect_exchanges});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_receives_its_teams_reduction),
        cmocka_unit_test(members_see_what_their_team_offered_this_turn),
    };
    return RUN_TESTS(tests);
}
