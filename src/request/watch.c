#include "request/watch.h"

#include "compile/partial.h"
#include "request/extract.h"
#include "request/scope.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    /* No layout needs so much whitespace in a row, beyond its indentation. */
    ENDLESS_BLANKS = 1024,
    BLANKS_PER_LEVEL = 8,
    SHOWN_KEY_BYTES = 60,
    SHOWN_ENUM_BYTES = 400,
};

/* A value of the reply that has begun. */
typedef struct frame {
    tenon_writing writing;
    tenon_scope scope;
    size_t depth;      /* of its place in the output */
    size_t next_child; /* the earlier ones are done with */
    size_t counted_bytes;
    size_t characters;
    bool is_part; /* it has a place of its own in the output, and is not a wrapping's content */
    bool excused; /* a recovery may yet explain it */
} frame;

struct tenon_watch {
    tenon_arena *arena;
    tenon_arena scratch;
    const tenon_compiled *compiled;
    tenon_events *events;
    bool recover;

    tenon_opening opening;
    tenon_json_reader *reader; /* once the value has begun */
    size_t read;
    size_t blanks;
    bool blind; /* the answer is not plainly one value, so only its end can tell */
    size_t steps;
    struct {
        frame *items;
        size_t count;
        size_t capacity;
    } frames;
    tenon_path path; /* to the innermost frame; its keys are copies */

    tenon_prospect prospect;
    tenon_notes faults;
};

static void lose(tenon_watch *watch, size_t depth, const char *code, const char *message)
{
    if (watch->prospect != TENON_PROSPECT_OPEN)
        return;
    watch->prospect = TENON_PROSPECT_LOST;
    tenon_path path = {watch->path.items, depth, 0};
    tenon_notes_add(&watch->faults, watch->arena, code, tenon_path_pointer(&watch->scratch, &path),
                    "%s", message);
}

static bool may_be_mended(tenon_watch *watch, const tenon_json *string)
{
    return watch->recover &&
           tenon_may_mend(&watch->scratch, watch->compiled->canonical, &watch->path, string);
}

static void check_length(tenon_watch *watch, frame *at, tenon_str text)
{
    at->characters += tenon_str_characters(tenon_str_skip(text, at->counted_bytes));
    at->counted_bytes = text.len;
    bool overlong = at->characters > at->scope.most_characters;
    if (at->excused || (!overlong && !tenon_scope_outgrows_enum(&at->scope, at->characters)))
        return;
    at->excused = may_be_mended(watch, NULL);
    if (at->excused)
        return;
    if (overlong)
        lose(watch, at->depth, "string_too_long",
             tenon_arena_printf(&watch->scratch, "the string must have at most %zu characters",
                                at->scope.most_characters));
    else
        lose(watch, at->depth, "invalid_enum",
             tenon_arena_printf(
                 &watch->scratch, "the value must be one of %s",
                 tenon_json_excerpt(&watch->scratch, at->scope.members, SHOWN_ENUM_BYTES)));
}

static void check_scalar(tenon_watch *watch, const frame *at, const tenon_json *value)
{
    const tenon_schema *schema = watch->compiled->canonical;
    for (size_t i = 0; i < at->scope.count && watch->prospect == TENON_PROSPECT_OPEN; i++) {
        tenon_notes errors = {0};
        tenon_verdict verdict = tenon_schema_validate_within(
            &errors, &watch->steps, &watch->scratch, schema, at->scope.nodes[i], value);
        if (verdict == TENON_VERDICT_VALID)
            continue;
        if (verdict == TENON_VERDICT_INVALID && errors.count > 0 &&
            !(value->type == TENON_JSON_STRING && may_be_mended(watch, value)))
            lose(watch, at->depth, errors.items[0].code, errors.items[0].message);
        return;
    }
}

/* False when the output cannot have such a part. */
static bool check_place(tenon_watch *watch, const frame *parent, const frame *at)
{
    tenon_step step = watch->path.items[parent->depth];
    if (!step.key && step.index >= parent->scope.most_items) {
        lose(watch, parent->depth, "array_too_long",
             tenon_arena_printf(&watch->scratch, "the array must have at most %zu items",
                                parent->scope.most_items));
        return false;
    }
    bool may_be_wrapper = watch->recover && parent == watch->frames.items && !parent->next_child;
    if (at->scope.forbidden && step.key && !may_be_wrapper)
        lose(watch, at->depth, "unexpected_property",
             tenon_arena_printf(&watch->scratch, "the property %s is not allowed",
                                tenon_json_excerpt(&watch->scratch, step.key, SHOWN_KEY_BYTES)));
    return !at->scope.forbidden;
}

