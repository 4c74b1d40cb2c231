// Grain: noise that is stronger at coarser scales.

// The energies of the flattest patches, over their variance by a line.
STRUCT(Spectrum, float finest; float fine; float medium; float coarse;
       float unevenness; /* how far the last two vary together: 0 for noise */
       float skewness;
       float scene;  /* the variance of the patches' means, over what noise would give it */
       float weight; /* how many patches count */)

#define FLATTEST_SHARE 0.1f
#define RELATIVE(row) (ENERGY(row) / VARIANCE(line))
#define IN_RANGE (UNSATURATED * unclipped(p, i, p.least, ENERGY(KS_PATCH_MEDIUM)) + USABLE * 0.03f)
#define FLATTEST (IN_RANGE * below(RELATIVE(KS_PATCH_TEXTURE), lanes(limit)))

// The limit on their texture is found by iteration. The patches of `measured` give the energies.
FUNCTION Spectrum flattest_spectrum(Patches p, Table measured, Line line)
{
    float eligible;
    float limit;
    float weight;
    SUM(eligible, IN_RANGE)
    SUM(limit, IN_RANGE * RELATIVE(KS_PATCH_MEDIUM))
    limit /= eligible;
    float wanted = min(max(FLATTEST_SHARE * eligible, LEAST_PATCHES), 0.5f * eligible);
    for (int turn = 0; turn < TURNS; turn++) {
        SUM(weight, FLATTEST)
        limit *= sqrt(max(min(wanted / max(weight, TINY), 16.0f), 0.01f));
    }
    Lanes weights = lanes(0.0f);
    Lanes finest = weights, fine = weights, medium = weights, coarse = weights;
    EACH_PATCH(p.table) {
        Lanes w = FLATTEST;
        weights += w;
        w /= VARIANCE(line);
        finest += w * entry(measured, KS_PATCH_FINEST, i);
        fine += w * entry(measured, KS_PATCH_FINE, i);
        medium += w * entry(measured, KS_PATCH_MEDIUM, i);
        coarse += w * entry(measured, KS_PATCH_COARSE, i);
    }
    weight = max(sum_of(weights), TINY);
    Spectrum s;
    s.finest = sum_of(finest) / (weight * p.unit) + TINY;
    s.fine = sum_of(fine) / (weight * p.unit) + TINY;
    s.medium = sum_of(medium) / (weight * p.unit) + TINY;
    s.coarse = sum_of(coarse) / (weight * p.unit) + TINY;
    SUM(s.unevenness, FLATTEST * contrast(RELATIVE(KS_PATCH_MEDIUM), lanes(s.medium)) *
                          contrast(RELATIVE(KS_PATCH_COARSE), lanes(s.coarse)))
    s.unevenness /= weight;
    s.weight = weight;
    float typical = max(line.base + line.slope * p.level, TINY);
    SUM(s.skewness, FLATTEST * ENTRY(KS_PATCH_SKEW) * ENERGY(KS_PATCH_FINEST) / VARIANCE(line))
    s.skewness /= weight * s.fine * sqrt(s.fine * p.unit * typical);
    SUM(s.scene, USABLE * (LEVEL - p.level) * (LEVEL - p.level))
    s.scene *= p.range * p.range / p.unit * KS_PATCH_SIDE * KS_PATCH_SIDE /
               (p.count * s.coarse * typical);
    return s;
}

// Whether there is more to the picture than one even texture.
FUNCTION float has_subject(Spectrum s)
{
    return ramp(s.scene, 5.0f, 15.0f);
}

// Whether something has cut the finest noise. White noise is a floor, from which texture makes the
// spectrum bend upwards. A cut makes it bend over, or start steeply, or leaves the finest detail
// sparse, so that its energy exceeds what its median tells.
FUNCTION float is_cut(Spectrum s)
{
    float rise = s.fine / s.finest;
    return max(max(ramp(rise * s.fine / s.medium, 0.9f, 1.1f), ramp(rise, 3.5f, 4.5f)),
               ramp(s.finest, 1.3f, 1.6f));
}

// A scene's energy grows about fourfold with each scale, while noise levels off. This is the
// variance that is left once the scene's share is gone: at the medium scale or, where texture
// buries that, at the fine one, towards which a scene falls off faster.
FUNCTION float plateau(Spectrum s)
{
    float growth = s.coarse / s.medium;
    float medium = s.medium - max(s.coarse - s.medium, 0.0f) / 3.0f;
    float fine = s.fine - (s.medium - s.fine) / (1.5f * max(growth, 4.0f) - 1.0f);
    medium *= max(has_subject(s), ramp(growth, 2.5f, 1.8f));
    return is_cut(s) * max(medium, min(fine, s.medium));
}

// Whether the flattest patches hold nothing but grain, even if that has not levelled off. They
// must be alike, have a spectrum that bends over, and lie in a picture of something else.
FUNCTION float purity(Spectrum s)
{
    float growth = s.coarse / s.medium;
    return ramp(s.unevenness, 0.12f, 0.08f) * ramp(growth, 5.0f, 4.0f) *
           ramp(s.medium / s.fine / growth, 0.9f, 1.2f) * has_subject(s);
}

STRUCT(Scales, float fine; float medium; float coarse;) // variances

FUNCTION Scales towards(float white, float share, float fine, float medium, float coarse)
{
    Scales scales;
    scales.fine = white + share * max(fine - white, 0.0f);
    scales.medium = white + share * max(medium - white, 0.0f);
    scales.coarse = white + share * max(coarse - white, 0.0f);
    return scales;
}

// What a codec leaves of fine noise is sparse, and takes a threshold well above its deviation.
#define SPARSE_MARGIN 3.6f
#define GRAIN_MARGIN 1.25f

FUNCTION float grain_variance(Spectrum s)
{
    return plateau(s) + purity(s) * (s.medium - plateau(s));
}

// From 0 to 1: whether there is clearly more than `white`. Few patches need a wider margin.
// Grain is symmetric. Particles and stars can have its spectrum, but are all bright.
FUNCTION float graininess(Spectrum s, float white)
{
    float excess = grain_variance(s) / white - 3.0f / s.weight;
    return ramp(excess, 1.2f, 1.55f) * ramp(s.skewness, 0.8f, 0.5f);
}

// White noise, unless the flattest patches have clearly more.
FUNCTION Scales luma_scales(Spectrum s, float grain)
{
    float medium = grain_variance(s);
    float coarse = medium + purity(s) * max(s.coarse - medium, 0.0f);
    return towards(1.0f, grain, min(GRAIN_MARGIN * medium, SPARSE_MARGIN * s.fine), medium, coarse);
}

// Chroma is often stored or interpolated at half the size, so its noise levels off a scale later.
// It has little texture, and is never much noisier than luma.
FUNCTION Scales chroma_scales(Spectrum s, float white, float luma, float luma_grain)
{
    float coarse = min(s.coarse, GRAIN_MARGIN * luma);
    float cut = max(luma_grain, ramp(white / luma, 0.15f, 0.05f));
    return towards(white, cut * ramp(min(s.medium, coarse) / (white + TINY), 1.5f, 3.0f),
                   min(coarse, SPARSE_MARGIN * s.fine), min(coarse, SPARSE_MARGIN * s.medium),
                   coarse);
}
