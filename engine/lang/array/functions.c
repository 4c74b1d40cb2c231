/* Finds a function by its name: in the file, among those that are built in, or in the library. */
#include "lang/array/array.h"

#include <math.h>
#include <strings.h>

enum {
    MAX_ARGUMENTS = 64
};

static const term *truth(scope *s, bool value)
{
    term *result = ks_term_scalar(s, ks_number_integer(s->unit, value));
    result->class = CLASS_LOGICAL;
    return result;
}

static const term *parameter(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    const int index =
        x[0]->kind == TERM_TEXT ? ks_find_parameter(s->lowering->info, x[0]->source->text) : -1;
    if (index < 0)
        ks_unit_error(s->unit, "expected Parameter('name', default, [minimum, maximum])");
    ks_class_compute_in(s, CLASS_DOUBLE);
    return ks_term_scalar(s, ks_lower_parameter(s->lowering, index));
}

static const term *class_of(scope *s, const term *const x[], int count, int unused)
{
    static const char *const others[] = {[TERM_TEXT] = "char",
                                         [TERM_CELL] = "cell",
                                         [TERM_FUNCTION] = "function_handle",
                                         [TERM_EMPTY] = "double"};
    (void)count;
    (void)unused;
    ks_class_require_decided(s, x[0]->class);
    return ks_term_text(s,
                        x[0]->kind == TERM_ARRAY ? ks_class_name(x[0]->class) : others[x[0]->kind]);
}

/* cast(A, 'class') and cast(A, 'like', B) */
static const term *cast(scope *s, const term *const x[], int count, int unused)
{
    const term *name = count == 3 ? class_of(s, x + 2, 1, unused) : x[1];
    term_class class;
    if (name->kind != TERM_TEXT || !ks_class_named(name->source->text, &class))
        ks_unit_error(s->unit, "expected a class, such as 'uint8'");
    return ks_array_elementwise(s, ks_class_name(class), x, 1);
}

static const term *same_text(scope *s, const term *const x[], int count, int ignores_case)
{
    (void)count;
    return truth(
        s, x[0]->kind == TERM_TEXT && x[1]->kind == TERM_TEXT &&
               (ignores_case ? strcasecmp : strcmp)(x[0]->source->text, x[1]->source->text) == 0);
}

/* Whether the subject of a `switch` is a case's value, or one of its cell's. */
static const term *matches(scope *s, const term *const x[], int count, int unused)
{
    if (x[1]->kind != TERM_CELL)
        return x[0]->kind == TERM_TEXT || x[1]->kind == TERM_TEXT
                   ? same_text(s, x, count, false)
                   : ks_array_elementwise(s, "==", x, 2);
    const term *any = truth(s, false);
    for (int i = 0; i < x[1]->items.count; i++) {
        const term *one = matches(s, (const term *[]){x[0], x[1]->items.items[i]}, 2, unused);
        any = ks_array_elementwise(s, "|", (const term *[]){any, one}, 2);
    }
    return any;
}

static const term *cell_item(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    const int number = ks_term_constant(s, x[1], "the number of an item");
    if (x[0]->kind != TERM_CELL || number > x[0]->items.count)
        ks_unit_error(s->unit, "expected a cell of at least %d item(s)", number);
    return x[0]->items.items[number - 1];
}

static const term *argument_count(scope *s, const term *const x[], int count, int of_results)
{
    (void)x;
    (void)count;
    return ks_term_scalar(s, ks_number_integer(s->unit, of_results ? s->results : s->arguments));
}

/* error('message'), where %s stands for a further text. A running program cannot fail. */
static const term *raise_error(scope *s, const term *const x[], int count, int unused)
{
    (void)unused;
    if (!ks_ir_is_constant(s->guard))
        ks_unit_error(s->unit, "error() may depend on sizes, classes and constants only");
    const char *message = x[0]->kind == TERM_TEXT ? x[0]->source->text : "error() was called";
    const char *gap = count > 1 && x[1]->kind == TERM_TEXT ? strstr(message, "%s") : NULL;
    if (gap)
        ks_unit_error(s->unit, "%.*s%s%s", (int)(gap - message), message, x[1]->source->text,
                      gap + 2);
    ks_unit_error(s->unit, "%s", message);
}

