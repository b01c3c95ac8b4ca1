/* The merged view of a schema: all that applies to one value, with $ref, allOf and their siblings
 * folded together. It knows no dialect. Views are made on demand and shared, so a recursive schema
 * gives a finite graph. They belong to one thread while they are being made.
 *
 * When memory runs out the arena fails, and the answers stay well formed but meaningless. */
#ifndef TENON_COMPILE_VIEW_H
#define TENON_COMPILE_VIEW_H

#include "compile/keywords.h"
#include "compile/map.h"
#include "schema/merge.h"
#include "schema/schema.h"

typedef struct tenon_view tenon_view;

/** One of the nodes that a view merges. */
typedef struct tenon_part {
    const tenon_schema_node *node;
    /* Its keywords that count here: no links, and no union that has been split into branches. */
    tenon_keywords keywords;
    /* Its unions that were not split. Their branches are among the conditional parts. */
    tenon_keywords folded;
    /* 1 when it applies only sometimes, as under `then`: it adds names, and binds nothing. As wide
     * as its neighbours, so that parts have no padding and compare as bytes. */
    uint64_t conditional;
} tenon_part;

typedef struct tenon_parts {
    tenon_part *items;
    size_t count;
    size_t capacity;
} tenon_parts;

/** One use of a view, with the title and descriptions written at that use. Absent texts are empty.
 */
typedef struct tenon_place {
    tenon_view *view;
    const tenon_schema_node *node; /* the first subschema written for it, or NULL */
    tenon_str remark;              /* descriptions beside the references that led here */
    tenon_str description;         /* those of the parts themselves */
    const tenon_json *title;
    const tenon_json *fallback; /* `default` */
} tenon_place;

typedef struct tenon_places {
    tenon_place *items;
    size_t count;
    size_t capacity;
} tenon_places;

/** What the binding parts say together. Their unions are not counted: see tenon_view_branches(). */
struct tenon_view {
    tenon_parts parts;
    size_t index; /* dense, in order of making */
    tenon_keywords keywords;
    unsigned types;           /* less those that the bounds leave no value of */
    const tenon_json *values; /* the members of enum and const that every part admits, or NULL */
    tenon_bound lower;
    tenon_bound upper;
    tenon_schema_range length;
    tenon_schema_range item_count;
    tenon_schema_range property_count;
    /* The first of each; other parts may have more. */
    const tenon_json *multiple_of;
    const tenon_json *pattern;
    const tenon_json *format;

    /* Kept by the functions below. */
    const struct tenon_branches *branches;
    const struct tenon_members *members;
    const struct tenon_elements *elements;
    unsigned live_types;
    bool live_types_known;
};

typedef struct tenon_views {
    tenon_arena *arena;
    const tenon_schema *schema;
    /* Merging can multiply, so it has a budget. Once that is spent unions are no longer split, and
     * a caller that walks the graph should stop descending. */
    bool exhausted;
    size_t work;
    size_t steps;
    tenon_map interned;
    tenon_view *anything;
    struct tenon_node_marks {
        size_t gathered[2]; /* by `conditional`: the last gathering that took this node */
        bool overlapping;   /* its oneOf was split into branches that one value may match two of */
    } * marks;              /* by node index */
    size_t gathering;
} tenon_views;

/** NULL when memory runs out. */
tenon_views *tenon_views_new(tenon_arena *arena, const tenon_schema *schema);

/** The view of one node, such as the root. */
tenon_place tenon_view_of(tenon_views *views, const tenon_schema_node *node);

/** A view's unions, nested ones too, as a flat list of views that have none left to split. A view
 * without a union is its own only branch. */
typedef struct tenon_branches {
    tenon_places places;
    bool overlapping; /* a oneOf among them asks more than that one of them match */
} tenon_branches;

const tenon_branches *tenon_view_branches(tenon_views *views, tenon_view *view);

typedef struct tenon_member {
    const tenon_json *key; /* for a class of further keys, its pattern, or NULL for all others */
    const tenon_pattern *pattern;
    tenon_place place;
    bool required;
} tenon_member;

typedef struct tenon_member_list {
    tenon_member *items;
    size_t count;
    size_t capacity;
} tenon_member_list;

/** A view as an object. */
typedef struct tenon_members {
    tenon_member_list named;   /* in the order written */
    tenon_member_list further; /* the patterns, and last all other keys */
    tenon_map by_name;
} tenon_members;

const tenon_members *tenon_view_members(tenon_views *views, tenon_view *view);

/** A view as an array. */
typedef struct tenon_elements {
    tenon_places prefix;
    tenon_place rest;
} tenon_elements;

const tenon_elements *tenon_view_elements(tenon_views *views, tenon_view *view);

/** The types that some value can have, given the view's branches and what it requires. 0 proves
 * that nothing satisfies it; anything else proves nothing. */
unsigned tenon_view_live_types(tenon_views *views, tenon_view *view);

/** The live types, narrowed to what the keywords are about when no `type` is given: a schema with
 * `properties` alone admits any number, but its author means an object. */
unsigned tenon_view_intended_types(tenon_views *views, tenon_view *view);

/** Check `value` against the binding parts, drawing on `*steps`. It changes nothing in `view`. */
tenon_verdict tenon_view_validate(size_t *steps, tenon_arena *arena, const tenon_schema *schema,
                                  const tenon_view *view, const tenon_json *value);

#endif
