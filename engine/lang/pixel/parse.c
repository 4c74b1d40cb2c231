/* The grammar of the pixel language. */
#include "lang/pixel/pixel.h"

#include <math.h>

#define KINDS "pixel box array image stream"

static syntax *block(parser *p);
static syntax *statement(parser *p);

/* expression = binary ["?" expression ":" expression] */
static syntax *expression(parser *p)
{
    ks_nest(p);
    syntax *node = ks_parse_binary(p, 0);
    if (ks_token_is(p->next, "?")) {
        node = ks_adopt(p, ks_take(p, SYNTAX_OPERATOR), node);
        ks_adopt(p, node, expression(p));
        ks_expect(p, ":");
        ks_adopt(p, node, expression(p));
    }
    p->depth--;
    return node;
}

/* primary = number | name ["(" expressions ")"] | "(" expression ")" | "{" expressions "}" */
static syntax *primary(parser *p)
{
    if (p->next->kind == TOKEN_NUMBER)
        return ks_take(p, SYNTAX_NUMBER);
    syntax *node = ks_syntax(p, SYNTAX_LIST);
    if (ks_accept(p, "{"))
        return ks_parse_list(p, node, expression, "}");
    if (ks_accept(p, "(")) {
        node = expression(p);
        ks_expect(p, ")");
        return node;
    }
    node = ks_take_name(p, "a value");
    if (!ks_token_is(p->next, "(") || ks_word_in(p->next[1].text, KINDS))
        return node;
    p->next++;
    node->kind = SYNTAX_CALL;
    return ks_parse_list(p, node, expression, ")");
}

/* postfix = primary {"[" expressions "]" | "." name | "." "{" names "}"} */
static syntax *postfix(parser *p)
{
    syntax *node = primary(p);
    for (;;) {
        if (ks_token_is(p->next, "[")) {
            /* a[i][j] is a[i, j]. */
            syntax *index = ks_take(p, SYNTAX_INDEX);
            node = node->kind == SYNTAX_INDEX ? node : ks_adopt(p, index, node);
            ks_parse_list(p, node, expression, "]");
        } else if (ks_accept(p, ".")) {
            node = ks_adopt(p, ks_syntax(p, SYNTAX_MEMBER), node);
            if (ks_accept(p, "{"))
                ks_parse_list(p, node, ks_parse_name, "}");
            else
                ks_adopt(p, node, ks_take_name(p, "a member such as V"));
        } else {
            return node;
        }
    }
}

/* unary = ("-" | "+" | "!" | "~") unary | postfix */
static syntax *unary(parser *p)
{
    return ks_parse_prefixed(p, postfix);
}

/* declaration = ["(" kind {word} ")"] name {"[" expressions "]"} */
static syntax *declaration(parser *p)
{
    syntax *words = ks_syntax(p, SYNTAX_LIST);
    if (ks_accept(p, "(")) {
        if (!ks_word_in(p->next->text, KINDS))
            ks_expected(p, "pixel, box, array, image or stream");
        while (p->next->kind == TOKEN_NAME)
            ks_adopt(p, words, ks_parse_name(p));
        ks_expect(p, ")");
    }
    syntax *node = ks_parse_name(p);
    node->kind = SYNTAX_DECLARATION;
    syntax *sizes = ks_syntax(p, SYNTAX_LIST);
    while (ks_accept(p, "["))
        ks_parse_list(p, sizes, expression, "]");
    return ks_adopt(p, ks_adopt(p, node, words), sizes);
}

static syntax *separated(parser *p, syntax *(*item)(parser *), const char *separator)
{
    syntax *list = ks_syntax(p, SYNTAX_LIST);
    do
        ks_adopt(p, list, item(p));
    while (ks_accept(p, separator));
    return list;
}

/* argument = [name "="] expression */
static syntax *argument(parser *p)
{
    if (p->next->kind != TOKEN_NAME || !ks_token_is(p->next + 1, "="))
        return expression(p);
    syntax *option = ks_parse_name(p);
    syntax *node = ks_adopt(p, ks_take(p, SYNTAX_ASSIGN), option);
    return ks_adopt(p, node, expression(p));
}

/* stage = name ["(" arguments ")"] */
static syntax *stage(parser *p)
{
    syntax *node = ks_take_name(p, "the name of a function");
    return ks_accept(p, "(") ? ks_parse_list(p, node, argument, ")") : node;
}

