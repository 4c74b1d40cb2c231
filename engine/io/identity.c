/* The rule that no output replaces an input or another output. */
#include "io/identity.h"

#include "io/sequence.h"

#include <kasane/frames.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ks_identify_file(const char *path, ks_file_identity *identity)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *identity = (ks_file_identity){facts.st_dev, facts.st_ino};
    return true;
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ks_file_identity));
}

static bool same_identity(const char *a, const char *b)
{
    ks_file_identity first;
    ks_file_identity second;
    return ks_identify_file(a, &first) && ks_identify_file(b, &second) &&
           compare_identities(&first, &second) == 0;
}

static bool same_folder(const char *a, const char *b)
{
    char first[PATH_MAX];
    char second[PATH_MAX];
    ks_folder_of(a, first);
    ks_folder_of(b, second);
    return strcmp(first, second) == 0 || same_identity(first, second);
}

/* A device or a pipe holds nothing that writing would replace. */
static bool is_stored(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && (S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode));
}

bool ks_same_file(const char *a, const char *b)
{
    if (access(a, F_OK) == 0)
        return is_stored(a) && same_identity(a, b);
    return strcmp(basename(a), basename(b)) == 0 && same_folder(a, b);
}

void ks_file_set_sort(const ks_file_set *set)
{
    qsort(set->files, set->count, sizeof *set->files, compare_identities);
}

static bool holds(const ks_file_set *set, const ks_file_identity *identity)
{
    return set->count > 0 &&
           bsearch(identity, set->files, set->count, sizeof *identity, compare_identities);
}

bool ks_file_set_holds(const ks_file_set *set, const char *path)
{
    ks_file_identity identity;
    return ks_identify_file(path, &identity) && holds(set, &identity);
}

bool ks_file_sets_meet(const ks_file_set *a, const ks_file_set *b)
{
    for (int i = 0; i < a->count; i++)
        if (holds(b, &a->files[i]))
            return true;
    return false;
}

static void add_file(ks_file_set *set, const char *path)
{
    set->count += is_stored(path) && ks_identify_file(path, &set->files[set->count]);
}

/* The file of that name, and with `as_pattern` those of the sequence that it may stand for. A
 * folder that cannot be listed is for whoever opens the sequence to report. */
static ks_status list_files(ks_context *context, const char *name, bool as_pattern,
                            ks_file_set *set)
{
    ks_sequence sequence;
    int *numbers = NULL;
    int count = 0;
    ks_status status = KS_OK;
    if (as_pattern && ks_sequence_parse(name, &sequence))
        status = ks_sequence_find(context, &sequence, &numbers, &count);
    *set = (ks_file_set){0};
    if (status != KS_ERROR_MEMORY)
        set->files = ks_alloc(context, count + 1, sizeof *set->files);
    if (set->files) {
        add_file(set, name);
        for (int i = 0; i < count; i++) {
            char member[PATH_MAX];
            ks_sequence_name(&sequence, numbers[i], member);
            add_file(set, member);
        }
        ks_file_set_sort(set);
    }
    ks_free(numbers);
    return set->files ? KS_OK : KS_ERROR_MEMORY;
}

ks_status ks_files_replaced(ks_context *context, const char *output, ks_file_set *set)
{
    *set = (ks_file_set){0};
    return ks_is_standard_stream(output)
               ? KS_OK
               : list_files(context, output, !ks_path_names_video(output), set);
}

static ks_status check_not_input(ks_context *context, const char *output,
                                 const ks_file_set *replaced, const char *input)
{
    ks_file_set read;
    ks_status status = list_files(context, input, access(input, F_OK) != 0, &read);
    if (status == KS_OK && ks_file_sets_meet(&read, replaced))
        status = ks_fail(context, KS_ERROR_OPTION, "the output %s would replace the input %s",
                         output, input);
    ks_free(read.files);
    return status;
}

static ks_status check_not_inputs(ks_context *context, const char *output,
                                  const char *const inputs[], int count)
{
    ks_file_set replaced;
    ks_status status = ks_files_replaced(context, output, &replaced);
    for (int i = 0; status == KS_OK && replaced.count > 0 && i < count; i++)
        if (inputs[i])
            status = check_not_input(context, output, &replaced,
                                     ks_is_standard_stream(inputs[i]) ? "/dev/stdin" : inputs[i]);
    ks_free(replaced.files);
    return status;
}

ks_status ks_check_outputs(ks_context *context, const char *const outputs[], int output_count,
                           const char *const inputs[], int input_count)
{
    for (int i = 0; i < output_count; i++) {
        if (!outputs[i])
            continue;
        KS_TRY(check_not_inputs(context, outputs[i], inputs, input_count));
        for (int other = 0; other < i; other++)
            if (outputs[other] && ks_same_file(outputs[i], outputs[other]))
                return ks_fail(context, KS_ERROR_OPTION, "%s is named for two outputs", outputs[i]);
    }
    return KS_OK;
}
