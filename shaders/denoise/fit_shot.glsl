// Shot noise: a variance that grows with the level. It is measured at the finest scale, or at the
// medium one as far as the noise is grain.

#define BLEND(white, grainy) (ENERGY(white) + grain * (ENERGY(grainy) - ENERGY(white)))
#define MEASURED BLEND(KS_PATCH_FINEST, KS_PATCH_MEDIUM)
#define SMOOTH(variance) below(BLEND(KS_PATCH_FINE, KS_PATCH_TEXTURE), 2.0f * (variance))

// Shot noise ends at black by itself. Noise that is still strong at the least sample was cut there.
FUNCTION Lanes uncut(Patches p, int i, Line line)
{
    float at_least = line.base + line.slope * (p.least - p.darkest) / p.range;
    return UNSATURATED * unclipped(p, i, p.least, lanes(1.5f * max(at_least, 0.0f)));
}

// Texture cannot explain a patch that has much less than the line.
#define CONTRADICTS(variance) below(MEASURED, 0.4f * (variance))

// Iteratively reweighted least squares. In the first round each patch stands for its own variance.
FUNCTION Line fit_line(Patches p, float grain, float white, bool sloped)
{
    Line line = make_line(white, 0.0f);
    for (int turn = sloped || white <= TINY ? 0 : 1; turn < TURNS; turn++) {
        Lanes weights = lanes(0.0f);
        Lanes xs = weights, ys = weights, xxs = weights, xys = weights;
        EACH_PATCH(p.table) {
            Lanes x = LEVEL;
            Lanes y = MEASURED;
            Lanes expected = turn == 0 ? y + 0.1f * white : VARIANCE(line);
            Lanes spread = larger(expected, 0.5f * y + 1e-4f);
            Lanes plain = 0.05f + below(ENERGY(KS_PATCH_MEDIUM), 2.0f * expected);
            Lanes w = SMOOTH(expected) * (plain * agreement(y, expected) + CONTRADICTS(expected));
            w *= (turn == 0 ? UNSATURATED : uncut(p, i, line)) / (spread * spread);
            weights += w;
            xs += w * x;
            ys += w * y;
            xxs += w * x * x;
            xys += w * x * y;
        }
        float weight = max(sum_of(weights), TINY);
        float x = sum_of(xs) / weight;
        float y = sum_of(ys) / weight;
        float slope = (sum_of(xys) / weight - x * y) / max(sum_of(xxs) / weight - x * x, TINY);
        line = sloped ? make_line(y - slope * x, slope) : make_line(y, 0.0f);
    }
    return line;
}

#define FITS(line) (UNSATURATED * SMOOTH(MEASURED) * agreement(MEASURED, VARIANCE(line)))

// The variance of one photon, which is the gain's square.
FUNCTION float photon_of(Patches p, Line line)
{
    return line.slope * line.slope * p.unit / (p.range * p.range);
}

// What is left of a constant variance where the samples are clipped at their least.
FUNCTION Lanes clipped_variance(Patches p, int i, float variance)
{
    Lanes headroom = USABLE * (ENTRY(KS_PATCH_MEAN) - p.least) / sqrt(max(variance, TINY) * p.unit);
    Lanes lost = larger(0.85f - 0.52f * larger(headroom, lanes(0.37f)), lanes(0.0f));
    return variance * (1.0f - lost) + TINY;
}

// Coarser detail that is not white makes a patch a poor witness.
#define SUPPORT(variance)                                                     \
    (UNSATURATED * SMOOTH(0.75f * MEASURED) * agreement(MEASURED, variance) * \
         (0.2f + below(ENERGY(KS_PATCH_MEDIUM), 2.0f * MEASURED)) - 2.0f * CONTRADICTS(variance))

FUNCTION bool has_few_photons(Patches p, Line line)
{
    return line.base + line.slope * p.level < 6.0f * photon_of(p, line);
}

// Whether the line explains significantly more patches than a constant does. That may be clipped,
// unless there are only a few photons, which look much the same.
FUNCTION bool beats_constant(Patches p, float grain, Line line, Line constant)
{
    Lanes gains = lanes(0.0f);
    Lanes squares = gains;
    EACH_PATCH(p.table) {
        Lanes even = SUPPORT(VARIANCE(constant));
        if (!has_few_photons(p, line))
            even = larger(even, SUPPORT(clipped_variance(p, i, constant.base)));
        Lanes gain = uncut(p, i, line) * (SUPPORT(VARIANCE(line)) - even);
        gains += gain;
        squares += gain * gain;
    }
    float gain = sum_of(gains);
    float deviation = sqrt(sum_of(squares));
    return gain > 3.0f * deviation && line.slope > (0.5f + 1.5f * grain) * max(line.base, 0.0f);
}

// In an image that is mostly flat: whether the rest is white noise of about a photon a pixel or
// more, and not the strokes and dots of a drawing.
FUNCTION bool is_photons(Patches p, Line line)
{
    float grain = 0.0f;
    float white;
    float variance;
    float square;
    SUM(white, FITS(line) * agreement(ENERGY(KS_PATCH_MEDIUM), VARIANCE(line)))
    SUM(variance, FITS(line) * VARIANCE(line))
    SUM(square, FITS(line) * VARIANCE(line) * VARIANCE(line))
    float photon = photon_of(p, line);
    return white > 0.4f * p.count && square > 0.05f * photon * variance &&
           p.most - p.least > 2.5f * sqrt(photon * p.unit);
}

// The level of no light. Shot noise has the third moment gain^2 * (level - offset), and read noise
// has none. Dark patches tell it best.
FUNCTION float fit_offset(Patches p, Line line, float gain)
{
    Lanes weights = lanes(0.0f);
    Lanes offsets = weights;
    EACH_PATCH(p.table) {
        Lanes variance = VARIANCE(line);
        Lanes darkness = 1.0f / (variance + 1e-3f * line.slope + 1e-6f);
        Lanes w = USABLE * below(ENERGY(KS_PATCH_TEXTURE), 3.0f * variance);
        w *= darkness * darkness * darkness;
        weights += w;
        offsets += w * (ENTRY(KS_PATCH_MEAN) -
                        ENTRY(KS_PATCH_SKEW) / gain * (ENTRY(KS_PATCH_FINEST) / gain));
    }
    return sum_of(offsets) / max(sum_of(weights), TINY);
}

// The variance of shot noise, or a slope of 0 if the noise is even.
FUNCTION Line shot_line(Patches p, Spectrum s, float grain, float white, bool forced)
{
    Line constant = fit_line(p, grain, white * (1.0f + grain * (s.medium - 1.0f)), false);
    Line line = fit_line(p, grain, constant.base, true);
    bool sloped = beats_constant(p, grain, line, constant);
    // Sparse photons are white. What is sparse and blurred is a picture of particles or stars.
    if (has_few_photons(p, line) && s.medium > 1.6f * s.finest && !forced)
        sloped = false;
    if (sloped && (white > TINY || forced || is_photons(p, line)))
        return line;
    float mean = p.darkest + p.level * p.range;
    if (forced && mean > 0.0f) // the levels tell no slope, so black is taken to have no noise
        return make_line(constant.base * p.darkest / mean, constant.base * p.range / mean);
    return make_line(white, 0.0f);
}
