/* Makes a mode of each operation, and of each file in modes/ that names some other command. */
#include "viewer/mode.h"
#include "viewer/options.h"

#include <ctype.h>
#include <string.h>

#define ENTRY(name) extern const mode name##_mode;
#include "modes.inc"
#undef ENTRY

static const struct {
    const char *name;
    const mode *given;
} extras[] = {
#define ENTRY(name) {#name, &name##_mode},
#include "modes.inc"
};

mode modes[MAX_MODES];
int mode_count;

int find_mode(const char *name)
{
    int index = mode_count - 1;
    while (index >= 0 && strcmp(modes[index].name, name) != 0)
        index--;
    return index;
}

static pane output_pane(const ks_operation *operation, int port)
{
    return (pane){operation->outputs[port].kind == KS_OUTPUT_MAP ? COLOUR_MAP : PICTURE,
                  FIRST_OUTPUT + port};
}

/* The input that a result with its values is made from. */
static int source_layer(const ks_operation *operation)
{
    int port = 0;
    while (operation->inputs[port].kind == KS_INPUT_SURVEYED && operation->inputs[port + 1].name)
        port++;
    return FIRST_INPUT + port;
}

/* The inputs beside the first output; that output against the input, or alone; and each other. */
static void derive_views(mode *derived)
{
    const ks_operation *operation = derived->operation;
    const ks_output_kind kind = operation->outputs[0].kind;
    const int source = source_layer(operation);
    view *next = derived->views;
    pane *panes = next->panes;
    for (int port = 0; port < MAX_PANES - 1 && operation->inputs[port].name; port++)
        if (!operation->inputs[port].optional)
            *panes++ = (pane){PICTURE, FIRST_INPUT + port};
    *panes = output_pane(operation, 0);
    next++->name = "compare";
    if (kind == KS_OUTPUT_FILTERED || kind == KS_OUTPUT_RESAMPLED)
        *next++ = (view){"blink", {{BLINK, source, FIRST_OUTPUT}}};
    if (kind == KS_OUTPUT_FILTERED)
        *next++ = (view){"removed",
                         {output_pane(operation, 0),
                          {DIFFERENCE, source, FIRST_OUTPUT, "Removed", .reach = 0.25f}}};
    for (int port = 0; port < KS_MAX_OPERANDS && operation->outputs[port].name; port++) {
        if (next < derived->views + MAX_VIEWS)
            *next++ = (view){operation->outputs[port].name, {output_pane(operation, port)}};
        derived->on_demand |= port > 0 ? LAYER_BIT(FIRST_OUTPUT + port) : 0;
    }
}

static void derive_texts(mode *derived)
{
    const char *output = derived->operation ? derived->operation->outputs[0].name : "result";
    snprintf(derived->texts.title, NAME_SIZE, "%c%s", toupper(*derived->name), derived->name + 1);
    snprintf(derived->texts.output, NAME_SIZE, "%s.tif", output);
    snprintf(derived->texts.video, NAME_SIZE, "%s.y4m", output);
    derived->title = derived->title ? derived->title : derived->texts.title;
    derived->usual_output = derived->usual_output ? derived->usual_output : derived->texts.output;
    derived->usual_video = derived->usual_video ? derived->usual_video : derived->texts.video;
}

/* Without operands it shows the samples, and it need not write. */
static void derive_words(mode *derived)
{
    command *words = &derived->command;
    *words = *derived->original;
    snprintf(derived->texts.command, NAME_SIZE, "view %s", derived->name);
    snprintf(derived->texts.operands, sizeof derived->texts.operands, "[%s]", words->operands);
    words->name = derived->texts.command;
    words->operands = derived->texts.operands;
    words->least_operands = 0;
    words->output = OUTPUT_OPTIONAL;
    while (words->tables[derived->table_count])
        derived->table_count++;
    words->tables[derived->table_count] = &window_option_table;
    words->tables[derived->table_count + 1] = &display_option_table;
}

static void add_mode(const char *name)
{
    if (find_mode(name) >= 0 || mode_count == MAX_MODES)
        return;
    mode *added = &modes[mode_count++];
    for (int i = 0; i < COUNT(extras); i++)
        if (strcmp(extras[i].name, name) == 0)
            *added = *extras[i].given;
    added->name = name;
    added->original = find_command(name);
    const ks_operation *operation = added->operation = ks_find_operation(name);
    derive_texts(added);
    derive_words(added);
    if (operation && !added->views[0].name)
        derive_views(added);
    if (operation && !added->controls[0])
        memcpy(added->controls, operation->options, sizeof added->controls);
    if (!added->samples[0]) {
        added->samples[0] = "coffee.png";
        added->samples[1] = added->original->least_operands > 1 ? "coffee_turned.png" : NULL;
    }
}

void list_modes(void)
{
    add_mode(IMAGE_MODE);
    for (const ks_operation *const *each = ks_operations; *each; each++)
        if (!(*each)->auxiliary)
            add_mode((*each)->name);
    for (int i = 0; i < COUNT(extras); i++)
        add_mode(extras[i].name);
}

layer_set layers_for(const mode *shown, int view_index)
{
    layer_set wanted = 0;
    for (int i = 0; i < MAX_VIEWS; i++) {
        const pane *panes = shown->views[i].panes;
        for (const pane *each = panes; each < panes + COUNT(shown->views[i].panes); each++)
            wanted |= (LAYER_BIT(each->layer) | LAYER_BIT(each->second)) &
                      (i == view_index ? ~(layer_set)0 : ~shown->on_demand);
    }
    return wanted;
}
