#include "qualify/envelope.h"

#include "json/writer.h"

/* The templates write ' for ", and have these blanks:
 *   $T the text as a JSON string, and $1 and $2 its halves    $V the text as it is
 *   $N the tool's name     $R the finish reason     $S the status     $P the `part` */
typedef struct form {
    const char *part;
    const char *stream;
} form;

struct tenon_envelope {
    const char *wire;
    const char *stream_type;
    const char *whole;
    form text;
    form call;
    form refusal;           /* where it is not `text` with another reason */
    const char *reasons[3]; /* by tenon_speech_end; NULL where there is no signal */
    const char *call_reason;
};

#define SSE "text/event-stream"
#define DATA(json) "data: " json "\n\n"
#define EVENT(type, members) "event: " type "\n" DATA("{'type':'" type "'" members "}")
#define FUNCTION_CALL(arguments)                                                                   \
    "'id':'call_1','type':'function','function':{'name':$N,'arguments':" arguments "}"

#define CHAT_CHUNK(delta, reason)                                                                  \
    DATA("{'id':'1','object':'chat.completion.chunk','model':'m','choices':[{'index':0,"           \
         "'delta':{" delta "},'finish_reason':" reason "}]}")
#define CHAT_STREAM(first, second)                                                                 \
    CHAT_CHUNK("'role':'assistant'," first, "null")                                                \
    CHAT_CHUNK(second, "null") CHAT_CHUNK("", "'$R'") DATA("[DONE]")

#define RESPONSE                                                                                   \
    "{'id':'resp_1','object':'response','model':'m','status':'$S','incomplete_details':$R,"        \
    "'error':null,'output':[$P],'usage':{'input_tokens':9,'output_tokens':0}}"
#define RESPONSE_ITEM(rest) "{'id':'item_1','status':'$S'," rest "}"
#define RESPONSE_MESSAGE(content)                                                                  \
    RESPONSE_ITEM("'type':'message','role':'assistant','content':[" content "]")
#define RESPONSE_CALL(arguments)                                                                   \
    RESPONSE_ITEM("'type':'function_call','call_id':'call_1','name':$N,'arguments':" arguments)
#define RESPONSE_DELTA(kind, half)                                                                 \
    EVENT("response." kind ".delta",                                                               \
          ",'item_id':'item_1','output_index':0,'content_index':0,'delta':" half)
#define RESPONSE_STREAM(empty_item, kind)                                                          \
    EVENT("response.output_item.added", ",'output_index':0,'item':" empty_item)                    \
    RESPONSE_DELTA(kind, "$1")                                                                     \
    RESPONSE_DELTA(kind, "$2")                                                                     \
    EVENT("response.output_item.done", ",'output_index':0,'item':$P")                              \
    EVENT("response.$S", ",'response':" RESPONSE)

#define ANTHROPIC_MESSAGE(content, reason)                                                         \
    "{'id':'msg_1','type':'message','role':'assistant','model':'m','content':[" content "],"       \
    "'stop_reason':" reason ",'usage':{'input_tokens':9,'output_tokens':0}}"
#define ANTHROPIC_CALL(input) "{'type':'tool_use','id':'toolu_1','name':$N,'input':" input "}"
#define ANTHROPIC_STREAM(empty_block, delta)                                                       \
    EVENT("message_start", ",'message':" ANTHROPIC_MESSAGE("", "null"))                            \
    EVENT("content_block_start", ",'index':0,'content_block':" empty_block)                        \
    EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$1}")                              \
    EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$2}")                              \
    EVENT("content_block_stop", ",'index':0")                                                      \
    EVENT("message_delta", ",'delta':{'stop_reason':'$R'},'usage':{'output_tokens':0}")            \
    EVENT("message_stop", "")

#define GEMINI(part, rest)                                                                         \
    "{'candidates':[{'index':0,'content':{'role':'model','parts':[" part "]}" rest "}],"           \
    "'modelVersion':'m'}"
#define GEMINI_END ",'finishReason':'$R'"

#define OLLAMA(said, done) "{'model':'m','message':{'role':'assistant'," said "},'done':" done "}\n"
#define OLLAMA_END "true,'done_reason':'$R'"

#define COHERE_STEP(type, said) EVENT(type, ",'index':0,'delta':{'message':{" said "}}")
#define COHERE_STREAM(kind, start, first, second)                                                  \
    EVENT("message-start", ",'id':'1','delta':{'message':{'role':'assistant'}}")                   \
    COHERE_STEP(kind "-start", start)                                                              \
    COHERE_STEP(kind "-delta", first)                                                              \
    COHERE_STEP(kind "-delta", second)                                                             \
    EVENT(kind "-end", ",'index':0") EVENT("message-end", ",'delta':{'finish_reason':'$R'}")

