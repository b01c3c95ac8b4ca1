/* A contract's tools. Each is read as a small contract of its own, with a schema and rules. */
#include "contract/load.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    LONGEST_TOOL_NAME = 64
};

static bool is_tool_name(tenon_str name)
{
    return name.len > 0 && name.len <= LONGEST_TOOL_NAME &&
           strspn(name.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") ==
               name.len;
}

/* The members of a tool in one map, whether or not it has OpenAI's "function" around them. */
static tenon_json flatten(tenon_load *load, const tenon_json *entry)
{
    const tenon_json *type = tenon_load_get(entry, "type");
    const tenon_json *function = tenon_load_typed(load, entry, "function", TENON_JSON_OBJECT);
    if (type && !tenon_json_is_text(type, "function") &&
        !(tenon_json_is_text(type, "custom") && tenon_json_get(entry, "input_schema")))
        tenon_load_fail(load, type, "a tool of type %s cannot be offered; only functions can",
                        tenon_json_excerpt(load->arena, type, 60));
    if (!function)
        return *entry;
    tenon_json flat = *function;
    flat.capacity = 0;
    for (size_t i = 0; i < entry->len; i++) {
        if (&entry->members[i].value != function)
            tenon_json_add(load->arena, &flat, entry->members[i].key, entry->members[i].value);
    }
    return flat;
}

static tenon_json arguments_schema(tenon_load *load, const tenon_json *entry)
{
    const tenon_json *schema = tenon_load_get(entry, "parameters");
    const tenon_json *other = tenon_load_get(entry, "input_schema");
    if (schema && other)
        tenon_load_fail(load, other, "a tool has \"parameters\" or \"input_schema\", not both");
    schema = schema ? schema : other;
    if (schema && !(schema->type == TENON_JSON_OBJECT && schema->len == 0))
        return *schema;
    return TENON_OBJECT(load->arena, {"type", tenon_json_literal("object")},
                        {"properties", tenon_json_object()},
                        {"additionalProperties", tenon_json_boolean(false)});
}

static const tenon_contract *read_arguments(tenon_load *load, const tenon_json *entry,
                                            const char *name)
{
    tenon_contract *part = tenon_arena_zalloc(load->arena, sizeof *part);
    tenon_json *document = tenon_arena_alloc(load->arena, sizeof *document);
    if (!part || !document)
        return NULL;
    *document = TENON_OBJECT(load->arena, {"schema", arguments_schema(load, entry)},
                             {"rules", tenon_json_or_null(tenon_load_get(entry, "rules"))});
    part->source = load->contract->source;
    part->document = document;
    part->params = load->contract->params;
    part->policy = load->contract->policy;

    tenon_contract *owner = load->contract;
    tenon_json meaning = load->meaning;
    load->contract = part;
    load->meaning = tenon_json_object();
    tenon_load_schema_and_rules(load);
    if (tenon_load_ok(load))
        tenon_load_identity(load);
    load->contract = owner;
    load->meaning = meaning;
    part->name = part->workflow = name;
    if (tenon_load_ok(load) && !(part->schema->root->types & TENON_TYPE_OBJECT) &&
        part->schema->root->types)
        tenon_load_fail(load, tenon_json_get(document, "schema"),
                        "the parameters of the tool %s must be an object", name);
    return tenon_load_ok(load) ? part : NULL;
}

/* It gives what the contract's hash covers of the tool. */
static tenon_json read_tool(tenon_load *load, tenon_tool *tool, const tenon_json *written)
{
    static const char *const keys[] = {"name",         "description",   "parameters",
                                       "input_schema", "rules",         "type",
                                       "strict",       "cache_control", NULL};
    tenon_json entry = flatten(load, written);
    tenon_json unused = tenon_json_array();
    if (!tenon_load_entry(load, &unused, &entry, keys, "a tool"))
        return tenon_json_null();
    const tenon_json *name = tenon_load_typed(load, &entry, "name", TENON_JSON_STRING);
    const tenon_json *about = tenon_load_typed(load, &entry, "description", TENON_JSON_STRING);
    tool->description = tenon_json_text(about);
    tool->cache_control = tenon_load_typed(load, &entry, "cache_control", TENON_JSON_OBJECT);
    if (!name) {
        tenon_load_fail(load, written, "a tool needs a \"name\"");
        return tenon_json_null();
    }
    if (!is_tool_name(tenon_json_text(name)))
        tenon_load_fail(load, name,
                        "a tool's name is 1 to %d ASCII letters, digits, \"_\" and \"-\", not %s",
                        LONGEST_TOOL_NAME, tenon_json_excerpt(load->arena, name, 80));
    tool->contract = tenon_load_ok(load) ? read_arguments(load, &entry, name->text) : NULL;
    if (!tool->contract)
        return tenon_json_null();
    tenon_json own =
        TENON_OBJECT(load->arena, {"name", *name}, {"description", tenon_json_or_null(about)},
                     {"cache_control", tenon_json_or_null(tool->cache_control)});
    return tenon_json_merge(load->arena, &own, &tool->contract->meaning);
}

void tenon_load_tools(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_json *list = tenon_load_typed(load, contract->document, "tools", TENON_JSON_ARRAY);
    size_t count = tenon_json_count(list);
    if (count > TENON_MOST_TOOLS) {
        load->status = tenon_fail_at(load->err, TENON_ERR_LIMIT, load->source, list->offset,
                                     "too many tools: there are %zu, and the limit is %d", count,
                                     TENON_MOST_TOOLS);
        return;
    }
    tenon_tool *tools = count > 0 ? tenon_arena_array(load->arena, count, sizeof *tools) : NULL;
    tenon_json meaning = tenon_json_array();
    for (size_t i = 0; tools && i < count && tenon_load_ok(load); i++)
        tenon_json_append(load->arena, &meaning, read_tool(load, &tools[i], &list->items[i]));
    tenon_load_unique_names(load, &meaning, "tool");
    tenon_load_means(load, "tools", &meaning);
    if (tenon_load_ok(load)) {
        contract->tools = tools;
        contract->tool_count = count;
    }
}

static void refuse_beside_text(tenon_load *load, const char *key)
{
    const tenon_json *value = tenon_load_get(load->contract->document, key);
    if (value)
        tenon_load_fail(load, value,
                        "\"%s\" needs a \"schema\" for the answer, which here is plain text%s", key,
                        strcmp(key, "rules") == 0 ? "; a tool's rules go inside that tool" : "");
}

const tenon_json *tenon_load_output_without_schema(tenon_load *load)
{
    static const tenon_json anything = {.type = TENON_JSON_BOOLEAN, .len = 1};
    const tenon_json *document = load->contract->document;
    const tenon_json *output = tenon_load_get(document, "output");
    if (tenon_load_get(document, "schema") || (!output && !tenon_load_get(document, "tools"))) {
        if (output)
            tenon_load_fail(load, output, "a contract has a \"schema\" or an \"output\", not both");
        return NULL;
    }
    if (!output || tenon_json_is_text(output, "text")) {
        load->contract->output = TENON_OUTPUT_TEXT;
        tenon_json_set(load->arena, &load->meaning, "output", tenon_json_literal("text"));
        refuse_beside_text(load, "rules");
        refuse_beside_text(load, "examples");
        return &anything;
    }
    if (!tenon_json_is_text(output, "json_object"))
        tenon_load_fail(load, output,
                        "\"output\" takes text or json_object, not %s; a JSON Schema goes under "
                        "\"schema\"",
                        tenon_json_excerpt(load->arena, output, 60));
    load->contract->output = TENON_OUTPUT_JSON_OBJECT;
    tenon_load_means(load, "output", output);
    tenon_json *object = tenon_arena_alloc(load->arena, sizeof *object);
    if (object)
        *object = TENON_OBJECT(load->arena, {"type", tenon_json_literal("object")});
    return object;
}

const tenon_tool *tenon_contract_tool(const tenon_contract *contract, tenon_str name)
{
    for (size_t i = 0; i < contract->tool_count; i++) {
        if (tenon_str_is(name, contract->tools[i].contract->name))
            return &contract->tools[i];
    }
    return NULL;
}
