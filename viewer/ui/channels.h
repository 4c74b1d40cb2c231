/* The user's choices for the channels, over the styles and limits that each layer comes with. */
#ifndef VIEWER_UI_CHANNELS_H
#define VIEWER_UI_CHANNELS_H

#include "viewer/draw/layers.h"
#include "viewer/options.h"

typedef struct channel {
    ks_answer on;
    colour paint; /* or 0 */
    span limits;  /* unless they are equal */
} channel;

typedef struct channel_list {
    int count; /* of the bands that the choices were made for */
    int selected;
    ks_answer open; /* in the sidebar */
    channel channels[MAX_BANDS];
} channel_list;

typedef struct named_colour {
    const char *name;
    colour paint;
} named_colour;

enum {
    PALETTE_SIZE = 8
};

extern const named_colour channel_palette[PALETTE_SIZE];

static inline const layer *listed_layer(const result *made)
{
    return &made->layers[made->leading];
}

/* Forgets choices that were made for another number of bands. */
void fit_channels(channel_list *list, const result *made);

/* How a band is shown, switched on or not. */
tint tint_of(const channel_list *list, const layer *source, int band_index);
bool is_switched_on(const channel_list *list, const layer *source, int band_index);

/* The bands that a pane of this style shows of a layer. */
void compose(const channel_list *list, const result *made, int index, pane_style style,
             composite *mix);

void name_band(const layer *source, int band_index, char name[NAME_SIZE]);
void switch_channel(channel_list *list, const result *made, int index);
void show_alone(channel_list *list, const result *made, int index); /* or, if it is, all again */
void fit_limits(channel_list *list, const result *made, int index); /* to this plane */
void move_limit(channel_list *list, const result *made, int end, float value);

/* channel_flags.c */
ks_status apply_channel_flags(invocation *call, const display_options *given, const result *made,
                              channel_list *list);

#endif
