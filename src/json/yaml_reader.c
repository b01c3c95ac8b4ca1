#include "json/yaml_reader.h"

#include <yaml.h>

#include "json/keys.h"
#include "json/writer.h"
#include "json/yaml_mistakes.h"

enum {
    /* What aliases may add to a document. Past this a few lines could stand for gigabytes. */
    MOST_ALIASED_VALUES = 1000000,
    MOST_ALIASED_BYTES = 64 << 20,
    /* libyaml goes over every open bracket for each token, and every directive for each new one. */
    MOST_BRACKET_WORK = 50000000,
    MOST_TAG_DIRECTIVES = 1000,
    QUOTED = 80,
};

/* A value, and how large it is with its aliases written out. */
typedef struct node {
    tenon_json json;
    size_t values;
    size_t bytes;
    size_t height;
} node;

typedef struct anchor {
    const char *name;
    uint64_t hash;
    node value;
    bool finished;
} anchor;

typedef struct loader {
    yaml_parser_t parser;
    yaml_event_t event;
    tenon_arena *arena;
    tenon_arena scratch;
    const tenon_source *source;
    size_t nesting;
    tenon_error *err;
    size_t start;      /* the bytes of a BOM, which libyaml is not shown */
    size_t characters; /* libyaml's marks count these; `offset` is the same place in bytes */
    size_t offset;
    struct {
        anchor *items;
        size_t count;
        size_t capacity;
    } anchors;
    size_t aliased_values;
    size_t aliased_bytes;
    size_t bracket_work;
} loader;

#define FAIL(l, offset, ...)                                                                       \
    tenon_fail_at((l)->err, TENON_ERR_SYNTAX, (l)->source, (offset), __VA_ARGS__)

static bool continues_character(tenon_str text, size_t offset)
{
    return offset < text.len && ((unsigned char)text.ptr[offset] & 0xC0) == 0x80;
}

/* Marks come nearly in order, so walking from the last one is linear overall. */
static size_t offset_of(loader *l, yaml_mark_t mark)
{
    tenon_str text = l->source->text;
    for (; l->characters < mark.index && l->offset < text.len; l->characters++) {
        while (continues_character(text, ++l->offset))
            continue;
    }
    for (; l->characters > mark.index; l->characters--) {
        while (continues_character(text, --l->offset))
            continue;
    }
    return l->offset;
}

static tenon_status fail_in_parser(loader *l)
{
    const yaml_parser_t *parser = &l->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return tenon_fail_nomem(l->err);
    if (parser->error == YAML_READER_ERROR)
        return FAIL(l, l->start + parser->problem_offset, "%s", parser->problem);
    size_t offset = offset_of(l, parser->problem_mark);
    const char *cause = tenon_yaml_mistake(&offset, l->source->text, parser->flow_level > 0);
    if (cause)
        return FAIL(l, offset, "%s", cause);
    if (!parser->context)
        return FAIL(l, offset, "%s%s", parser->problem, tenon_yaml_advice(parser->problem));
    return FAIL(l, offset, "%s (%s from line %zu)%s", parser->problem, parser->context,
                parser->context_mark.line + 1, tenon_yaml_advice(parser->problem));
}

static tenon_status next_event(loader *l)
{
    yaml_event_delete(&l->event);
    if (l->arena->failed || l->scratch.failed)
        return tenon_fail_nomem(l->err);
    l->bracket_work += (size_t)l->parser.flow_level;
    if (l->bracket_work > MOST_BRACKET_WORK)
        return tenon_fail_at(
            l->err, TENON_ERR_LIMIT, l->source, l->offset,
            "past the limit of YAML values inside deep brackets: write it as JSON");
    return yaml_parser_parse(&l->parser, &l->event) ? TENON_OK : fail_in_parser(l);
}

static tenon_status fail_nesting(loader *l, size_t offset)
{
    return tenon_fail_at(l->err, TENON_ERR_LIMIT, l->source, offset,
                         "nested more than %zu levels deep (limits.nesting)", l->nesting);
}

