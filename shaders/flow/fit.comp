// A step of Gauss-Newton for each node's window: see cpu_ref/flow/fit.c, which names the constants.
// A symmetric matrix is a vec3 of xx, xy and yy.

#include "flow/flow.glsl"

INPUT_BUFFER(float, cells);
OUTPUT_BUFFER(float, result);

uniform float radius;
uniform vec2 start;
uniform float most_shrink;

// With the robust weights: H times 1, x, y, xx, xy and yy, and the pulls times the first three.
vec3 h1 = vec3(0.0), hx = vec3(0.0), hy = vec3(0.0);
vec3 hxx = vec3(0.0), hxy = vec3(0.0), hyy = vec3(0.0);
mat3x2 pulls = mat3x2(0.0);
vec3 robust_totals = vec3(0.0), totals = vec3(0.0); // the error, the energy and the count
vec3 scatter = vec3(0.0), j = vec3(0.0), all_h = vec3(0.0), all_j = vec3(0.0);
float own_error = 0.0, slopes = 0.0, h_square = 0.0;

mat2 whole(vec3 m)
{
    return mat2(m.xy, m.yz);
}

float trace(vec3 m)
{
    return m.x + m.z;
}

float safe_determinant(vec3 m)
{
    return max(m.x * m.z - m.y * m.y, TINY);
}

void add_cell(Node self, ivec2 cell, ivec2 offset)
{
    int at = index_of(cell + offset, CELL_PLANES);
    vec2 d = self.shift + self.slope * vec2(offset * CELL) -
             plane2(nodes, index_of(cell + offset, NODE_PLANES), 0);
    vec2 place = vec2(offset) * (float(CELL) / radius);
    vec3 h = plane3(cells, at, CELL_H);
    vec2 b = plane2(cells, at, CELL_B);
    vec3 own = plane3(cells, at, CELL_ERROR);
    float added = dot(d, 2.0 * b + whole(h) * d);
    float misfit = own.x + 0.5 * added;
    float weight = max(1.0 - squared(place) * self.shrink, 0.0) * max(1.0 - 0.25 * squared(d), 0.0);
    own_error += weight * own.x;
    own.x += added;
    float usual = 2.0 * self.misfit * own.z + 1e-6;
    float robust = weight * (usual * usual) / squared(vec2(misfit, usual));
    vec2 pull = robust * (self.gain * b + whole(h) * d);
    vec3 term = robust * h;
    h1 += term;
    hx += place.x * term;
    hy += place.y * term;
    hxx += place.x * place.x * term;
    hxy += place.x * place.y * term;
    hyy += place.y * place.y * term;
    pulls += outerProduct(pull, vec3(1.0, place));
    robust_totals += robust * own;
    totals += weight * own;
#if IS_LAST
    vec3 shared_detail = plane3(cells, at, CELL_J);
    scatter += pull.xxy * pull.xyy;
    j += robust * shared_detail;
    all_j += weight * shared_detail;
    all_h += weight * h;
    slopes += weight * plane1(cells, at, CELL_SLOPE);
    h_square += weight * weight * trace(h) * trace(h);
#endif
}

// By blocks: the slopes in y are eliminated, and then those in x, which leaves `kept`.
mat3x2 solve(out vec3 kept)
{
    mat2 damping = mat2(0.005 * trace(h1) + 0.05);
    mat2 by_y = inverse(whole(hyy) + damping);
    mat2 one_y = whole(hy) * by_y;
    mat2 x_y = whole(hxy) * by_y;
    mat2 x_one = whole(hx) - x_y * whole(hy);
    mat2 by_x = inverse(whole(hxx) + damping - x_y * whole(hxy));
    mat2 one_x = transpose(x_one) * by_x;
    mat2 rest = whole(h1) + damping - one_y * whole(hy) - one_x * x_one;
    kept = vec3(rest[0], rest[1].y);
    vec2 pull_x = pulls[1] - x_y * pulls[2];
    vec2 shift = -(inverse(rest) * (pulls[0] - one_y * pulls[2] - one_x * pull_x));
    vec2 across = -(by_x * (pull_x + x_one * shift));
    return mat3x2(shift, across, -(by_y * (pulls[2] + whole(hy) * shift + whole(hxy) * across)));
}

