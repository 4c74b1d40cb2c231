// What a pair's cells say about its estimate, as in cpu_ref/register/weigh.c. The invocations of a
// work group share the cells, and the first one solves the equations in shared memory.
// Declare `cells` and `estimates` first.
#include "common/subgroup.glsl"
#include "register/overlay.glsl"
#include "register/result.glsl"

#ifdef again_BOUND
INPUT_BUFFER(Estimate, again);
#endif
#ifdef next_BOUND
OUTPUT_BUFFER(Estimate, next);
#endif

uniform ivec4 grid; // the cells, and the size of one
uniform int unknowns;
uniform vec4 least; // features, dominance, the most dissent; and the step between rows
uniform float freedom;
uniform vec2 helpful; // the least correlation and last correction for another one
uniform float constants[11];

#define BLANK constants[0]
#define CHANCE constants[1]
#define ALIASED constants[2]
#define NOISE_GRADIENT constants[3]
#define SPREAD constants[4]
#define SIGNIFICANT constants[5]
#define FEW_CELLS constants[6]
#define RESOLUTION constants[7]
#define SCATTER constants[8]
#define EVEN constants[9]
#define EVEN_ENOUGH constants[10]

const int TERMS = 8;

REDUCTION(total_of, vec4, add)

#define EACH_CELL(i) for (int i = INVOCATION; i < grid.x * grid.y; i += GROUP_X)

struct Panel {
    int first; // cell
    float samples;
    float mean_energy;
    vec2 middle;
    float radius;
};

struct Witness {
    vec2 place;
    float samples;
    float energy; // as a share of all
    float c;
    mat2 tensor;
    vec2 pull;
    float weight;
};

Panel panel;
shared float matrix[TERMS][TERMS];
shared float right[TERMS];
shared float solved[3][TERMS]; // the model's own terms, those beyond it, and scratch

vec2 cell_place(int i)
{
    return (vec2(i % grid.x, i / grid.x) + 0.5) * vec2(grid.zw) * scaling.xy + scaling.zw;
}

void place_cells(int pair)
{
    panel.first = pair * grid.x * grid.y;
    vec4 moments = vec4(0.0); // of 1, x and y; and the energy
    EACH_CELL(i) {
        Cell sums = cells[panel.first + i];
        moments += vec4(sums.samples * vec3(1.0, cell_place(i)), sqrt(sums.aa) * sqrt(sums.bb));
    }
    moments = total_of(moments, GROUP_X);
    panel.samples = max(moments.x, 1.0);
    panel.middle = moments.yz / panel.samples;
    panel.mean_energy = moments.w / panel.samples;
    float spread = 0.0;
    EACH_CELL(i) {
        vec2 arm = cell_place(i) - panel.middle;
        spread += cells[panel.first + i].samples * dot(arm, arm);
    }
    vec2 step = vec2(grid.zw) * scaling.xy;
    panel.radius = sqrt(total_of(vec4(spread), GROUP_X).x / panel.samples + dot(step, step) / 12.0);
}

Witness witness_of(int i)
{
    Cell sums = cells[panel.first + i];
    Witness own = Witness((cell_place(i) - panel.middle) / panel.radius, sums.samples, 0.0, 0.0,
                          mat2(0.0), vec2(0.0), 0.0);
    float plain = sqrt(sums.aa) * sqrt(sums.bb);
    float energy = plain + BLANK * panel.mean_energy * sums.samples;
    if (!is_finite(energy) || energy < 1.2e-38)
        return own;
    own.energy = plain / (panel.mean_energy * panel.samples);
    own.c = sums.ab / energy;
    if (own.c <= CHANCE)
        return own;
    vec2 diagonal = max(vec2(sums.xx, sums.yy) / energy / (scaling.xy * scaling.xy), 0.0);
    float bound = sqrt(diagonal.x * diagonal.y);
    float mixed = clamp(sums.xy / energy / (scaling.x * scaling.y), -bound, bound);
    mat2 tensor = mat2(diagonal.x, mixed, mixed, diagonal.y);
    float unexplained = 1.0 + ALIASED - own.c;
    float noise = NOISE_GRADIENT * unexplained / (scaling.x * scaling.y);
    mat2 share = mat2(1.0) - noise * inverse(tensor + mat2(noise));
    own.tensor = share * tensor;
    own.pull = share * (vec2(sums.x, sums.y) / energy / scaling.xy);
    own.weight = sums.samples * (own.c - CHANCE) / (SPREAD * own.c * unexplained);
    return own;
}

void correlate(inout Estimate estimate)
{
    vec4 sums = vec4(0.0);
    EACH_CELL(i) {
        Cell cell = cells[panel.first + i];
        sums.xyz += vec3(cell.aa, cell.bb, cell.ab);
    }
    sums = total_of(sums, GROUP_X);
    float norm = sqrt(sums.x) * sqrt(sums.y);
    estimate.correlation = is_finite(norm) && norm >= 1.2e-38 ? clamp(sums.z / norm, 0.0, 1.0) : 0.0;
    estimate.shared_detail = estimate.correlation > 0.0 ? sqrt(sums.z / panel.samples) : 0.0;
}

