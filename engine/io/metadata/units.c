/* Units of length and time, in the spellings of OME, ImageJ and people. */
#include "core/text.h"
#include "io/metadata/conventions.h"

typedef struct known_unit {
    const char *symbol; /* OME's */
    const char *spellings;
    double size;
    bool of_time;
} known_unit;

static const known_unit units[] = {
    {"pm", "pm", 1e-12},
    {"Å", "Å Å A angstrom Angstrom", 1e-10},
    {"nm", "nm nanometer nanometre nanometers", 1e-9},
    {"µm", "µm μm um micron microns micrometer micrometre micrometers", 1e-6},
    {"mm", "mm millimeter millimetre", 1e-3},
    {"cm", "cm centimeter centimetre", KS_CENTIMETRE},
    {"m", "m meter metre", 1},
    {"km", "km kilometer kilometre", 1e3},
    {"in", "in inch inches", KS_INCH},
    {"ft", "ft foot feet", 12 * KS_INCH},
    {"ps", "ps", 1e-12, true},
    {"ns", "ns nsec", 1e-9, true},
    {"µs", "µs μs us usec", 1e-6, true},
    {"ms", "ms msec millisecond milliseconds", 1e-3, true},
    {"s", "s sec second seconds", 1, true},
    {"min", "min minute minutes", 60, true},
    {"h", "h hr hour hours", 3600, true},
    {"d", "d day days", 86400, true},
};

static known_unit find(ks_axis axis, const char *unit)
{
    for (int i = 0; i < KS_COUNT(units); i++)
        if (units[i].of_time == (axis == KS_AXIS_T) && ks_word_in(unit, units[i].spellings))
            return units[i];
    return (known_unit){0};
}

double ks_unit_size(ks_axis axis, const char *unit)
{
    return find(axis, unit).size;
}

const char *ks_unit_symbol(ks_axis axis, const char *unit)
{
    return find(axis, unit).symbol;
}

ks_ruler ks_ruler_of(double spacing, double position, const char *unit)
{
    ks_ruler ruler = {isfinite(spacing) ? fabs(spacing) : 0, isfinite(position) ? position : 0};
    if (unit && strlen(unit) < sizeof ruler.unit && (ruler.spacing > 0 || ruler.position != 0))
        snprintf(ruler.unit, sizeof ruler.unit, "%s", unit);
    return ruler;
}