/* A value that decides a size or an option: the parameters in it are compiled in. */
static const term *fixed(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    if (x[0]->kind == TERM_ARRAY)
        ks_lower_fix_parameters(s->lowering, x[0]->element.real);
    return x[0];
}

/* Whether a size is sure to be 1. An image whose size is left open counts as a matrix. */
static const term *is_one(scope *s, const term *const x[], int count, int unused)
{
    (void)count;
    (void)unused;
    return truth(s, ks_ir_is(ks_term_number(s, x[0]).real, 1));
}

static const struct builtin {
    const char *name;
    int least, most;
    array_function *call;
    int variant;
} builtins[] = {
    {"Extract", 3, 3, ks_array_extract},
    {"MExtract", 5, 5, ks_array_extract, true},
    {"Map", 2, MAX_ARGUMENTS, ks_array_map},
    {"Star", 1, 1, ks_array_star},
    {"Size", 1, 1, ks_array_size},
    {"Scan", 3, 3, ks_array_fold, true},
    {"Reduction", 3, 3, ks_array_fold},
    {"Sum", 1, 1, ks_array_total, IR_ADD},
    {"Prod", 1, 1, ks_array_total, IR_MULTIPLY},
    {"Min", 1, 1, ks_array_total, IR_MIN},
    {"Max", 1, 1, ks_array_total, IR_MAX},
    {"Median", 1, 1, ks_array_total, IR_MEDIAN},
    {"Minpos", 1, 1, ks_array_position, IR_MIN},
    {"Maxpos", 1, 1, ks_array_position, IR_MAX},
    {"Parameter", 2, 3, parameter},
    {"size", 1, 2, ks_array_size, true},
    {"numel", 1, 1, ks_array_count},
    {"length", 1, 1, ks_array_count, true},
    {"sum", 1, 2, ks_array_reduce, IR_ADD},
    {"prod", 1, 2, ks_array_reduce, IR_MULTIPLY},
    {"mean", 1, 2, ks_array_reduce, IR_MEAN},
    {"median", 1, 2, ks_array_reduce, IR_MEDIAN},
    {"min", 1, 3, ks_array_reduce, IR_MIN},
    {"max", 1, 3, ks_array_reduce, IR_MAX},
    {"sort", 1, 3, ks_array_sort},
    {"cat", 2, MAX_ARGUMENTS, ks_array_cat},
    {"permute", 2, 2, ks_array_permute},
    {"reshape", 2, 4, ks_array_reshape},
    {"class", 1, 1, class_of},
    {"cast", 2, 3, cast},
    {"strcmp", 2, 2, same_text},
    {"strcmpi", 2, 2, same_text, true},
    {"nargin", 0, 0, argument_count},
    {"nargout", 0, 0, argument_count, true},
    {"error", 1, MAX_ARGUMENTS, raise_error},
    {"_fixed", 1, 1, fixed},
    {"_is_one", 1, 1, is_one},
    {"case", 2, 2, matches},
    {"{", 2, 2, cell_item},
};

/* Each of them fills an array of a given size. */
static const struct {
    const char *name;
    double value;
    term_class class;
} constants[] = {
    {"zeros", 0},
    {"ones", 1},
    {"false", 0, CLASS_LOGICAL},
    {"true", 1, CLASS_LOGICAL},
    {"Inf", INFINITY},
    {"inf", INFINITY},
    {"NaN", NAN},
    {"nan", NAN},
    {"pi", M_PI},
};

bool ks_array_is_of_paper(const char *name)
{
    return ks_word_in(name, "Extract MExtract Map Star Size Scan Reduction Sum Prod Min Max Median "
                            "Minpos Maxpos Type");
}

