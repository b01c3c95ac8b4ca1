#include "answer/extract.h"

#include <strings.h>

#include "answer/coerce.h"
#include "answer/key_meaning.h"
#include "answer/scope.h"
#include "answer/tokens.h"
#include "answer/tool_call.h"
#include "base/ascii.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    OPENING_WORDS = 40, /* a reply that plainly declines does so within this many */
    LONGEST_PHRASE = 100,
    NEARBY_BYTES = 300,   /* on each side of a refusal, in which the model may say what it lacks */
    MOST_TOKENS = 250000, /* more than this is not prose around one value */
    LABEL_WORDS = 2,
    WORDS_AFTER_KEY = 4, /* between a key in a sentence and the value that it is given */
    SEARCHED_CHILDREN = 64,
    FOOTNOTE_DIGITS = 2,
    SHOWN_BYTES = 60,
};

/* What else is on a value's line. */
typedef enum line_kind {
    LINE_OF_VALUES, /* nothing but values and fences */
    LINE_WITH_MARKS,
    LINE_WITH_WORDS,
} line_kind;

/* What the text holds so far. A closing marker alone makes all of it reasoning, and clears it. */
typedef struct findings {
    tenon_extraction out;
    size_t values;       /* how often `out.value` was seen */
    bool can_take;       /* at least once, it stood where it may be taken from */
    tenon_json empty;    /* the first {} or [] */
    size_t empties;      /* how many there were */
    bool empties_differ; /* some are {} and some are [] */
    bool has_fence;
    bool has_control_token;
    bool has_stray_quote;
    bool in_quotation;           /* between curly quotation marks */
    bool in_meaningful_tag;      /* such as <example> */
    bool in_meaningful_fence;    /* one with a label such as "thinking" */
    bool after_meaningful_label; /* such as "Error:" */
    size_t words;
    size_t prose_offset; /* of the first token that is prose */
} findings;

typedef struct extractor {
    tenon_arena *arena;
    const tenon_answer_options *options;
    tenon_tokenizer tokenizer;
    tenon_text_cursor cursor;
    tenon_scope root;
    size_t steps;
    unsigned root_types;
    bool footnote_could_be_answer;
    bool has_reasoning;
    size_t tokens;
    findings found;

    line_kind line;
    tenon_text_token previous;   /* on this line; its value is gone */
    size_t label_words;          /* since the line's start, a comma or a container */
    const tenon_json *mentioned; /* the member of the value whose key the sentence has just named */
    size_t words_since_mention;
} extractor;

const char *tenon_describe_syntax(tenon_arena *arena, tenon_str text, size_t offset,
                                  const char *fault)
{
    if (tenon_str_trim(text).len == 0)
        return "the reply is empty";
    tenon_position at = tenon_source_position(&(tenon_source){"", text}, offset);
    return tenon_arena_printf(arena, "the reply is not one JSON value: %s, at line %zu, column %zu",
                              fault, at.line, at.column);
}

static size_t offset_of(const extractor *state, const tenon_text_token *token)
{
    return (size_t)(token->text.ptr - state->tokenizer.text.ptr);
}

/* The rest of the text, from the next token on. */
static tenon_str following(const extractor *state)
{
    return tenon_skip_spaces(tenon_str_skip(state->tokenizer.text, state->cursor.at));
}

static bool is_mark(const tenon_text_token *token, const char *set)
{
    return token->kind == TENON_TEXT_MARK && tenon_ascii_is_in(token->text.ptr[0], set);
}

static void fail_at(extractor *state, size_t offset, const char *fault)
{
    if (!state->found.out.error)
        state->found.out.error =
            tenon_describe_syntax(state->arena, state->tokenizer.text, offset, fault);
}

static void note_prose(extractor *state, const tenon_text_token *token)
{
    if (!state->found.out.has_prose)
        state->found.prose_offset = offset_of(state, token);
    state->found.out.has_prose = true;
}