static const anchor *find_anchor(const loader *l, const char *name)
{
    uint64_t hash = tenon_hash_bytes(tenon_str_of(name));
    for (size_t i = l->anchors.count; i-- > 0;) {
        if (l->anchors.items[i].hash == hash && strcmp(l->anchors.items[i].name, name) == 0)
            return &l->anchors.items[i];
    }
    return NULL;
}

static tenon_status read_alias(node *out, loader *l, size_t offset, size_t depth)
{
    const char *name = (const char *)l->event.data.alias.anchor;
    const anchor *found = find_anchor(l, name);
    if (!found)
        return FAIL(l, offset,
                    "*%.80s is an alias of no anchor: put quotes around text that starts with *",
                    name);
    if (!found->finished)
        return FAIL(l, offset, "*%.80s is inside its own anchor, which JSON cannot hold", name);
    *out = found->value;
    if (depth + out->height > l->nesting)
        return fail_nesting(l, offset);
    /* The search for the anchor also counts against the limit. */
    l->aliased_values += out->values + (size_t)(l->anchors.items + l->anchors.count - found) / 64;
    l->aliased_bytes += out->bytes;
    if (l->aliased_values > MOST_ALIASED_VALUES || l->aliased_bytes > MOST_ALIASED_BYTES)
        return tenon_fail_at(l->err, TENON_ERR_LIMIT, l->source, offset,
                             "YAML aliases expand past the limit of %d values or %d MiB",
                             MOST_ALIASED_VALUES, MOST_ALIASED_BYTES >> 20);
    return TENON_OK;
}

static tenon_status read_scalar(node *out, loader *l, size_t offset, bool is_key)
{
    tenon_str text = {(const char *)l->event.data.scalar.value, l->event.data.scalar.length};
    const char *tag = (const char *)l->event.data.scalar.tag;
    bool plain = l->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && tenon_yaml_false_space(text) && (is_key || tenon_str_starts_with(text, "\u00A0")))
        return FAIL(l, offset, TENON_YAML_SPACE_FAULT);
    if (!tag && (is_key || !plain))
        tag = YAML_STR_TAG;
    const char *fault = NULL;
    out->json = tenon_yaml_scalar(&fault, l->arena, text, tag);
    out->bytes = text.len;
    return fault ? FAIL(l, offset, "%s", fault) : TENON_OK;
}

static tenon_status read_node(node *out, loader *l, size_t depth, bool is_key);

static tenon_status read_child(tenon_json *out, node *parent, loader *l, size_t depth, bool is_key)
{
    node child;
    tenon_status status = read_node(&child, l, depth + 1, is_key);
    *out = child.json;
    parent->values += child.values;
    parent->bytes += child.bytes;
    if (child.height >= parent->height)
        parent->height = child.height + 1;
    return status == TENON_OK ? next_event(l) : status;
}

static tenon_status read_sequence(node *out, loader *l, size_t depth)
{
    out->json = tenon_json_array();
    tenon_status status = next_event(l);
    while (status == TENON_OK && l->event.type != YAML_SEQUENCE_END_EVENT) {
        tenon_json item;
        status = read_child(&item, out, l, depth, false);
        tenon_json_append(l->arena, &out->json, item);
    }
    return status;
}

static tenon_status read_key(tenon_json *key, node *parent, loader *l, size_t depth)
{
    static const char compound[] =
        "a key cannot be a list or a map: put quotes around text that starts with {{";
    if (l->event.type == YAML_MAPPING_START_EVENT)
        return FAIL(l, offset_of(l, l->event.start_mark), "%s", compound);
    tenon_status status = read_child(key, parent, l, depth, true);
    if (status != TENON_OK || key->type == TENON_JSON_STRING)
        return status;
    uint32_t offset = key->offset;
    if (key->type == TENON_JSON_ARRAY || key->type == TENON_JSON_OBJECT)
        return FAIL(l, offset, "%s", compound);
    *key = tenon_json_string(l->arena, tenon_json_dump(&l->scratch, key));
    key->offset = offset;
    return TENON_OK;
}

