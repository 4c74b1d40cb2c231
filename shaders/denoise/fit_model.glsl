// Decides between white noise, grain and shot noise, and fills in the model.

// One column of the model, in the plane's own units.
STRUCT(Model, Scales sigmas; float gain; float zero; float offset; float unit;)

FUNCTION Model even_model(Scales variances, float unit)
{
    Model model;
    model.sigmas.fine = unit * sqrt(variances.fine);
    model.sigmas.medium = unit * sqrt(variances.medium);
    model.sigmas.coarse = unit * sqrt(variances.coarse);
    model.gain = model.zero = model.offset = 0.0f;
    model.unit = 1.0f;
    return model;
}

// Whether a codec has smoothed the chroma. Each channel then has luma's noise, whatever its level.
FUNCTION bool is_mixed(Patches p, Table chroma)
{
    float share;
    float finest;
    SUM(share, USABLE * entry(chroma, KS_PATCH_FINEST, i))
    SUM(finest, ENTRY(KS_PATCH_FINEST))
    return share > 1e-6f * finest && share < 0.25f * finest;
}

// `table` is of a band or of luma, and `other` of the same band or of a chroma. The model is of
// the first, or with `of_chroma` of the other; `own_sigma` is that one's white noise, as `sigma` is
// the first's. `forced` asks for shot noise.
FUNCTION Model fit_model(Table table, float sigma, Table other, float own_sigma, bool of_chroma,
                         bool forced)
{
    Patches p = describe(table);
    Model model = even_model(towards(1.0f, 0.0f, 0.0f, 0.0f, 0.0f), own_sigma);
    if (p.count < LEAST_PATCHES)
        return model;
    float white = max(sigma * sigma / p.unit, TINY);
    Spectrum spectrum = flattest_spectrum(p, table, make_line(white, 0.0f));
    // The median reads low on a few photons too, so the finest energy has a say.
    float least = max(min(spectrum.finest, 1.0f), 0.85f * spectrum.finest);
    float grain = sigma > 0.0f ? graininess(spectrum, least) : 0.0f;
    Line line = shot_line(p, spectrum, grain, white, forced);
    bool shot = line.slope > 0.0f;
    if (!shot && sigma == 0.0f)
        return model;
    if (shot)
        spectrum = flattest_spectrum(p, table, line);
    float unit = shot ? sqrt(max(line.base + line.slope * p.level, TINY) * p.unit) : sigma;
    bool mixed = is_mixed(p, other); // the noise at the mean level then stands for all
    bool stabilised = shot && (forced || !mixed);
    grain = max(shot ? grain : 0.0f, graininess(spectrum, 1.0f));
    Scales scales = luma_scales(spectrum, grain);
    float own_white = stabilised ? 1.0f : own_sigma / unit * (own_sigma / unit);
    if (of_chroma)
        scales = chroma_scales(flattest_spectrum(p, other, line), own_white, scales.coarse, grain);
    model = even_model(scales, stabilised ? 1.0f : unit);
    if (!stabilised)
        return model;
    model.gain = line.slope * p.unit / p.range;
    model.zero = p.darkest - line.base / line.slope * p.range;
    model.offset = max(min(fit_offset(p, line, model.gain), p.darkest), model.zero);
    model.unit = unit;
    return model;
}

// A row of that. For colour, gains and levels become those of R, G and B.
FUNCTION float model_row(Model model, int row, bool colour)
{
    float stretch = colour ? sqrt(3.0f) : 1.0f; // of a grey, along luma's axis
    return row == KS_MODEL_SIGMAS       ? model.sigmas.fine
           : row == KS_MODEL_SIGMAS + 1 ? model.sigmas.medium
           : row == KS_MODEL_SIGMAS + 2 ? model.sigmas.coarse
           : row == KS_MODEL_GAIN       ? model.gain * stretch
           : row == KS_MODEL_ZERO       ? model.zero / stretch
           : row == KS_MODEL_OFFSET     ? model.offset / stretch
                                        : model.unit;
}