/* Data is either the answer, or a reason why there is none. */
static void add_data(extractor *state, const tenon_text_token *token, bool can_take)
{
    findings *found = &state->found;
    if (found->values++ == 0) {
        found->out.value = tenon_json_copy(state->arena, &token->value);
        found->out.offset = offset_of(state, token);
        found->out.slips = token->slips;
    } else if (!found->out.error &&
               !tenon_json_equal(&found->out.value, &token->value, state->arena)) {
        fail_at(state, offset_of(state, token),
                tenon_arena_printf(state->arena, "a second, different value follows the first: %s",
                                   tenon_json_excerpt(state->arena, &token->value, SHOWN_BYTES)));
    }
    if (found->in_meaningful_tag || found->in_meaningful_fence || found->after_meaningful_label)
        fail_at(state, offset_of(state, token),
                "the label or tag before this value says that it is not the answer");
    found->can_take |= can_take;
}

static void add_empty(findings *found, const tenon_json *value)
{
    found->empties_differ |= found->empties > 0 && found->empty.type != value->type;
    found->empty = (tenon_json){.type = value->type};
    found->empties++;
}

static bool looks_like_footnote(const tenon_json *value)
{
    const tenon_json *number = tenon_json_count(value) == 1 ? value->items : NULL;
    return tenon_json_is(number, TENON_JSON_NUMBER) && number->len <= FOOTNOTE_DIGITS &&
           tenon_ascii_is_digit(number->text[0]);
}

/* Whether a scalar is the value of a member that has no braces around it, as in "total: 3". */
static bool is_labelled(const extractor *state)
{
    tenon_str rest = following(state);
    return is_mark(&state->previous, ":=") && state->label_words <= 1 &&
           (rest.len == 0 || !tenon_ascii_is_letter(rest.ptr[0]));
}

/* The member of the value found so far that `key` names, in any letter case; or NULL. */
static const tenon_json *member_named(const extractor *state, tenon_str key)
{
    const tenon_json *value = &state->found.out.value;
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len && i < SEARCHED_CHILDREN;
         i++) {
        tenon_str name = tenon_json_text(&value->members[i].key);
        if (name.len == key.len && strncasecmp(name.ptr, key.ptr, key.len) == 0)
            return &value->members[i].value;
    }
    return NULL;
}

/* Prose after an object may name one of its keys, and go on to give it another value. */
static void note_mention(extractor *state, tenon_str word)
{
    const tenon_json *member = member_named(state, word);
    state->words_since_mention = member ? 0 : state->words_since_mention + 1;
    if (member)
        state->mentioned = member;
}

/* Models often explain an object in a list after it, as in `- "total": 3`. The key holds no new
 * data, and neither does the value if it is the same. */
static bool restates_member(const extractor *state, const tenon_text_token *token)
{
    if (token->value.type == TENON_JSON_STRING && tenon_str_starts_with(following(state), ":"))
        return is_mark(&state->previous, "-*.") &&
               member_named(state, tenon_json_text(&token->value));
    return state->mentioned && state->words_since_mention == 0 &&
           tenon_json_equal(state->mentioned, &token->value, state->arena);
}

/* Whether a scalar in a later sentence corrects a member of the value, or adds an item to it. */
static bool amends_value(const extractor *state, const tenon_json *scalar)
{
    const tenon_json *value = &state->found.out.value;
    if (state->mentioned && state->words_since_mention <= WORDS_AFTER_KEY)
        value = state->mentioned;
    if (value->type != TENON_JSON_ARRAY)
        return value == state->mentioned && value->type == scalar->type &&
               !tenon_json_equal(value, scalar, state->arena);
    for (size_t i = 0; i < value->len && i < SEARCHED_CHILDREN; i++) {
        if (tenon_json_equal(&value->items[i], scalar, state->arena))
            return false;
    }
    return value->len > 0 && value->items->type == scalar->type;
}

static bool fits_root(const extractor *state, const tenon_json *value)
{
    unsigned type =
        value->type == TENON_JSON_NUMBER ? TENON_TYPE_NUMBER : tenon_schema_type_of(value);
    return type & state->root_types;
}

