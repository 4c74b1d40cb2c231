/* Sums, products, extremes, their positions and medians, of all the elements of a window. */
#include "lang/values/number.h"

enum {
    LONGEST_RUN = 4096, /* a longer axis is cut up: for threads, and for the accuracy of a sum */
    RUN = 1024,
    SHORT_PRODUCT = 16, /* of two constant matrices, as in k' * k */
    LARGEST_MEDIAN = 256,
    LARGEST_NETWORK = 81, /* for a median; a larger one would take too long to compile */
};

/* A window over new indices, of which a long axis has two. */
typedef struct nest {
    int depth;
    ir_expr *loops[2 * IR_MAX_LOOPS];
    ir_expr *position[IR_MAX_LOOPS];
    ir_expr *inside; /* false in the padding of a last run, which repeats the last element */
    ir_number element;
} nest;

static nest open_nest(ir_unit *unit, const ir_window *window)
{
    nest opened = {.inside = ks_ir_integer(unit, 1)};
    ir_rewriter rewriter = {unit};
    for (int axis = 0; axis < window->rank; axis++) {
        ir_expr *extent = window->index[axis]->extent;
        ir_expr *place = NULL;
        if (ks_ir_is_constant(extent) && extent->value.integer > LONGEST_RUN) {
            ir_expr *runs = ks_ir_integer(unit, (extent->value.integer + RUN - 1) / RUN);
            ir_expr *run = opened.loops[opened.depth++] = ks_ir_index(unit, runs);
            ir_expr *step = opened.loops[opened.depth++] =
                ks_ir_index(unit, ks_ir_integer(unit, RUN));
            place = ks_ir_binary(unit, IR_ADD, ks_ir_with(unit, IR_MULTIPLY, run, RUN), step);
            opened.inside = ks_ir_binary(unit, IR_AND, opened.inside,
                                         ks_ir_binary(unit, IR_LESS, place, extent));
            place = ks_ir_binary(unit, IR_CLAMP, place, extent);
        } else {
            place = opened.loops[opened.depth++] = ks_ir_index(unit, extent);
        }
        opened.position[axis] = place;
        ks_ir_replace(&rewriter, window->index[axis], place);
    }
    opened.element = ks_number_rewrite(&rewriter, window->element);
    return opened;
}

static ir_number identity_for(ir_unit *unit, ir_op op, ir_number element)
{
    if (op == IR_ADD || op == IR_MULTIPLY)
        return ks_number_integer(unit, op == IR_MULTIPLY);
    element.real = ks_ir_identity(unit, op, element.real);
    return element;
}

typedef struct level {
    ir_unit *unit;
    ir_op op;
    int size;
    ir_number candidate[1 + IR_MAX_LOOPS]; /* the element, then what of its position is carried */
} level;

static void combine(void *user, ir_number totals[])
{
    const level *at = user;
    const ir_number element = at->candidate[0];
    for (int i = 1; i < at->size; i++) {
        const ir_number wins =
            ks_number_operator(at->unit, at->op == IR_MIN ? "<" : ">", element, totals[0]);
        totals[i] = ks_number_select(at->unit, wins.real, at->candidate[i], totals[i]);
    }
    totals[0] = ks_number_apply(at->unit, at->op, element, totals[0]);
}

/* Folds from the innermost loop out, with `rank` coordinates of the first extreme. */
static void fold_nest(ir_unit *unit, ir_op op, nest *loops, int rank, ir_expr *guard)
{
    for (int depth = loops->depth - 1; depth >= 0; depth--) {
        ir_expr *index = loops->loops[depth];
        level at = {unit, op, 1, {loops->element}};
        ir_number starts[1 + IR_MAX_LOOPS] = {identity_for(unit, op, loops->element)};
        int carried[1 + IR_MAX_LOOPS] = {0};
        for (int axis = 0; axis < rank; axis++) {
            if (!ks_ir_uses(loops->position[axis], index))
                continue;
            carried[at.size] = axis;
            starts[at.size] = ks_number_integer(unit, 0);
            at.candidate[at.size++] = ks_number(loops->position[axis]);
        }
        const ir_recurrence recurrence = ks_recur(unit, index, starts, at.size, combine, &at);
        const ir_number *results =
            ks_recurrence_results(unit, &recurrence, depth ? ks_ir_integer(unit, 1) : guard);
        loops->element = results[0];
        for (int i = 1; i < at.size; i++)
            loops->position[carried[i]] = results[i].real;
    }
}

/* In row-major order; NULL if there are more than `most`, or a number that is not fixed. */
static ir_number *elements_of(ir_unit *unit, const ir_window *window, int most, int *count)
{
    *count = 1;
    for (int axis = 0; axis < window->rank; axis++) {
        const ir_expr *extent = window->index[axis]->extent;
        if (!ks_ir_is_constant(extent) || extent->value.integer * *count > most)
            return NULL;
        *count *= (int)extent->value.integer;
    }
    ir_number *items = IR_NEW(unit, ir_number, *count);
    for (int i = 0; i < *count; i++) {
        ir_rewriter rewriter = {unit};
        for (int axis = window->rank - 1, rest = i; axis >= 0; axis--) {
            const int side = (int)window->index[axis]->extent->value.integer;
            ks_ir_replace(&rewriter, window->index[axis], ks_ir_integer(unit, rest % side));
            rest /= side;
        }
        items[i] = ks_number_rewrite(&rewriter, window->element);
    }
    return items;
}

