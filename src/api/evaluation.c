#include <stdlib.h>

#include "api/text.h"
#include "eval/report.h"
#include "eval/source.h"
#include "request/request.h"
#include "json/writer.h"

typedef struct public_evaluation {
    tenon_evaluation evaluation; /* first, because callers hold its address */
    tenon_buf inputs;
    tenon_buf notices; /* JSON strings, while the labels are read */
    double min_confidence;
} public_evaluation;

static tenon_status add_row(const tenon_row *row, tenon_arena *scratch, void *data,
                            tenon_error *err)
{
    public_evaluation *state = data;
    tenon_evaluation *evaluation = &state->evaluation;
    tenon_status status = tenon_eval_add_label(evaluation, row, scratch, err);
    if (status != TENON_OK)
        return status;
    tenon_json fields = row->fields;
    tenon_json_set(scratch, &fields, "id",
                   tenon_eval_label_id(&evaluation->labels.items[evaluation->labels.count - 1]));
    tenon_json_set(scratch, &fields, "expected", *row->expected);
    if (evaluation->labels.count > 1)
        tenon_buf_putc(&state->inputs, ',');
    tenon_json_write(&state->inputs, &fields);
    return tenon_arena_check(scratch, err);
}

static void add_notice(void *data, const char *message)
{
    tenon_buf *notices = &((public_evaluation *)data)->notices;
    tenon_str text = tenon_str_of(message);
    tenon_buf_puts(notices, notices->len > 0 ? "," : "");
    tenon_json_write_string(notices, (tenon_str){text.ptr, tenon_str_utf8_prefix(text)});
}

static void begin_inputs(tenon_buf *out, const tenon_request *request)
{
    tenon_buf_printf(out, "{\"confidence\":\"%s\",\"models\":[",
                     tenon_confidence_method_name(request->policy.confidence));
    for (size_t i = 0; i < tenon_request_model_count(request); i++) {
        tenon_buf_puts(out, i > 0 ? "," : "");
        tenon_json_write_string(out, tenon_str_of(tenon_request_model_name(request, i)));
    }
    tenon_buf_puts(out, "],\"rows\":[");
}

tenon_status tenon_evaluation_new(tenon_evaluation **out, const tenon_request *request,
                                  const char *name, const char *labels, size_t len,
                                  tenon_error *err)
{
    public_evaluation *state = malloc(sizeof *state);
    *out = NULL;
    if (!state)
        return tenon_fail_nomem(err);
    tenon_eval_open(&state->evaluation, request->contract, name);
    state->inputs = state->notices = TENON_BUF_INIT;
    state->min_confidence =
        request->policy.min_confidence_given ? request->policy.min_confidence : 0;
    tenon_row_reader reader = {.contract = request->contract,
                               .limits = &request->contract->schema->limits,
                               .name = name,
                               .labelled = true,
                               .vars = &request->vars,
                               .take = add_row,
                               .on_notice = add_notice,
                               .data = state};
    begin_inputs(&state->inputs, request);
    tenon_status status = tenon_rows_read_text(&reader, (tenon_str){labels, len}, err);
    tenon_buf_printf(&state->inputs, "],\"notices\":[%s]}", tenon_buf_str(&state->notices).ptr);
    if (status == TENON_OK)
        status = tenon_buf_check(&state->notices, name, err);
    tenon_buf_release(&state->notices);
    if (status == TENON_OK)
        status = tenon_buf_check(&state->inputs, name, err);
    if (status == TENON_OK)
        *out = &state->evaluation;
    else
        tenon_evaluation_free(&state->evaluation);
    return status;
}

const char *tenon_evaluation_inputs(const tenon_evaluation *evaluation)
{
    return ((const public_evaluation *)evaluation)->inputs.data;
}

static tenon_status add_lines(tenon_eval_source source, tenon_str text, tenon_error *err)
{
    tenon_status status = TENON_OK;
    tenon_str line;
    for (size_t number = 1; status == TENON_OK && tenon_str_take_line(&line, &text); number++) {
        if (tenon_str_trim(tenon_str_without_bom(line)).len > 0)
            status = tenon_eval_source_add(&source, line, number, err);
    }
    return status == TENON_OK ? tenon_eval_source_end(&source, err) : status;
}

tenon_status tenon_evaluation_add_results(tenon_evaluation *evaluation, const char *name,
                                          const char *results, size_t len, tenon_error *err)
{
    double least = ((public_evaluation *)evaluation)->min_confidence;
    return add_lines((tenon_eval_source){evaluation, name, .min_confidence = least},
                     (tenon_str){results, len}, err);
}

tenon_status tenon_evaluation_add_baseline(tenon_evaluation *evaluation, const char *name,
                                           const char *results, size_t len, tenon_error *err)
{
    return add_lines((tenon_eval_source){evaluation, name, .is_baseline = true},
                     (tenon_str){results, len}, err);
}

tenon_status tenon_evaluation_report(char **out, const tenon_evaluation *evaluation,
                                     double min_accuracy, double target_precision, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json report;
    *out = NULL;
    if (!(min_accuracy >= 0 && min_accuracy <= 1))
        return tenon_fail(err, TENON_ERR_USAGE, "min_accuracy is a share from 0 to 1");
    if (target_precision != 0 && !tenon_eval_is_target(target_precision))
        return tenon_fail(err, TENON_ERR_USAGE, "target_precision is a share above 0 and below 1");
    tenon_status status = tenon_eval_report(
        &report, &arena, evaluation, (tenon_eval_goals){min_accuracy, target_precision}, err);
    return tenon_text_finish(out, status, &arena, &report, err);
}

void tenon_evaluation_free(tenon_evaluation *evaluation)
{
    if (!evaluation)
        return;
    tenon_buf_release(&((public_evaluation *)evaluation)->inputs);
    tenon_eval_close(evaluation);
    free(evaluation);
}

void tenon_request_set_scored(tenon_request *request)
{
    request->scored = true;
    request->origin = TENON_ORIGIN_EVAL;
}
