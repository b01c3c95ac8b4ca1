/* What `tenon doctor` asks of the reviewer. */
#include "review/project.h"
#include "review/system.h"

static const char *detail_of(const review_pool *pool, bool passed, const review_source *source)
{
    if (!passed)
        return pool->failure;
    return source->name ? source->name : "built in";
}

void review_check(void (*tell)(void *data, const char *name, bool passed, const char *detail),
                  void *data)
{
    review_pool pool = {0};
    review_finished git;
    review_repo repo;
    review_source source;
    review_patterns ignores = {0};
    const review_template *template;

    bool passed =
        review_run_program(&git, &pool, (const char *const[]){"git", "--version", NULL}) &&
        (git.code == 0 || review_fail(&pool, "`git --version` failed"));
    tell(data, "git", passed, passed ? review_collapse(&pool, git.output.ptr) : pool.failure);
    if (!review_repo_open(&repo, &pool, NULL))
        repo.root = ".";
    passed = review_load_rules(&source, &pool, &repo);
    tell(data, "review rules", passed, detail_of(&pool, passed, &source));
    passed = review_load_ignores(&ignores, &source, &pool, &repo);
    tell(data, "review ignores", passed, detail_of(&pool, passed, &source));
    passed = review_load_template(&template, &source, &pool, &repo, NULL);
    tell(data, "review template", passed, detail_of(&pool, passed, &source));
    review_pool_release(&pool);
}
