/* The entries of YAML, which includes JSON, and of XML. */
#include "io/calibration/entries.h"
#include "io/metadata/xml.h"

#include <string.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_DEPTH = 32
};

typedef struct reader {
    ks_entries *entries;
    yaml_parser_t parser;
    yaml_event_t event;
    int depth;
    bool indents_by_tabs;
} reader;

/* OpenCV writes "%YAML:1.0", and reads "data:[" and tabs, none of which is YAML. Only comments and
 * labels hold more than ASCII, in any encoding, so those bytes are hidden from the parser; but text
 * from a web page has no-break spaces. */
static const char *as_strict_yaml(ks_arena *arena, const char *text)
{
    char *strict = ks_arena_alloc(arena, strlen(text), 2);
    bool starts_line = true;
    for (char *end = strict; strict && *text; text++) {
        const bool breaks = *text == '\r' || *text == '\n';
        if (starts_line && (*text == '%' || strncmp(text, "//", 2) == 0))
            *end++ = '#';
        else if (strncmp(text, NO_BREAK_SPACE, 2) == 0)
            *end++ = ' ';
        else if ((unsigned char)*text > '~')
            *end++ = '?';
        else
            *end++ = (char)(*text < ' ' && !breaks ? ' ' : *text);
        if (*text == ':' && text[1] == '[')
            *end++ = ' ';
        text += strncmp(text, NO_BREAK_SPACE, 2) == 0;
        starts_line = breaks;
    }
    return strict;
}

static void refuse(reader *r, size_t line, const char *problem)
{
    ks_entries_fail(r->entries, "%s:%zu: %s; %s", r->entries->path, line + 1,
                    problem ? problem : "out of memory",
                    r->indents_by_tabs ? "indent it with spaces, not tabs"
                                       : "a calibration is " KS_CALIBRATION_FORMATS);
}

/* False at the end of the text, and after any failure. */
static bool advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (ks_entries_status(r->entries) != KS_OK)
        return false;
    if (!yaml_parser_parse(&r->parser, &r->event))
        refuse(r, r->parser.problem_mark.line, r->parser.problem);
    return r->event.type != YAML_NO_EVENT && r->event.type != YAML_STREAM_END_EVENT;
}

static const char *keep(reader *r, const yaml_char_t *text)
{
    return ks_arena_text(&r->entries->arena, (const char *)text);
}

static const char *aliased_text(const reader *r)
{
    for (const ks_entry *entry = r->entries->latest; entry; entry = entry->next)
        if (entry->anchor && strcmp(entry->anchor, (const char *)r->event.data.alias.anchor) == 0)
            return entry->text;
    return NULL;
}

static void read_node(reader *r, const char *name, ks_builder *list);

static void read_mapping(reader *r, const char *name)
{
    while (advance(r) && r->event.type != YAML_MAPPING_END_EVENT) {
        if (r->event.type != YAML_SCALAR_EVENT) {
            refuse(r, r->event.start_mark.line, "a key is not a word");
            return;
        }
        const char *inner =
            ks_entries_name(r->entries, name, (const char *)r->event.data.scalar.value);
        if (advance(r))
            read_node(r, inner, NULL);
    }
}

/* The rows of a matrix may be lists of their own. */
static void read_sequence(reader *r, const char *name, ks_builder *outer)
{
    const char *anchor = keep(r, r->event.data.sequence_start.anchor);
    ks_builder list = {&r->entries->arena};
    while (advance(r) && r->event.type != YAML_SEQUENCE_END_EVENT)
        read_node(r, name, outer ? outer : &list);
    if (!outer)
        ks_entries_add(r->entries, name, list.made.bytes, anchor);
}

static void read_node(reader *r, const char *name, ks_builder *list)
{
    const yaml_event_type_t type = r->event.type;
    if (++r->depth > MAX_DEPTH) {
        refuse(r, r->event.start_mark.line, "it is nested too deeply");
    } else if (type == YAML_MAPPING_START_EVENT) {
        read_mapping(r, name);
    } else if (type == YAML_SEQUENCE_START_EVENT) {
        read_sequence(r, name, list);
    } else if (list) {
        ks_append_text(list, " ");
        ks_append_text(list, type == YAML_SCALAR_EVENT ? (char *)r->event.data.scalar.value : "*");
    } else if (type == YAML_SCALAR_EVENT) {
        ks_entries_add(r->entries, name, keep(r, r->event.data.scalar.value),
                       keep(r, r->event.data.scalar.anchor));
    } else {
        ks_entries_add(r->entries, name, aliased_text(r), NULL);
    }
    r->depth--;
}

void ks_entries_add_yaml(ks_entries *entries, const char *text)
{
    reader r = {entries, .indents_by_tabs = strstr(text, "\n\t") != NULL};
    const char *strict = as_strict_yaml(&entries->arena, text);
    if (!strict || !yaml_parser_initialize(&r.parser)) {
        refuse(&r, 0, NULL);
        return;
    }
    yaml_parser_set_input_string(&r.parser, (const yaml_char_t *)strict, strlen(strict));
    while (advance(&r))
        if (r.event.type == YAML_MAPPING_START_EVENT || r.event.type == YAML_SEQUENCE_START_EVENT)
            read_node(&r, "", NULL);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
}

static void add_children(ks_entries *entries, const ks_xml *parent, const char *name)
{
    for (const ks_xml *child = parent->first; child; child = child->next) {
        const char *inner = ks_entries_name(entries, name, child->name);
        if (child->first)
            add_children(entries, child, inner);
        else
            ks_entries_add(entries, inner, ks_xml_text(child), NULL);
    }
}

void ks_entries_add_xml(ks_entries *entries, const char *text)
{
    const char *reason = "";
    const ks_xml *root = ks_xml_parse(&entries->arena, text, &reason);
    if (root)
        add_children(entries, root, "");
    else
        ks_entries_fail(entries, "%s is not sound XML: %s", entries->path, reason);
}
