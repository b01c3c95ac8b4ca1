/* Installing the review as git's pre-commit hook. */
#ifndef TENON_REVIEW_HOOK_H
#define TENON_REVIEW_HOOK_H

#include "review/review.h"
#include "review/text.h"

/** The hook runs `tenon review ARGUMENTS`. A hook that holds anything else is left as it is, and
 * the failure then says what to add to it. */
bool review_install_hook(review_context *context, review_string_list arguments);

#endif
