#include "answer/stream_check.h"

#include "answer/coerce.h"
#include "answer/lenient.h"
#include "answer/scope.h"
#include "answer/tokens.h"
#include "base/ascii.h"
#include "compile/partial.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    /* No layout needs so much whitespace in a row, beyond its indentation. */
    ENDLESS_BLANKS = 1024,
    BLANKS_PER_LEVEL = 8,
    LONGEST_FENCE_LINE = 32,
    SHOWN_KEY_BYTES = 60,
    SHOWN_ENUM_BYTES = 400,
};

/* A value of the reply that has begun. */
typedef struct frame {
    tenon_layout layout;
    tenon_scope scope;
    size_t depth;      /* of its place in the output */
    size_t next_child; /* the earlier ones are done with */
    size_t counted_bytes;
    size_t characters;
    bool is_part; /* it has a place of its own in the output, and is not a wrapping's content */
    bool may_be_decoded; /* the schema admits no string here, so recovery may decode it */
    bool is_announced;   /* the listener has heard that it began */
    bool is_list;        /* whose items the listener wants */
} frame;

struct tenon_stream_check {
    tenon_arena *arena;
    tenon_arena scratch;
    tenon_answer_options options;
    tenon_value_callback on_value;
    tenon_stream_listener listener;
    void *data;
    tenon_scope list_scope; /* of the listener's list */

    size_t start;            /* of the value, or of what is still unread before it */
    tenon_str reasoning_end; /* the marker that ends the reasoning which `start` is in */
    tenon_lenient lenient;
    tenon_buf json;            /* the value so far, with its slips corrected */
    tenon_json_reader *reader; /* once the value has begun */
    size_t read;
    size_t blanks;
    bool stopped; /* the answer is not plainly one value, so only its end can tell */
    size_t steps;
    struct {
        frame *items;
        size_t count;
        size_t capacity;
    } frames;
    tenon_path path; /* to the innermost frame; its keys are copies */

    tenon_stream_state state;
    tenon_notes faults;
};

static void reject(tenon_stream_check *check, size_t depth, const char *code, const char *message)
{
    if (check->state != TENON_STREAM_OPEN)
        return;
    check->state = TENON_STREAM_INVALID;
    tenon_path path = {check->path.items, depth, 0};
    tenon_notes_add(&check->faults, check->arena, code, tenon_path_pointer(&check->scratch, &path),
                    "%s", message);
}

static bool may_be_coerced(tenon_stream_check *check, const tenon_json *string)
{
    return check->options.recover &&
           tenon_may_coerce(&check->steps, &check->scratch, check->options.compiled->canonical,
                            &check->path, string);
}

static void check_length(tenon_stream_check *check, frame *at, tenon_str text)
{
    at->characters += tenon_str_characters(tenon_str_skip(text, at->counted_bytes));
    at->counted_bytes = text.len;
    bool overlong = at->characters > at->scope.most_characters;
    if (at->may_be_decoded || (!overlong && !tenon_scope_outgrows_enum(&at->scope, at->characters)))
        return;
    at->may_be_decoded = may_be_coerced(check, NULL);
    if (at->may_be_decoded)
        return;
    if (overlong)
        reject(check, at->depth, "string_too_long",
               tenon_arena_printf(&check->scratch, "the string must have at most %zu characters",
                                  at->scope.most_characters));
    else
        reject(check, at->depth, "invalid_enum",
               tenon_arena_printf(
                   &check->scratch, "the value must be one of %s",
                   tenon_json_excerpt(&check->scratch, at->scope.members, SHOWN_ENUM_BYTES)));
}

static void check_scalar(tenon_stream_check *check, const frame *at, const tenon_json *value)
{
    const tenon_schema *schema = check->options.compiled->canonical;
    for (size_t i = 0; i < at->scope.count && check->state == TENON_STREAM_OPEN; i++) {
        tenon_notes errors = {0};
        tenon_verdict verdict = tenon_schema_validate_within(
            &errors, &check->steps, &check->scratch, schema, at->scope.nodes[i], value);
        if (verdict == TENON_VERDICT_VALID)
            continue;
        if (verdict == TENON_VERDICT_INVALID && errors.count > 0 &&
            !(value->type == TENON_JSON_STRING && may_be_coerced(check, value)))
            reject(check, at->depth, errors.items[0].code, errors.items[0].message);
        return;
    }
}

