#include "wire/envelope.h"

#include "json/writer.h"

bool tenon_envelope_signals_refusal(const tenon_envelope *envelope)
{
    return envelope->reasons[TENON_TEST_REFUSED];
}

static const tenon_templates *templates_for(const tenon_envelope *envelope,
                                            const tenon_test_message *message)
{
    if (message->finish == TENON_TEST_REFUSED && envelope->refusal.part)
        return &envelope->refusal;
    return message->tool ? &envelope->call : &envelope->text;
}

static void fill(tenon_buf *out, const char *template, const tenon_envelope *envelope,
                 const tenon_test_message *message)
{
    tenon_str half = tenon_str_clip(message->text, message->text.len / 2);
    bool called = message->tool && message->finish == TENON_TEST_COMPLETE;
    for (const char *at = template; *at; at++) {
        if (*at != '$') {
            tenon_buf_putc(out, (char)(*at == '\'' ? '"' : *at));
            continue;
        }
        switch (*++at) {
        case 'T':
            tenon_json_write_string(out, message->text);
            break;
        case '1':
            tenon_json_write_string(out, half);
            break;
        case '2':
            tenon_json_write_string(out, tenon_str_skip(message->text, half.len));
            break;
        case 'V':
            tenon_buf_add(out, message->text);
            break;
        case 'N':
            tenon_json_write_string(out, tenon_str_of(message->tool));
            break;
        case 'R':
            fill(out, called ? envelope->call_reason : envelope->reasons[message->finish], envelope,
                 message);
            break;
        case 'S':
            tenon_buf_puts(out, envelope->statuses[message->finish]);
            break;
        default:
            fill(out, templates_for(envelope, message)->part, envelope, message);
        }
    }
}

tenon_str tenon_envelope_wrap(const char **content_type, tenon_arena *arena,
                              const tenon_envelope *envelope, const tenon_test_message *message,
                              bool streamed)
{
    tenon_buf body = TENON_BUF_INIT;
    fill(&body, streamed ? templates_for(envelope, message)->stream : envelope->whole, envelope,
         message);
    *content_type = streamed ? envelope->stream_type : "application/json";
    tenon_str filled = tenon_buf_finish(&body, arena);
    if (!streamed || !envelope->write_stream)
        return filled;
    envelope->write_stream(&body, filled);
    return tenon_buf_finish(&body, arena);
}
