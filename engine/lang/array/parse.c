/* The grammar of the array language: the part of MATLAB's that loop-free functions need. */
#include "lang/array/array.h"

#include <math.h>

static syntax *block(parser *p);

static syntax *expression(parser *p)
{
    ks_nest(p);
    syntax *node = ks_parse_binary(p, 0);
    p->depth--;
    return node;
}

/* argument = ":" | expression */
static syntax *argument(parser *p)
{
    return ks_token_is(p->next, ":") ? ks_take(p, SYNTAX_STRING) : expression(p);
}

/* matrix = "[" row {(";" | newline) row} "]", where row = expression {[","] expression} */
static syntax *matrix(parser *p)
{
    syntax *node = ks_take(p, SYNTAX_MATRIX);
    const separators outside = p->separators;
    p->separators = SPACES;
    while (!ks_accept(p, "]")) {
        if (ks_accept(p, ";"))
            continue;
        syntax *row = ks_syntax(p, SYNTAX_LIST);
        do {
            if (p->next->kind == TOKEN_END || ks_word_in(p->next->text, ") } ="))
                ks_expected(p, "']'");
            ks_adopt(p, row, expression(p));
            ks_accept(p, ",");
        } while (!p->next->after_newline && !ks_token_is(p->next, ";") &&
                 !ks_token_is(p->next, "]"));
        ks_adopt(p, node, row);
    }
    p->separators = outside;
    return node;
}

/* handle = "@" name | "@" "(" names ")" expression */
static syntax *handle(parser *p)
{
    syntax *node = ks_take(p, SYNTAX_HANDLE);
    node->text = NULL;
    if (!ks_accept(p, "(")) {
        node->text = ks_take_name(p, "the name of a function")->text;
        return node;
    }
    ks_adopt(p, node, ks_parse_list(p, ks_syntax(p, SYNTAX_LIST), ks_parse_name, ")"));
    return ks_adopt(p, node, expression(p));
}

/* primary = number | string | matrix | handle | "{" expressions "}" | "(" expression ")"
 *         | name ["(" arguments ")"] */
static syntax *primary(parser *p)
{
    if (p->next->kind == TOKEN_NUMBER || p->next->kind == TOKEN_STRING)
        return ks_take(p, p->next->kind == TOKEN_NUMBER ? SYNTAX_NUMBER : SYNTAX_STRING);
    if (ks_token_is(p->next, "["))
        return matrix(p);
    if (ks_token_is(p->next, "@"))
        return handle(p);
    if (ks_token_is(p->next, "{"))
        return ks_parse_list(p, ks_take(p, SYNTAX_LIST), expression, "}");
    const separators outside = p->separators;
    if (ks_accept(p, "(")) {
        p->separators = NO_SEPARATORS;
        syntax *inner = expression(p);
        p->separators = outside;
        ks_expect(p, ")");
        return inner;
    }
    if (outside == NEWLINES && ks_word_in(p->next->text, "end if else elseif for function"))
        ks_expected(p, "a value");
    syntax *node = ks_take_name(p, "a value");
    if (!ks_expression_continues(p) || !ks_accept(p, "("))
        return node;
    node->kind = SYNTAX_CALL;
    return ks_parse_list(p, node, argument, ")");
}

/* power = primary {"'" | ".'" | ("^" | ".^") {sign} primary} */
static syntax *power(parser *p)
{
    syntax *node = primary(p);
    while (ks_expression_continues(p) && ks_word_in(p->next->text, "' .' ^ .^")) {
        node = ks_adopt(p, ks_take(p, SYNTAX_OPERATOR), node);
        if (ks_word_in(node->text, "^ .^"))
            ks_adopt(p, node, ks_parse_prefixed(p, primary));
    }
    return node;
}

/* unary = {"-" | "+" | "~" | "!"} power */
static syntax *unary(parser *p)
{
    return ks_parse_prefixed(p, power);
}

static void close_block(parser *p, const char *octave_spelling)
{
    if (!ks_accept(p, octave_spelling))
        ks_expect(p, "end");
}

/* condition = ("if" | "elseif") expression block (condition | ["else" block] "end") */
static syntax *condition(parser *p)
{
    ks_nest(p);
    syntax *node = ks_take(p, SYNTAX_IF);
    ks_adopt(p, node, expression(p));
    ks_adopt(p, node, block(p));
    if (ks_token_is(p->next, "elseif")) {
        ks_adopt(p, node, condition(p));
    } else {
        ks_adopt(p, node, ks_accept(p, "else") ? block(p) : ks_syntax(p, SYNTAX_LIST));
        close_block(p, "endif");
    }
    p->depth--;
    return node;
}

/* loop = "for" name "=" expression block "end" */
static syntax *loop(parser *p)
{
    syntax *node = ks_take(p, SYNTAX_LOOP);
    ks_adopt(p, node, ks_parse_name(p));
    ks_expect(p, "=");
    ks_adopt(p, node, expression(p));
    ks_adopt(p, node, block(p));
    close_block(p, "endfor");
    return node;
}

/* targets = name | "[" name {[","] name} "]" */
static syntax *targets(parser *p)
{
    syntax *list = ks_syntax(p, SYNTAX_LIST);
    if (!ks_accept(p, "["))
        return ks_adopt(p, list, ks_parse_name(p));
    do {
        ks_adopt(p, list, ks_parse_name(p));
        ks_accept(p, ",");
    } while (!ks_accept(p, "]"));
    return list;
}

