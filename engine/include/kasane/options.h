/* Options are declared once. Each operation has a plain struct and a table that describes its
 * fields; defaults, validation, command-line flags and help all come from the table. */
#ifndef KASANE_OPTIONS_H
#define KASANE_OPTIONS_H

#include <kasane/base.h>

#include <limits.h>

/* In an integer option marked `automatic`: let the engine choose. Real options use NaN. */
#define KS_AUTO INT_MIN

typedef enum ks_option_type {
    KS_OPTION_FLAG,    /* bool; if `automatic`, an int that may be KS_AUTO */
    KS_OPTION_INTEGER, /* int */
    KS_OPTION_REAL,    /* double */
    KS_OPTION_CHOICE,  /* an enum that indexes `choices` */
    KS_OPTION_BYTES,   /* size_t, written 512M or 2G */
    KS_OPTION_TEXT,    /* const char *, borrowed; NULL by default */
} ks_option_type;

typedef struct ks_option {
    const char *name; /* as on the command line: "max-disparity" */
    ks_option_type type;
    size_t offset;              /* of the field in the options struct */
    double minimum, maximum;    /* of integers and reals, both included */
    double initial;             /* the default, unless `automatic` */
    bool automatic;             /* the default is "auto": the engine chooses */
    const char *const *choices; /* ends with NULL; of text that is no file name, its pattern */
    const char *help;
    bool answer; /* an automatic flag that is held as a ks_answer */
} ks_option;

typedef struct ks_option_table {
    const ks_option *options;
    int count;
    size_t struct_size;
} ks_option_table;

/* In a row's initialiser. */
#define KS_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* The table for the array `rows`, which describes the struct `type`. */
#define KS_OPTION_TABLE(type, rows)                            \
    {                                                          \
        (rows), sizeof(rows) / sizeof((rows)[0]), sizeof(type) \
    }

/* In these calls `values` points to the struct that the table describes. */
KS_API void ks_options_reset(const ks_option_table *table, void *values);
KS_API ks_status ks_options_check(ks_context *context, const ks_option_table *table,
                                  const void *values);

/* Sets one option from text such as "12", "auto", "zncc", "true" or "2G", in any locale. */
KS_API ks_status ks_options_set(ks_context *context, const ks_option_table *table, void *values,
                                const char *name, const char *text);

/* Write the option's value, or what it accepts ("1..64", "census|zncc"), as snprintf does. */
KS_API void ks_option_describe_value(const ks_option *option, const void *values, char *text,
                                     size_t size);
KS_API void ks_option_describe_range(const ks_option *option, char *text, size_t size);

#endif