/* Give the innermost frame a child. False when there is nothing to follow in it. */
static bool enter(tenon_watch *watch, const tenon_landing *landing)
{
    if (landing->kind == TENON_LANDS_UNKNOWN || !TENON_PUSH(watch->arena, &watch->frames))
        return false;
    frame *at = &watch->frames.items[watch->frames.count - 1];
    const frame *parent = at - 1;
    *at = (frame){.writing = landing->writing, .scope = parent->scope, .depth = parent->depth};
    if (landing->kind == TENON_LANDS_IN_PLACE)
        return true;
    tenon_step *step = TENON_PUSH(watch->arena, &watch->path);
    tenon_json *key = landing->key ? tenon_arena_alloc(watch->arena, sizeof *key) : NULL;
    if (step && (key || !landing->key)) {
        if (key)
            *key = *landing->key;
        *step = (tenon_step){key, landing->index};
        at->scope = tenon_scope_below(&parent->scope, *step);
        at->depth++;
        at->is_part = true;
        if (check_place(watch, parent, at))
            return true;
    }
    watch->frames.count--;
    watch->path.count = parent->depth;
    return false;
}

static bool has_event(const tenon_watch *watch, const frame *at)
{
    const tenon_step *steps = watch->path.items;
    return at->is_part && watch->events->request->on_event &&
           (at->depth == 1 || (at->depth == 2 && steps[0].key && !steps[1].key));
}

static void follow_children(tenon_watch *watch, size_t level, const tenon_json *container);

/* The value of the frame at `level` has ended. */
static void finish(tenon_watch *watch, size_t level, const tenon_json *sent)
{
    bool is_container = sent->type == TENON_JSON_OBJECT || sent->type == TENON_JSON_ARRAY;
    if (is_container)
        follow_children(watch, level, sent);
    frame *at = &watch->frames.items[level];
    tenon_json value;
    if ((is_container && !has_event(watch, at)) ||
        !tenon_lift_part(&value, &watch->scratch, watch->compiled, at->writing, sent))
        return;
    if (value.type != TENON_JSON_OBJECT && value.type != TENON_JSON_ARRAY && !at->scope.branches)
        check_scalar(watch, at, &value);
    if (has_event(watch, at))
        tenon_events_value(watch->events, tenon_path_pointer(&watch->scratch, &watch->path),
                           &value);
}

static tenon_landing land(tenon_watch *watch, size_t level, const tenon_json *key,
                          const tenon_json *value)
{
    const frame *parent = &watch->frames.items[level];
    return tenon_land(&watch->steps, &watch->scratch, parent->writing,
                      &(tenon_child){key, parent->next_child, value});
}

static void follow_children(tenon_watch *watch, size_t level, const tenon_json *container)
{
    bool is_object = container->type == TENON_JSON_OBJECT;
    for (size_t i = watch->frames.items[level].next_child; i < container->len; i++) {
        const tenon_json *child = is_object ? &container->members[i].value : &container->items[i];
        tenon_landing landing =
            land(watch, level, is_object ? &container->members[i].key : NULL, child);
        if (watch->frames.count > level + 1 || enter(watch, &landing))
            finish(watch, level + 1, landing.value ? landing.value : child);
        watch->frames.count = level + 1;
        watch->path.count = watch->frames.items[level].depth;
        watch->frames.items[level].next_child++;
        watch->arena->failed |= watch->scratch.failed;
        tenon_arena_reset(&watch->scratch);
    }
}

static void follow_unfinished(tenon_watch *watch)
{
    tenon_str text;
    bool in_string = tenon_json_reader_string(&text, watch->reader);
    size_t depth = tenon_json_reader_depth(watch->reader);
    for (size_t level = 0; level < depth; level++) {
        tenon_json_open open = tenon_json_reader_open(watch->reader, level);
        follow_children(watch, level, &open.container);
        if (level + 1 == depth && !in_string)
            return;
        if (watch->frames.count > level + 1)
            continue;
        tenon_landing landing = land(watch, level, open.key, NULL);
        if (!enter(watch, &landing))
            return;
    }
    if (in_string && tenon_writing_keeps_strings(watch->frames.items[depth].writing))
        check_length(watch, &watch->frames.items[depth], text);
}

