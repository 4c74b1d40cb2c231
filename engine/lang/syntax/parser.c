#include "lang/syntax/syntax.h"

enum {
    LONGEST_CHAIN = 1000, /* of operators in one expression, which deepen its tree */
    MAX_FUNCTIONS = 500,
};

bool ks_token_is(const token *candidate, const char *text)
{
    return candidate->kind != TOKEN_STRING && strcmp(candidate->text, text) == 0;
}

bool ks_accept(parser *p, const char *text)
{
    const bool found = ks_token_is(p->next, text);
    p->next += found;
    return found;
}

void ks_expected(parser *p, const char *what)
{
    const token *found = p->next;
    /* What is missing from the end of a line is shown there, not on the next. */
    const bool at_last = found->after_newline && (found->kind == TOKEN_END || *what == '\'') &&
                         found->position && p->depth;
    p->unit->position = at_last ? found[-1].end : found->position;
    if (found->kind == TOKEN_END)
        ks_unit_error(p->unit, "expected %s, but the file ends", what);
    ks_unit_error(p->unit, "expected %s before '%s'", what, found->text);
}

void ks_expect(parser *p, const char *text)
{
    if (!ks_accept(p, text))
        ks_expected(p, ks_unit_format(p->unit, "'%s'", text));
}

syntax *ks_syntax(parser *p, syntax_kind kind)
{
    syntax *node = IR_NEW(p->unit, syntax, 1);
    *node = (syntax){kind, p->next->position};
    return node;
}

syntax *ks_take(parser *p, syntax_kind kind)
{
    syntax *node = ks_syntax(p, kind);
    node->text = p->next++->text;
    return node;
}

syntax *ks_take_name(parser *p, const char *what)
{
    if (p->next->kind != TOKEN_NAME)
        ks_expected(p, what);
    return ks_take(p, SYNTAX_NAME);
}

syntax *ks_adopt(parser *p, syntax *parent, syntax *child)
{
    ks_list_add(p->unit, &parent->items, child);
    parent->height = ks_max(parent->height, child->height + 1);
    p->unit->position = parent->position;
    if (parent->height > LONGEST_CHAIN)
        ks_unit_error(p->unit, "an expression may chain at most %d operators", LONGEST_CHAIN);
    return parent;
}

void ks_nest(parser *p)
{
    p->unit->position = p->next->position;
    if (++p->depth > IR_MAX_NESTING)
        ks_unit_error(p->unit, "brackets and blocks may nest at most %d deep", IR_MAX_NESTING);
}

/* In a matrix, [a - b] has one element and [a -b] two. */
bool ks_expression_continues(const parser *p)
{
    const token *next = p->next;
    if (next->kind != TOKEN_SYMBOL || (p->separators != NO_SEPARATORS && next->after_newline))
        return false;
    if (p->separators != SPACES || !next->after_space)
        return true;
    return ks_word_in(next->text, "+ -") ? next[1].after_space : !ks_token_is(next, "(");
}

syntax *ks_parse_name(parser *p)
{
    return ks_take_name(p, "a name");
}

/* prefixed = {"-" | "+" | "~" | "!"} operand */
syntax *ks_parse_prefixed(parser *p, syntax *(*operand)(parser *))
{
    if (p->next->kind != TOKEN_SYMBOL || !ks_word_in(p->next->text, "- + ~ !"))
        return operand(p);
    ks_nest(p);
    syntax *node = ks_take(p, SYNTAX_OPERATOR);
    ks_adopt(p, node, ks_parse_prefixed(p, operand));
    p->depth--;
    return node;
}

/* binary = operand {operator operand}, by precedence, from the left */
syntax *ks_parse_binary(parser *p, int level)
{
    const char *operators = p->dialect->binaries[level];
    if (!operators)
        return p->dialect->operand(p);
    syntax *left = ks_parse_binary(p, level + 1);
    while (ks_expression_continues(p) && ks_word_in(p->next->text, operators)) {
        left = ks_adopt(p, ks_take(p, SYNTAX_OPERATOR), left);
        ks_adopt(p, left, ks_parse_binary(p, level + 1));
    }
    return left;
}

syntax *ks_parse_list(parser *p, syntax *list, syntax *(*item)(parser *), const char *closer)
{
    const separators outside = p->separators;
    p->separators = NO_SEPARATORS;
    for (bool first = true; !ks_accept(p, closer); first = false) {
        if (!first && !ks_accept(p, ","))
            ks_expected(p, ks_unit_format(p->unit, "',' or '%s'", closer));
        ks_adopt(p, list, item(p));
    }
    p->separators = outside;
    return list;
}

double ks_syntax_constant(ir_unit *unit, const syntax *node, bool *integer)
{
    unit->position = node->position;
    if (node->kind == SYNTAX_OPERATOR && node->items.count == 1 && ks_word_in(node->text, "+ -"))
        return (ks_named(node, "-") ? -1 : 1) *
               ks_syntax_constant(unit, ks_child(node, 0), integer);
    double value;
    if (node->kind != SYNTAX_NUMBER || !ks_number_constant(ks_syntax_number(unit, node), &value))
        ks_unit_error(unit, "expected a plain number");
    *integer &= !ks_syntax_number(unit, node).fractional;
    return value;
}

const syntax *ks_find_function(const syntax *functions, const char *name)
{
    for (int i = 0; i < functions->items.count; i++)
        if (ks_named(ks_child(functions, i), name))
            return ks_child(functions, i);
    return NULL;
}

void ks_add_function(parser *p, syntax *functions, syntax *function)
{
    p->unit->position = function->position;
    if (ks_find_function(functions, function->text))
        ks_unit_error(p->unit, "the function '%s' is defined twice", function->text);
    if (functions->items.count == MAX_FUNCTIONS)
        ks_unit_error(p->unit, "a program may have at most %d functions", MAX_FUNCTIONS);
    if (ks_child(function, 1)->items.count > KS_PROGRAM_MAX_PORTS)
        ks_unit_error(p->unit, "a function may have at most %d outputs", KS_PROGRAM_MAX_PORTS);
    ks_adopt(p, functions, function);
}