/* A scalar or a footnote in a sentence is part of the prose, unless it could be the answer. */
static bool is_prose(const extractor *state, const tenon_text_token *token)
{
    const tenon_json *value = &token->value;
    if (state->line != LINE_WITH_WORDS)
        return false;
    if (tenon_is_container(value))
        return looks_like_footnote(value) && !state->footnote_could_be_answer &&
               !is_mark(&state->previous, ":=");
    /* At the start of a sentence, "None" is a word. */
    bool could_be_answer = fits_root(state, value) && !tenon_str_is(token->text, "None");
    return !could_be_answer && !is_labelled(state) && !amends_value(state, value);
}

/* An object cannot be a part of a sentence, and neither can a list that holds a tool call. */
static bool stands_out_from_prose(const extractor *state, const tenon_json *value)
{
    tenon_written_call call;
    return value->type == TENON_JSON_OBJECT ||
           (state->options->compiled->mode == TENON_MODE_TOOL &&
            tenon_read_written_call(&call, state->options->contract->schema, value));
}

static void take_value(extractor *state, const tenon_text_token *token)
{
    findings *found = &state->found;
    const tenon_json *value = &token->value;
    bool alone = state->line == LINE_OF_VALUES;
    bool is_restated = restates_member(state, token);
    if (value->type == TENON_JSON_STRING && tenon_str_starts_with(following(state), ":")) {
        if (!is_restated && (!state->cursor.after_word || is_mark(&state->previous, ",")))
            fail_at(state, offset_of(state, token), "a member stands outside any object");
        state->label_words = 1;
    }
    found->out.has_json |= tenon_is_container(value) ? alone || !looks_like_footnote(value)
                                                     : alone && fits_root(state, value);
    if (tenon_is_empty_container(value))
        add_empty(found, value);
    else if (!is_restated && !is_prose(state, token))
        add_data(state, token, alone || stands_out_from_prose(state, value));
    if (tenon_is_container(value))
        state->label_words = 0;
    state->mentioned = NULL;
    if (value->type == TENON_JSON_STRING)
        note_mention(state, tenon_json_text(value));
}

static void take_mark(extractor *state, const tenon_text_token *token)
{
    const tenon_text_token *previous = &state->previous;
    tenon_str rest = following(state);
    if (is_mark(token, "}]"))
        fail_at(state, offset_of(state, token), "a closing bracket has no opening one");
    /* A date or a number such as 007 is data too, when no sentence holds it. */
    if (state->line != LINE_WITH_WORDS &&
        tenon_ascii_is_digit(token->text.ptr[token->text.len - 1]))
        fail_at(state, offset_of(state, token), "these digits are not a JSON number");
    state->found.has_stray_quote |=
        is_mark(token, "\"") || (is_mark(token, "'") && !state->cursor.after_word);
    if (!is_mark(token, ","))
        return;
    bool follows_json = previous->kind == TENON_TEXT_VALUE &&
                        tenon_ascii_is_in(previous->text.ptr[0], "{[") &&
                        !(state->cursor.after_word && previous->text.len <= FOOTNOTE_DIGITS + 2);
    size_t letters = 0;
    while (letters < rest.len &&
           (tenon_ascii_is_letter(rest.ptr[letters]) || rest.ptr[letters] == '_'))
        letters++;
    /* A word with a colon is a key without its quotes. */
    bool word_follows = letters > 0 && !tenon_str_starts_with(tenon_str_skip(rest, letters), ":");
    if (state->line != LINE_WITH_WORDS || (follows_json && !word_follows))
        fail_at(state, offset_of(state, token), "a comma stands outside any object or array");
    state->label_words = 0;
}

static bool starts_refusal(const extractor *state, tenon_str from_word)
{
    const tenon_signals *signals = state->options->signals;
    tenon_str phrase = tenon_str_clip(from_word, LONGEST_PHRASE);
    size_t opener = tenon_signals_match_start(&signals->refusal_openers, phrase);
    tenon_str act = tenon_skip_spaces(tenon_str_skip(phrase, opener));
    if (!(opener && tenon_signals_match_start(&signals->refusal_acts, act)) &&
        !tenon_signals_match_start(&signals->refusal_phrases, phrase))
        return false;
    size_t before = (size_t)(from_word.ptr - state->tokenizer.text.ptr) - state->found.prose_offset;
    before = before < NEARBY_BYTES ? before : NEARBY_BYTES;
    tenon_str nearby = {from_word.ptr - before,
                        before + tenon_str_clip(from_word, NEARBY_BYTES).len};
    return !tenon_signals_match(&signals->refusal_exceptions, nearby);
}