/* statement = condition | loop | targets "=" expression | "Type" "(" ... ")" */
static syntax *statement(parser *p)
{
    if (ks_token_is(p->next, "if"))
        return condition(p);
    if (ks_token_is(p->next, "for"))
        return loop(p);
    if (ks_word_in(p->next->text, "while switch return break continue"))
        ks_expected(p, "an assignment, if or for, which are all the statements there are,");
    syntax *node = NULL;
    if (ks_token_is(p->next, "Type") && ks_token_is(p->next + 1, "(")) {
        node = primary(p);
    } else {
        syntax *names = targets(p);
        if (ks_token_is(p->next, "("))
            ks_expected(p, "'=', since a variable is assigned as a whole,");
        node = ks_syntax(p, SYNTAX_ASSIGN);
        ks_expect(p, "=");
        ks_adopt(p, ks_adopt(p, node, names), expression(p));
    }
    if (!p->next->after_newline && p->next->kind != TOKEN_END &&
        !ks_word_in(p->next->text, "; , end"))
        ks_expected(p, "';' or the end of the line");
    return node;
}

/* block = {statement | ";" | ","} */
static syntax *block(parser *p)
{
    ks_nest(p);
    syntax *node = ks_syntax(p, SYNTAX_LIST);
    while (p->next->kind != TOKEN_END &&
           !ks_word_in(p->next->text, "end endif endfor endfunction else elseif function"))
        if (!ks_accept(p, ";") && !ks_accept(p, ","))
            ks_adopt(p, node, statement(p));
    p->depth--;
    return node;
}

/* function = "function" targets "=" name ["(" names ")"] block ["end"] */
static syntax *function(parser *p)
{
    ks_expect(p, "function");
    syntax *outputs = targets(p);
    ks_expect(p, "=");
    syntax *node = ks_take_name(p, "the function's name");
    node->kind = SYNTAX_FUNCTION;
    syntax *inputs = ks_syntax(p, SYNTAX_LIST);
    ks_adopt(p, node, ks_accept(p, "(") ? ks_parse_list(p, inputs, ks_parse_name, ")") : inputs);
    ks_adopt(p, ks_adopt(p, node, outputs), block(p));
    if (p->next->kind != TOKEN_END && !ks_token_is(p->next, "function"))
        close_block(p, "endfunction");
    return node;
}

/* Parameter('name', default, [minimum, maximum]) */
static void declare_parameter(ir_unit *unit, const syntax *call, ks_program_info *info)
{
    unit->position = call->position;
    const int count = call->items.count;
    const syntax *range = count == 3 ? ks_child(call, 2) : NULL;
    if (count < 2 || count > 3 || ks_child(call, 0)->kind != SYNTAX_STRING ||
        (range && (range->kind != SYNTAX_MATRIX || range->items.count != 1 ||
                   ks_child(range, 0)->items.count != 2)))
        ks_unit_error(unit, "expected Parameter('name', default, [minimum, maximum])");
    /* It becomes a name in emitted code. */
    if (!ks_is_name(ks_child(call, 0)->text))
        ks_unit_error(unit, "a parameter is named as a variable is: with letters, digits and _");
    ks_parameter declared = {ks_child(call, 0)->text, .minimum = -INFINITY, INFINITY,
                             .integer = true};
    declared.initial = ks_syntax_constant(unit, ks_child(call, 1), &declared.integer);
    if (range) {
        declared.minimum =
            ks_syntax_constant(unit, ks_child(ks_child(range, 0), 0), &declared.integer);
        declared.maximum =
            ks_syntax_constant(unit, ks_child(ks_child(range, 0), 1), &declared.integer);
    }
    declared.integer &= range != NULL;
    unit->position = call->position;
    ks_declare_parameter(unit, info, declared);
}

static void find_parameters(ir_unit *unit, const syntax *node, ks_program_info *info)
{
    if (node->kind == SYNTAX_CALL && ks_named(node, "Parameter"))
        declare_parameter(unit, node, info);
    for (int i = 0; i < node->items.count; i++)
        find_parameters(unit, ks_child(node, i), info);
}

/* program = function {function}; the first is the entry */
static const syntax *parse(ir_unit *unit, ks_program_info *info)
{
    static const char *const binaries[] = {
        "||", "&&", "|", "&", "< <= > >= == ~= !=", ":", "+ -", "* / .* ./", NULL};
    static const dialect matlab = {
        .matlab = true,
        .symbols = ".* ./ .^ .' <= >= == ~= != && || + - * / ^ ' < > = ~ ! & | : ; , @ ( ) [ ] { }",
        .binaries = binaries,
        .operand = unary,
    };
    parser p = {unit, &matlab, ks_tokenise(unit, &matlab), NEWLINES};
    syntax *functions = ks_syntax(&p, SYNTAX_LIST);
    do {
        ks_add_function(&p, functions, function(&p));
        while (ks_accept(&p, ";"))
            continue;
    } while (p.next->kind != TOKEN_END);
    find_parameters(unit, functions, info);

    const syntax *entry = ks_child(functions, 0);
    unit->position = entry->position;
    info->name = entry->text;
    if (ks_child(entry, 0)->items.count > KS_PROGRAM_MAX_PORTS)
        ks_unit_error(unit, "a program may have at most %d inputs", KS_PROGRAM_MAX_PORTS);
    for (int i = 0; i < ks_child(entry, 0)->items.count; i++)
        if (ks_find_parameter(info, ks_child(ks_child(entry, 0), i)->text) < 0)
            info->inputs[info->input_count++] = ks_child(ks_child(entry, 0), i)->text;
    for (int i = 0; i < ks_child(entry, 1)->items.count; i++)
        info->outputs[info->output_count++] = ks_child(ks_child(entry, 1), i)->text;
    return functions;
}

const ir_language ks_array_language = {".m", true, 120, parse, ks_array_lower};
