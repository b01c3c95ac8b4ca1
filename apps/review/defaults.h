/* The files of defaults/, which the build embeds. */
#ifndef TENON_REVIEW_DEFAULTS_H
#define TENON_REVIEW_DEFAULTS_H

/* These three make up the system prompt and schema: a change empties every user's caches. */
extern const char review_default_findings[];
extern const char review_default_guide[];
extern const char review_default_rules[];

extern const char review_default_ignore[];
extern const char review_default_output[];
extern const char review_default_samples[];

#endif
