// Grids of cells and their nodes: see cpu_ref/flow/flow.h. An invocation has one cell.

uniform ivec3 grid; // columns, rows, and the pitch

#define PAD 16
#define MARGIN 8
#define BLOCK 4
#define TINY 1e-12

#define BREAK 3.0

#define NODE_PLANES 11
#define NODE_UNCERTAINTY 11
#define NODE_BEND 12
#define NODE_EVIDENCE 14
#define NODE_ENCLOSED 12
#define NODE_ROLE 13
#define NODE_CONFIDENCE 14
#define NODE_JUDGED_PLANES 15

#define EMPTY 0.0
#define BYSTANDER 1.0
#define WITNESS 2.0

#define SIDE_SPAN 5
#define OWN_SIDE 13

#define CELL_H 0
#define CELL_B 3
#define CELL_ERROR 5
#define CELL_ENERGY 6
#define CELL_COUNT 7
#define CELL_J 8
#define CELL_SLOPE 11
#define CELL_PLANES (IS_LAST == 1 ? 12 : 8)

#define REFERENCE_PLANES (3 * CELL * CELL)

// Where a cell's first plane is. The others follow a pitch apart.
int index_of(ivec2 cell, int planes)
{
    return cell.y * planes * grid.z + PAD + cell.x;
}

#define plane1(name, at, plane) name[(at) + (plane) * grid.z]
#define plane2(name, at, plane) vec2(plane1(name, at, plane), plane1(name, at, (plane) + 1))
#define plane3(name, at, plane) vec3(plane2(name, at, plane), plane1(name, at, (plane) + 2))
#define store2(name, at, plane, value) \
    plane1(name, at, plane) = (value).x, plane1(name, at, (plane) + 1) = (value).y
#define store3(name, at, plane, value) \
    store2(name, at, plane, value), plane1(name, at, (plane) + 2) = (value).z

struct Node {
    vec2 shift;
    mat2 slope; // its columns are the derivatives by x and by y
    float quality, misfit, gain, unique, shrink;
};

#define NO_NODE Node(vec2(0.0), mat2(0.0), 0.0, 0.0, 0.0, 0.0, 0.0)

#define read_node(name, at, pitch)                                                       \
    Node(vec2(name[at], name[(at) + (pitch)]),                                           \
         mat2(name[(at) + 2 * (pitch)], name[(at) + 4 * (pitch)], name[(at) + 3 * (pitch)], \
              name[(at) + 5 * (pitch)]),                                                 \
         name[(at) + 6 * (pitch)], name[(at) + 7 * (pitch)], name[(at) + 8 * (pitch)],   \
         name[(at) + 9 * (pitch)], name[(at) + 10 * (pitch)])

#define store_node(name, at, node)                                  \
    store2(name, at, 0, node.shift),                                \
    store2(name, at, 2, vec2(node.slope[0].x, node.slope[1].x)),    \
    store2(name, at, 4, vec2(node.slope[0].y, node.slope[1].y)),    \
    store2(name, at, 6, vec2(node.quality, node.misfit)),           \
    store3(name, at, 8, vec3(node.gain, node.unique, node.shrink))

#ifdef nodes_BOUND
INPUT_BUFFER(float, nodes);

#ifndef PLANES_OF_NODES
#define PLANES_OF_NODES NODE_PLANES
#endif

// The motion that the node `offset` from this cell proposes for it.
Node proposed(ivec2 cell, ivec2 offset)
{
    if (!inside(cell + offset, grid.xy))
        return NO_NODE;
    int at = index_of(cell + offset, PLANES_OF_NODES);
    Node node = read_node(nodes, at, grid.z);
    node.shift -= node.slope * vec2(offset * CELL);
    return node;
}

float node_plane(ivec2 cell, int plane)
{
    return inside(cell, grid.xy) ? plane1(nodes, index_of(cell, PLANES_OF_NODES), plane) : 0.0;
}
#endif

float squared(vec2 vector)
{
    return dot(vector, vector);
}

bool agree(Node a, Node b, float apart)
{
    return length(a.shift - b.shift) < 1.0 + 0.05 * apart;
}

float confidence_of(float margin)
{
    return margin * margin / (1.0 + margin * margin);
}