/* Add the members that `<<` merges in, after the written ones. The first of each key wins. */
static tenon_status merge(tenon_json *object, const tenon_json *sources, loader *l)
{
    bool many = sources->type == TENON_JSON_ARRAY;
    for (size_t i = 0; i < (many ? sources->len : 1); i++) {
        const tenon_json *source = many ? &sources->items[i] : sources;
        if (source->type != TENON_JSON_OBJECT)
            return FAIL(l, source->offset, "<< merges a map or a list of maps");
        for (size_t j = 0; j < source->len; j++)
            tenon_json_add(l->arena, object, source->members[j].key, source->members[j].value);
    }
    const tenon_json_member **sorted = tenon_json_sorted_members(&l->scratch, object);
    bool *hidden = tenon_arena_array(&l->scratch, object->len, sizeof *hidden);
    if (!sorted || !hidden)
        return tenon_fail_nomem(l->err);
    for (size_t i = 1; i < object->len; i++)
        hidden[sorted[i] - object->members] =
            tenon_str_equal(tenon_json_key(sorted[i]), tenon_json_key(sorted[i - 1]));
    uint32_t kept = 0;
    for (size_t i = 0; i < object->len; i++) {
        if (!hidden[i])
            object->members[kept++] = object->members[i];
    }
    object->len = kept;
    return TENON_OK;
}

static bool at_merge_key(const loader *l)
{
    const yaml_event_t *event = &l->event;
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
           strcmp((const char *)event->data.scalar.value, "<<") == 0;
}

static bool is_blank(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->start_mark.index == event->end_mark.index;
}

/* YAML reads {maxLength:5} and {title: a, b} as having a key with a null value. That is always a
 * mistake. */
static tenon_status require_colon(loader *l, const tenon_json *key)
{
    if (!is_blank(&l->event))
        return TENON_OK;
    tenon_str before = {l->source->text.ptr, offset_of(l, l->event.start_mark)};
    if (tenon_str_ends_with(tenon_str_trim(tenon_str_skip(before, key->offset)), ":"))
        return TENON_OK;
    return FAIL(l, key->offset,
                "%s is read as a key with no value: between braces, put a space after each colon "
                "and quotes around text that holds a comma or a brace",
                tenon_json_excerpt(&l->scratch, key, QUOTED));
}

static tenon_status read_mapping(node *out, loader *l, size_t depth)
{
    bool braces = l->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    out->json = tenon_json_object();
    tenon_json merges = tenon_json_object();
    tenon_status status = next_event(l);
    while (status == TENON_OK && l->event.type != YAML_MAPPING_END_EVENT) {
        tenon_json *object = at_merge_key(l) ? &merges : &out->json;
        tenon_json_member member;
        status = read_key(&member.key, out, l, depth);
        if (status == TENON_OK && braces)
            status = require_colon(l, &member.key);
        if (status == TENON_OK)
            status = read_child(&member.value, out, l, depth, false);
        if (status == TENON_OK)
            tenon_json_add(l->arena, object, member.key, member.value);
    }
    if (status != TENON_OK)
        return status;
    const tenon_json *repeated =
        merges.len > 1 ? &merges.members[1].key : tenon_json_repeated_key(&out->json, &l->scratch);
    if (repeated)
        return FAIL(l, repeated->offset, "duplicate key %s: give each key once",
                    tenon_json_excerpt(&l->scratch, repeated, QUOTED));
    const tenon_json *sources = tenon_json_get(&merges, "<<");
    return sources ? merge(&out->json, sources, l) : TENON_OK;
}

static tenon_status read_container(node *out, loader *l, size_t offset, size_t depth)
{
    bool sequence = l->event.type == YAML_SEQUENCE_START_EVENT;
    const char *tag = (const char *)(sequence ? l->event.data.sequence_start.tag
                                              : l->event.data.mapping_start.tag);
    if (tag && strcmp(tag, sequence ? YAML_SEQ_TAG : YAML_MAP_TAG) != 0)
        return FAIL(l, offset, TENON_YAML_TAG_FAULT);
    if (depth >= l->nesting)
        return fail_nesting(l, offset);
    out->height = 1;
    return sequence ? read_sequence(out, l, depth) : read_mapping(out, l, depth);
}