static void check_refusal(extractor *state, tenon_str word, tenon_str from_word)
{
    findings *found = &state->found;
    if (found->words++ >= OPENING_WORDS)
        return;
    found->in_quotation |= tenon_str_starts_with(word, "\u201C");
    if (!found->in_quotation && found->out.refusal.len == 0 && starts_refusal(state, from_word))
        found->out.refusal = from_word;
    found->in_quotation &= !tenon_str_find(word, TENON_STR("\u201D"));
}

static void check_tool_name(extractor *state, tenon_str before, tenon_str word, tenon_str after)
{
    const tenon_json *prefixes = &state->options->signals->tool_call_prefixes;
    bool is_called = tenon_str_starts_with(after, "({");
    for (size_t i = 0; i < tenon_json_count(prefixes); i++)
        is_called |= tenon_str_ends_with(before, prefixes->items[i].text);
    if (is_called && tenon_names_tool(word, state->options->contract->name))
        state->found.out.names_tool = true;
    else if (is_called && !tenon_str_is(word, "function")) /* the call's type, before its name */
        state->found.out.other_tool = word;
}

typedef enum tag_kind {
    NO_TAG,
    OPENING_TAG,
    CLOSING_TAG,
} tag_kind;

/* Whether the word after `before` names a tag, as in <a>, </a>, <|a|> or <space:a>. */
static tag_kind tag_after(tenon_str before)
{
    size_t at = before.len;
    if (tenon_str_ends_with(before, ":")) {
        for (at--; at > 0 && tenon_ascii_is_letter(before.ptr[at - 1]);)
            at--;
    }
    bool closes = false;
    for (; at > 0 && tenon_ascii_is_in(before.ptr[at - 1], "/|"); at--)
        closes |= before.ptr[at - 1] == '/';
    if (at == 0 || before.ptr[at - 1] != '<')
        return NO_TAG;
    return closes ? CLOSING_TAG : OPENING_TAG;
}

/* A label or a tag does in prose what a key does in JSON. */
static void check_label(extractor *state, const tenon_text_token *token, tenon_str before,
                        tenon_str after)
{
    findings *found = &state->found;
    after = tenon_skip_spaces(after);
    bool has_colon = tenon_str_starts_with(after, ":") || tenon_str_starts_with(after, "**:");
    bool is_label =
        state->label_words <= LABEL_WORDS && (has_colon || tenon_str_starts_with(after, "\n"));
    tag_kind tag = tag_after(before);
    bool is_meaningful =
        (is_label || tag != NO_TAG) &&
        tenon_key_meaning_of(state->options->signals, state->options->contract->name,
                             token->text) == TENON_KEY_MEANINGFUL;
    found->after_meaningful_label = is_meaningful && is_label;
    found->in_meaningful_fence |= found->after_meaningful_label && state->cursor.in_fence &&
                                  state->previous.kind == TENON_TEXT_FENCE;
    if (is_meaningful && tag == CLOSING_TAG && !found->in_meaningful_tag && found->values > 0)
        fail_at(state, offset_of(state, token),
                "this tag says that the value before it is not the answer");
    if (is_meaningful && !is_label)
        found->in_meaningful_tag = tag == OPENING_TAG;
    bool lacks_member = has_colon && state->label_words == 1 &&
                        found->out.value.type == TENON_JSON_OBJECT &&
                        !(state->mentioned && state->words_since_mention == 0);
    if (lacks_member &&
        tenon_scope_key_role(&state->steps, &state->root, token->text) == TENON_KEY_DECLARED)
        fail_at(state, offset_of(state, token), "a member stands outside any object");
}

