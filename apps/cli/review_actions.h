/* What `tenon review` does other than review: its hook, its contract and its samples. */
#ifndef TENON_CLI_REVIEW_ACTIONS_H
#define TENON_CLI_REVIEW_ACTIONS_H

#include "cli/cli.h"
#include "review/review.h"

#define CLI_REVIEW_VERBS "diff install-hook contract labels eval"

/** Whether `word` is an action that cli_review_act() takes. */
bool cli_review_is_action(const char *word);

/** Carry out the first operand, once the arguments are parsed. Gives the exit code. */
int cli_review_act(cli_session *cli, const review_options *options);

/** `tenon eval` on the contract and the samples, with the arguments that follow "eval". */
int cli_review_eval(cli_session *cli);

#endif
