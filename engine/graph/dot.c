/* A planned graph in Graphviz's language: passes are boxes, resources are rounded. */
#include "graph/graph.h"

static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        if (*text == '&')
            fputs("&amp;", stream);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
}

static void write_resource(const ks_graph *graph, int id, FILE *stream)
{
    static const char *const colours[] = {
        [KS_TRANSIENT] = "white", [KS_INPUT] = "palegreen",  [KS_OUTPUT] = "lightskyblue",
        [KS_TABLE] = "gainsboro", [KS_HISTORY] = "moccasin",
    };
    const ks_node *node = &graph->nodes[id];
    fprintf(stream, "  r%d [style=\"rounded,filled\", fillcolor=%s, label=\"", id,
            colours[node->role]);
    write_escaped(stream, node->name);
    fprintf(stream, "\\n%s\"];\n", ks_shape_describe(node->shape).text);
    if (node->role == KS_HISTORY)
        fprintf(stream, "  r%d -> r%d [style=dashed, constraint=false];\n", node->source, id);
}

static void write_pass(const ks_graph *graph, int index, FILE *stream)
{
    const ks_stage *stage = &graph->stages[index];
    fprintf(stream, "  p%d [style=\"filled,bold\", fillcolor=lightyellow, label=\"", index);
    write_escaped(stream, ks_stage_label(stage));
    if (graph->executor == &ks_gl_executor)
        fprintf(stream, "\\n%d step%s", stage->step_count, stage->step_count == 1 ? "" : "s");
    fputs("\"];\n", stream);
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        if (stage->pass.inputs[i].id)
            fprintf(stream, "  r%d -> p%d;\n", stage->pass.inputs[i].id, index);
        if (stage->pass.outputs[i].id)
            fprintf(stream, "  p%d -> r%d;\n", index, stage->pass.outputs[i].id);
    }
}

void ks_graph_write_dot(const ks_graph *graph, FILE *stream)
{
    fprintf(stream, "digraph kasane {\n  label=\"on %s\";\n",
            graph->executor == &ks_gl_executor ? "OpenGL" : "the CPU");
    fputs("  node [shape=box, fontname=\"sans-serif\", fontsize=10];\n", stream);
    for (int id = 1; id < graph->node_count; id++)
        if (graph->nodes[id].needed)
            write_resource(graph, id, stream);
    for (int i = 0; i < graph->stage_count; i++)
        if (graph->stages[i].needed)
            write_pass(graph, i, stream);
    fputs("}\n", stream);
}
