/* Tokens, syntax trees and the parts of a parser that both languages share. */
#ifndef KS_LANG_SYNTAX_H
#define KS_LANG_SYNTAX_H

#include "core/text.h"
#include "lang/values/number.h"

#include <string.h>

typedef enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
} token_kind;

typedef struct token {
    token_kind kind;
    const char *text; /* of a string, without its quotes */
    int position, end;
    bool after_space, after_newline;
} token;

typedef enum syntax_kind {
    SYNTAX_NUMBER,
    SYNTAX_STRING,
    SYNTAX_NAME,
    SYNTAX_LIST,     /* of anything */
    SYNTAX_OPERATOR, /* `text` on one to three operands */
    SYNTAX_CALL,     /* `text`(items); in the array language also indexing */
    SYNTAX_ASSIGN,   /* target, value; `text` is the operator */
    SYNTAX_IF,       /* condition, block, block */
    SYNTAX_LOOP,     /* variable, domain, block */
    SYNTAX_FUNCTION, /* inputs, outputs, block */

    /* The pixel language. */
    SYNTAX_INDEX,       /* object, indices... */
    SYNTAX_MEMBER,      /* object.`text`, or object.{names...} */
    SYNTAX_DECLARATION, /* `text`: type words, sizes, and perhaps a value */
    SYNTAX_PIPE,        /* sources, stages, targets */

    /* The array language. */
    SYNTAX_MATRIX, /* rows, each a list */
    SYNTAX_HANDLE, /* @`text`, or with no text: parameters, value */
} syntax_kind;

typedef struct syntax {
    syntax_kind kind;
    int position;
    const char *text;
    ir_list items;
    int height; /* of the tree under it */
} syntax;

static inline const syntax *ks_child(const syntax *node, int index)
{
    return node->items.items[index];
}

static inline bool ks_named(const syntax *node, const char *text)
{
    return node->text && strcmp(node->text, text) == 0;
}

struct parser;

typedef struct dialect {
    bool matlab;                 /* its comments, continuations, strings and imaginary numbers */
    const char *symbols;         /* separated by spaces, the longest first */
    const char *const *binaries; /* each a list of operators, the loosest first; ends with NULL */
    syntax *(*operand)(struct parser *parser);
} dialect;

/* What separates two expressions here, besides punctuation. */
typedef enum separators {
    NO_SEPARATORS,
    NEWLINES,
    SPACES, /* and newlines: inside a matrix */
} separators;

typedef struct parser {
    ir_unit *unit;
    const dialect *dialect;
    const token *next;
    separators separators;
    int depth;
} parser;

/* lexer.c */
const token *ks_tokenise(ir_unit *unit, const dialect *language);
const token *ks_tokenise_text(ir_unit *unit, const dialect *language, const char *text);
ir_number ks_syntax_number(ir_unit *unit, const syntax *number);
bool ks_is_name(const char *text);

/* parser.c */
bool ks_token_is(const token *candidate, const char *text); /* a symbol or a name */
bool ks_accept(parser *p, const char *text);
void ks_expect(parser *p, const char *text);
_Noreturn void ks_expected(parser *p, const char *what);
syntax *ks_syntax(parser *p, syntax_kind kind); /* at the next token */
syntax *ks_take(parser *p, syntax_kind kind);   /* the same with its text, consuming it */
syntax *ks_take_name(parser *p, const char *what);
syntax *ks_adopt(parser *p, syntax *parent, syntax *child); /* returns the parent */
void ks_nest(parser *p);                                    /* undo it with p->depth-- */
bool ks_expression_continues(const parser *p);
syntax *ks_parse_name(parser *p);
syntax *ks_parse_prefixed(parser *p, syntax *(*operand)(parser *));
syntax *ks_parse_binary(parser *p, int level);

/* item {"," item} closer, after the opener. */
syntax *ks_parse_list(parser *p, syntax *list, syntax *(*item)(parser *), const char *closer);

/* The value of a number with any signs before it. */
double ks_syntax_constant(ir_unit *unit, const syntax *node, bool *integer);
const syntax *ks_find_function(const syntax *functions, const char *name); /* or NULL */
void ks_add_function(parser *p, syntax *functions, syntax *function);

/* unknown.c. Start with {name}, offer every name that exists, and then report it. */
typedef struct unknown_name {
    const char *name, *nearest;
    int distance;
} unknown_name;

void ks_offer_name(unknown_name *unknown, const char *candidate);

/* Offers the file's functions and the mathematical ones too. `what` is "function" or the like. */
_Noreturn void ks_report_unknown(ir_unit *unit, unknown_name *unknown, const syntax *functions,
                                 const char *what);

#endif
