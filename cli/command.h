/* A command is one file, cli/commands/NAME.c, that defines `const command NAME_command`; the build
 * lists them. An operation without such a file has a command made for it. Commands use only the
 * public headers. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <kasane/extend.h>
#include <kasane/io.h>

#include <jansson.h>

enum {
    COMMAND_TABLES = 8, /* two of which are left to the viewer */
    COMMAND_SETTINGS = 64,
    COMMAND_IMAGES = 24
};

typedef struct invocation {
    ks_context *context;
    char **operands;
    int operand_count;
    const char *output;            /* -o, or NULL */
    void *options[COMMAND_TABLES]; /* the struct of each of the command's tables, checked */
    json_t *report;                /* printed on success: as JSON, or as "key: value" lines */
    bool json;                     /* a command that prints a table does so only without this */
    bool unreliable;               /* no reliable match: the report is printed, and we exit 3 */
    bool in_turn; /* frames are read and written between computing them, and not meanwhile */
    char *settings[COMMAND_SETTINGS]; /* every value of an option named "set", which may repeat */
    int setting_count;
    char detail[512];     /* printed as it is below the line of a failure */
    struct ks_task *task; /* see task/task.h */
    struct invocation_state *state;
} invocation;

typedef enum output_use {
    NO_OUTPUT,
    OUTPUT_REQUIRED,
    OUTPUT_OPTIONAL,
} output_use;

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line: "LEFT RIGHT" */
    const char *summary;  /* one line, with a capital and no full stop */
    const char *details;  /* a paragraph for --help, or NULL */
    int least_operands, most_operands;
    output_use output;
    /* The operation's table, then the command's own for files and the like. A text option with
     * no pattern names a file: an output if its name ends in "-out", else an input. No output may
     * replace an input or another output. */
    const ks_option_table *tables[COMMAND_TABLES];
    /* KS_ERROR_OPTION exits with 2, any other failure with 1. */
    ks_status (*run)(invocation *call);
    /* The part of `run` that starts the task and opens its inputs, which is all that the viewer
     * takes. It is needed only where open_operands() does not do. */
    ks_status (*open)(invocation *call);
    /* Instead, the program kasane-NAME takes the words. `details` says how to get it. */
    bool sibling;
} command;

/* The options struct of one of the command's tables. */
void *options_of(const invocation *call, const ks_option_table *table);

/* Whether the option of this name was on the command line. */
bool was_given(const invocation *call, const char *option);

/* The invocation owns these images and frees them when the command returns. */
ks_status claim_image(invocation *call, ks_image **image); /* zeroed, for the caller to fill */
ks_status read_image(invocation *call, const char *path, ks_image **image);
ks_status new_image(invocation *call, ks_shape shape, ks_image **image);

ks_status write_text(invocation *call, const char *path, const char *text);

const char *file_name(const char *path); /* what follows the last slash */

/* The type in which a picture goes to `path`: float32 where that holds numbers, else the 8 or 16
 * bits that its values need. */
ks_status choose_picture_type(invocation *call, const char *path, const ks_image *frame,
                              ks_type *type);

/* Allocates a rounded and clamped copy, which borrows the mask. Destroy it after a failure too. */
ks_status convert_picture(invocation *call, const ks_image *picture, ks_type type,
                          ks_image *converted);

/* The span of a float32 image's colour values, less this share of them at each end unless nothing
 * else varies, so that a few outliers do not take a picture's scale. It is never empty. */
void find_bulk(const ks_image *floats, double share, float *low, float *high);

/* For failures that the engine knows nothing of. Returns `status`. */
ks_status fail(invocation *call, ks_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void warn(invocation *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* JSON values that cannot fail: null for what is not finite; bytes that are not UTF-8 replaced. */
json_t *json_number(double value);
json_t *json_text(const char *text);

void report_number(invocation *call, const char *key, double value);
void report_integer(invocation *call, const char *key, long long value);
void report_text(invocation *call, const char *key, const char *text);

void report_device(invocation *call, ks_device device);

/* The version, the CPU and, unless the device is the CPU, OpenGL or why there is none. */
ks_status report_devices(invocation *call, bool needs_gl);

/* Prints the report so far. A command that succeeds need not: that is done for it. */
ks_status print_report(invocation *call);

#endif
