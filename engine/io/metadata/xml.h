/* XML as a tree in an arena: read by expat, and written back. */
#ifndef KS_IO_METADATA_XML_H
#define KS_IO_METADATA_XML_H

#include "io/metadata/arena.h"

typedef struct ks_xml {
    const char *name;        /* with any prefix */
    const char **attributes; /* names and values by turns, up to a NULL */
    ks_builder text;         /* of an element without children */
    struct ks_xml *parent, *first, *last, *next;
} ks_xml;

/* NULL if the arena has failed, or else with a `reason` about the text. */
const ks_xml *ks_xml_parse(ks_arena *arena, const char *text, const char **reason);

/* These accept NULL, and ignore an element's prefix. */
bool ks_xml_is(const ks_xml *element, const char *name);
const ks_xml *ks_xml_child(const ks_xml *parent, const char *name);
const ks_xml *ks_xml_next(const ks_xml *element);                       /* of the same name */
const char *ks_xml_text(const ks_xml *element);                         /* "" if it has none */
const char *ks_xml_value(const ks_xml *element, const char *attribute); /* or NULL */
double ks_xml_number(const ks_xml *element, const char *attribute, double otherwise);

void ks_xml_append_escaped(ks_builder *builder, const char *text);
void ks_xml_append_value(ks_builder *builder, const char *attribute,
                         const char *value); /* if any */
void ks_xml_append_number(ks_builder *builder, const char *attribute, double number);

/* The element's attributes but for those in a list such as "ID Name", and the whole element. */
void ks_xml_append_attributes(ks_builder *builder, const ks_xml *element, const char *left_out);
void ks_xml_append(ks_builder *builder, const ks_xml *element);

/* The finite number that the text, which may be NULL, starts with. */
double ks_number_or(const char *value, double otherwise);

#endif
