// Writes a pair's row of results, as cpu_ref/register/result.h does.
#include "register/records.glsl"

#ifdef results_BOUND
OUTPUT(results);

// The reference's centre; the shift of the origins; the expected shift; the largest shift and
// residual; the least confidence and the most noise; how far a misfit reaches, and what noise hides one.
uniform vec2 outcome[6];

void write_result(int pair, Estimate estimate, float noise)
{
    vec2 centre = outcome[0];
    vec2 shift = estimate.shift + outcome[1];
    float at_corner = 1.0 - dot(estimate.tilt, centre);
    mat2 linear = linear_part(estimate);
    // Written so that a small turn keeps its digits beside the centre.
    vec2 corner = (shift + (mat2(at_corner) - linear) * centre) / at_corner;
    linear = (linear + outerProduct(centre, estimate.tilt)) / at_corner;
    vec2 perspective = estimate.tilt / at_corner;

    noise = length(vec2(noise, 0.4 * estimate.correction));
    bool within_limit = all(lessThanEqual(abs(shift - outcome[2]), outcome[3].xx));
    float accuracy = min(outcome[4].y / noise, outcome[3].y / max(estimate.residual, 1e-9));
    float margin = within_limit ? min(estimate.margin, accuracy) : 0.0;
    float confidence = margin * margin / (1.0 + margin * margin);
    bool ok = margin > 0.0 && confidence >= outcome[4].x;
    float hiding = clamp(noise / outcome[5].y, 1.0, 2.0);
    float uncertainty = length(vec2(hiding * noise, outcome[5].x * estimate.residual));
    float row[] = float[](linear[0].x, linear[1].x, corner.x, linear[0].y, linear[1].y, corner.y,
                          shift.x, shift.y, confidence, float(ok), uncertainty, estimate.correlation,
                          estimate.residual, perspective.x, perspective.y, estimate.shared_detail);
    for (int i = 0; i < row.length(); i++)
        store(results, ivec2(i, pair), vec4(row[i] == 0.0 ? 0.0 : row[i]));
}
#endif
