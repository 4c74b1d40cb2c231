#include "io/metadata/xml.h"
#include "core/text.h"

#include <expat.h>
#include <math.h>
#include <string.h>

enum {
    MAX_DEPTH = 100
};

typedef struct parsing {
    XML_Parser parser;
    ks_arena *arena;
    bool is_guess; /* its encoding is, and only values may need it */
    ks_xml document, *open;
    int depth;
    const char *reason;
} parsing;

static void give_up(parsing *state, const char *reason)
{
    state->reason = reason;
    XML_StopParser(state->parser, XML_FALSE);
}

static bool is_ascii(const char *text)
{
    while (*text && (uint8_t)*text <= '~')
        text++;
    return !*text;
}

static void on_start(void *user, const char *name, const char **attributes)
{
    parsing *state = user;
    ks_arena *arena = state->arena;
    size_t count = 0;
    bool plain = is_ascii(name);
    for (; attributes[count]; count += 2)
        plain &= is_ascii(attributes[count]);
    if (state->is_guess && !plain) {
        give_up(state, "it is not UTF-8");
        return;
    }
    ks_xml *element = ks_arena_alloc(arena, 1, sizeof *element);
    const char **copies = ks_arena_alloc(arena, count + 1, sizeof *copies);
    if (!element || !copies || ++state->depth > MAX_DEPTH) {
        give_up(state, "its elements are nested too deeply");
        return;
    }
    for (size_t i = 0; i < count; i++)
        copies[i] = ks_arena_copy(arena, attributes[i], strlen(attributes[i]));
    ks_xml *parent = state->open;
    *element = (ks_xml){ks_arena_text(arena, name), copies, {arena}, parent};
    *(parent->last ? &parent->last->next : &parent->first) = element;
    parent->last = state->open = element;
}

static void on_end(void *user, const char *name)
{
    (void)name;
    parsing *state = user;
    state->depth--;
    if (!state->reason)
        state->open = state->open->parent;
}

static void on_text(void *user, const char *text, int length)
{
    const parsing *state = user;
    if (!state->reason && !state->open->first)
        ks_append(&state->open->text, text, length);
}

/* Entities could make a few bytes into gigabytes. */
static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name;
    (void)system;
    (void)public;
    (void)has_subset;
    give_up(user, "it has a document type");
}

static const ks_xml *parse(ks_arena *arena, const char *text, const char *encoding,
                           const char **reason)
{
    parsing state = {XML_ParserCreate(encoding), arena, encoding != NULL};
    if (!state.parser) {
        ks_fail(arena->context, KS_ERROR_MEMORY, "out of memory");
        arena->failed = true;
        return NULL;
    }
    state.open = &state.document;
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, on_start, on_end);
    XML_SetCharacterDataHandler(state.parser, on_text);
    XML_SetStartDoctypeDeclHandler(state.parser, on_doctype);
    const bool sound = XML_Parse(state.parser, text, (int)strnlen(text, INT_MAX), true);
    *reason = state.reason ? state.reason : XML_ErrorString(XML_GetErrorCode(state.parser));
    XML_ParserFree(state.parser);
    if (!sound || arena->failed)
        return NULL;
    state.document.first->parent = NULL;
    return state.document.first;
}

/* Microscopes write "µm" in Latin-1 under a declaration of UTF-8. */
const ks_xml *ks_xml_parse(ks_arena *arena, const char *text, const char **reason)
{
    text += strspn(text, " \t\r\n");
    const ks_xml *root = parse(arena, text, NULL, reason);
    return root || arena->failed ? root : parse(arena, text, "ISO-8859-1", reason);
}

bool ks_xml_is(const ks_xml *element, const char *name)
{
    const char *colon = element ? strchr(element->name, ':') : NULL;
    return element && strcmp(colon ? colon + 1 : element->name, name) == 0;
}

const ks_xml *ks_xml_child(const ks_xml *parent, const char *name)
{
    const ks_xml *child = parent ? parent->first : NULL;
    while (child && !ks_xml_is(child, name))
        child = child->next;
    return child;
}

const ks_xml *ks_xml_next(const ks_xml *element)
{
    const ks_xml *next = element ? element->next : NULL;
    while (next && strcmp(next->name, element->name) != 0)
        next = next->next;
    return next;
}

const char *ks_xml_text(const ks_xml *element)
{
    return element && !element->first && element->text.made.size ? element->text.made.bytes : "";
}

const char *ks_xml_value(const ks_xml *element, const char *attribute)
{
    for (int i = 0; element && element->attributes[i]; i += 2)
        if (strcmp(element->attributes[i], attribute) == 0)
            return element->attributes[i + 1];
    return NULL;
}

double ks_number_or(const char *value, double otherwise)
{
    char *end = NULL;
    const double number = value ? ks_parse_real(value, &end) : NAN;
    return end != value && isfinite(number) ? number : otherwise;
}

double ks_xml_number(const ks_xml *element, const char *attribute, double otherwise)
{
    return ks_number_or(ks_xml_value(element, attribute), otherwise);
}

/* The result is UTF-8: Bio-Formats takes no file for OME whose "µm" is written with a number. XML
 * has no way to hold most control characters. */
void ks_xml_append_escaped(ks_builder *builder, const char *text)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"};
    while (text && *text) {
        const uint32_t code = ks_take_character(&text);
        const bool allowed = code >= ' ' ? code < 0xd800 || (code >= 0xe000 && code >> 1 != 0x7fff)
                                         : strchr("\t\r\n", (int)code) != NULL;
        if (code <= '>' && entities[code])
            ks_append_text(builder, entities[code]);
        else if (allowed && code >= ' ' && (code <= '~' || code >= 0xa0))
            ks_append_character(builder, code);
        else
            ks_append_format(builder, "&#%u;", allowed ? code : 0xfffd);
    }
}

void ks_xml_append_value(ks_builder *builder, const char *attribute, const char *value)
{
    if (!value)
        return;
    ks_append_text(builder, " ");
    ks_append_text(builder, attribute);
    ks_append_text(builder, "=\"");
    ks_xml_append_escaped(builder, value);
    ks_append_text(builder, "\"");
}

void ks_xml_append_number(ks_builder *builder, const char *attribute, double number)
{
    ks_append_format(builder, " %s=\"", attribute);
    ks_append_number(builder, number);
    ks_append_text(builder, "\"");
}

void ks_xml_append_attributes(ks_builder *builder, const ks_xml *element, const char *left_out)
{
    for (int i = 0; element && element->attributes[i]; i += 2)
        if (!ks_word_in(element->attributes[i], left_out))
            ks_xml_append_value(builder, element->attributes[i], element->attributes[i + 1]);
}

void ks_xml_append(ks_builder *builder, const ks_xml *element)
{
    ks_append_text(builder, "<");
    ks_append_text(builder, element->name);
    ks_xml_append_attributes(builder, element, "");
    if (!element->first && !*ks_xml_text(element)) {
        ks_append_text(builder, "/>");
        return;
    }
    ks_append_text(builder, ">");
    ks_xml_append_escaped(builder, ks_xml_text(element));
    for (const ks_xml *child = element->first; child; child = child->next)
        ks_xml_append(builder, child);
    ks_append_text(builder, "</");
    ks_append_text(builder, element->name);
    ks_append_text(builder, ">");
}