static const char *anchor_name(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return (const char *)event->data.mapping_start.anchor;
    default:
        return NULL;
    }
}

static tenon_status add_anchor(loader *l, const char *name)
{
    anchor *added = TENON_PUSH(&l->scratch, &l->anchors);
    if (!added)
        return tenon_fail_nomem(l->err);
    added->name = tenon_arena_strdup(&l->scratch, name);
    added->hash = tenon_hash_bytes(tenon_str_of(name));
    return TENON_OK;
}

/* Read the node that starts at the current event, and stop on its last event. */
static tenon_status read_node(node *out, loader *l, size_t depth, bool is_key)
{
    *out = (node){.values = 1};
    size_t offset = offset_of(l, l->event.start_mark);
    size_t anchor_index = l->anchors.count;
    bool anchored = anchor_name(&l->event) != NULL;
    tenon_status status = anchored ? add_anchor(l, anchor_name(&l->event)) : TENON_OK;
    if (status != TENON_OK)
        return status;
    if (l->event.type == YAML_ALIAS_EVENT)
        status = read_alias(out, l, offset, depth);
    else if (l->event.type == YAML_SCALAR_EVENT)
        status = read_scalar(out, l, offset, is_key);
    else
        status = read_container(out, l, offset, depth);
    out->json.offset = (uint32_t)offset;
    out->json.capacity = 0;
    if (anchored) {
        l->anchors.items[anchor_index].value = *out;
        l->anchors.items[anchor_index].finished = true;
    }
    return status;
}

/* A stray "---" at either end of a file makes an empty document, which is ignored. */
static tenon_status read_stream(tenon_json *out, loader *l)
{
    bool found = false;
    size_t document_offset = 0;
    tenon_status status = next_event(l);
    while (status == TENON_OK && l->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = l->event.type;
        if (type == YAML_DOCUMENT_START_EVENT) {
            document_offset = offset_of(l, l->event.start_mark);
        } else if (type != YAML_STREAM_START_EVENT && type != YAML_DOCUMENT_END_EVENT &&
                   !is_blank(&l->event)) {
            if (found)
                return FAIL(l, document_offset, "a second YAML document: a file holds only one");
            node root;
            status = read_node(&root, l, 0, false);
            *out = root.json;
            found = true;
        }
        if (status == TENON_OK)
            status = next_event(l);
    }
    return status;
}

static tenon_status bound_directives(const tenon_source *source, tenon_error *err)
{
    size_t offset = 0;
    for (int count = 0; count <= MOST_TAG_DIRECTIVES; count++) {
        const char *found = tenon_str_find(tenon_str_skip(source->text, offset), TENON_STR("%TAG"));
        if (!found)
            return TENON_OK;
        offset = (size_t)(found + 1 - source->text.ptr);
    }
    return tenon_fail_at(err, TENON_ERR_LIMIT, source, offset - 1,
                         "past the limit of %d %%TAG directives", MOST_TAG_DIRECTIVES);
}

tenon_status tenon_yaml_read(tenon_json *out, tenon_arena *arena, const tenon_source *source,
                             const tenon_limits *limits, tenon_error *err)
{
    tenon_str text = tenon_str_without_bom(source->text);
    loader l = {.arena = arena, .source = source, .nesting = limits->nesting, .err = err};
    l.offset = l.start = source->text.len - text.len;
    *out = tenon_json_null();
    tenon_status status = bound_directives(source, err);
    if (status != TENON_OK)
        return status;
    if (!yaml_parser_initialize(&l.parser))
        return tenon_fail_nomem(err);
    yaml_parser_set_encoding(&l.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&l.parser, (const unsigned char *)(text.ptr ? text.ptr : ""),
                                 text.len);
    status = read_stream(out, &l);
    if (arena->failed || l.scratch.failed)
        status = tenon_fail_nomem(err);
    if (status != TENON_OK)
        *out = tenon_json_null();
    yaml_event_delete(&l.event);
    yaml_parser_delete(&l.parser);
    tenon_arena_release(&l.scratch);
    return status;
}
