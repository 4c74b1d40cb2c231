/* The verifier passes sound IR, and names each kind of damage. */
#include "lang/ir/ir.h"
#include "tests/support/support.h"

#include <string.h>

/* sums(x) = the sum over k < 3 of input(clamp(x + k)) */
typedef struct example {
    ir_unit unit;
    ir_stage *input, *sums;
    ir_expr *load;
    ir_loop loop;
} example;

static void make_example(example *made)
{
    ir_unit *unit = &made->unit;
    ir_expr *x = ks_ir_index(unit, ks_ir_integer(unit, 100));
    made->input = ks_ir_stage(unit, IR_INPUT, "input", 1, &x, 1);
    made->input->held[0] = ks_ir_variable(unit, IR_EXACT, ks_type_range(IR_U8));

    ir_expr *k = ks_ir_index(unit, ks_ir_integer(unit, 3));
    ir_expr *at = ks_ir_binary(unit, IR_CLAMP, ks_ir_binary(unit, IR_ADD, x, k), x->extent);
    made->load = ks_ir_load(unit, made->input, 0, (ir_expr *[]){at, at, at});
    ir_expr *total = ks_ir_variable(unit, IR_EXACT, IR_ANY_RANGE);
    ir_expr *zero = ks_ir_integer(unit, 0);
    ir_expr *next = ks_ir_binary(unit, IR_ADD, total, made->load);
    ir_expr **results =
        ks_ir_fold(unit, (ir_loop){k->extent, ks_ir_integer(unit, 1), k, 1, &total, &zero, &next});
    made->loop = ks_ir_loop_of(results[0]->args[0]);
    made->sums = ks_ir_generate(unit, "sums", 1, &x, results, 1);
}

static void leak_an_index(example *made)
{
    made->sums->values[0] = made->load;
}

static void add_a_real(example *made)
{
    ir_expr *real = ks_ir_variable(&made->unit, IR_SINGLE, IR_ANY_RANGE);
    made->loop.nexts[0]->args[0] = real;
}

static void narrow_a_range(example *made)
{
    made->load->args[IR_X]->range.high = 50;
}

static void read_another_slot(example *made)
{
    made->load->slot = 1;
}

static void read_past_the_end(example *made)
{
    made->load->args[IR_X] = ks_ir_integer(&made->unit, 100);
}

static void read_itself(example *made)
{
    made->load->stage = made->sums;
}

static void start_from_the_index(example *made)
{
    made->loop.starts[0] = made->loop.index;
}

static void drop_an_operand(example *made)
{
    made->load->args[IR_X]->count = 1;
}

static void damage_a_producer(example *made)
{
    made->input->extent[IR_X] = ks_ir_integer(&made->unit, 101);
}

static void each_broken_rule_is_named(void **state)
{
    static const struct {
        void (*apply)(example *made);
        const char *words;
    } damages[] = {
        {leak_an_index, "nothing binds"},
        {add_a_real, "'add' mixes kinds"},
        {narrow_a_range, "'clamp' claims a narrower range"},
        {read_another_slot, "a slot that its stage lacks"},
        {read_past_the_end, "outside its stage"},
        {read_itself, "cycle"},
        {start_from_the_index, "before its first step"},
        {drop_an_operand, "number of operands"},
        {damage_a_producer, "in 'input', an index"},
    };
    (void)state;
    ks_context *context = ks_context_create();
    for (int i = 0; i < KS_COUNT(damages); i++) {
        example made = {{context}};
        make_example(&made);
        assert_null(ks_ir_verify(&made.unit, made.sums, &(ir_map){0}));
        damages[i].apply(&made);
        const char *fault = ks_ir_verify(&made.unit, made.sums, &(ir_map){0});
        if (!fault || !strstr(fault, damages[i].words))
            fail_msg("expected \"%s\", not \"%s\"", damages[i].words, fault ? fault : "");
        ks_unit_free(&made.unit);
    }
    ks_context_destroy(context);
}

static void every_operation_has_traits(void **state)
{
    (void)state;
    for (int op = 0; op < IR_OP_COUNT; op++)
        assert_non_null(ks_ops[op].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_broken_rule_is_named),
        cmocka_unit_test(every_operation_has_traits),
    };
    return RUN_TESTS(tests);
}
