/* Splits a source into tokens. */
#include "core/text.h"
#include "lang/syntax/syntax.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum {
    LONGEST_TOKEN = 63
};

typedef struct lexer {
    ir_unit *unit;
    const dialect *dialect;
    const char *at;
    bool is_source; /* else all of the text belongs to the unit's present position */
} lexer;

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

bool ks_is_name(const char *text)
{
    return is_among(*text, LETTERS) && !text[strspn(text, LETTERS DIGITS)] &&
           strlen(text) <= LONGEST_TOKEN;
}

static void skip_past(lexer *in, const char *closer)
{
    const char *found = strstr(in->at + 2, closer);
    if (!found)
        ks_unit_error(in->unit, "expected '%s' to close this comment", closer);
    in->at = found + strlen(closer);
}

static bool skip_blank(lexer *in, token *next)
{
    const char *at = in->at;
    const bool matlab = in->dialect->matlab;
    if (in->is_source)
        in->unit->position = (int)(at - in->unit->source->text);
    if (is_among(*at, " \t\r\n\f")) {
        next->after_newline |= *at == '\n' || *at == '\r';
        in->at++;
    } else if (starts(at, "\xc2\xa0") || starts(at, "\xe3\x80\x80") || starts(at, "\xef\xbb\xbf")) {
        in->at += *at == '\xc2' ? 2 : 3; /* no-break and wide spaces, and a byte-order mark */
    } else if (matlab ? starts(at, "%{") && is_among(at[2 + strspn(at + 2, " \t")], "\r\n")
                      : starts(at, "/*")) {
        skip_past(in, matlab ? "%}" : "*/");
    } else if (matlab && starts(at, "...")) {
        in->at += strcspn(at, "\r\n");
        in->at += *in->at == '\r';
        in->at += *in->at == '\n';
    } else if (matlab ? is_among(*at, "%#") : starts(at, "//")) {
        in->at += strcspn(at, "\r\n");
    }
    next->after_space |= in->at != at;
    return in->at != at;
}

static size_t number_length(const lexer *in)
{
    const char *end = in->at;
    if (starts(end, "0x") && is_among(end[2], DIGITS "abcdefABCDEF"))
        return 2 + strspn(end + 2, DIGITS "abcdefABCDEF");
    end += strspn(end, DIGITS);
    const char *operators = in->dialect->matlab ? ".*/^'" : ".";
    if (*end == '.' && !is_among(end[1], operators))
        end += 1 + strspn(end + 1, DIGITS);
    const char *exponent = is_among(*end, "eE") ? end + 1 + is_among(end[1], "+-") : "";
    if (is_among(*exponent, DIGITS))
        end = exponent + strspn(exponent, DIGITS);
    return (size_t)(end - in->at) + (in->dialect->matlab && is_among(*end, "ij"));
}

static size_t symbol_length(const lexer *in)
{
    for (const char *symbol = in->dialect->symbols; *symbol; symbol += strspn(symbol, " ")) {
        const size_t length = strcspn(symbol, " ");
        if (strncmp(in->at, symbol, length) == 0)
            return length;
        symbol += length;
    }
    ks_unit_error(in->unit, "expected a name, a number or an operator, not this character");
}

/* A quote right after a value transposes it. */
static bool opens_string(const lexer *in, const token *next, const token *last)
{
    const bool after_value = last && !next->after_space &&
                             (last->kind != TOKEN_SYMBOL || ks_word_in(last->text, ") ] } ' .'"));
    return in->dialect->matlab && (*in->at == '"' || (*in->at == '\'' && !after_value));
}

static void read_token(lexer *in, token *next, const token *last)
{
    const char *at = in->at;
    size_t length = 0;
    if (is_among(*at, LETTERS)) {
        next->kind = TOKEN_NAME;
        length = strspn(at, LETTERS DIGITS);
    } else if (is_among(*at, DIGITS) || (*at == '.' && is_among(at[1], DIGITS))) {
        next->kind = TOKEN_NUMBER;
        length = number_length(in);
    } else if (opens_string(in, next, last)) {
        next->kind = TOKEN_STRING;
        length = strcspn(at + 1, *at == '"' ? "\"\r\n" : "'\r\n");
        if (at[1 + length] != *at)
            ks_unit_error(in->unit, "expected a quote to close this string");
        in->at += 2;
        at++;
    } else if (*at) {
        next->kind = TOKEN_SYMBOL;
        length = symbol_length(in);
    }
    if (length > LONGEST_TOKEN && next->kind != TOKEN_STRING)
        ks_unit_error(in->unit, "a name or a number may have at most %d characters", LONGEST_TOKEN);
    next->text = memcpy(IR_NEW(in->unit, char, length + 1), at, length);
    in->at += length;
}

const token *ks_tokenise(ir_unit *unit, const dialect *language)
{
    return ks_tokenise_text(unit, language, unit->source->text);
}

const token *ks_tokenise_text(ir_unit *unit, const dialect *language, const char *text)
{
    token *tokens = IR_NEW(unit, token, strlen(text) + 2);
    lexer in = {unit, language, text, text == unit->source->text};
    for (token *next = tokens;; next++) {
        while (skip_blank(&in, next))
            continue;
        next->position = unit->position;
        read_token(&in, next, next > tokens ? next - 1 : NULL);
        next->end = in.is_source ? (int)(in.at - text) : unit->position;
        if (next->kind == TOKEN_END) {
            next[1] = next[0]; /* so that a parser may look one ahead */
            return tokens;
        }
        unit->declares_double |=
            in.is_source && (ks_word_in(next->text, "double float64 complex128") ||
                             strcmp(next->text, "complex double") == 0);
    }
}

ir_number ks_syntax_number(ir_unit *unit, const syntax *number)
{
    const char *text = number->text;
    const bool hexadecimal = starts(text, "0x");
    if (hexadecimal || !text[strspn(text, DIGITS)]) {
        ir_integer value = 0;
        for (const char *digit = text + 2 * hexadecimal; *digit && value <= UINT64_MAX; digit++)
            value = value * (hexadecimal ? 16 : 10) +
                    (*digit <= '9' ? *digit - '0' : (*digit | ' ') - 'a' + 10);
        if (value <= UINT64_MAX)
            return ks_number_integer(unit, value);
    }
    char *end;
    const ir_number value = ks_number_literal(unit, ks_parse_real(text, &end), true);
    return *end ? ks_number_complex(unit, ks_number_integer(unit, 0), value) : value;
}
