/* --switch-on, --tints, --limits and --histogram, once the file's channels are known. */
#include "viewer/ui/channels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct request {
    invocation *call;
    const result *made;
    channel_list *list;
} request;

static ks_status find_channel(const request *asked, const char *name, int *index)
{
    char *end;
    const long number = strtol(name, &end, 10);
    *index = asked->list->count - 1;
    while (*index >= 0 &&
           strcasecmp(listed_layer(asked->made)->bands[*index].style.name, name) != 0)
        --*index;
    if (*name && !*end && number >= 0 && number < asked->list->count)
        *index = (int)number;
    if (*name && *index >= 0)
        return KS_OK;
    return fail(asked->call, KS_ERROR_OPTION, "%s has the channels 0 to %d, and none called '%s'",
                listed_layer(asked->made)->title, asked->list->count - 1, name);
}

typedef ks_status setter(const request *asked, int index, const char *value);

static ks_status switch_on(const request *asked, int index, const char *value)
{
    KS_TRY(find_channel(asked, value, &index));
    asked->list->channels[index].on = KS_YES;
    return KS_OK;
}

static ks_status set_colour(const request *asked, int index, const char *value)
{
    const char *digits = value + (*value == '#');
    colour paint = 0;
    if (strlen(digits) == 6 && strspn(digits, "0123456789abcdefABCDEF") == 6)
        paint = (colour)strtoul(digits, NULL, 16) << 8 | 0xFF;
    for (int i = 0; i < PALETTE_SIZE; i++)
        if (strcasecmp(value, channel_palette[i].name) == 0)
            paint = channel_palette[i].paint;
    asked->list->channels[index].paint = paint;
    return paint ? KS_OK
                 : fail(asked->call, KS_ERROR_OPTION,
                        "a tint is grey, red, green, blue, cyan, magenta, yellow, orange or "
                        "RRGGBB, not '%s'",
                        value);
}

static ks_status set_span(const request *asked, int index, const char *value)
{
    if (strcmp(value, "auto") == 0) {
        fit_limits(asked->list, asked->made, index);
        return KS_OK;
    }
    char *middle;
    char *end = NULL;
    span limits = {strtof(value, &middle), NAN};
    if (middle != value && *middle == ':')
        limits.high = strtof(middle + 1, &end);
    if (!end || end == middle + 1 || *end || !isfinite(limits.high - limits.low) ||
        limits.low >= limits.high)
        return fail(asked->call, KS_ERROR_OPTION, "limits are LOW:HIGH, rising, or auto; not '%s'",
                    value);
    asked->list->channels[index].limits = limits;
    return KS_OK;
}

/* An item is for the channel that it names, or else for that of its place; a lone one is for all.
 */
static ks_status apply_item(const request *asked, char *item, int place, bool is_lone, setter *set)
{
    char *value = set == switch_on ? NULL : strrchr(item, '=');
    if (value) {
        *value = '\0';
        KS_TRY(find_channel(asked, item, &place));
        return set(asked, place, value + 1);
    }
    if (place >= asked->list->count && set != switch_on)
        return fail(asked->call, KS_ERROR_OPTION, "there is no channel %d for '%s'", place, item);
    for (int i = is_lone ? 0 : place; i < (is_lone ? asked->list->count : place + 1); i++)
        KS_TRY(set(asked, i, item));
    return KS_OK;
}

static ks_status apply_list(const request *asked, const char *text, setter *set)
{
    const bool is_lone = text && !strchr(text, ',');
    for (int place = 0; text && *text; place++) {
        char item[2 * OPTION_TEXT];
        const int length = (int)strcspn(text, ",");
        snprintf(item, sizeof item, "%.*s", length, text);
        text += length + (text[length] == ',');
        if (length > 0)
            KS_TRY(apply_item(asked, item, place, is_lone, set));
    }
    return KS_OK;
}

ks_status apply_channel_flags(invocation *call, const display_options *given, const result *made,
                              channel_list *list)
{
    const request asked = {call, made, list};
    for (int i = 0; given->channels && i < list->count; i++)
        list->channels[i].on = KS_NO;
    KS_TRY(apply_list(&asked, given->channels, switch_on));
    KS_TRY(apply_list(&asked, given->colours, set_colour));
    KS_TRY(apply_list(&asked, given->limits, set_span));
    if (!given->histogram)
        return KS_OK;
    list->open = KS_YES;
    return find_channel(&asked, given->histogram, &list->selected);
}
