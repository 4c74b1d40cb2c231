/* The list of a graph's passes, and the probe that shows what one of them wrote. */
#include "viewer/compute/workbench.h"

#include <kasane/inspect.h>

#include <string.h>

static probe probe_for(const ks_pass_result *written)
{
    probe made = {.resource = written->resource.id};
    snprintf(made.pass, sizeof made.pass, "%s", written->pass);
    return made;
}

static int layer_showing(const workbench *bench, int resource)
{
    int index = MAX_LAYERS - 1;
    while (index != NO_LAYER && bench->bindings[index].shown.id != resource)
        index--;
    return index;
}

/* Other settings number the resources differently: then the pass's last result serves. */
ks_status bind_probe(workbench *bench)
{
    const probe *wanted = &bench->job.probe;
    ks_pass_result results[MAX_PROBES];
    const int count = ks_graph_results(bench->graph, results, COUNT(results));
    const ks_pass_result *found = NULL;
    for (int i = 0; i < count && !(found && found->resource.id == wanted->resource); i++)
        if (strcmp(probe_for(&results[i]).pass, wanted->pass) == 0)
            found = &results[i];
    bench->probed = found ? probe_for(found) : (probe){0};
    if (!found)
        return KS_OK;
    snprintf(bench->probed_name, sizeof bench->probed_name, "%s", found->name);
    if (layer_showing(bench, found->resource.id) != NO_LAYER)
        return KS_OK;
    bench->bindings[PROBE_LAYER].on_host = found->is_list;
    return bind_layer(bench, PROBE_LAYER, found->resource);
}

static ks_status describe_probe(workbench *bench)
{
    layer *layers = bench->filling->layers;
    layer *shown = &layers[PROBE_LAYER];
    const int owner = layer_showing(bench, bench->probed.resource);
    if (owner != PROBE_LAYER) {
        ks_image copy;
        ks_status status =
            read_layer(&bench->call, &layers[owner], layers[owner].shape.type, &copy);
        if (status == KS_OK)
            status = upload_layer(&bench->call, shown, &copy);
        ks_image_destroy(&copy);
        KS_TRY(status);
    }
    snprintf(shown->title, sizeof shown->title, "%.40s › %.40s", bench->probed.pass,
             bench->probed_name);
    KS_TRY(fit_scale(&bench->call, shown, shown->shape.channels > 2));
    shown->opaque = 0;
    return KS_OK;
}

ks_status describe_passes(workbench *bench)
{
    result *made = bench->filling;
    made->device = ks_graph_device(bench->graph);
    made->pass_count = ks_graph_add_timings(bench->graph, false, made->passes, 0, MAX_PASSES);
    made->seconds = 0;
    for (int i = 0; i < made->pass_count; i++)
        made->seconds += made->passes[i].sum.seconds;

    /* The copy that the probe itself may have added is nothing to look at. */
    const binding *own = &bench->bindings[PROBE_LAYER];
    ks_pass_result results[MAX_PROBES];
    made->probe_count = ks_graph_results(bench->graph, results, COUNT(results));
    made->probe_count -= own->output.id != own->shown.id;
    for (int i = 0; i < made->probe_count; i++)
        made->probes[i] = probe_for(&results[i]);
    made->probed = bench->probed;
    return *made->probed.pass ? describe_probe(bench) : KS_OK;
}
