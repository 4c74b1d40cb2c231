/* Getting a mosaic ready to be drawn:
 *
 *     open       the flat, the dark and the earlier mosaic, so that a mistake shows at once
 *     estimate   distortion, then shading and exposure, each on the tiles as they align so far
 *     place      the corrected tiles, since shading too draws a match aside a little
 *     align      them to the earlier mosaic */
#include "ops/stitch/corrections.h"

#include <string.h>

#define MOST_DISTORTION 0.2

#define FIELD(name) offsetof(ks_slide_options, name)

static const ks_option rows[] = {
    {"align", KS_OPTION_FLAG, FIELD(align), .initial = true,
     .help = "refine the positions by matching the tiles; --no-align takes them as exact"},
    {"flat", KS_OPTION_TEXT, FIELD(flat.path),
     .help = "divide the tiles by this flat field; auto estimates each channel's from the tiles"},
    {"dark", KS_OPTION_TEXT, FIELD(dark.path), .help = "subtract this dark frame from the tiles"},
    {"even-exposure", KS_OPTION_FLAG, FIELD(even_exposure),
     .help = "scale each tile to the brightness of its neighbours"},
    {"distortion", KS_OPTION_TEXT, FIELD(distortion), KS_CHOICES("auto|NUMBER"),
     .help = "undo radial distortion: -0.01 is a barrel of 1% at the corners; auto estimates it"},
    {"align-to", KS_OPTION_TEXT, FIELD(align_to.path),
     .help = "align the tiles to this earlier mosaic of the same slide"},
};

const ks_option_table ks_slide_option_table = KS_OPTION_TABLE(ks_slide_options, rows);

ks_slide_options ks_slide_defaults(void)
{
    ks_slide_options options = {0};
    ks_options_reset(&ks_slide_option_table, &options);
    return options;
}

const ks_findings *ks_mosaic_findings(const ks_mosaic *mosaic)
{
    return mosaic->corrections.findings;
}

static bool is_auto(const char *text)
{
    return text && strcasecmp(text, "auto") == 0;
}

/* What the context says of the tiles' files does not hold for this one, but for the channel that is
 * measured in a mosaic: the one of that name, or else of the same number. */
static ks_status open_source(ks_mosaic *mosaic, ks_source source, bool measured, ks_stack **opened)
{
    ks_context *context = mosaic->context;
    const ks_context_options usual = context->options;
    if (source.stack || !source.path || is_auto(source.path))
        return KS_OK;
    context->options.axes = NULL;
    context->options.series = KS_AUTO;
    context->options.pyramid_level = 0;
    ks_status status = KS_ERROR_ARGUMENT;
    if (measured && usual.channel)
        status = ks_stack_open(context, &source.path, 1, false, opened);
    context->options.channel = NULL;
    context->options.meaning.measured = measured ? ks_mosaic_planes(mosaic).meaning.measured : 0;
    if (status == KS_ERROR_ARGUMENT || status == KS_ERROR_FORMAT)
        status = ks_stack_open(context, &source.path, 1, false, opened);
    if (status == KS_OK)
        status = ks_stack_seek(*opened, 0, &(bool){false});
    context->options = usual;
    return status;
}

static ks_status open_field(ks_mosaic *mosaic, ks_source source, const char *name,
                            ks_stack **opened, ks_stack **field)
{
    KS_TRY(open_source(mosaic, source, false, opened));
    *field = source.stack ? source.stack : *opened;
    return *field ? ks_check_field(mosaic, *field, source.stack ? name : source.path) : KS_OK;
}

static ks_status start_findings(ks_mosaic *mosaic, const ks_slide_options *slide)
{
    ks_corrections *own = &mosaic->corrections;
    const ks_stack_shape planes = ks_mosaic_planes(mosaic);
    const size_t exposures = (size_t)own->evens * planes.times * planes.bands * mosaic->count;
    const size_t size =
        sizeof(ks_findings) + planes.bands * sizeof(ks_shading) + exposures * sizeof(double);
    if (slide->findings && slide->findings->size != size)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT, "the findings are of another mosaic");
    if (!(own->findings = ks_alloc_zeroed(mosaic->context, 1, size)))
        return KS_ERROR_MEMORY;
    own->findings->size = size;
    for (size_t i = 0; i < exposures; i++)
        ks_exposures_of(mosaic, 0, 0)[i] = 1;
    if (!slide->distortion || is_auto(slide->distortion))
        return KS_OK;
    char *end;
    own->findings->distortion = ks_parse_real(slide->distortion, &end);
    if (*end || end == slide->distortion || !(fabs(own->findings->distortion) <= MOST_DISTORTION))
        return ks_fail(mosaic->context, KS_ERROR_OPTION,
                       "distortion must be auto or in %g..%g, not '%s'", -MOST_DISTORTION,
                       MOST_DISTORTION, slide->distortion);
    return KS_OK;
}

/* For places that are not final, so that nothing need be said of them. */
static ks_status align_quietly(ks_mosaic *mosaic, const ks_stitch_options *options)
{
    const ks_callbacks callbacks = ks_hush(mosaic->context);
    const ks_status status = ks_mosaic_align(mosaic, options);
    mosaic->context->callbacks = callbacks;
    return status;
}