float uncertainty_of(vec3 kept)
{
    float spread = dot(scatter, vec3(squared(j.yz), -2.0 * j.y * trace(j), squared(j.xy)));
    float leverage = trace(kept) / safe_determinant(kept) / max(trace(h1) / safe_determinant(h1), TINY);
    return 1.45 * sqrt(max(spread, 0.0) * max(leverage, 1.0)) / safe_determinant(j);
}

float evidence()
{
    float detail = max(trace(all_h), TINY);
    vec3 h = all_h + vec3(0.02, 0.0, 0.02) * detail;
    float mean = dot(h.zyx * vec3(0.5, -1.0, 0.5), all_j) / safe_determinant(h);
    float product = determinant(whole(all_j)) / safe_determinant(h);
    float least = mean - sqrt(max(mean * mean - product, 0.0));
    float correlation = clamp(least * sqrt(detail / max(slopes, TINY)), 0.0, 0.97);
    float per_cell = float(CELL * CELL) * 0.5 * detail / max(totals.y, TINY);
    float samples = detail * detail / max(h_square, TINY) * per_cell - 4.0;
    return 0.5 * log((1.0 + correlation) / (1.0 - correlation)) * sqrt(max(samples, 0.0));
}

bool is_fixed_pattern(Node self)
{
    return squared(self.shift - start) < 0.25 && totals.x > 0.04 * totals.y &&
           max(all_j.x, all_j.z) > 0.9 * 0.5 * (totals.y - totals.x);
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    Node self = proposed(cell, ivec2(0));
    float cells_out = radius / float(CELL);
    for (int down = max(-int(cells_out), -cell.y); down <= min(int(cells_out), grid.y - 1 - cell.y); down++) {
        int reach = int(sqrt(max(cells_out * cells_out - float(down * down), 0.0)));
        for (int across = max(-reach, -cell.x); across <= min(reach, grid.x - 1 - cell.x); across++)
            add_cell(self, cell, ivec2(across, down));
    }
    vec3 kept;
    mat3x2 change = solve(kept);
    float detail = max(trace(h1), TINY);
    int at = index_of(cell, IS_LAST == 1 ? NODE_JUDGED_PLANES : NODE_PLANES);
#if IS_LAST
    vec2 mean = vec2(trace(hx), trace(hy)) / detail;
    vec2 bend = radius * radius * (0.5 * vec2(trace(hxx), trace(hyy)) / detail - mean * mean);
    float noise = min(uncertainty_of(kept) / max(self.gain, 1.0), 100.0);
    float leak = 0.04 * sqrt(max(trace(kept) * trace(kept) / safe_determinant(kept) - 12.0, 0.0));
    plane1(result, at, NODE_UNCERTAINTY) = min(length(vec4(noise, leak, 0.5 * change[0])), 100.0);
    store2(result, at, NODE_BEND, bend);
    plane1(result, at, NODE_EVIDENCE) = is_fixed_pattern(self) ? 0.0 : evidence();
#endif
    self.shift += clamp(change[0], -1.0, 1.0);
    for (int axis = 0; axis < 2; axis++)
        self.slope[axis] = clamp(self.slope[axis] + clamp(change[axis + 1], -1.0, 1.0) / radius, -1.5, 1.5);
    self.quality = clamp(1.0 - totals.x / max(totals.y, TINY), 0.0, 1.0) *
                   clamp(totals.z * self.shrink / (0.4 * radians(90.0) * radius * radius), 0.0, 1.0);
    self.misfit = clamp((robust_totals.x + 1e-3) / (robust_totals.z + 1e-3), 1e-5, 1.0);
    self.gain = 1.0 / clamp(1.0 - 1.1 * robust_totals.x / detail, 0.4, 1.0);
#if !IS_LAST
    float excess = (totals.x - own_error) / max(0.07 * own_error + 0.005 * detail, TINY);
    self.shrink = clamp(self.shrink * sqrt(max(excess, 0.5)), 1.0, most_shrink);
#endif
    store_node(result, at, self);
}