static const tenon_envelope envelopes[] = {
    {
        .wire = "openai-chat",
        .stream_type = SSE,
        .whole = "{'id':'1','object':'chat.completion','model':'m','choices':[{'index':0,"
                 "'message':{'role':'assistant',$P},'finish_reason':'$R'}]}",
        .text = {"'content':$T", CHAT_STREAM("'content':$1", "'content':$2")},
        .call = {"'content':null,'tool_calls':[{" FUNCTION_CALL("$T") "}]",
                 CHAT_STREAM("'tool_calls':[{'index':0," FUNCTION_CALL("$1") "}]",
                             "'tool_calls':[{'index':0,'function':{'arguments':$2}}]")},
        .refusal = {"'content':null,'refusal':$T", CHAT_STREAM("'refusal':$1", "'refusal':$2")},
        .reasons = {"stop", "length", "stop"},
        .call_reason = "tool_calls",
    },
    {
        .wire = "openai-responses",
        .stream_type = SSE,
        .whole = RESPONSE,
        .text = {RESPONSE_MESSAGE("{'type':'output_text','text':$T,'annotations':[]}"),
                 RESPONSE_STREAM(RESPONSE_MESSAGE(""), "output_text")},
        .call = {RESPONSE_CALL("$T"),
                 RESPONSE_STREAM(RESPONSE_CALL("''"), "function_call_arguments")},
        .refusal = {RESPONSE_MESSAGE("{'type':'refusal','refusal':$T}"),
                    RESPONSE_STREAM(RESPONSE_MESSAGE(""), "refusal")},
        .reasons = {"null", "{'reason':'max_output_tokens'}", "null"},
        .call_reason = "null",
    },
    {
        .wire = "anthropic",
        .stream_type = SSE,
        .whole = ANTHROPIC_MESSAGE("$P", "'$R'"),
        .text = {"{'type':'text','text':$T}",
                 ANTHROPIC_STREAM("{'type':'text','text':''}", "'type':'text_delta','text'")},
        .call = {ANTHROPIC_CALL("$V"),
                 ANTHROPIC_STREAM(ANTHROPIC_CALL("{}"),
                                  "'type':'input_json_delta','partial_json'")},
        .reasons = {"end_turn", "max_tokens", "refusal"},
        .call_reason = "tool_use",
    },
    {
        .wire = "gemini",
        .stream_type = SSE,
        .whole = GEMINI("$P", GEMINI_END),
        .text = {"{'text':$T}",
                 DATA(GEMINI("{'text':$1}", "")) DATA(GEMINI("{'text':$2}", GEMINI_END))},
        .call = {"{'functionCall':{'name':$N,'args':$V}}", DATA(GEMINI("$P", GEMINI_END))},
        .reasons = {"STOP", "MAX_TOKENS", "SAFETY"},
        .call_reason = "STOP",
    },
    {
        .wire = "ollama",
        .stream_type = "application/x-ndjson",
        .whole = OLLAMA("$P", OLLAMA_END),
        .text = {"'content':$T", OLLAMA("'content':$1", "false") OLLAMA("'content':$2", "false")
                                     OLLAMA("'content':''", OLLAMA_END)},
        .call = {"'content':'','tool_calls':[{'function':{'name':$N,'arguments':$V}}]",
                 OLLAMA("$P", "false") OLLAMA("'content':''", OLLAMA_END)},
        .reasons = {"stop", "length", NULL},
        .call_reason = "stop",
    },
    {
        .wire = "cohere",
        .stream_type = SSE,
        .whole = "{'id':'1','message':{'role':'assistant',$P},'finish_reason':'$R'}",
        .text = {"'content':[{'type':'text','text':$T}]",
                 COHERE_STREAM("content", "'content':{'type':'text','text':''}",
                               "'content':{'text':$1}", "'content':{'text':$2}")},
        .call = {"'tool_calls':[{" FUNCTION_CALL("$T") "}]",
                 COHERE_STREAM("tool-call", "'tool_calls':{" FUNCTION_CALL("''") "}",
                               "'tool_calls':{'function':{'arguments':$1}}",
                               "'tool_calls':{'function':{'arguments':$2}}")},
        .reasons = {"COMPLETE", "MAX_TOKENS", NULL},
        .call_reason = "TOOL_CALL",
    },
};

const tenon_envelope *tenon_envelope_find(const char *wire)
{
    for (size_t i = 0; i < TENON_COUNT(envelopes); i++) {
        if (strcmp(envelopes[i].wire, wire) == 0)
            return &envelopes[i];
    }
    return NULL;
}

bool tenon_envelope_signals_refusal(const tenon_envelope *envelope)
{
    return envelope->reasons[TENON_SPEECH_REFUSED];
}

static const form *form_of(const tenon_envelope *envelope, const tenon_speech *speech)
{
    if (speech->end == TENON_SPEECH_REFUSED && envelope->refusal.part)
        return &envelope->refusal;
    return speech->tool ? &envelope->call : &envelope->text;
}

static void fill(tenon_buf *out, const char *template, const tenon_envelope *envelope,
                 const tenon_speech *speech)
{
    tenon_str half = tenon_str_clip(speech->text, speech->text.len / 2);
    bool called = speech->tool && speech->end == TENON_SPEECH_COMPLETE;
    for (const char *at = template; *at; at++) {
        if (*at != '$') {
            tenon_buf_putc(out, (char)(*at == '\'' ? '"' : *at));
            continue;
        }
        switch (*++at) {
        case 'T':
            tenon_json_write_string(out, speech->text);
            break;
        case '1':
            tenon_json_write_string(out, half);
            break;
        case '2':
            tenon_json_write_string(out, tenon_str_skip(speech->text, half.len));
            break;
        case 'V':
            tenon_buf_add(out, speech->text);
            break;
        case 'N':
            tenon_json_write_string(out, tenon_str_of(speech->tool));
            break;
        case 'R':
            fill(out, called ? envelope->call_reason : envelope->reasons[speech->end], envelope,
                 speech);
            break;
        case 'S':
            tenon_buf_puts(out, speech->end == TENON_SPEECH_CUT ? "incomplete" : "completed");
            break;
        default:
            fill(out, form_of(envelope, speech)->part, envelope, speech);
        }
    }
}

tenon_str tenon_envelope_wrap(const char **content_type, tenon_arena *arena,
                              const tenon_envelope *envelope, const tenon_speech *speech,
                              bool streamed)
{
    tenon_buf body = TENON_BUF_INIT;
    fill(&body, streamed ? form_of(envelope, speech)->stream : envelope->whole, envelope, speech);
    *content_type = streamed ? envelope->stream_type : "application/json";
    return tenon_buf_finish(&body, arena);
}
