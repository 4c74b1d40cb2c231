/* The grammar of the array language: the part of MATLAB's that functions on images need. */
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
 *         | name ["(" arguments ")" | "{" expression "}"] */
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
    if (ks_token_is(p->next, "{") && !p->next->after_space)
        return ks_parse_list(p, ks_adopt(p, ks_take(p, SYNTAX_CALL), node), expression, "}");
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

/* cases = "case" expression block cases | ["otherwise" block] "end". They become conditions. */
static syntax *cases(parser *p, syntax *subject)
{
    if (!ks_token_is(p->next, "case")) {
        syntax *rest = ks_accept(p, "otherwise") ? block(p) : ks_syntax(p, SYNTAX_LIST);
        close_block(p, "endswitch");
        return rest;
    }
    ks_nest(p);
    syntax *node = ks_syntax(p, SYNTAX_IF);
    syntax *matches = ks_adopt(p, ks_take(p, SYNTAX_CALL), subject);
    ks_adopt(p, node, ks_adopt(p, matches, expression(p)));
    ks_adopt(p, node, block(p));
    ks_adopt(p, node, cases(p, subject));
    p->depth--;
    return node;
}

/* switch = "switch" expression cases */
static syntax *choice(parser *p)
{
    ks_expect(p, "switch");
    syntax *subject = expression(p);
    while (ks_accept(p, ";") || ks_accept(p, ","))
        continue;
    return cases(p, subject);
}

static bool has_exit(const syntax *node, const char *word)
{
    bool found = node->kind == SYNTAX_NAME && ks_named(node, word);
    const bool nests = node->kind == SYNTAX_LIST || node->kind == SYNTAX_IF;
    for (int i = node->kind == SYNTAX_IF; nests && !found && i < node->items.count; i++)
        found = has_exit(ks_child(node, i), word);
    return found;
}

/* The statements of `first` and then `rest`, without `word`, which is "continue" or "return":
 * what follows an `if` that holds the word moves into its branches. */
static syntax *without_exits(parser *p, syntax *first, const ir_list *rest, const char *word)
{
    ir_list all = {0};
    for (int i = 0; i < (first->kind == SYNTAX_LIST ? first->items.count : 1); i++)
        ks_list_add(p->unit, &all, first->kind == SYNTAX_LIST ? first->items.items[i] : first);
    for (int i = 0; i < rest->count; i++)
        ks_list_add(p->unit, &all, rest->items[i]);
    syntax *result = ks_syntax(p, SYNTAX_LIST);
    int next = 0;
    for (; next < all.count && !has_exit(all.items[next], word); next++)
        ks_adopt(p, result, all.items[next]);
    const syntax *exit = next < all.count ? all.items[next] : NULL;
    if (!exit || exit->kind == SYNTAX_NAME)
        return result;
    ks_nest(p);
    syntax *moved = ks_adopt(p, ks_syntax(p, SYNTAX_IF), exit->items.items[0]);
    moved->position = exit->position;
    const ir_list after = {all.items + next + 1, all.count - next - 1};
    for (int side = 1; side <= 2; side++)
        ks_adopt(p, moved, without_exits(p, exit->items.items[side], &after, word));
    p->depth--;
    return ks_adopt(p, result, moved);
}

/* loop = ("for" | "parfor") name "=" expression block "end" */
static syntax *loop(parser *p)
{
    syntax *node = ks_take(p, SYNTAX_LOOP);
    ks_adopt(p, node, ks_parse_name(p));
    ks_expect(p, "=");
    ks_adopt(p, node, expression(p));
    ks_adopt(p, node, without_exits(p, block(p), &(ir_list){0}, "continue"));
    close_block(p, "endfor");
    return node;
}

/* target = "~" | name ["(" arguments ")"] */
static syntax *target(parser *p)
{
    if (ks_token_is(p->next, "~"))
        return ks_take(p, SYNTAX_NAME);
    syntax *node = ks_parse_name(p);
    if (!ks_accept(p, "("))
        return node;
    node->kind = SYNTAX_CALL;
    return ks_parse_list(p, node, argument, ")");
}