static const term *named_constant(scope *s, const char *name, const term *const x[], int count)
{
    ir_unit *unit = s->unit;
    if (!count && ks_word_in(name, "i j"))
        return ks_term_scalar(
            s, ks_number_complex(unit, ks_number_integer(unit, 0), ks_number_integer(unit, 1)));
    if (!count && ks_word_in(name, "eps"))
        return ks_term_scalar(s, ks_number_literal(unit, 0x1p-52, true));
    for (int i = 0; i < KS_COUNT(constants); i++) {
        if (strcmp(name, constants[i].name) != 0)
            continue;
        term *value = ks_term_scalar(s, ks_number_literal(unit, constants[i].value, false));
        value->class = constants[i].class;
        return ks_array_filled(s, value, x, count);
    }
    return NULL;
}

/* NULL if there is none of that name. */
static const term *call_builtin(scope *s, const char *name, const term *const x[], int count)
{
    const ir_function *function = ks_function_named(name);
    int expected = function ? function->arity : ks_word_in(name, "logical") ? 1 : -1;
    if (count == expected)
        return ks_array_elementwise(s, name, x, count);
    for (const struct builtin *row = builtins; row < builtins + KS_COUNT(builtins); row++) {
        if (strcmp(name, row->name) != 0)
            continue;
        if (count >= row->least && count <= row->most)
            return row->call(s, x, count, row->variant);
        expected = count < row->least ? row->least : row->most;
    }
    if (expected >= 0)
        ks_unit_error(s->unit, "expected %d argument(s) for %s, not %d", expected, name, count);
    return named_constant(s, name, x, count);
}

static _Noreturn void report_unknown(scope *s, const char *name, int count)
{
    unknown_name unknown = {name};
    for (int i = 0; i < s->bindings.count; i++)
        ks_offer_name(&unknown, ((const binding *)s->bindings.items[i])->name);
    for (int i = 0; s->is_entry && i < s->lowering->info->input_count; i++)
        ks_offer_name(&unknown, s->lowering->info->inputs[i]);
    const syntax *library = ks_array_library(s);
    for (int i = 0; i < library->items.count; i++)
        ks_offer_name(&unknown, ks_child(library, i)->text);
    for (int i = 0; i < KS_COUNT(builtins); i++)
        ks_offer_name(&unknown, builtins[i].name);
    for (int i = 0; i < KS_COUNT(constants); i++)
        ks_offer_name(&unknown, constants[i].name);
    ks_report_unknown(s->unit, &unknown, s->functions, count ? "function" : "variable or function");
}

/* [rows, columns] = size(A), of which the last takes all the remaining axes. */
static ir_list sizes_apart(scope *s, const term *array, int results)
{
    ir_list sizes = {0};
    for (int i = 0; i < ks_max(results, IR_AXES); i++) {
        const term *x[] = {array, ks_term_scalar(s, ks_number_integer(s->unit, i + 1))};
        const term *size = ks_array_size(s, x, 2, true);
        if (i < results)
            ks_list_add(s->unit, &sizes, (void *)size);
        else
            sizes.items[results - 1] = (void *)ks_array_elementwise(
                s, "*", (const term *[]){sizes.items[results - 1], size}, 2);
    }
    return sizes;
}

ir_list ks_array_call_named(scope *s, const char *name, const term *const x[], int count,
                            int results)
{
    const syntax *function = ks_find_function(s->functions, name);
    if (function && s->functions != s->program->library)
        return ks_array_call(s, function, x, count, results);
    if (results > 1 && count == 1 && ks_word_in(name, "size"))
        return sizes_apart(s, x[0], results);
    const term *first = function ? NULL : call_builtin(s, name, x, count);
    if (!first) {
        function = ks_find_function(ks_array_library(s), name);
        if (!function)
            report_unknown(s, name, count);
        return ks_array_call_library(s, function, x, count, results);
    }
    ir_list given = {0};
    ks_list_add(s->unit, &given, (void *)first);
    if (results == 2 && count != 2 && ks_word_in(name, "min max"))
        ks_list_add(
            s->unit, &given,
            (void *)ks_array_reduce_to_index(s, x, count, name[1] == 'i' ? IR_MIN : IR_MAX));
    if (given.count < results)
        ks_unit_error(s->unit, "expected a function with %d outputs", results);
    return given;
}