/* False when the output cannot have such a part. */
static bool check_place(tenon_stream_check *check, const frame *parent, const frame *at)
{
    tenon_step step = check->path.items[parent->depth];
    if (!step.key && step.index >= parent->scope.most_items) {
        reject(check, parent->depth, "array_too_long",
               tenon_arena_printf(&check->scratch, "the array must have at most %zu items",
                                  parent->scope.most_items));
        return false;
    }
    bool may_be_wrapper =
        check->options.recover && parent == check->frames.items && !parent->next_child;
    if (at->scope.forbidden && step.key && !may_be_wrapper)
        reject(check, at->depth, "unexpected_property",
               tenon_arena_printf(&check->scratch, "the property %s is not allowed",
                                  tenon_json_excerpt(&check->scratch, step.key, SHOWN_KEY_BYTES)));
    return !at->scope.forbidden;
}

static void announce(tenon_stream_check *check, size_t level, tenon_json empty);

/* Give the innermost frame a child. False when there is nothing to follow in it. */
static bool enter(tenon_stream_check *check, const tenon_placement *placement)
{
    if (placement->kind == TENON_PLACE_UNKNOWN || !TENON_PUSH(check->arena, &check->frames))
        return false;
    frame *at = &check->frames.items[check->frames.count - 1];
    const frame *parent = at - 1;
    *at = (frame){.layout = placement->layout, .scope = parent->scope, .depth = parent->depth};
    if (placement->kind == TENON_PLACE_OF_PARENT)
        return true;
    announce(check, check->frames.count - 2,
             placement->key ? tenon_json_object() : tenon_json_array());
    tenon_step *step = TENON_PUSH(check->arena, &check->path);
    tenon_json *key = placement->key ? tenon_arena_alloc(check->arena, sizeof *key) : NULL;
    if (step && (key || !placement->key)) {
        if (key)
            *key = *placement->key;
        *step = (tenon_step){key, placement->index};
        at->scope = tenon_scope_below(&parent->scope, *step);
        at->depth++;
        at->is_part = true;
        if (check_place(check, parent, at))
            return true;
    }
    check->frames.count--;
    check->path.count = parent->depth;
    return false;
}

static bool has_event(const tenon_stream_check *check, const frame *at)
{
    const tenon_step *steps = check->path.items;
    return at->is_part && check->on_value &&
           (at->depth == 1 || (at->depth == 2 && steps[0].key &&
                               steps[0].key->len <= TENON_LONGEST_ITEMISED_KEY && !steps[1].key));
}

static bool is_at_list(tenon_stream_check *check, const frame *at)
{
    size_t depth = 0;
    for (const char *c = check->listener.list; *c; c++)
        depth += *c == '/';
    const tenon_path path = {check->path.items, at->depth, 0};
    return depth == at->depth &&
           tenon_str_is(tenon_path_pointer(&check->scratch, &path), check->listener.list);
}

/* Tell the listener what the frame at `level` is in the output, which may not be what it is in the
 * reply. For a container, only the place of its first child shows that. */
static void announce(tenon_stream_check *check, size_t level, tenon_json empty)
{
    frame *at = &check->frames.items[level];
    while (at > check->frames.items && !at->is_part)
        at--;
    if (at->is_announced)
        return;
    at->is_announced = true;
    const tenon_path path = {check->path.items, at->depth, 0};
    if (check->listener.on_set)
        check->listener.on_set(check->data, &path, &empty, false);
    at->is_list =
        check->listener.on_item && empty.type == TENON_JSON_ARRAY && is_at_list(check, at) &&
        tenon_scope_of_list(&check->list_scope, check->options.compiled->canonical, &path);
}

static bool is_wanted_item(const tenon_stream_check *check, const frame *at)
{
    if (!at->is_part)
        return false;
    for (at--; at > check->frames.items && !at->is_part;)
        at--;
    return at->is_list;
}

