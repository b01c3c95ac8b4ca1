/* What `tenon doctor` asks of the reviewer. */
#include "review/project.h"
#include "review/system.h"

typedef struct checker {
    review_pool pool;
    review_teller tell;
    void *data;
    review_source source; /* of the file that was just tried */
} checker;

static void check_git(checker *state)
{
    review_pool *pool = &state->pool;
    review_finished git;
    if (review_run_program(&git, pool, (const char *const[]){"git", "--version", NULL}) &&
        (git.code == 0 || review_fail(pool, "`git --version` failed")))
        state->tell(state->data, review_collapse(pool, git.output.ptr), NULL);
    else
        state->tell(state->data, pool->failure, "install git; only `tenon review` needs it");
}

static void tell_of_file(checker *state, const char *what, bool loaded)
{
    const char *name = state->source.name ? state->source.name : "built in";
    if (loaded)
        state->tell(state->data, review_format(&state->pool, "%s: %s", what, name), NULL);
    else
        state->tell(state->data, state->pool.failure, "correct it, as docs/review.md describes");
}

void review_check(review_teller tell, void *data)
{
    checker state = {.tell = tell, .data = data};
    review_pool *pool = &state.pool;
    review_source *source = &state.source;
    review_repo repo;
    review_patterns ignores = {0};
    const review_template *template;
    check_git(&state);
    if (!review_repo_open(&repo, pool, NULL))
        repo.root = ".";
    tell_of_file(&state, "rules", review_load_rules(source, pool, &repo));
    tell_of_file(&state, "ignore patterns", review_load_ignores(&ignores, source, pool, &repo));
    tell_of_file(&state, "template", review_load_template(&template, source, pool, &repo, NULL));
    review_pool_release(pool);
}
