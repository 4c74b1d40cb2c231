#include "viewer/ui/channels.h"

#include <math.h>
#include <string.h>

#define WHITE 0xFFFFFFFF

const named_colour channel_palette[PALETTE_SIZE] = {
    {"grey", WHITE},      {"red", 0xFF0000FF},     {"green", 0x00FF00FF},  {"blue", 0x0000FFFF},
    {"cyan", 0x00FFFFFF}, {"magenta", 0xFF00FFFF}, {"yellow", 0xFFFF00FF}, {"orange", 0xFF8000FF},
};

void fit_channels(channel_list *list, const result *made)
{
    const int count = count_bands(listed_layer(made));
    if (list->count == count)
        return;
    memset(list, 0, sizeof *list);
    list->count = count;
}

/* Zeroed for a layer that has other bands than those listed. */
static channel choices_for(const channel_list *list, const layer *source, int band_index)
{
    return count_bands(source) == list->count ? list->channels[band_index] : (channel){0};
}

static tint own_tint(const layer *source, int band_index)
{
    const layer_band *own = &source->bands[band_index];
    return (tint){band_index, own->limits, own->style.paint,
                  own->style.has_lut ? own->style.lut[0] : NULL};
}

tint tint_of(const channel_list *list, const layer *source, int band_index)
{
    const channel chosen = choices_for(list, source, band_index);
    tint shown = own_tint(source, band_index);
    if (chosen.paint)
        shown = (tint){band_index, shown.limits, chosen.paint};
    if (source->has_input_values && chosen.limits.low != chosen.limits.high)
        shown.limits = chosen.limits;
    return shown;
}

bool is_switched_on(const channel_list *list, const layer *source, int band_index)
{
    const ks_answer said = choices_for(list, source, band_index).on;
    return said ? said == KS_YES : source->bands[band_index].style.on;
}

/* A colour map shows the selected channel. Where two layers are compared, a lone one is grey. */
void compose(const channel_list *list, const result *made, int index, pane_style style,
             composite *mix)
{
    const layer *source = &made->layers[index];
    *mix = (composite){source};
    if (style == COLOUR_MAP || style == DISTANCE || style == SURFACE) {
        const bool is_listed = source->has_input_values && count_bands(source) == list->count;
        const int shown = is_listed ? list->selected : 0;
        mix->tints[mix->count++] = (tint){shown, tint_of(list, source, shown).limits, WHITE};
        return;
    }
    for (int i = 0; i < count_bands(source) && mix->count < MAX_TINTS; i++) {
        if (index == PROBE_LAYER)
            mix->tints[mix->count++] = own_tint(source, i);
        else if (is_switched_on(list, source, i))
            mix->tints[mix->count++] = tint_of(list, source, i);
    }
    if (mix->count == 1 && (style == DIFFERENCE || style == OVERLAY))
        mix->tints[0] = (tint){mix->tints[0].band, mix->tints[0].limits, WHITE};
}

void name_band(const layer *source, int band_index, char name[NAME_SIZE])
{
    const char *given = source->bands[band_index].style.name;
    if (*given || band_index == count_bands(source))
        snprintf(name, NAME_SIZE, "%s", *given ? given : "alpha");
    else
        snprintf(name, NAME_SIZE, "channel %d", band_index);
}

void switch_channel(channel_list *list, const result *made, int index)
{
    list->channels[index].on = is_switched_on(list, listed_layer(made), index) ? KS_NO : KS_YES;
}

void show_alone(channel_list *list, const result *made, int index)
{
    bool is_alone = true;
    for (int i = 0; i < list->count; i++)
        is_alone &= is_switched_on(list, listed_layer(made), i) == (i == index);
    for (int i = 0; i < list->count; i++)
        list->channels[i].on = is_alone ? KS_UNSAID : i == index ? KS_YES : KS_NO;
}

void fit_limits(channel_list *list, const result *made, int index)
{
    list->channels[index].limits = listed_layer(made)->bands[index].bulk;
}

/* The two limits never meet. */
void move_limit(channel_list *list, const result *made, int end, float value)
{
    const layer *listed = listed_layer(made);
    span limits = tint_of(list, listed, list->selected).limits;
    value = listed->shape.type < KS_F32 ? rintf(value) : value;
    if (end == 0 && value < limits.high)
        limits.low = value;
    else if (end == 1 && value > limits.low)
        limits.high = value;
    list->channels[list->selected].limits = limits;
}
