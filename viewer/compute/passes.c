/* The passes of all the graphs that a job runs, and the probe that shows what one of them wrote. */
#include "viewer/compute/workbench.h"

#include <kasane/inspect.h>

#include <string.h>

static probe probe_for(const ks_pass_result *written)
{
    probe made = {.resource = written->resource.id};
    snprintf(made.pass, sizeof made.pass, "%s", written->pass);
    return made;
}

/* Other settings number the resources differently: then the pass's last result serves. */
static const ks_pass_result *find_probed(const probe *wanted, const ks_pass_result results[],
                                         int count)
{
    const ks_pass_result *found = NULL;
    for (int i = 0; i < count && !(found && found->resource.id == wanted->resource); i++)
        if (strcmp(probe_for(&results[i]).pass, wanted->pass) == 0)
            found = &results[i];
    return found;
}

/* NULL if no image can be had, and then the probe shows nothing new. */
static const ks_image *image_for(workbench *bench, ks_shape shape)
{
    probing *probed = &bench->probing;
    for (int i = 0; i < probed->count; i++)
        if (memcmp(&probed->images[i].shape, &shape, sizeof shape) == 0)
            return &probed->images[i];
    if (probed->count == PROBE_IMAGES ||
        ks_image_create(bench->display.context, shape, &probed->images[probed->count]) != KS_OK)
        return NULL;
    return &probed->images[probed->count++];
}

void forget_probe(probing *probed)
{
    for (int i = 0; i < probed->count; i++)
        ks_image_destroy(&probed->images[i]);
    *probed = (probing){0};
}

static bool is_probing(const workbench *bench)
{
    return *bench->job.probe.pass && !bench->filling->is_of_saving;
}

/* A list that is an output already cannot be copied by a pass, but is there when the run ends. */
void attach_probe(void *user, ks_graph *graph)
{
    workbench *bench = user;
    ks_pass_result results[MAX_PROBES];
    const int count = is_probing(bench) ? ks_graph_results(graph, results, COUNT(results)) : 0;
    const ks_pass_result *found = find_probed(&bench->job.probe, results, count);
    const ks_image *image = found ? image_for(bench, found->resource.shape) : NULL;
    if (image && !found->output)
        ks_graph_output(graph, found->resource, image);
    else if (image && !found->is_list)
        ks_graph_output(graph, ks_graph_convert(graph, found->resource, image->shape.type), image);
}

static bool is_probe_image(const probing *probed, const ks_image *image)
{
    for (int i = 0; image && i < probed->count; i++)
        if (probed->images[i].data == image->data)
            return true;
    return false;
}

static void list_probe(result *made, probe listed)
{
    for (int i = 0; i < made->probe_count; i++)
        if (memcmp(&made->probes[i], &listed, sizeof listed) == 0)
            return;
    if (made->probe_count < MAX_PROBES)
        made->probes[made->probe_count++] = listed;
}

static void follow_probe(workbench *bench, const ks_pass_result *found)
{
    probing *probed = &bench->probing;
    const ks_image *image = image_for(bench, found->resource.shape);
    if (!image)
        return;
    if (found->is_list && found->output && found->output->data != image->data)
        ks_image_convert(bench->display.context, found->output, image);
    probed->latest = image;
    probed->found = probe_for(found);
    snprintf(probed->name, sizeof probed->name, "%s", found->name);
}

void note_passes(void *user, const ks_graph *graph)
{
    workbench *bench = user;
    result *made = bench->filling;
    if (made->is_of_saving)
        return;
    made->pass_count =
        ks_graph_add_timings(graph, false, made->passes, made->pass_count, MAX_PASSES);
    if (bench->drawings)
        add_drawing(bench->drawings, graph);
    ks_pass_result results[MAX_PROBES];
    int count = ks_graph_results(graph, results, COUNT(results));
    const ks_pass_result *found = find_probed(&bench->job.probe, results, count);
    if (found)
        follow_probe(bench, found);
    /* The copy that the probe itself may have added is nothing to look at. */
    count -= found && found != &results[count - 1] &&
             is_probe_image(&bench->probing, results[count - 1].output);
    for (int i = 0; i < count; i++)
        list_probe(made, probe_for(&results[i]));
}

ks_status describe_probe(workbench *bench)
{
    const probing *probed = &bench->probing;
    result *made = bench->filling;
    made->device = bench->job.device;
    made->seconds = 0;
    for (int i = 0; i < made->pass_count; i++)
        made->seconds += made->passes[i].sum.seconds;
    made->probed = probed->found;
    if (!probed->latest)
        return KS_OK;

    layer *shown = &made->layers[PROBE_LAYER];
    ks_image image = *probed->latest;
    image.shape.meaning = (ks_meaning){image.shape.channels > 2 ? KS_YES : KS_NO, KS_NO};
    KS_TRY(fill_layer(&bench->display, shown, &image));
    describe_bands(shown, NULL);
    if (image.shape.channels <= 2)
        set_limits(shown, shown->bands[0].bulk);
    snprintf(shown->title, sizeof shown->title, "%.40s › %.40s", probed->found.pass, probed->name);
    return KS_OK;
}
