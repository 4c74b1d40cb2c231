/* What the window asks of the engine, and what it gets back. */
#ifndef VIEWER_COMPUTE_JOB_H
#define VIEWER_COMPUTE_JOB_H

#include "viewer/compute/layer.h"
#include "viewer/settings.h"

#include <kasane/wavelet.h>

/* One for each port of the operation. A mode numbers any others from FIRST_OWN_LAYER. */
enum {
    NO_LAYER,
    FIRST_INPUT,
    SECOND_INPUT,
    FIRST_OUTPUT = FIRST_INPUT + KS_MAX_OPERANDS,
    PROBE_LAYER = FIRST_OUTPUT + KS_MAX_OPERANDS,
    FIRST_OWN_LAYER,
    MAX_LAYERS = FIRST_OWN_LAYER + 4,
};

typedef uint32_t layer_set;

#define LAYER_BIT(index) ((layer_set)1 << (index))

enum {
    MESSAGE_SIZE = 1024,
    MAX_FACTS = 24,
    MAX_PASSES = 96,
    MAX_PROBES = 512,
};

/* One result of one pass. */
typedef struct probe {
    char pass[sizeof((ks_timing_total){0}.name)]; /* empty for none */
    int resource;
} probe;

typedef struct job {
    settings settings;
    ks_device device;
    layer_set layers; /* that the view needs */
    probe probe;
    int files;                       /* from 1; changes whenever the inputs do */
    int shader_edits, program_edits; /* how often those files have been saved */
    int revision;                    /* changes whenever any of the above does */
    int live_revisions;              /* how many of those revisions need no new task */
    int frame, slice;

    /* If there is a target, the job only saves the result there. */
    char target[PATH_MAX];
    bool target_was_named;
} job;

typedef struct fact {
    const char *key; /* as `kasane --json` names it */
    const char *label;
    double value;
    char text[NAME_SIZE];
} fact;

/* A name for a part of a layer. */
typedef struct mark {
    ks_band_area area;
    char text[16];
} mark;

typedef struct job_error {
    ks_status status;
    bool in_input;              /* a file could not be read */
    char message[MESSAGE_SIZE]; /* also a warning, if `status` is KS_OK */
    char excerpt[MESSAGE_SIZE / 2];
} job_error;

typedef struct timeline {
    int frame;
    int length;   /* 1 for still images; 0 until the end of a stream has been seen */
    int expected; /* the length, or until then an estimate if there is one */
    double rate;  /* frames a second */
    bool rewinds; /* unlike a pipe or a camera */
    bool plays;   /* from the start, unlike a stack with named axes */
    int slice, slices;
    ks_ruler time, depth;
} timeline;

typedef struct result {
    job_error error; /* after a failure, nothing else is valid */
    const struct mode *mode;
    int revision;
    long serial;
    timeline timeline;
    bool ok;        /* the verdict */
    json_t *report; /* the figures, as the command gives them */

    /* Of saving, which leaves all that follows empty. */
    bool is_of_saving;
    bool withheld; /* the verdict kept the file from being written */

    layer layers[MAX_LAYERS];
    int leading; /* the input whose bands are listed */
    mark marks[KS_MAX_BANDS];
    fact facts[MAX_FACTS];
    assignment names[KS_PROGRAM_MAX_PARAMETERS]; /* the parameters' names point into these */
    ks_parameter parameters[KS_PROGRAM_MAX_PARAMETERS];
    int mark_count, fact_count, parameter_count;
    option_values used[COMMAND_TABLES]; /* the options, with what "auto" came to */

    ks_device device;
    ks_timing_total passes[MAX_PASSES];
    probe probes[MAX_PROBES];
    int pass_count, probe_count;
    probe probed;
    double seconds;
} result;

#endif