static bool is_valid_item(tenon_stream_check *check, const tenon_path *path, const tenon_json *item)
{
    tenon_scope scope = tenon_scope_below(&check->list_scope, path->items[path->count - 1]);
    bool valid = !scope.is_incomplete;
    for (size_t i = 0; valid && i < scope.count; i++) {
        tenon_notes errors = {0};
        valid = tenon_schema_validate_within(&errors, &check->steps, &check->scratch,
                                             check->options.compiled->canonical, scope.nodes[i],
                                             item) == TENON_VERDICT_VALID;
    }
    return valid;
}

static void follow_children(tenon_stream_check *check, size_t level, const tenon_json *container);

/* The value of the frame at `level` has ended. */
static void finish(tenon_stream_check *check, size_t level, const tenon_json *sent)
{
    bool is_container = sent->type == TENON_JSON_OBJECT || sent->type == TENON_JSON_ARRAY;
    if (is_container)
        follow_children(check, level, sent);
    frame *at = &check->frames.items[level];
    tenon_json value;
    bool is_set = check->listener.on_set && (at->is_part || level == 0);
    bool is_item = check->listener.on_item && is_wanted_item(check, at);
    if ((is_container && !has_event(check, at) && !is_set && !is_item) ||
        !tenon_lift_part(&value, &check->scratch, check->options.compiled, at->layout, sent))
        return;
    if (value.type != TENON_JSON_OBJECT && value.type != TENON_JSON_ARRAY && !at->scope.branches)
        check_scalar(check, at, &value);
    if (has_event(check, at))
        check->on_value(check->data, &check->path, &value);
    if (is_set)
        check->listener.on_set(check->data, &check->path, &value, true);
    if (is_item && is_valid_item(check, &check->path, &value))
        check->listener.on_item(check->data, &check->path, &value);
}

static tenon_placement place_child(tenon_stream_check *check, size_t level, const tenon_json *key,
                                   const tenon_json *value)
{
    const frame *parent = &check->frames.items[level];
    return tenon_place_child(
        &check->steps, &check->scratch, parent->layout,
        &(tenon_child){.key = key, .index = parent->next_child, .value = value});
}

static void follow_children(tenon_stream_check *check, size_t level, const tenon_json *container)
{
    bool is_object = container->type == TENON_JSON_OBJECT;
    for (size_t i = check->frames.items[level].next_child; i < container->len; i++) {
        const tenon_json *child = is_object ? &container->members[i].value : &container->items[i];
        tenon_placement placement =
            place_child(check, level, is_object ? &container->members[i].key : NULL, child);
        if (check->frames.count > level + 1 || enter(check, &placement))
            finish(check, level + 1, placement.value ? placement.value : child);
        check->frames.count = level + 1;
        check->path.count = check->frames.items[level].depth;
        check->frames.items[level].next_child++;
        check->arena->failed |= check->scratch.failed;
        tenon_arena_reset(&check->scratch);
    }
}

static bool wants_steps(const tenon_stream_check *check)
{
    return check->listener.on_set || check->listener.on_item;
}

/* Looks into the unfinished child of `open`, for what its place depends on. */
static tenon_placement place_begun_child(tenon_stream_check *check, size_t level,
                                         const tenon_json_open *open)
{
    tenon_json_open inner = {.container = tenon_json_literal("")};
    if (level + 1 < tenon_json_reader_depth(check->reader))
        inner = tenon_json_reader_open(check->reader, level + 1);
    const frame *parent = &check->frames.items[level];
    bool is_marker = inner.container.type == TENON_JSON_OBJECT &&
                     tenon_may_mark_absence(
                         inner.container.len > 0 ? &inner.container.members[0].key : inner.key);
    return tenon_place_child(
        &check->steps, &check->scratch, parent->layout,
        &(tenon_child){.key = open->key, .index = parent->next_child, .is_present = !is_marker});
}