static unsigned type_opened_by(char first)
{
    if (first == '"')
        return TENON_TYPE_STRING;
    return first == '{' ? TENON_TYPE_OBJECT : first == '[' ? TENON_TYPE_ARRAY : 0;
}

/* False until the value's first byte has come. */
static bool find_value(tenon_watch *watch, tenon_str answer)
{
    if (!tenon_skip_opening(&watch->opening, answer))
        return false;
    const tenon_schema *schema = watch->compiled->canonical;
    frame *root = TENON_PUSH(watch->arena, &watch->frames);
    watch->reader = tenon_json_reader_new(watch->arena, &schema->limits);
    watch->blind = !root || !watch->reader ||
                   !(type_opened_by(answer.ptr[watch->opening.at]) &
                     tenon_compiled_root_types(watch->compiled));
    if (!watch->blind)
        *root = (frame){.writing = tenon_root_writing(watch->compiled),
                        .scope = tenon_scope_of_root(schema)};
    return !watch->blind;
}

/* The reader has failed, on the value itself or on what follows it. */
static void settle(tenon_watch *watch, tenon_str text)
{
    tenon_error syntax;
    tenon_json root;
    size_t end;
    tenon_status status = tenon_json_read_prefix(&root, &end, watch->arena, text,
                                                 &watch->compiled->canonical->limits, &syntax);
    watch->blind = true;
    if (status == TENON_OK)
        finish(watch, 0, &root);
    /* Brackets without a string in them, as in {name}, may be prose before the value. */
    if (status == TENON_ERR_SYNTAX && text.ptr[0] != '"' && memchr(text.ptr, '"', syntax.offset))
        lose(watch, 0, "malformed_json",
             tenon_arena_printf(&watch->scratch, "the reply is not one JSON value: %s",
                                syntax.message));
}

static void follow(tenon_watch *watch, tenon_str answer, size_t from)
{
    if (tenon_json_reader_feed(watch->reader, tenon_str_skip(answer, from), NULL) != TENON_OK)
        settle(watch, tenon_str_skip(answer, watch->opening.at));
    else if (tenon_json_reader_root(watch->reader))
        finish(watch, 0, tenon_json_reader_root(watch->reader));
    else
        follow_unfinished(watch);
}

static void count_blanks(tenon_watch *watch, tenon_str fresh)
{
    tenon_str text;
    tenon_str words = tenon_str_trim(fresh);
    size_t depth = watch->reader ? tenon_json_reader_depth(watch->reader) : 0;
    if (watch->reader && tenon_json_reader_string(&text, watch->reader))
        watch->blanks = 0;
    else if (words.len > 0)
        watch->blanks = fresh.len - (size_t)(words.ptr - fresh.ptr) - words.len;
    else
        watch->blanks += fresh.len;
    if (watch->blanks < ENDLESS_BLANKS + BLANKS_PER_LEVEL * depth)
        return;
    if (!watch->reader || !tenon_json_reader_root(watch->reader))
        lose(watch, 0, "malformed_json",
             "the reply ran on in whitespace before its value was whole");
    else if (watch->prospect == TENON_PROSPECT_OPEN)
        watch->prospect = TENON_PROSPECT_PADDED;
}

static void release_scratch(void *scratch)
{
    tenon_arena_release(scratch);
}

tenon_watch *tenon_watch_new(tenon_arena *arena, const tenon_compiled *compiled,
                             tenon_events *events)
{
    tenon_watch *watch = tenon_arena_alloc(arena, sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (tenon_watch){
        .arena = arena,
        .compiled = compiled,
        .events = events,
        .recover = events->request->policy.recover,
        .steps = compiled->canonical->limits.steps,
    };
    return tenon_arena_defer(arena, release_scratch, &watch->scratch) ? watch : NULL;
}

tenon_prospect tenon_watch_read(tenon_watch *watch, tenon_str answer)
{
    size_t from = watch->read;
    if (watch->blind || answer.len == from)
        return watch->prospect;
    watch->read = answer.len;
    if (watch->reader)
        follow(watch, answer, from);
    else if (find_value(watch, answer))
        follow(watch, answer, watch->opening.at);
    if (!watch->blind)
        count_blanks(watch, tenon_str_skip(answer, from));
    watch->arena->failed |= watch->scratch.failed;
    tenon_arena_reset(&watch->scratch);
    return watch->prospect;
}

const tenon_notes *tenon_watch_faults(const tenon_watch *watch)
{
    return &watch->faults;
}
