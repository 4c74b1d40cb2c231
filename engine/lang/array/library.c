/* The functions of MATLAB that are written in the language itself, in library/. They always follow
 * MATLAB's classes, and may use the paper's functions. Names that start with _ are their helpers.
 */
#include "lang/array/array.h"

const syntax *ks_array_library(scope *s)
{
    static const char text[] = {
#include "lang_library.inc"
        0};
    if (!s->program->library)
        s->program->library = ks_array_parse(s->unit, text);
    return s->program->library;
}

/* Errors and stages belong to the line that calls the library. */
static void move_to(syntax *node, int position)
{
    node->position = position;
    for (int i = 0; i < node->items.count; i++)
        move_to(node->items.items[i], position);
}

ir_list ks_array_call_library(scope *s, const syntax *function, const term *const x[], int count,
                              int results)
{
    move_to((syntax *)function, s->unit->position);
    scope inside = *s;
    inside.functions = s->program->library;
    inside.is_plain = true;
    const ir_list given = ks_array_call(&inside, function, x, count, results);
    ks_class_compute_in(&inside, CLASS_DOUBLE);
    return given;
}