static void follow_unfinished(tenon_stream_check *check)
{
    tenon_str text;
    bool in_string = tenon_json_reader_string(&text, check->reader);
    size_t depth = tenon_json_reader_depth(check->reader);
    for (size_t level = 0; level < depth; level++) {
        tenon_json_open open = tenon_json_reader_open(check->reader, level);
        follow_children(check, level, &open.container);
        if (level + 1 == depth && !in_string)
            return;
        if (check->frames.count > level + 1)
            continue;
        tenon_placement placement = place_child(check, level, open.key, NULL);
        if (placement.kind == TENON_PLACE_UNKNOWN && wants_steps(check))
            placement = place_begun_child(check, level, &open);
        if (!enter(check, &placement))
            return;
    }
    if (!in_string || !tenon_layout_keeps_strings(check->frames.items[depth].layout))
        return;
    check_length(check, &check->frames.items[depth], text);
    if (check->listener.on_set) {
        announce(check, depth, tenon_json_literal(""));
        check->listener.on_string(check->data, text);
    }
}

static unsigned type_opened_by(char first)
{
    if (first == '"')
        return TENON_TYPE_STRING;
    return first == '{' ? TENON_TYPE_OBJECT : first == '[' ? TENON_TYPE_ARRAY : 0;
}

/* Skips a fence and its label. False while the rest of its line may still be a label. */
static bool skip_fence(size_t *len, tenon_str rest)
{
    size_t at = 0;
    while (at < rest.len && at < LONGEST_FENCE_LINE && rest.ptr[at] == '`')
        at++;
    while (at > 0 && at < rest.len && at < LONGEST_FENCE_LINE &&
           tenon_ascii_is_letter(rest.ptr[at]))
        at++;
    *len = at;
    return at < rest.len;
}

/* Reads on through the whitespace, reasoning, control tokens and fence that the answer opens with.
 * True once `start` is at a byte that is none of those, and false when more text is needed. */
static bool skip_opening(tenon_stream_check *check, tenon_str answer)
{
    for (;;) {
        tenon_str rest = tenon_str_skip(answer, check->start);
        if (check->reasoning_end.len > 0) {
            size_t len = check->reasoning_end.len;
            const char *end = tenon_str_find(rest, check->reasoning_end);
            if (!end) {
                check->start += rest.len > len ? rest.len - len : 0;
                return false;
            }
            rest = tenon_str_skip(rest, (size_t)(end - rest.ptr) + len);
            check->reasoning_end.len = 0;
        }
        tenon_str word = tenon_str_trim(rest);
        check->start = word.len > 0 ? (size_t)(word.ptr - answer.ptr) : answer.len;
        rest = tenon_str_skip(answer, check->start);
        tenon_marker marker = tenon_marker_at(check->options.signals, rest);
        if (marker.may_continue || (marker.len == 0 && !skip_fence(&marker.len, rest)))
            return false;
        if (marker.len == 0)
            return true;
        check->start += marker.len;
        check->reasoning_end = tenon_str_of(marker.close);
    }
}

/* False until the value's first byte has come. */
static bool find_value(tenon_stream_check *check, tenon_str answer)
{
    if (!skip_opening(check, answer))
        return false;
    const tenon_compiled *compiled = check->options.compiled;
    frame *root = TENON_PUSH(check->arena, &check->frames);
    check->reader = tenon_json_reader_new(check->arena, &compiled->canonical->limits);
    check->stopped =
        !root || !check->reader ||
        !(type_opened_by(answer.ptr[check->start]) & tenon_compiled_root_types(compiled));
    if (!check->stopped)
        *root = (frame){.layout = tenon_root_layout(compiled),
                        .scope = tenon_scope_of_root(compiled->canonical)};
    return !check->stopped;
}

static void on_syntax_error(tenon_stream_check *check, tenon_error *syntax)
{
    tenon_str json = tenon_buf_str(&check->json);
    check->stopped = true;
    tenon_reword_at_fence(syntax, json);
    /* Brackets without a string in them, as in {name}, may be prose before the value. */
    if (syntax->status == TENON_ERR_SYNTAX && json.ptr[0] != '"' &&
        memchr(json.ptr, '"', syntax->offset))
        reject(check, 0, "malformed_json",
               tenon_arena_printf(&check->scratch, "the reply is not one JSON value: %s",
                                  syntax->message));
}