/* targets = item | "[" item {[","] item} "]" */
static syntax *targets(parser *p, syntax *(*item)(parser *))
{
    syntax *list = ks_syntax(p, SYNTAX_LIST);
    if (!ks_accept(p, "["))
        return ks_adopt(p, list, item(p));
    do {
        ks_adopt(p, list, item(p));
        ks_accept(p, ",");
    } while (!ks_accept(p, "]"));
    return list;
}

/* assignment = targets "=" expression | name "(" arguments ")" */
static syntax *assignment(parser *p)
{
    syntax *names = targets(p, target);
    syntax *first = names->items.items[0];
    if (first->kind == SYNTAX_CALL && names->items.count == 1 && !ks_token_is(p->next, "="))
        return first;
    syntax *node = ks_syntax(p, SYNTAX_ASSIGN);
    ks_expect(p, "=");
    return ks_adopt(p, ks_adopt(p, node, names), expression(p));
}

/* statement = condition | switch | loop | "continue" | "return" | "pkg" "load" name | assignment */
static syntax *statement(parser *p)
{
    if (ks_token_is(p->next, "if"))
        return condition(p);
    if (ks_token_is(p->next, "switch"))
        return choice(p);
    if (ks_word_in(p->next->text, "for parfor"))
        return loop(p);
    if (ks_word_in(p->next->text, "continue return"))
        return ks_take(p, SYNTAX_NAME);
    if (ks_word_in(p->next->text, "while break"))
        ks_expected(p, "an assignment, if, switch or for, since no loop may end early,");
    if (ks_token_is(p->next, "pkg") && ks_token_is(p->next + 1, "load")) {
        p->next += 2;
        ks_parse_name(p);
        return ks_syntax(p, SYNTAX_LIST);
    }
    syntax *node = assignment(p);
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
    while (
        p->next->kind != TOKEN_END &&
        !ks_word_in(p->next->text,
                    "end endif endfor endswitch endfunction else elseif case otherwise function"))
        if (!ks_accept(p, ";") && !ks_accept(p, ","))
            ks_adopt(p, node, statement(p));
    p->depth--;
    return node;
}

/* function = "function" targets "=" name ["(" names ")"] block ["end"] */
static syntax *function(parser *p)
{
    ks_expect(p, "function");
    syntax *outputs = targets(p, ks_parse_name);
    ks_expect(p, "=");
    syntax *node = ks_take_name(p, "the function's name");
    node->kind = SYNTAX_FUNCTION;
    syntax *inputs = ks_syntax(p, SYNTAX_LIST);
    ks_adopt(p, node, ks_accept(p, "(") ? ks_parse_list(p, inputs, ks_parse_name, ")") : inputs);
    ks_adopt(p, ks_adopt(p, node, outputs), without_exits(p, block(p), &(ir_list){0}, "return"));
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
    /* One call may stand in both branches of an `if`: see without_exits(). */
    const int earlier = ks_find_parameter(info, declared.name);
    if (earlier < 0 || info->parameters[earlier].name != declared.name)
        ks_declare_parameter(unit, info, declared);
}

static void find_parameters(ir_unit *unit, const syntax *node, ks_program_info *info)
{
    ks_unit_step(unit);
    if (node->kind == SYNTAX_CALL && ks_named(node, "Parameter"))
        declare_parameter(unit, node, info);
    for (int i = 0; i < node->items.count; i++)
        find_parameters(unit, ks_child(node, i), info);
}

/* program = function {function}; the first is the entry */
const syntax *ks_array_parse(ir_unit *unit, const char *text)
{
    static const char *const binaries[] = {
        "||", "&&", "|", "&", "< <= > >= == ~= !=", ":", "+ -", "* / .* ./", NULL};
    static const dialect matlab = {
        .matlab = true,
        .symbols = ".* ./ .^ .' <= >= == ~= != && || + - * / ^ ' < > = ~ ! & | : ; , @ ( ) [ ] { }",
        .binaries = binaries,
        .operand = unary,
    };
    parser p = {unit, &matlab, ks_tokenise_text(unit, &matlab, text), NEWLINES};
    syntax *functions = ks_syntax(&p, SYNTAX_LIST);
    do {
        ks_add_function(&p, functions, function(&p));
        while (ks_accept(&p, ";"))
            continue;
    } while (p.next->kind != TOKEN_END);
    return functions;
}

static const syntax *parse(ir_unit *unit, ks_program_info *info)
{
    const syntax *functions = ks_array_parse(unit, unit->source->text);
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