/* pipe = postfix {"," postfix} ">" stage {"|" stage} ">" declarations ";" */
static syntax *pipe_from(parser *p, const token *first)
{
    p->next = first;
    syntax *node = ks_syntax(p, SYNTAX_PIPE);
    ks_adopt(p, node, separated(p, postfix, ","));
    ks_expect(p, ">");
    ks_adopt(p, node, separated(p, stage, "|"));
    ks_expect(p, ">");
    return ks_adopt(p, node, separated(p, declaration, ","));
}

/* loop = declaration "@" expression [".." expression] block */
static syntax *loop(parser *p, syntax *counter)
{
    syntax *node = ks_adopt(p, ks_take(p, SYNTAX_LOOP), counter);
    ks_adopt(p, node, separated(p, expression, ".."));
    return ks_adopt(p, node, block(p));
}

/* condition = "if" "(" expression ")" body ["else" body], where body = block | statement */
static syntax *condition(parser *p)
{
    syntax *node = ks_take(p, SYNTAX_IF);
    ks_expect(p, "(");
    ks_adopt(p, node, expression(p));
    ks_expect(p, ")");
    ks_adopt(p, node, statement(p));
    return ks_adopt(p, node, ks_accept(p, "else") ? statement(p) : ks_syntax(p, SYNTAX_LIST));
}

/* assignment = postfix (("=" | "+=" | ...) expression | "++" | "--") */
static syntax *assignment(parser *p, syntax *target)
{
    if (ks_word_in(p->next->text, "++ --")) {
        syntax *one = ks_syntax(p, SYNTAX_NUMBER);
        one->text = "1";
        syntax *node = ks_take(p, SYNTAX_ASSIGN);
        node->text = ks_named(node, "++") ? "+=" : "-=";
        return ks_adopt(p, ks_adopt(p, node, target), one);
    }
    if (!ks_word_in(p->next->text, "= += -= *= /= %= &= |= ^= <<= >>="))
        ks_expected(p, "'=', '@' or '>'");
    syntax *node = ks_adopt(p, ks_take(p, SYNTAX_ASSIGN), target);
    return ks_adopt(p, node, expression(p));
}

/* simple = loop | (declaration ["=" expression] | pipe | assignment) ";" */
static syntax *simple_statement(parser *p)
{
    const token *first = p->next;
    syntax *node = NULL;
    if (ks_word_in(first->text, "for while"))
        ks_expected(p, "a loop such as (pixel)p@image{...} or i@0..9{...}");
    if (ks_token_is(first, "(") || ks_token_is(first + 1, "@")) {
        node = declaration(p);
        if (ks_token_is(p->next, "@"))
            return loop(p, node);
        if (ks_accept(p, "="))
            ks_adopt(p, node, expression(p));
    } else {
        if (first->kind != TOKEN_NAME)
            ks_expected(p, "a statement or '}'");
        node = postfix(p);
        node = ks_word_in(p->next->text, ", >") ? pipe_from(p, first) : assignment(p, node);
    }
    ks_expect(p, ";");
    return node;
}

/* statement = block | condition | simple */
static syntax *statement(parser *p)
{
    ks_nest(p);
    syntax *node = ks_token_is(p->next, "{")    ? block(p)
                   : ks_token_is(p->next, "if") ? condition(p)
                                                : simple_statement(p);
    p->depth--;
    return node;
}

/* block = "{" {statement | ";"} "}" */
static syntax *block(parser *p)
{
    syntax *node = ks_syntax(p, SYNTAX_LIST);
    ks_expect(p, "{");
    while (!ks_accept(p, "}"))
        if (!ks_accept(p, ";"))
            ks_adopt(p, node, statement(p));
    return node;
}

/* function = declarations ">" name ">" declarations block */
static syntax *function(parser *p)
{
    syntax *inputs = separated(p, declaration, ",");
    ks_expect(p, ">");
    syntax *node = ks_adopt(p, ks_take_name(p, "the function's name"), inputs);
    node->kind = SYNTAX_FUNCTION;
    ks_expect(p, ">");
    ks_adopt(p, node, separated(p, declaration, ","));
    return ks_adopt(p, node, block(p));
}