static void take_word(extractor *state, const tenon_text_token *token)
{
    tenon_str before = {state->tokenizer.text.ptr, offset_of(state, token)};
    tenon_str from_word = tenon_str_skip(state->tokenizer.text, before.len);
    tenon_str after = tenon_str_skip(from_word, token->text.len);
    state->label_words++;
    note_mention(state, token->text);
    check_label(state, token, before, after);
    check_refusal(state, token->text, from_word);
    if (state->options->compiled->mode == TENON_MODE_TOOL)
        check_tool_name(state, before, token->text, after);
}

/* Some chat templates open the reasoning themselves, so that the reply holds only its end. */
static void take_reasoning_end(extractor *state, const tenon_text_token *token)
{
    if (state->has_reasoning && (state->found.out.has_json || state->found.out.error))
        fail_at(state, offset_of(state, token), "the reasoning ends a second time");
    else
        state->found = (findings){0};
    state->cursor.in_fence = false;
    state->has_reasoning = true;
}

/* Nothing can be taken from here on, unless a closing marker makes all of this reasoning. */
static bool give_up(extractor *state, const char *fault)
{
    fail_at(state, state->cursor.at, fault);
    return !state->has_reasoning &&
           tenon_tokenizer_seek_reasoning_end(&state->tokenizer, &state->cursor);
}

/* False when the rest of the text cannot change the outcome. */
static bool take_token(extractor *state, const tenon_text_token *token)
{
    if (++state->tokens % MOST_TOKENS == 0)
        return give_up(state, "the text around it is too long to search");
    switch (token->kind) {
    case TENON_TEXT_END:
        return false;
    case TENON_TEXT_LINE_BREAK:
        break;
    case TENON_TEXT_REASONING:
        state->has_reasoning = true;
        break;
    case TENON_TEXT_REASONING_UNCLOSED:
        fail_at(state, offset_of(state, token), "the reasoning that starts here never ends");
        break;
    case TENON_TEXT_REASONING_END:
        take_reasoning_end(state, token);
        break;
    case TENON_TEXT_CONTROL:
        state->found.has_control_token = true;
        break;
    case TENON_TEXT_FENCE:
        state->found.has_fence = true;
        state->found.in_meaningful_fence &= state->cursor.in_fence;
        break;
    case TENON_TEXT_VALUE:
        if (state->line != LINE_OF_VALUES)
            note_prose(state, token);
        take_value(state, token);
        break;
    case TENON_TEXT_BROKEN:
        state->found.out.has_json = true;
        return give_up(state, state->tokenizer.error.message);
    case TENON_TEXT_WORD:
        note_prose(state, token);
        take_word(state, token);
        break;
    case TENON_TEXT_MARK:
        note_prose(state, token);
        take_mark(state, token);
        break;
    }
    return true;
}

static void start_line(extractor *state)
{
    tenon_text_cursor ahead = state->cursor;
    state->line = LINE_OF_VALUES;
    state->mentioned = NULL;
    state->label_words = 0;
    while (state->line != LINE_WITH_WORDS) {
        tenon_text_token_kind kind = tenon_tokenizer_next(&state->tokenizer, &ahead).kind;
        if (tenon_ends_line(kind))
            return;
        if (kind == TENON_TEXT_WORD || kind == TENON_TEXT_MARK)
            state->line = kind == TENON_TEXT_WORD ? LINE_WITH_WORDS : LINE_WITH_MARKS;
    }
}

/* Say what is wrong with the prose itself, and not with the fence or the reasoning around it. */
static void fail_without_value(extractor *state)
{
    findings *found = &state->found;
    tenon_error syntax;
    tenon_json unused;
    tenon_str prose = tenon_str_skip(state->tokenizer.text, found->prose_offset);
    if (found->values > 0 && !found->has_stray_quote)
        fail_at(state, found->out.offset, "a value stands inside other text on its line");
    else if (found->empties > 0)
        found->out.error = "the reply is not one JSON value: an empty one stands among other text";
    else if (found->out.has_prose && tenon_json_read(&unused, &state->tokenizer.scratch, prose,
                                                     state->tokenizer.limits, &syntax) != TENON_OK)
        fail_at(state, found->prose_offset + syntax.offset, syntax.message);
    else
        found->out.error = state->has_reasoning ? "the reply holds only reasoning, and no answer"
                                                : "the reply is empty";
}