float trace_of(mat2 tensor)
{
    return tensor[0].x + tensor[1].y;
}

float agreement(int x, int y)
{
    Witness cell = witness_of(min(y, grid.y - 1) * grid.x + clamp(x, 0, grid.x - 1));
    return inside(ivec2(x, y), grid.xy) ? cell.c * abs(cell.c) * cell.samples : 0.0;
}

float weigh_features()
{
    vec4 sums = vec4(0.0); // the total, the squares, and each two neighbours once
    EACH_CELL(i) {
        int x = i % grid.x;
        int y = i / grid.x;
        float near = agreement(x + 1, y);
        for (int across = -1; across <= 1; across++)
            near += agreement(x + across, y + 1);
        float own = agreement(x, y);
        sums.xyz += own * vec3(1.0, own, near);
    }
    sums = total_of(sums, GROUP_X);
    float features = sums.x > 0.0 ? sums.x * sums.x / (sums.y + 2.0 * max(sums.z, 0.0)) : 0.0;
    float covered = panel.samples * least.w / float(grid.z * grid.w);
    float agreeing = min(covered / 4.0, 1.0) * sums.x / panel.samples;
    return max(features / least.x, least.z / (1.001 - agreeing));
}

// How many cells hold the information, and the evenness.
vec2 survey_cells()
{
    vec4 informed = vec4(0.0);
    vec4 moments = vec4(0.0);
    EACH_CELL(i) {
        Witness cell = witness_of(i);
        float information = cell.weight * trace_of(cell.tensor);
        informed.xy += information * vec2(1.0, information);
        float c = max(cell.c, 0.0);
        moments.xyz += cell.energy * vec3(cell.c, c * c, c * c * c);
    }
    informed = total_of(informed, GROUP_X);
    moments = total_of(moments, GROUP_X);
    return vec2(max(informed.x * informed.x / (informed.y + 1e-20), 1.0),
                clamp(moments.x * moments.y / (moments.z + 1e-20), 0.1, 1.0));
}

// Four of the terms, as columns: the first ones, or the last.
mat4x2 terms_at(vec2 p, int part)
{
    return part == 0 ? mat4x2(1.0, 0.0, 0.0, 1.0, -p.y, p.x, p)
                     : mat4x2(p.x, -p.y, p.yx, p.x * p, p.y * p);
}

// The matrix's upper three blocks of 4x4, one after the other.
void gather_equations()
{
    for (int block = 0; block < 3; block++) {
        ivec2 parts = ivec2(block / 2, (block + 1) / 2);
        mat4 sums = mat4(0.0);
        vec4 pulls = vec4(0.0);
        EACH_CELL(i) {
            Witness cell = witness_of(i);
            mat4x2 rows = cell.weight * terms_at(cell.place, parts.x);
            sums += transpose(terms_at(cell.place, parts.y)) * (cell.tensor * rows);
            pulls += cell.pull * rows;
        }
        pulls = total_of(pulls, GROUP_X);
        for (int i = 0; i < 4; i++) {
            vec4 row = total_of(sums[i], GROUP_X);
            for (int j = 0; j < 4 && INVOCATION == 0; j++)
                matrix[4 * parts.x + i][4 * parts.y + j] = row[j];
            if (INVOCATION == 0)
                right[4 * parts.x + i] = pulls[i];
        }
    }
}

void eliminate()
{
    for (int i = 0; i < TERMS + UNKNOWN_ZERO; i++)
        matrix[i][i] += 1e-2 + 1e-5 * matrix[i][i];
    for (int pivot = 0; pivot < TERMS + UNKNOWN_ZERO; pivot++) {
        for (int i = pivot + 1; i < TERMS + UNKNOWN_ZERO; i++) {
            float factor = matrix[pivot][i] / matrix[pivot][pivot];
            right[i] -= factor * right[pivot];
            for (int j = i; j < TERMS + UNKNOWN_ZERO; j++)
                matrix[i][j] -= factor * matrix[pivot][j];
        }
    }
}

// Returns the square of the solution's length.
float substitute(int which)
{
    float square = 0.0;
    for (int i = TERMS + UNKNOWN_ZERO - 1; i >= 0; i--) {
        float t = solved[which][i];
        for (int j = i + 1; j < TERMS + UNKNOWN_ZERO; j++)
            t -= matrix[i][j] * solved[which][j];
        t /= matrix[i][i];
        solved[which][i] = t;
        square += t * t;
    }
    return square;
}

