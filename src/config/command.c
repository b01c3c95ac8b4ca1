#include "config/command.h"

#include "base/buf.h"

extern char **environ;

typedef struct word_list {
    const char **items;
    size_t count;
    size_t capacity;
} word_list;

static void add_word(tenon_arena *arena, word_list *words, tenon_str word)
{
    const char **slot = TENON_PUSH(arena, words);
    if (slot)
        *slot = tenon_arena_copy(arena, word).ptr;
}

/* Quotes and backslashes work as in a shell. This gives NULL if a quote is left open. */
static const char *take_word(tenon_buf *word, const char *text)
{
    char quote = 0;
    for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
        bool escapes = *text == '\\' && text[1] &&
                       (!quote || (quote == '"' && (text[1] == '"' || text[1] == '\\')));
        if (escapes)
            tenon_buf_putc(word, *++text);
        else if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            tenon_buf_putc(word, *text);
    }
    return quote ? NULL : text;
}

static tenon_status split(word_list *words, tenon_arena *arena, const char *text,
                          const char *setting, tenon_error *err)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        if (strspn(text, "|&;<>") == strcspn(text, " \t\r\n"))
            return tenon_fail(err, TENON_ERR_CONFIG,
                              "%s runs with no shell, so \"%c\" would not work in it; put the "
                              "steps in a script, and name that",
                              setting, *text);
        tenon_buf word = TENON_BUF_INIT;
        text = take_word(&word, text);
        add_word(arena, words, tenon_buf_finish(&word, arena));
        if (!text)
            return tenon_fail(err, TENON_ERR_CONFIG, "%s has a quote that is not closed; close it",
                              setting);
    }
    return TENON_OK;
}

tenon_status tenon_command_read(tenon_command *out, tenon_arena *arena, const tenon_json *written,
                                const char *setting, tenon_error *err)
{
    word_list words = {0};
    word_list environment = {0};
    const char *text = tenon_json_cstr(written);
    tenon_status status = text ? split(&words, arena, text, setting, err) : TENON_OK;
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < tenon_json_count(written); i++)
        add_word(arena, &words, tenon_json_text(tenon_json_at(written, i)));
    for (char **variable = environ; variable && *variable; variable++)
        add_word(arena, &environment, tenon_str_of(*variable));
    if (!TENON_PUSH(arena, &words) || !TENON_PUSH(arena, &environment) || arena->failed)
        return tenon_fail_nomem(err);
    if (!words.items[0] || !words.items[0][0])
        return tenon_fail(err, TENON_ERR_CONFIG, "%s is empty; name a program", setting);
    *out = (tenon_command){.words = words.items, .environment = environment.items};
    return TENON_OK;
}
