/* Least squares on a graph of offsets. Its normal matrix is the graph's Laplacian, so conjugate
 * gradients need one sweep over the links for each step, and solve x and y together. They start
 * from a spanning tree, which leaves them only the disagreement around loops to spread. */
#include "ops/stitch/alignment.h"

#include <math.h>

#define SETTLED 1e-7 /* pixels: the RMS move that the links still ask of a node */

typedef struct node {
    ks_offset place; /* from the parent while the trees grow, then from the root */
    int parent, members;
    double weight; /* of all its links */
    ks_offset residual, direction, response;
    ks_offset recentring;
} node;

/* Hangs the node from its root. Small trees join large ones, so the recursion is shallow. */
static int find_root(node nodes[], int index)
{
    node *child = &nodes[index];
    if (child->parent == index)
        return index;
    const int root = find_root(nodes, child->parent);
    child->place += nodes[child->parent].place;
    child->parent = root;
    return root;
}

static void grow_trees(node nodes[], int count, const ks_link links[], int link_count)
{
    for (int i = 0; i < count; i++)
        nodes[i] = (node){.parent = i, .members = 1};
    for (const ks_link *link = links; link < links + link_count; link++) {
        const int first = find_root(nodes, link->first);
        const int second = find_root(nodes, link->second);
        if (first == second)
            continue;
        const ks_offset apart = nodes[link->first].place + link->offset - nodes[link->second].place;
        const bool forward = nodes[first].members >= nodes[second].members;
        node *joining = &nodes[forward ? second : first];
        joining->parent = forward ? first : second;
        joining->place = forward ? apart : -apart;
        nodes[joining->parent].members += joining->members;
    }
    for (int i = 0; i < count; i++)
        find_root(nodes, i);
}

static double dot(ks_offset a, ks_offset b)
{
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

static ks_offset preconditioned(const node *at)
{
    return at->weight > 0 ? at->residual / at->weight : 0;
}

/* Applies the Laplacian to the direction, and returns the curvature along it. */
static double respond(node nodes[], const ks_link links[], int link_count)
{
    double curvature = 0;
    for (const ks_link *link = links; link < links + link_count; link++) {
        const ks_offset stretch = nodes[link->second].direction - nodes[link->first].direction;
        nodes[link->second].response += link->weight * stretch;
        nodes[link->first].response -= link->weight * stretch;
        curvature += link->weight * dot(stretch, stretch);
    }
    return curvature;
}

static void relax(node nodes[], int count, const ks_link links[], int link_count)
{
    double total_weight = 0;
    for (const ks_link *link = links; link < links + link_count; link++) {
        node *first = &nodes[link->first];
        node *second = &nodes[link->second];
        const ks_offset pull = link->weight * (link->offset - (second->place - first->place));
        second->residual += pull;
        first->residual -= pull;
        second->weight += link->weight;
        first->weight += link->weight;
        total_weight += link->weight;
    }
    double previous = INFINITY;
    for (int steps = 0; steps < 4 * count; steps++) {
        double error = 0;
        for (const node *at = nodes; at < nodes + count; at++)
            error += dot(at->residual, preconditioned(at));
        if (error <= SETTLED * SETTLED * total_weight)
            break;
        for (node *at = nodes; at < nodes + count; at++) {
            at->direction = preconditioned(at) + error / previous * at->direction;
            at->response = 0;
        }
        const double length = error / respond(nodes, links, link_count);
        for (node *at = nodes; at < nodes + count; at++) {
            at->place += length * at->direction;
            at->residual -= length * at->response;
        }
        previous = error;
    }
}

ks_status ks_solve_links(ks_context *context, const ks_link links[], int link_count, int count,
                         ks_offset places[], int groups[])
{
    node *nodes = ks_alloc(context, count, sizeof *nodes);
    if (!nodes)
        return KS_ERROR_MEMORY;
    grow_trees(nodes, count, links, link_count);
    relax(nodes, count, links, link_count);
    for (int i = 0; i < count; i++) {
        node *root = &nodes[nodes[i].parent];
        root->recentring += (places[i] - nodes[i].place) / root->members;
    }
    for (int i = 0; i < count; i++) {
        groups[i] = nodes[i].parent;
        places[i] = nodes[i].place + nodes[groups[i]].recentring;
    }
    ks_free(nodes);
    return KS_OK;
}
