#include "io/calibration/entries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

enum {
    MAX_ENTRIES = 4096,
    LONGEST_NAME = 128,
    MAX_NUMBERS = 16
};

ks_status ks_entries_status(const ks_entries *entries)
{
    return entries->status != KS_OK ? entries->status : ks_arena_status(&entries->arena);
}

void ks_entries_fail(ks_entries *entries, const char *format, ...)
{
    if (ks_entries_status(entries) != KS_OK)
        return;
    va_list values;
    va_start(values, format);
    entries->status = ks_fail_with(entries->arena.context, KS_ERROR_FORMAT, format, values);
    va_end(values);
}

const char *ks_entries_name(ks_entries *entries, const char *parent, const char *child)
{
    if (strcasecmp(child, "data") == 0)
        return parent;
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s%s", parent, *parent ? "." : "", child);
    const char *kept = ks_arena_text(&entries->arena, name);
    return kept ? kept : "";
}

const char *ks_entries_key(ks_entries *entries, const char *name)
{
    char *key = ks_arena_alloc(&entries->arena, strlen(name), 1);
    for (char *end = key; key && *name; name++) {
        const int small = *name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name;
        if ((small >= 'a' && small <= 'z') || (small >= '0' && small <= '9'))
            *end++ = (char)small;
    }
    return key ? key : "";
}

void ks_entries_add(ks_entries *entries, const char *name, const char *text, const char *anchor)
{
    if (++entries->count > MAX_ENTRIES)
        ks_entries_fail(entries, "%s is past the limit of %d entries", entries->path, MAX_ENTRIES);
    ks_entry *entry = ks_arena_alloc(&entries->arena, 1, sizeof *entry);
    if (ks_entries_status(entries) != KS_OK)
        return;
    text = text ? text + strspn(text, SPACE) : "";
    *entry = (ks_entry){
        ks_entries_key(entries, name), entries->path, name, text, anchor, entries->latest};
    entries->latest = entry;
}

void ks_entries_tag(ks_entries *entries, const ks_entry *earlier, const char *tag)
{
    for (ks_entry *entry = entries->latest; entry != earlier; entry = entry->next)
        entry->key = ks_entries_key(entries, ks_entries_name(entries, tag, entry->key));
}

typedef struct word {
    const char *start;
    size_t length;
} word;

static word word_from(const char *text)
{
    text += strspn(text, SPACE);
    return (word){text, strcspn(text, SPACE)};
}

#define EACH_WORD(text, each)                        \
    for (word each = word_from(text); (each).length; \
         (each) = word_from((each).start + (each).length))

static bool spells(const char *key, word first, word second)
{
    return strncmp(key, first.start, first.length) == 0 &&
           strncmp(key + first.length, second.start, second.length) == 0 &&
           !key[first.length + second.length];
}

/* A tag of one letter only follows, as in KL; RT is no T of the right camera. */
static bool is_named(const char *key, word name, const char *tags)
{
    if (!tags)
        return spells(key, name, word_from(""));
    if (!memmem(key, strlen(key), name.start, name.length))
        return false;
    EACH_WORD (tags, tag)
        if (spells(key, name, tag) || (tag.length > 1 && spells(key, tag, name)))
            return true;
    return false;
}

static bool is_single(const char *text)
{
    const word first = word_from(text);
    return first.length && !word_from(first.start + first.length).length;
}

/* A dump of a topic repeats its message, so only a contradiction is refused. */
static const ks_entry *find(ks_entries *entries, const char *names, const char *tags, bool single)
{
    EACH_WORD (names, name) {
        const ks_entry *found = NULL;
        for (const ks_entry *entry = entries->latest; entry; entry = entry->next) {
            if (!is_named(entry->key, name, tags) || is_single(entry->text) != single)
                continue;
            if (found && found->text != entry->text && strcmp(found->text, entry->text) != 0)
                ks_entries_fail(entries, "%s gives %s twice", found->path, found->name);
            found = entry;
        }
        if (found)
            return found;
    }
    return NULL;
}

const ks_entry *ks_entries_list(ks_entries *entries, const char *names, const char *tags)
{
    return find(entries, names, tags, false);
}

const ks_entry *ks_entries_value(ks_entries *entries, const char *names, const char *tags)
{
    return find(entries, names, tags, true);
}

static bool is_among(int count, const char *counts)
{
    EACH_WORD (counts, allowed)
        if (*allowed.start != 'o' && strtol(allowed.start, NULL, 10) == count)
            return true;
    return false;
}

/* A comma that no space follows could be a decimal one, and is refused. */
int ks_entries_numbers(ks_entries *entries, const ks_entry *entry, const char *counts,
                       double values[])
{
    if (!entry || ks_entries_status(entries) != KS_OK)
        return 0;
    double found[MAX_NUMBERS];
    int count = 0;
    EACH_WORD (entry->text, number) {
        char *end;
        const double value = ks_parse_real(number.start, &end);
        if (end == number.start || !isfinite(value) ||
            end + strspn(end, ",;") != number.start + number.length) {
            ks_entries_fail(entries, "%s: %s holds '%.*s', which is no number with a decimal point",
                            entry->path, entry->name, (int)fmin((double)number.length, 32),
                            number.start);
            return 0;
        }
        found[count++ % MAX_NUMBERS] = value;
    }
    if (!is_among(count, counts)) {
        ks_entries_fail(entries, "%s: %s has %d numbers, but must have %s", entry->path,
                        entry->name, count, counts);
        return 0;
    }
    memcpy(values, found, count * sizeof *values);
    return count;
}
