/* Tables as people save or type them: with commas, semicolons, tabs, bars or spaces between the
 * fields, a title above the header, and decimal commas. libcsv finds the fields and their quotes.
 *
 *     ks_csv table = {{context}, path};
 *     status = ks_csv_parse(&table, text, names_dx_and_dy);      (text is from ks_read_text)
 *     const int columns[] = {ks_csv_column(table.rows, "dx"), ks_csv_column(table.rows, "dy")};
 *     const char mark = ks_csv_decimal_mark(&table, columns, 2);
 *     status = ks_csv_number(&table, &table.rows[1], columns[0], mark, "dx", &dx);
 *     ks_csv_release(&table);
 */
#ifndef KS_IO_CSV_H
#define KS_IO_CSV_H

#include "io/metadata/arena.h"

#include <stdio.h>

typedef struct ks_csv_row {
    const char **fields; /* without quotes, and without blanks around them */
    int count;           /* up to the last one that is not empty */
    int line;            /* from 1 */
} ks_csv_row;

typedef struct ks_csv {
    ks_arena arena;   /* holds the context and the fields */
    const char *path; /* for messages */
    char separator;
    ks_csv_row *rows; /* none is empty; the header is the first */
    int row_count;
} ks_csv;

/* Whether a table starts with this row, when its line is split at `separator`. */
typedef bool ks_csv_test(const ks_csv_row *row, char separator);

/* Fills the table from the first line that passes the test. If none does, it has no rows. */
ks_status ks_csv_parse(ks_csv *table, const char *text, ks_csv_test *starts_table);
/* For other formats that hold a table. The row is copied. */
ks_status ks_csv_add_row(ks_csv *table, const ks_csv_row *row);
void ks_csv_release(ks_csv *table); /* also after a failure */

const char *ks_csv_field(const ks_csv_row *row, int column);    /* "" if there is none */
int ks_csv_column(const ks_csv_row *header, const char *title); /* in either case; -1 if none */

/* The decimal mark that the numbers in these columns prove: '.', ',' or 0. */
char ks_csv_decimal_mark(const ks_csv *table, const int columns[], int count);
/* A finite number. One that reads two ways without a `mark`, as 1,234 does, is an error. */
ks_status ks_csv_number(const ks_csv *table, const ks_csv_row *row, int column, char mark,
                        const char *name, double *value);

/* KS_ERROR_FORMAT, with the path and the line before the message. */
ks_status ks_csv_fail(const ks_csv *table, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A path as one field. If a spreadsheet would take it for a formula it starts with "./". */
void ks_write_path_field(FILE *stream, const char *path);

#endif