static void choose_value(extractor *state)
{
    findings *found = &state->found;
    if (found->values == 0 && found->empties > 0 && !found->empties_differ &&
        !found->out.has_prose) {
        found->out.value = found->empty;
        found->values = found->empties;
        found->empties = 0;
        found->can_take = true;
    }
    /* Beside an unpaired quotation mark, a string may be only a part of a longer one. */
    if (!found->can_take || (found->out.value.type == TENON_JSON_STRING && found->has_stray_quote))
        fail_without_value(state);
    else if (found->out.refusal.len > 0)
        found->out.error = "the reply both declines to answer and gives a value";
}

static void list_recoveries(extractor *state)
{
    findings *found = &state->found;
    unsigned slips = found->out.slips;
    const struct {
        bool applies;
        const char *code;
        const char *message;
    } kinds[] = {
        {state->has_reasoning, "think_block", "the reasoning around the value was left out"},
        {found->has_control_token, "control_token", "a chat template's tokens were left out"},
        {found->has_fence, "code_fence", "the value was taken out of a code fence"},
        {found->out.has_prose, "surrounding_text", "the value was taken out of the text around it"},
        {found->values > 1, "repeated_value", "the same value came more than once"},
        {found->empties > 0, "empty_value", "an empty {} or [] beside the value was left out"},
        {(slips & TENON_SLIP_TRAILING_COMMA) != 0, "trailing_comma",
         "a comma before a closing bracket was left out"},
        {(slips & TENON_SLIP_RAW_WHITESPACE) != 0, "unescaped_whitespace",
         "a line break or tab in a string was read as if it were escaped"},
        {(slips & TENON_SLIP_LITERAL) != 0, "python_literal",
         "True, False or None was read as true, false or null"},
        {(slips & TENON_SLIP_SINGLE_QUOTES) != 0, "single_quotes",
         "single quotes were read as double quotes"},
    };
    for (size_t i = 0; i < TENON_COUNT(kinds); i++) {
        if (kinds[i].applies)
            tenon_notes_add(&found->out.recoveries, state->arena, kinds[i].code, TENON_STR(""),
                            "%s", kinds[i].message);
    }
}

static bool admits_list_of_numbers(tenon_arena *arena, const tenon_schema *schema)
{
    const tenon_json one = tenon_json_integer(arena, 1);
    return tenon_schema_may_hold(arena, schema, &(tenon_path){&(tenon_step){0}, 1, 1}, &one);
}

static unsigned scalar_root_types(tenon_arena *arena, const tenon_answer_options *options)
{
    unsigned types = tenon_compiled_root_types(options->compiled);
    const tenon_schema *schema = options->contract->schema;
    /* A scalar root may be lowered to an object, and the model may give it bare all the same. */
    if (!tenon_schema_may_hold(arena, schema, &(tenon_path){0},
                               &(tenon_json){.type = TENON_JSON_OBJECT}))
        types |= schema->root->types;
    return types;
}

tenon_extraction tenon_extract(tenon_arena *arena, const tenon_answer_options *options,
                               tenon_str text)
{
    const tenon_schema *schema = options->contract->schema;
    extractor state = {
        .arena = arena,
        .options = options,
        .cursor = {.at = text.len - tenon_str_without_bom(text).len},
        .root = tenon_scope_of_root(schema),
        .steps = schema->limits.steps,
        .root_types = scalar_root_types(arena, options),
        .footnote_could_be_answer = admits_list_of_numbers(arena, schema),
    };
    tenon_tokenizer_init(&state.tokenizer, text, options->signals, &schema->limits);
    for (bool more = true; more && !arena->failed;) {
        if (tenon_ends_line(state.previous.kind))
            start_line(&state);
        tenon_text_token token = tenon_tokenizer_next(&state.tokenizer, &state.cursor);
        more = take_token(&state, &token);
        state.previous = token;
    }
    if (!state.found.out.error)
        choose_value(&state);
    if (!state.found.out.error)
        list_recoveries(&state);
    arena->failed |= state.tokenizer.out_of_memory || state.tokenizer.scratch.failed;
    tenon_arena_release(&state.tokenizer.scratch);
    return state.found.out;
}