/* The tiles are placed for the estimate, and then get back the places that they came with. */
static ks_status estimate_placed(ks_mosaic *mosaic, const ks_stitch_options *options,
                                 ks_status (*estimate)(ks_mosaic *))
{
    ks_tile *given = ks_alloc(mosaic->context, mosaic->count, sizeof *given);
    if (!given)
        return KS_ERROR_MEMORY;
    memcpy(given, mosaic->tiles, mosaic->count * sizeof *given);
    ks_status status = align_quietly(mosaic, options);
    if (status == KS_OK)
        status = estimate(mosaic);
    memcpy(mosaic->tiles, given, mosaic->count * sizeof *given);
    ks_free(given);
    return status;
}

static ks_status place(ks_mosaic *mosaic, const ks_stitch_options *options,
                       const ks_slide_options *slide, ks_stack *earlier)
{
    const ks_corrections *own = &mosaic->corrections;
    for (int i = 0; i < mosaic->count; i++)
        mosaic->tiles[i].angle = 0;
    if (is_auto(slide->distortion))
        KS_TRY(estimate_placed(mosaic, options, ks_estimate_distortion));
    if (own->shades)
        KS_TRY(estimate_placed(mosaic, options, ks_estimate_shading));
    KS_TRY((earlier ? align_quietly : ks_mosaic_align)(mosaic, options));
    if (own->evens && !own->shades)
        KS_TRY(ks_estimate_shading(mosaic));
    if (!earlier)
        return KS_OK;
    ks_stack *measured;
    KS_TRY(ks_stack_measured(earlier, true, &measured));
    return ks_stack_close(measured, ks_align_to(mosaic, measured));
}

static ks_status keep_places(ks_mosaic *mosaic, const ks_stitch_options *options,
                             const ks_slide_options *slide, ks_stack *earlier)
{
    const ks_corrections *own = &mosaic->corrections;
    if (!options || !options->positioned)
        return ks_fail(mosaic->context, KS_ERROR_OPTION,
                       "--no-align needs positions, such as those of --positions-out");
    if (mosaic->tiles->angle != 0 && !earlier)
        return ks_fail(mosaic->context, KS_ERROR_OPTION,
                       "these places lie in an earlier mosaic: name it with --align-to");
    KS_TRY(ks_mosaic_shape(mosaic, &(ks_shape){0}));
    if (is_auto(slide->distortion))
        KS_TRY(ks_estimate_distortion(mosaic));
    return own->shades || own->evens ? ks_estimate_shading(mosaic) : KS_OK;
}

static ks_status prepare(ks_mosaic *mosaic, const ks_stitch_options *options,
                         const ks_slide_options *slide)
{
    ks_corrections *own = &mosaic->corrections;
    own->shades = is_auto(slide->flat.path);
    own->evens = slide->even_exposure;
    for (int i = 0; (own->shades || slide->distortion) && i < mosaic->count; i++)
        if (!ks_shape_same_size(mosaic->slots[i].shape, mosaic->slots[0].shape))
            return ks_fail(
                mosaic->context, KS_ERROR_ARGUMENT,
                "shading and distortion are those of one camera, but %s and %s differ in size",
                ks_tile_name(mosaic->tiles), ks_tile_name(&mosaic->tiles[i]));
    KS_TRY(start_findings(mosaic, slide));
    KS_TRY(open_field(mosaic, slide->flat, "the flat", &own->opened[0], &own->flat));
    KS_TRY(open_field(mosaic, slide->dark, "the dark", &own->opened[1], &own->dark));
    if (slide->findings) {
        memcpy(own->findings, slide->findings, own->findings->size);
        return KS_OK;
    }
    ks_stack *opened = NULL;
    ks_status status = open_source(mosaic, slide->align_to, true, &opened);
    ks_stack *earlier = opened ? opened : slide->align_to.stack;
    if (status == KS_OK)
        status = (slide->align ? place : keep_places)(mosaic, options, slide, earlier);
    own->findings->width = earlier ? earlier->shape.width : 0;
    own->findings->height = earlier ? earlier->shape.height : 0;
    return ks_stack_close(opened, status);
}

ks_status ks_mosaic_prepare(ks_mosaic *mosaic, const ks_stitch_options *options,
                            const ks_slide_options *slide)
{
    const ks_slide_options chosen = slide ? *slide : ks_slide_defaults();
    if (mosaic->corrections.findings)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT, "a mosaic is prepared only once");
    if (is_auto(chosen.dark.path) || is_auto(chosen.align_to.path))
        return ks_fail(mosaic->context, KS_ERROR_OPTION,
                       "dark and align-to take a file; --flat auto also finds the camera's offset");
    ks_forget_corrected(mosaic);
    ks_mosaic_budget(mosaic, 0);
    const int threads = ks_mosaic_limit_threads(mosaic);
    const ks_status status = prepare(mosaic, options, &chosen);
    mosaic->context->options.threads = threads;
    return status;
}
