// The paths of semi-global matching: see cpu_ref/stereo/match.h. A team of TEAM invocations walks a
// line, each with SPAN disparities in registers, and writes L to a volume for each direction. It goes
// by runs of RUN pixels side by side: the next steps of one row, or one step of as many columns.
// Rows are too few to hide each other's latency, so they fetch a run ahead.
#include "common/subgroup.glsl"

uniform ivec2 size;
uniform int count;
uniform int run_up;

// The size is cheaper to be told than to ask for.
#define fetch_nearest(name, pixel) fetch(name, clamp(pixel, ivec2(0), size - 1))

#include "stereo/path_costs.glsl"

// An invocation's L at one pixel, as it is stored.
#if SPAN == 8
#define Span uvec2
#else
#define Span uvec4
#endif

INPUT(penalties);
OUTPUT_BUFFER(Span, paths);

EXCHANGE(team, TEAM)

#define MEMBER (INVOCATION & (TEAM - 1))

const int SPANS = WORDS / QUADS; // of a pixel in a volume

Span held[VERTICAL != 0 ? RUN : 1]; // each path's last pixel
Span padding;                       // NO_COST past the last disparity

void start_paths()
{
    for (int quad = 0; quad < QUADS; quad++) {
        ivec4 indices = MEMBER * SPAN + 4 * quad + ivec4(0, 1, 2, 3);
        padding[quad] = NO_COST * pack_costs(uvec4(greaterThanEqual(indices, ivec4(count))));
    }
    for (int i = 0; i < held.length(); i++)
        held[i] = Span(0u);
    team_start();
}

#define level_in(span, k) unpack_costs((span)[(k) / 4])[(k) % 4]

// What the rest of the team holds of a pixel.
struct Others {
    uint before, after; // L at the disparities on either side of the span
    uint least;         // over the whole pixel
};

// One word carries all three, and the least word has the least L.
Others ask_team(Span last, int turn)
{
    uint least = level_in(last, 0);
    for (int k = 1; k < SPAN; k++)
        least = min(least, level_in(last, k));
    team_offer(least << 16 | level_in(last, 0) << 8 | level_in(last, SPAN - 1), turn);
    // At an end of the range a disparity stands in for its missing neighbour, to no effect.
    uint before = team_from(max(MEMBER - 1, 0), turn) >> (MEMBER == 0 ? 8 : 0);
    uint after = team_from(min(MEMBER + 1, TEAM - 1), turn) >> (MEMBER == TEAM - 1 ? 0 : 8);
    return Others(before & 255u, after & 255u, team_least(turn) >> 16);
}

// Packs totals - least. If no byte can saturate, one subtraction serves all four, and takes back
// whatever they carried into each other.
uint pack_rebased(uvec4 totals, uint least)
{
    if (MOST_COST + JUMP_PENALTY > int(NO_COST))
        return pack_costs(min(totals - least, NO_COST));
    return pack_costs(totals) - least * 0x01010101u;
}

// Moves a path on to the current run's pixel i.
Span advance(Span last, const int i, uint jump, int turn)
{
    Others others = ask_team(last, turn);
    Span path;
    for (int quad = 0; quad < QUADS; quad++) {
        uvec4 levels = unpack_costs(last[quad]);
        uint before = quad > 0 ? level_in(last, max(4 * quad - 1, 0)) : others.before;
        uint after = quad + 1 < QUADS ? level_in(last, min(4 * quad + 4, SPAN - 1)) : others.after;
        uvec4 stepped = min(uvec4(before, levels.xyz), uvec4(levels.yzw, after)) + uint(STEP_PENALTY);
        uvec4 cheapest = min(min(levels, stepped), others.least + jump);
        path[quad] = pack_rebased(run_costs(i, quad) + cheapest, others.least);
    }
    return path | padding;
}

struct Walk {
    ivec2 corner; // of the first run
    ivec2 step;   // from a pixel to the next
    int skipped, runs; // the run-up is walked but not written
};

Walk walk_of(const bool backwards)
{
    int line = int(GLOBAL_ID.x) / TEAM;
#if VERTICAL
    int top = int(GROUP_ID.y) * BAND_ROWS;
    int last = min(top + BAND_ROWS, size.y) - 1;
    int skipped = min(run_up, backwards ? size.y - 1 - last : top);
    ivec2 corner = ivec2(line * RUN, backwards ? last + skipped : top - skipped);
    return Walk(corner, ivec2(0, backwards ? -1 : 1), skipped, skipped + last - top + 1);
#else
    int runs = (size.x + RUN - 1) / RUN;
    return Walk(ivec2(backwards ? (runs - 1) * RUN : 0, line), ivec2(backwards ? -1 : 1, 0), 0, runs);
#endif
}

uvec4 requested_jumps, jumps; // the penalties for a jump to each pixel of a run

void request(ivec2 corner, ivec2 step, const int slide)
{
    request_run(corner, MEMBER * SPAN, slide);
    for (int i = 0; i < RUN; i++)
        requested_jumps[i] = fetch_nearest(penalties, corner + ivec2(i, 0) + max(-step, 0))[VERTICAL];
}

void receive(ivec2 corner, const int slide)
{
    receive_run(corner, MEMBER * SPAN, slide);
    jumps = requested_jumps;
}

// The nth step of a run.
void visit(const int n, Walk walk, int run, ivec2 corner)
{
    int i = walk.step.x < 0 ? RUN - 1 - n : n;
    // A leftward walk may start outside. A free jump makes a path forget what it has seen there.
    uint jump = walk.step.x < 0 && corner.x + i + 1 >= size.x ? 0u : jumps[i];
    held[VERTICAL * i] = advance(held[VERTICAL * i], i, jump, (run & 4 / RUN - 1) * RUN + n);

    bool written = corner.y < size.y && MEMBER < SPANS && run >= walk.skipped;
    int place = ((int(GROUP_ID.z) * size.y + corner.y) * size.x + corner.x) * SPANS + MEMBER;
    if (corner.x + i < (written ? size.x : 0))
        paths[place + i * SPANS] = held[VERTICAL * i];
}

void follow(const bool backwards)
{
    Walk walk = walk_of(backwards);
    ivec2 corner = walk.corner;
    request(corner, walk.step, 0);
    receive(corner, 0);
    for (int run = 0; run < walk.runs; run++) {
        ivec2 next = corner + walk.step * ivec2(RUN, 1);
#if !VERTICAL
        request(next, walk.step, walk.step.x);
#endif
        // Written out, since a loop this long might be left rolled, with the arrays in memory.
        visit(0, walk, run, corner);
#if RUN > 1
        visit(1, walk, run, corner);
#endif
#if RUN > 2
        visit(2, walk, run, corner);
        visit(3, walk, run, corner);
#endif
#if VERTICAL
        request(next, walk.step, 0);
#endif
        receive(next, walk.step.x);
        corner = next;
    }
}

void main()
{
    start_paths();
#if VERTICAL
    follow(GROUP_ID.z != 0u);
#else
    // Which way the window slides decides which registers are read, so each way has its own code.
    if (GROUP_ID.z == 0u)
        follow(false);
    else
        follow(true);
#endif
}
