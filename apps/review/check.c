/* The reviewer's checks for `tenon doctor`. */
#include "review/project.h"
#include "review/system.h"

typedef struct checker {
    review_context context;
    review_check_callback report;
    void *data;
    review_source source; /* of the file that was just tried */
} checker;

static void check_git(checker *state)
{
    review_context *context = &state->context;
    review_program_result git;
    if (review_run_program(&git, context, (const char *const[]){"git", "--version", NULL}) &&
        (git.code == 0 || review_fail(context, "`git --version` failed")))
        state->report(state->data, review_collapse(&context->arena, git.output.ptr), NULL);
    else
        state->report(state->data, context->failure, "install git; only `tenon review` needs it");
}

static void report_file(checker *state, const char *what, bool loaded)
{
    const char *name = state->source.name ? state->source.name : "built in";
    if (loaded)
        state->report(state->data, tenon_arena_printf(&state->context.arena, "%s: %s", what, name),
                      NULL);
    else
        state->report(state->data, state->context.failure,
                      "correct it, as docs/reference/review.md describes");
}

void review_check(review_check_callback report, void *data)
{
    checker state = {.report = report, .data = data};
    review_context *context = &state.context;
    review_source *source = &state.source;
    review_repo repo;
    review_patterns ignores = {0};
    const review_template *template;
    check_git(&state);
    if (!review_repo_open(&repo, context, NULL))
        repo.root = ".";
    report_file(&state, "rules", review_load_rules(source, context, &repo));
    report_file(&state, "ignore patterns", review_load_ignores(&ignores, source, context, &repo));
    report_file(&state, "template", review_load_template(&template, source, context, &repo, NULL));
    review_context_release(context);
}
