/* A table's rows and fields. */
#include "io/csv.h"

#include "core/context.h"
#include "core/text.h"
#include "core/text_file.h"

#include <csv.h>
#include <limits.h>
#include <string.h>

enum {
    MAX_ROWS = 1 << 21,
    MAX_FIELDS = 256,
    LONGEST_HEADER = 8192,
    BUFFER_STEP = 8192, /* by which libcsv's buffer grows */
};

typedef struct record {
    const char *fields[MAX_FIELDS];
    ks_csv_row row;
    char *free_text; /* where the next field is kept */
    char separator;
    bool ended;
} record;

static void add_field(void *bytes, size_t size, void *user)
{
    record *found = user;
    if (found->row.count == MAX_FIELDS || (size == 0 && found->separator == ' '))
        return;
    char *field = memcpy(found->free_text, bytes, size + 1);
    found->free_text += size + 1;
    found->fields[found->row.count++] = ks_trim(field);
}

static void end_record(int terminator, void *user)
{
    (void)terminator;
    ((record *)user)->ended = true;
}

static size_t line_length(const char *text) /* with its end */
{
    const size_t length = strcspn(text, "\r\n");
    return length + (text[length] == '\r' && text[length + 1] == '\n') + (text[length] != '\0');
}

/* Feeds libcsv lines until they make a record, and moves `*text` past them. Returns its error. */
static int parse_lines(const char **text, char quote, char *buffer, record *found)
{
    found->row = (ks_csv_row){found->fields};
    found->free_text = buffer;
    found->ended = false;
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, found->separator);
    csv_set_quote(&parser, quote);
    csv_set_blk_size(&parser, BUFFER_STEP);
    while (**text && !found->ended && !csv_error(&parser)) {
        const size_t length = line_length(*text);
        csv_parse(&parser, *text, length, add_field, end_record, found);
        *text += length;
    }
    int error = csv_error(&parser);
    if (!error && csv_fini(&parser, add_field, end_record, found) != 0)
        error = CSV_EINVALID;
    csv_free(&parser);
    while (found->row.count > 0 && !*found->fields[found->row.count - 1])
        found->row.count--;
    return error;
}

/* The buffer is as long as the text. Quotes that CSV does not allow, as in `5" wafer`, were typed
 * as part of a field. */
static int take_record(const char **text, char *buffer, record *found)
{
    const char *start = *text;
    const int error = parse_lines(text, '"', buffer, found);
    if (error != CSV_EPARSE)
        return error;
    *text = start;
    return parse_lines(text, '\0', buffer, found);
}

/* The separator with which this line starts a table; 0 if there is none. */
static char find_separator(const char *line, ks_csv_test *starts_table)
{
    char copy[LONGEST_HEADER];
    char buffer[LONGEST_HEADER];
    const size_t length = strcspn(line, "\r\n");
    if (length == 0 || length >= LONGEST_HEADER)
        return 0;
    *(char *)mempcpy(copy, line, length) = '\0';
    const bool may_be_prose = strpbrk(copy, ",;") != NULL;
    record found;
    for (const char *next = may_be_prose ? ",;\t|" : ",;\t| "; *next; next++) {
        found.separator = *next;
        if (!take_record(&(const char *){copy}, buffer, &found) && starts_table(&found.row, *next))
            return *next;
    }
    return 0;
}

static ks_status add_rows(ks_csv *table, const char *text, int line, char *buffer)
{
    record found = {.separator = table->separator};
    while (*text) {
        const char *start = text;
        const int error = take_record(&text, buffer, &found);
        if (error == CSV_EINVALID)
            return ks_csv_fail(table, line, "a quote is never closed");
        if (table->row_count == MAX_ROWS)
            return ks_fail(table->arena.context, KS_ERROR_LIMIT,
                           "%s has more than the limit of %d rows", table->path, MAX_ROWS);
        if (error)
            return ks_fail(table->arena.context, KS_ERROR_MEMORY, "no memory to read %s",
                           table->path);
        found.row.line = line;
        if (found.row.count > 0)
            KS_TRY(ks_csv_add_row(table, &found.row));
        line += ks_count_lines(start, text);
    }
    return KS_OK;
}

ks_status ks_csv_parse(ks_csv *table, const char *text, ks_csv_test *starts_table)
{
    int line = 1;
    for (; *text && !(table->separator = find_separator(text, starts_table)); line++)
        text += line_length(text);
    char *buffer = ks_alloc(table->arena.context, strlen(text) + 1, 1);
    const ks_status status = buffer ? add_rows(table, text, line, buffer) : KS_ERROR_MEMORY;
    ks_free(buffer);
    return status;
}

ks_status ks_csv_add_row(ks_csv *table, const ks_csv_row *row)
{
    ks_csv_row *rows =
        ks_grow(table->arena.context, table->rows, table->row_count + 1, sizeof *rows);
    if (!rows)
        return KS_ERROR_MEMORY;
    table->rows = rows;
    const char **fields = ks_arena_alloc(&table->arena, row->count, sizeof *fields);
    for (int i = 0; fields && i < row->count; i++)
        fields[i] = ks_arena_copy(&table->arena, row->fields[i], strlen(row->fields[i]));
    KS_TRY(ks_arena_status(&table->arena));
    rows[table->row_count++] = (ks_csv_row){fields, row->count, row->line};
    return KS_OK;
}

void ks_csv_release(ks_csv *table)
{
    ks_free(table->rows);
    ks_arena_release(&table->arena);
}

const char *ks_csv_field(const ks_csv_row *row, int column)
{
    return column >= 0 && column < row->count ? row->fields[column] : "";
}

int ks_csv_column(const ks_csv_row *header, const char *title)
{
    for (int i = 0; i < header->count; i++)
        if (strcasecmp(header->fields[i], title) == 0)
            return i;
    return -1;
}

ks_status ks_csv_fail(const ks_csv *table, int line, const char *format, ...)
{
    ks_context *context = table->arena.context;
    va_list values;
    va_start(values, format);
    ks_fail_with(context, KS_ERROR_FORMAT, format, values);
    va_end(values);
    return ks_fail(context, KS_ERROR_FORMAT, "%s, line %d: %s", table->path, line,
                   context->message);
}

void ks_write_path_field(FILE *stream, const char *path)
{
    char field[4 * PATH_MAX];
    snprintf(field, sizeof field, "%s%s", *path && strchr("=+-@#' \t\r\n", *path) ? "./" : "",
             path);
    if (strpbrk(field, ",;\"\t\r\n"))
        csv_fwrite(stream, field, strlen(field));
    else
        fputs(field, stream);
}