/* parameter = name "=" number ["in" number ".." number] ";" */
static void parameter(parser *p, ks_program_info *info)
{
    const syntax *named = ks_parse_name(p);
    ks_parameter declared = {named->text, .minimum = -INFINITY, INFINITY, .integer = true};
    p->depth++;
    ks_expect(p, "=");
    declared.initial = ks_syntax_constant(p->unit, unary(p), &declared.integer);
    if (ks_accept(p, "in")) {
        declared.minimum = ks_syntax_constant(p->unit, unary(p), &declared.integer);
        ks_expect(p, "..");
        declared.maximum = ks_syntax_constant(p->unit, unary(p), &declared.integer);
    }
    ks_expect(p, ";");
    p->depth--;
    p->unit->position = named->position;
    ks_declare_parameter(p->unit, info, declared);
}

/* An input without a type is a parameter without a default. */
static void describe_entry(ir_unit *unit, const syntax *entry, ks_program_info *info)
{
    info->name = entry->text;
    const syntax *inputs = ks_child(entry, 0);
    for (int i = 0; i < inputs->items.count; i++) {
        const syntax *input = ks_child(inputs, i);
        unit->position = input->position;
        if (!ks_child(input, 0)->items.count) {
            if (ks_find_parameter(info, input->text) < 0)
                ks_declare_parameter(unit, info,
                                     (ks_parameter){input->text, NAN, NAN, -INFINITY, INFINITY});
        } else if (info->input_count == KS_PROGRAM_MAX_PORTS) {
            ks_unit_error(unit, "a program may have at most %d inputs", KS_PROGRAM_MAX_PORTS);
        } else {
            const syntax *kind = ks_child(ks_child(input, 0), 0);
            info->takes_image[info->input_count] = !ks_named(kind, "array");
            info->inputs[info->input_count++] = input->text;
        }
    }
    const syntax *outputs = ks_child(entry, 1);
    for (int i = 0; i < outputs->items.count; i++)
        info->outputs[info->output_count++] = ks_child(outputs, i)->text;
}

/* Also adds the functions that the node names to `reached`. */
static void find_needs(ir_unit *unit, const syntax *functions, const syntax *node, ir_list *reached,
                       ks_program_info *info)
{
    const syntax *named = node->text ? ks_find_function(functions, node->text) : NULL;
    if (named && ks_list_find(reached, named) < 0)
        ks_list_add(unit, reached, (void *)named);
    info->remembers |=
        node->kind == SYNTAX_CALL && ks_named(node, "previous") && node->items.count == 1;
    for (int i = 1; node->kind == SYNTAX_MEMBER && i < node->items.count; i++)
        info->names_bands |= ks_word_in(ks_child(node, i)->text, "band bands");
    for (int i = 0; i < node->items.count; i++)
        find_needs(unit, functions, ks_child(node, i), reached, info);
}

/* program = {parameter | function} */
static const syntax *parse(ir_unit *unit, ks_program_info *info)
{
    static const char *const binaries[] = {
        "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", NULL};
    static const dialect pixel = {
        .symbols = "<<= >>= .. ++ -- += -= *= /= %= &= |= ^= << >> <= >= == != && || "
                   "+ - * / % < > = ! ~ & | ^ ? : ; , . @ ( ) [ ] { }",
        .binaries = binaries,
        .operand = unary,
    };
    parser p = {unit, &pixel, ks_tokenise(unit, &pixel)};
    syntax *functions = ks_syntax(&p, SYNTAX_LIST);
    while (p.next->kind != TOKEN_END) {
        if (ks_token_is(p.next + 1, "="))
            parameter(&p, info);
        else
            ks_add_function(&p, functions, function(&p));
    }
    if (!functions->items.count)
        ks_expected(&p, "a function such as (image)in > Name > (image)out{...}");
    const syntax *entry = ks_find_function(functions, "main");
    entry = entry ? entry : ks_child(functions, functions->items.count - 1);
    describe_entry(unit, entry, info);
    ir_list reached = {0};
    ks_list_add(unit, &reached, (void *)entry);
    for (int i = 0; i < reached.count; i++)
        find_needs(unit, functions, reached.items[i], &reached, info);
    return functions;
}

const ir_language ks_pixel_language = {".ksn", false, 64, parse, ks_pixel_lower};
