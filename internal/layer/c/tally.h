// What the report is made of. The counts are in a file that all of a command's processes map, so that they are summed, and
// outlive a crash. report.go has a sentence for each name.
#pragma once

#include <stdint.h>

#define TALLIES(X)                                                                                                          \
    X(PROCESSES, "processes")                                                                                               \
    X(COMMANDS, "commands")                                                                                                 \
    X(LAUNCHES, "launches")                                                                                                 \
    X(FUSED, "fused")                                                                                                       \
    /* Commands that were alone in their window, by what ended it. */                                                       \
    X(WAIT, "wait")                                                                                                         \
    X(FLUSH, "flush")                                                                                                       \
    X(TRANSFER, "transfer")                                                                                                 \
    X(IDLE, "idle")                                                                                                         \
    X(OTHER_QUEUE, "other-queue")                                                                                           \
    X(INTERRUPTED, "interrupted")                                                                                           \
    X(REPLAY, "replay")                                                                                                     \
    /* Commands that were not held. */                                                                                      \
    X(IMAGE, "image")                                                                                                       \
    X(SVM, "svm")                                                                                                           \
    X(USER_EVENT, "user-event")                                                                                             \
    X(NO_SOURCE, "no-source")                                                                                               \
    X(UNUSUAL, "unusual")                                                                                                   \
    X(ASIDE, "aside")                                                                                                       \
    X(SKIPPED, "skipped")                                                                                                   \
    /* Commands of windows that ran as they were given. */                                                                  \
    X(NEW, "new")                                                                                                           \
    X(COMPILING, "compiling")                                                                                               \
    X(NO_GAIN, "no-gain")

#define TALLY_ENUMERATOR(name, text) TALLY_##name,
enum tally { TALLY_NONE, TALLIES(TALLY_ENUMERATOR) TALLY_END };

void tally_open(void);
void tally_add(enum tally what, uint64_t count);
// tally_note adds a remark to the report.
void tally_note(const char *code, const char *format, ...) __attribute__((format(printf, 2, 3)));
