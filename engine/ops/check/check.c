/* Which checks run, and what is remembered of them. The driver's record has an entry for each check
 * that has run, and one for each shader that `auto` has used, which names the check that covers it.
 */
#include "ops/check/check.h"

#include "core/cache.h"
#include "core/text.h"
#include "gl/gl.h"
#include "graph/record.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

/* Any other outcome is a fault. A check is marked as it starts, so that a driver that crashes the
 * process is not met for ever. One such end is forgiven: the user may have killed it. */
#define PASSED "passed"
#define STARTED "started"
#define CRASHED "it ended the process twice"

#define LOCK "drivers/checking" /* held while a mark stands for a live process */

typedef struct label {
    char text[160];
} label;

static label name_of(ks_check check)
{
    label name;
    ks_format(name.text, sizeof name.text, "%s, %s", check.kind->form,
              ks_shape_describe(check.shape).text);
    return name;
}

static label key_of(ks_check check)
{
    label key;
    ks_format(key.text, sizeof key.text, "%s: %s", check.kind->operation, name_of(check).text);
    return key;
}

/* The check of this index among an operation's, or among all; no kind after the last. */
static ks_check check_at(const char *operation, int index)
{
    for (const ks_case *kind = ks_cases; kind->operation; kind++)
        for (int i = 0; i < KS_CHECK_SHAPES && kind->shapes[i].width; i++)
            if ((!operation || strcmp(operation, kind->operation) == 0) && index-- == 0)
                return (ks_check){kind, kind->shapes[i]};
    return (ks_check){0};
}

static bool is_text(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static bool is_settled(const char *outcome)
{
    return outcome && *outcome && !is_text(outcome, STARTED);
}

/* Under the lock. */
static ks_status run_and_remember(ks_context *context, ks_check check, char fault[KS_MESSAGE_SIZE])
{
    const label key = key_of(check);
    const char *outcome = ks_record_outcome(context, key.text);
    char before[KS_MESSAGE_SIZE];
    ks_format(before, sizeof before, "%s", outcome ? outcome : "");
    const bool suspect = *before && !is_text(before, PASSED);
    ks_record_keep_outcome(context, key.text, suspect ? CRASHED : STARTED);
    const ks_status status = ks_check_run(context, check, fault);
    ks_record_keep_outcome(context, key.text, status != KS_OK ? before : *fault ? fault : PASSED);
    return status;
}

static ks_status run_locked(ks_context *context, ks_check check, bool afresh,
                            char fault[KS_MESSAGE_SIZE])
{
    const int lock = ks_cache_lock(LOCK);
    ks_record_load(context);
    ks_status status = KS_OK;
    if (afresh || !is_settled(ks_record_outcome(context, key_of(check).text)))
        status = run_and_remember(context, check, fault);
    if (lock >= 0)
        close(lock);
    return status;
}

/* The first check that runs the shader on samples of the type's size, or else on any. */
static ks_status find_covering_check(ks_context *context, const char *file, ks_type type,
                                     ks_check *cover)
{
    for (int any_size = 0; any_size < 2; any_size++) {
        for (int i = 0; (*cover = check_at(NULL, i)).kind; i++) {
            bool covers = false;
            if (any_size || ks_type_size(cover->shape.type) == ks_type_size(type))
                KS_TRY(ks_check_covers(context, *cover, file, &covers));
            if (covers)
                return KS_OK;
        }
    }
    return ks_fail(context, KS_ERROR_UNSUPPORTED, "no check covers the shader %s", file);
}

static ks_status refuse(ks_context *context, const char *check, const char *fault)
{
    ks_fail(context, KS_ERROR_DEVICE, "the OpenGL driver fails the check '%s': %s", check, fault);
    if (!context->warned)
        context->warned = json_object();
    if (!json_object_get(context->warned, check)) {
        json_object_set_new(context->warned, check, json_true());
        ks_log(context, KS_LOG_WARNING,
               "%s. The CPU is used instead; 'kasane check' gives a report", context->message);
    }
    return KS_ERROR_DEVICE;
}

ks_status ks_check_shader(ks_context *context, const char *file, ks_type type)
{
    label shader;
    ks_format(shader.text, sizeof shader.text, "%s on %s", file, ks_type_name(type));
    if (!ks_record_outcome(context, shader.text))
        ks_record_load(context);
    const char *known = ks_record_outcome(context, shader.text);
    if (known && is_text(ks_record_outcome(context, known), PASSED))
        return KS_OK;

    ks_check cover;
    char fault[KS_MESSAGE_SIZE];
    KS_TRY(find_covering_check(context, file, type, &cover));
    KS_TRY(run_locked(context, cover, false, fault));
    const label key = key_of(cover);
    ks_record_keep_outcome(context, shader.text, key.text);
    const char *outcome = ks_record_outcome(context, key.text);
    return is_text(outcome, PASSED) ? KS_OK : refuse(context, key.text, outcome ? outcome : "");
}

const char *ks_check_operation(int index)
{
    for (const ks_case *kind = ks_cases; kind->operation; kind++)
        if ((kind == ks_cases || !is_text(kind->operation, kind[-1].operation)) && index-- == 0)
            return kind->operation;
    return NULL;
}

static ks_status refuse_operation(ks_context *context, const char *operation)
{
    ks_fail(context, KS_ERROR_OPTION, "there is no check of '%s'; there are:", operation);
    for (int i = 0; ks_check_operation(i); i++)
        ks_fail(context, KS_ERROR_OPTION, "%s %s", context->message, ks_check_operation(i));
    return KS_ERROR_OPTION;
}

ks_status ks_check_gl(ks_context *context, const char *operation,
                      void (*report)(void *user, const ks_check_outcome *outcome), void *user)
{
    int count = 0;
    while (check_at(operation, count).kind)
        count++;
    if (count == 0)
        return refuse_operation(context, operation);
    ks_check check;
    for (int i = 0; (check = check_at(operation, i)).kind; i++) {
        const double start = omp_get_wtime();
        char fault[KS_MESSAGE_SIZE];
        KS_TRY(ks_progress(context, "checking", (double)i / count));
        KS_TRY(ks_context_gl_info(context, &(ks_gl_info){0}));
        KS_TRY(run_locked(context, check, true, fault));
        report(user, &(ks_check_outcome){check.kind->operation, name_of(check).text,
                                         *fault ? fault : NULL, omp_get_wtime() - start});
    }
    return ks_progress(context, "checking", 1);
}