/* Gives how many bytes of `fresh` belong to the value. */
static size_t follow_value(tenon_stream_check *check, tenon_str fresh)
{
    size_t earlier = check->json.len;
    size_t used = tenon_lenient_feed(&check->lenient, &check->json, fresh);
    if (check->lenient.failed)
        tenon_buf_add(&check->json, tenon_str_skip(fresh, used));
    check->arena->failed |= check->json.status != TENON_OK;
    tenon_error syntax;
    if (tenon_json_reader_feed(check->reader, tenon_str_skip(tenon_buf_str(&check->json), earlier),
                               &syntax) != TENON_OK)
        on_syntax_error(check, &syntax);
    else if (tenon_json_reader_root(check->reader))
        finish(check, 0, tenon_json_reader_root(check->reader));
    else
        follow_unfinished(check);
    return check->lenient.closed ? used : fresh.len;
}

static void follow(tenon_stream_check *check, tenon_str fresh)
{
    size_t used = check->lenient.closed ? 0 : follow_value(check, fresh);
    check->stopped |= tenon_str_trim(tenon_str_skip(fresh, used)).len > 0;
}

static void count_blanks(tenon_stream_check *check, tenon_str fresh)
{
    tenon_str text;
    tenon_str words = tenon_str_trim(fresh);
    size_t depth = check->reader ? tenon_json_reader_depth(check->reader) : 0;
    if (words.len > 0)
        check->blanks = fresh.len - (size_t)(words.ptr - fresh.ptr) - words.len;
    else
        check->blanks += fresh.len;
    if (check->reader && tenon_json_reader_string(&text, check->reader))
        check->blanks = 0;
    if (check->blanks < ENDLESS_BLANKS + BLANKS_PER_LEVEL * depth)
        return;
    if (!check->reader || !tenon_json_reader_root(check->reader))
        reject(check, 0, "malformed_json",
               "the reply ran on in whitespace before its value was whole");
    else if (check->state == TENON_STREAM_OPEN)
        check->state = TENON_STREAM_PADDED;
}

static void release_check(void *object)
{
    tenon_stream_check *check = object;
    tenon_arena_release(&check->scratch);
    tenon_buf_release(&check->json);
}

tenon_stream_check *tenon_stream_check_new(tenon_arena *arena, const tenon_answer_options *options,
                                           tenon_value_callback on_value, void *data)
{
    tenon_stream_check *check = tenon_arena_alloc(arena, sizeof *check);
    if (!check)
        return NULL;
    *check = (tenon_stream_check){
        .arena = arena,
        .options = *options,
        .on_value = on_value,
        .data = data,
        .json = TENON_BUF_INIT,
        .steps = options->compiled->canonical->limits.steps,
    };
    return tenon_arena_defer(arena, release_check, check) ? check : NULL;
}

void tenon_stream_check_listen(tenon_stream_check *check, tenon_stream_listener listener)
{
    check->listener = listener;
}

tenon_stream_state tenon_stream_check_read(tenon_stream_check *check, tenon_str answer)
{
    size_t from = check->read;
    if (check->stopped || answer.len == from)
        return check->state;
    check->read = answer.len;
    if (check->reader)
        follow(check, tenon_str_skip(answer, from));
    else if (find_value(check, answer))
        follow(check, tenon_str_skip(answer, check->start));
    if (!check->stopped)
        count_blanks(check, tenon_str_skip(answer, from));
    check->arena->failed |= check->scratch.failed;
    tenon_arena_reset(&check->scratch);
    return check->state;
}

const tenon_notes *tenon_stream_check_errors(const tenon_stream_check *check)
{
    return &check->faults;
}

bool tenon_stream_would_abort(tenon_notes *errors, tenon_arena *arena,
                              const tenon_answer_options *options, tenon_str start)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_stream_check *check = tenon_stream_check_new(&scratch, options, NULL, NULL);
    /* The smallest pieces find the most, since a syntax error hides the rest of its piece. */
    for (size_t len = 1; check && len <= start.len && !check->stopped && !check->state; len++)
        tenon_stream_check_read(check, (tenon_str){start.ptr, len});
    bool aborts = check && check->state == TENON_STREAM_INVALID;
    if (aborts)
        tenon_notes_merge(errors, arena, &check->faults);
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return aborts;
}
