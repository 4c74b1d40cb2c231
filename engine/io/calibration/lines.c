/* The entries of two plain formats.
 *
 *     KITTI                        ROS's ost.txt
 *     P_rect_02: 721.5 0 ...       [narrow_stereo/left]
 *                                  camera matrix
 *                                  721.5 0 ...
 */
#include "io/calibration/entries.h"

#include <string.h>

#define BLANK " \t"
#define BREAK "\r\n"

static bool starts_number(const char *text)
{
    return *text && strchr("0123456789+-.", *text);
}

static bool is_projection(const char *line)
{
    const char *stem = strncasecmp(line, "P_rect_0", strlen("P_rect_0")) ? "P" : "P_rect_0";
    const char *digit = line + strlen(stem);
    if (strncasecmp(line, stem, strlen(stem)) != 0 || *digit < '0' || *digit > '3')
        return false;
    const size_t gap = strspn(digit + 1, BLANK ":");
    const char *number = digit + 1 + gap;
    const char *next = number + strcspn(number, BLANK BREAK);
    return gap && starts_number(number) && starts_number(next + strspn(next, BLANK));
}

bool ks_is_kitti(const char *text)
{
    for (; *(text += strspn(text, BLANK BREAK)); text += strcspn(text, BREAK))
        if (is_projection(text))
            return true;
    return false;
}

bool ks_is_ost(const char *text)
{
    for (; *(text += strspn(text, BLANK BREAK)); text += strcspn(text, BREAK))
        if (strncasecmp(text, "[image]", strlen("[image]")) == 0)
            return true;
    return false;
}

/* The next line that holds more than a comment, or NULL. */
static char *take_line(char **rest)
{
    for (char *line; (line = strsep(rest, BREAK));) {
        line += strspn(line, BLANK);
        line[strcspn(line, "#%")] = '\0';
        if (*line && *line != '/')
            return line;
    }
    return NULL;
}

void ks_entries_add_kitti(ks_entries *entries, char *text)
{
    entries->is_kitti = true;
    for (char *line; (line = take_line(&text));) {
        const char *name = strsep(&line, BLANK ":");
        ks_entries_add(entries, name, line ? line + strspn(line, BLANK ":") : NULL, NULL);
    }
}

/* A stereo rig's file has the left camera's sections, and then the right's. */
void ks_entries_add_ost(ks_entries *entries, char *text)
{
    const ks_entry *earlier = entries->latest;
    int cameras = 0;
    for (char *line = take_line(&text); line;) {
        const char *name = line;
        ks_builder numbers = {&entries->arena};
        while ((line = take_line(&text)) && starts_number(line)) {
            ks_append_text(&numbers, " ");
            ks_append_text(&numbers, line);
        }
        if (ks_is_ost(name) && ++cameras == 2) {
            ks_entries_tag(entries, earlier, "left");
            earlier = entries->latest;
        }
        if (*name == '[')
            ks_entries_add(entries, "camera name", "ost", NULL);
        else
            ks_entries_add(entries, name, numbers.made.bytes, NULL);
    }
    if (cameras > 1)
        ks_entries_tag(entries, earlier, "right");
}
