/* A schema lowered to one dialect, as a graph. The same graph is written out for the provider,
 * read for the ledger, and followed to lift a reply. */
#ifndef TENON_COMPILE_SHAPE_H
#define TENON_COMPILE_SHAPE_H

#include "catalog/dialect.h"
#include "compile/view.h"

#define TENON_TYPE_CONTAINER (TENON_TYPE_OBJECT | TENON_TYPE_ARRAY)

/* The keys of a map's entry, and the key of a wrapped root. */
#define TENON_KEY_KEY "key"
#define TENON_VALUE_KEY "value"
/* {"_absent": true} stands for a missing member where null is one of its values. */
#define TENON_ABSENT_KEY "_absent"

typedef struct tenon_shape tenon_shape;

/** One way to write a value. */
typedef enum tenon_form_kind {
    TENON_FORM_SCALAR,
    TENON_FORM_LITERALS, /* one of `spellings`, which stand for `values` */
    TENON_FORM_FREE,     /* as it is, with no structure given */
    TENON_FORM_TEXT,     /* JSON in a string */
    TENON_FORM_OBJECT,
    TENON_FORM_MAP, /* an object, as a list of entries */
    TENON_FORM_LIST,
    TENON_FORM_TUPLE,
    TENON_FORM_RECORD, /* a tuple, as an object with a member for each position */
    TENON_FORM_BOX,    /* under the one key of an object */
} tenon_form_kind;

typedef enum tenon_presence {
    TENON_PRESENCE_REQUIRED,
    TENON_PRESENCE_OPTIONAL,
    TENON_PRESENCE_RELAXED,  /* required, though the provider is not told so */
    TENON_PRESENCE_NULLABLE, /* always sent: null means absent */
    TENON_PRESENCE_MARKED,   /* always sent: TENON_ABSENT_KEY means absent */
} tenon_presence;

/** A child of a form: one member or position, or a class of further ones. */
typedef struct tenon_slot {
    const tenon_json *key; /* the canonical name, or the class's pattern; else NULL */
    tenon_json name;       /* what the provider calls it, or is sent of the pattern; else null */
    const tenon_pattern *pattern;
    tenon_presence presence;
    tenon_place place;
    tenon_shape *shape;
} tenon_slot;

typedef struct tenon_form {
    tenon_form_kind kind;
    size_t index;
    unsigned types;         /* of the canonical value */
    const tenon_view *view; /* NULL for what lowering made up */
    const tenon_schema_node *node;
    bool plain; /* it and all beneath it are written as they are */
    bool cut;   /* text, because recursion or nesting had to end */

    tenon_json rules; /* the value keywords that are sent */
    tenon_keywords enforced;
    tenon_keywords narrowed;

    tenon_json values;
    tenon_json spellings;

    tenon_slot *slots; /* the named ones, then the classes */
    size_t named;
    size_t count;
    tenon_map by_name;
    tenon_map by_key;  /* only where there are classes too */
    const char *spill; /* the member that lists what the classes hold; NULL when they are inline */
    tenon_json keys;   /* those that an entry may have, if they are listed */
} tenon_form;

typedef struct tenon_option {
    tenon_form *form;
    tenon_place place; /* of its branch; empty outside a union */
} tenon_option;

/** All the ways to write the value of one view. */
struct tenon_shape {
    tenon_option *items;
    size_t count;
    size_t capacity;
    bool plain;
    bool overlapping;
};

typedef struct tenon_lift_plan {
    tenon_slot root;
    struct {
        tenon_form **items;
        size_t count;
        size_t capacity;
    } forms;
    struct {
        tenon_shape **items;
        size_t count;
        size_t capacity;
    } shapes;
} tenon_lift_plan;

/** A new form or shape of `plan`, or NULL. */
tenon_form *tenon_form_new(tenon_lift_plan *plan, tenon_arena *arena, tenon_form_kind kind,
                           unsigned types);
tenon_shape *tenon_shape_new(tenon_lift_plan *plan, tenon_arena *arena);
void tenon_shape_add(tenon_shape *shape, tenon_arena *arena, tenon_form *form, tenon_place place);

/** A form that holds `inner` under `key`, or NULL. */
tenon_form *tenon_box_new(tenon_lift_plan *plan, tenon_arena *arena, const char *key,
                          tenon_slot inner);

/** The TENON_TYPE_* bits of what the provider sends. */
unsigned tenon_form_wire_types(const tenon_form *form);
unsigned tenon_shape_wire_types(const tenon_shape *shape);

/** Whether the provider must send the slot. */
bool tenon_slot_is_always_sent(const tenon_slot *slot);

/** Whether `value`, sent for `slot`, says that it is absent. */
bool tenon_slot_is_absent(const tenon_slot *slot, const tenon_json *value);

/** The class of the further key `key`, or NULL. Draws on `*steps`, and zeroes them on failure. */
const tenon_slot *tenon_form_class_of(size_t *steps, tenon_arena *arena, const tenon_form *form,
                                      tenon_str key);

/** The place of `value` in the array `list`, or its length. */
size_t tenon_literal_index(tenon_arena *scratch, const tenon_json *list, const tenon_json *value);

/** The keywords of `part` that a value written in `form` could still break. */
tenon_keywords tenon_form_misses(const tenon_form *form, const tenon_part *part);

#endif