ir_number ks_aggregate(ir_unit *unit, ir_op op, const ir_window *window)
{
    /* The sum of a kernel's weights is a constant, and can be an exact divisor. */
    const ir_expr *element = window->element.real;
    int count;
    const int most = element->reads_data                  ? 1
                     : element->free_count > window->rank ? SHORT_PRODUCT
                                                          : RUN;
    ir_number *items = elements_of(unit, window, most, &count);
    for (int i = 1; items && i < count; i++)
        items[0] = ks_number_apply(unit, op, items[i], items[0]);
    if (items)
        return items[0];

    nest loops = open_nest(unit, window);
    if (op == IR_ADD || op == IR_MULTIPLY)
        loops.element = ks_number_select(unit, loops.inside, loops.element,
                                         identity_for(unit, op, loops.element));
    fold_nest(unit, op, &loops, 0, window->guard);
    return loops.element;
}

void ks_aggregate_position(ir_unit *unit, ir_op op, const ir_window *window, ir_number position[])
{
    nest loops = open_nest(unit, window);
    fold_nest(unit, op, &loops, window->rank, window->guard);
    for (int axis = 0; axis < window->rank; axis++)
        position[axis] = ks_number(loops.position[axis]);
}

static void order_pair(ir_unit *unit, ir_number items[], int low, int high)
{
    const ir_number smaller = ks_number_apply(unit, IR_MIN, items[low], items[high]);
    items[high] = ks_number_apply(unit, IR_MAX, items[low], items[high]);
    items[low] = smaller;
}

/* Batcher's merge exchange, on `count` items that lie `step` apart. The comparisons that a median
 * does not need are never emitted. */
static void sort(ir_unit *unit, ir_number items[], int count, int step)
{
    for (int merged = 1; merged < count; merged *= 2)
        for (int gap = merged; gap >= 1; gap /= 2)
            for (int first = gap % merged; first + gap < count; first += 2 * gap)
                for (int i = first; i < first + gap && i + gap < count; i++)
                    if (i / (2 * merged) == (i + gap) / (2 * merged))
                        order_pair(unit, items, i * step, (i + gap) * step);
}

/* With its columns and then its rows sorted, a matrix has (r + 1)(c + 1) elements no greater than
 * that at (r, c), and as many no smaller in the opposite corner. That rules most of them out. */
static int keep_candidates(ir_number items[], int rows, int columns, int *smaller)
{
    const int majority = rows * columns / 2 + 1;
    int kept = 0;
    for (int i = 0; i < rows * columns; i++) {
        const int row = i / columns;
        const int column = i % columns;
        if ((rows - row) * (columns - column) > majority)
            ++*smaller;
        else if ((row + 1) * (column + 1) <= majority)
            items[kept++] = items[i];
    }
    return kept;
}

static ir_number halfway(ir_unit *unit, ir_number a, ir_number b)
{
    return ks_number_apply(unit, IR_DIVIDE, ks_number_apply(unit, IR_ADD, a, b),
                           ks_number_integer(unit, 2));
}

static ir_number median_by_counting(ir_unit *unit, const ir_window *window, int count)
{
    const ir_number upper = ks_order_statistic(unit, window, count, count / 2);
    return count % 2 ? upper
                     : halfway(unit, ks_order_statistic(unit, window, count, count / 2 - 1), upper);
}

static ir_number median(ir_unit *unit, const ir_window *window)
{
    int count;
    ir_number *items = elements_of(unit, window, LARGEST_MEDIAN, &count);
    if (!items)
        ks_unit_error(unit, "a median takes a fixed number of values, at most %d", LARGEST_MEDIAN);
    if (count > LARGEST_NETWORK)
        return median_by_counting(unit, window, count);
    const int columns =
        window->rank ? (int)window->index[window->rank - 1]->extent->value.integer : 1;
    const int rows = count / columns;
    for (int column = 0; column < columns; column++)
        sort(unit, items + column, rows, columns);
    for (int row = 0; row < rows; row++)
        sort(unit, items + row * columns, columns, 1);
    int smaller = 0;
    sort(unit, items, keep_candidates(items, rows, columns, &smaller), 1);
    const ir_number upper = items[count / 2 - smaller];
    return count % 2 ? upper : halfway(unit, items[count / 2 - 1 - smaller], upper);
}

ir_number *ks_sorted(ir_unit *unit, const ir_window *window, int *count)
{
    ir_number *items = elements_of(unit, window, LARGEST_MEDIAN, count);
    if (!items)
        ks_unit_error(unit, "sorting takes a fixed number of values, at most %d", LARGEST_MEDIAN);
    sort(unit, items, *count, 1);
    return items;
}

ir_number ks_statistic(ir_unit *unit, int kind, const ir_window *window)
{
    if (kind == IR_MEDIAN)
        return median(unit, window);
    ir_number total = ks_aggregate(unit, kind == IR_MEAN ? IR_ADD : (ir_op)kind, window);
    for (int axis = 0; kind == IR_MEAN && axis < window->rank; axis++)
        total = ks_number_apply(unit, IR_DIVIDE, total, ks_number(window->index[axis]->extent));
    return total;
}
