/* Valid values with one deliberate fault. */
#ifndef TENON_QUALIFY_FAULT_H
#define TENON_QUALIFY_FAULT_H

#include "contract/contract.h"

typedef enum tenon_fault_kind {
    TENON_FAULT_MISSING_FIELD,
    TENON_FAULT_ENUM,
    TENON_FAULT_EXTRA_PROPERTY,
    TENON_FAULT_TOO_MANY_ITEMS,
    TENON_FAULT_LONG_STRING,
    TENON_FAULT_RULE,
    TENON_FAULT_KINDS,
} tenon_fault_kind;

typedef struct tenon_fault {
    const char *code;          /* the error that it must give */
    const char *skip_reason;   /* why there is none; else NULL, and the rest is set */
    tenon_json value;          /* the whole faulty output */
    const tenon_json *context; /* for the rules, or NULL */
    const char *path;          /* a JSON Pointer to the field at fault */
    size_t bound;              /* the length or count that it overruns */
} tenon_fault;

/** The outputs that a contract's generated cases are made from. */
typedef struct tenon_test_outputs {
    const tenon_json *valid; /* NULL when none was found */
    const tenon_json *context;
    tenon_fault faults[TENON_FAULT_KINDS];
} tenon_test_outputs;

/** From the contract's examples, and from samples of its schema. `context` stands in where the
 * tests have none, and may be NULL. They live in `arena` and borrow from the contract. */
tenon_status tenon_test_outputs_make(tenon_test_outputs *out, tenon_arena *arena,
                                     const tenon_contract *contract, const tenon_json *context,
                                     tenon_error *err);

/** What the faults put in an enum's place, and name an extra property. */
#define TENON_FAULT_MEMBER "none_of_these"
#define TENON_FAULT_KEY "explanation_for_the_reader"

#endif