// The length of the correction, and its standard error.
vec2 solve(float caution)
{
    eliminate();
    float resolution = RESOLUTION * scaling.x;
    float needed =
        caution * (SIGNIFICANT + 0.5 * (matrix[0][0] + matrix[1][1]) * resolution * resolution);
    float variance = 0.0;
    for (int i = 0; i < TERMS + UNKNOWN_ZERO; i++) {
        bool significant = right[i] * right[i] > needed * matrix[i][i];
        solved[0][i] = i < unknowns ? right[i] : 0.0;
        solved[1][i] = i >= unknowns && significant ? right[i] : 0.0;
    }
    for (int i = 0; i < unknowns * FINISHES; i++) {
        for (int j = 0; j < TERMS + UNKNOWN_ZERO; j++)
            solved[2][j] = j == i ? sqrt(matrix[i][i]) : 0.0;
        variance += substitute(2);
    }
    substitute(1);
    return sqrt(vec2(substitute(0), variance));
}

mat2x4 solution(int which)
{
    mat2x4 t;
    for (int i = 0; i < TERMS; i++)
        t[i / 4][i % 4] = solved[which][i];
    return t;
}

vec2 motion_at(vec2 place, mat2x4 t)
{
    return terms_at(place, 0) * t[0] + terms_at(place, 1) * t[1];
}

float residual_of(mat2x4 own, mat2x4 beyond, float caution)
{
    vec4 sums = vec4(0.0); // the smooth part, the scatter and the trust
    EACH_CELL(i) {
        Witness cell = witness_of(i);
        vec2 missed = motion_at(cell.place, beyond);
        sums.x += cell.samples * dot(missed, missed);
        float trace = trace_of(cell.tensor);
        if (cell.c < 0.5 || cell.weight * trace <= 0.0)
            continue;
        vec2 left = cell.pull - cell.tensor * (motion_at(cell.place, own) + missed);
        sums.yz += (cell.c - 0.5) * cell.samples *
                   vec2(dot(left, left) - caution * SCATTER * trace / cell.weight,
                        trace_of(cell.tensor * cell.tensor));
    }
    sums = total_of(sums, GROUP_X);
    return sqrt(sums.x / panel.samples + 4.0 * max(sums.y, 0.0) / (sums.z + 1e-6));
}

Estimate corrected(Estimate estimate, mat2x4 t)
{
    vec2 middle = panel.middle;
    vec2 tilt = -t[1].zw / (panel.radius * panel.radius);
    float at_centre = 1.0 - dot(tilt, middle);
    mat2 excess =
        mat2(t[0].w + t[1].x, t[1].y + t[0].z, t[1].y - t[0].z, t[0].w - t[1].x) / panel.radius;
    mat2 linear = mat2(1.0) + excess + outerProduct(middle, tilt);
    vec2 shift = t[0].xy - excess * middle - middle * dot(tilt, middle);
    mat2 old = linear_part(estimate);
    mat3 map = mat3(old[0], estimate.tilt.x, old[1], estimate.tilt.y, estimate.shift, 1.0) *
               mat3(linear[0], tilt.x, linear[1], tilt.y, shift, at_centre);
    map /= map[2].z;
    estimate.z = 0.5 * vec2(map[0].x + map[1].y, map[0].y - map[1].x);
    estimate.stretch = 0.5 * vec2(map[0].x - map[1].y, map[0].y + map[1].x);
    estimate.shift = map[2].xy;
    estimate.tilt = vec2(map[0].z, map[1].z);
    return estimate;
}

// Every invocation of the group calls this.
void weigh(int pair)
{
    place_cells(pair);
    Estimate estimate = estimates[pair];
    correlate(estimate);
#ifdef again_BOUND
    estimate.margin = min(again[pair].margin, 1.0 / max(length(again[pair].shift), 1e-9));
    estimate.dominance = again[pair].dominance;
#endif
    float ratio = max(weigh_features(), estimate.dominance / least.y) / freedom;
    estimate.margin = min(estimate.margin, ratio * ratio);
    vec2 survey = survey_cells();
    float few = FEW_CELLS / survey.x;
    float blur = log(dot(estimate.z, estimate.z));
    float caution = (1.0 + few * few) * (1.0 + 8.0 * blur * blur);
    gather_equations();
    vec2 lengths = vec2(0.0);
    if (INVOCATION == 0)
        lengths = solve(caution);
    synchronise_shared();
    mat2x4 own = solution(0);
    estimate.residual = residual_of(own, solution(1), caution) / min(survey.y / EVEN, 1.0);
    if (INVOCATION != 0)
        return;
    if (all(greaterThanEqual(vec2(estimate.correlation, estimate.correction), helpful)) ||
        FINISHES != 0)
        estimate = corrected(estimate, own / max(lengths.x / (2.0 * scaling.x), 1.0));
#if FINISHES
    estimate.margin = min(estimate.margin, (1.0 - EVEN_ENOUGH) / (1.001 - survey.y));
    estimate.correction = lengths.x;
#else
    estimate.stretch = vec2(0.0);
#endif
#ifdef next_BOUND
    next[pair] = estimate;
#endif
#ifdef results_BOUND
    write_result(pair, estimate, lengths.y);
#endif
}
