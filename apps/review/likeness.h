/* How alike two wordings are, in any language. */
#ifndef TENON_REVIEW_LIKENESS_H
#define TENON_REVIEW_LIKENESS_H

/** From 0 to 1: the share of their three-byte pieces that they have in common (Dice's measure).
 * Those that `ignored` has do not count. */
double review_likeness(const char *a, const char *b, const char *ignored);

#endif
