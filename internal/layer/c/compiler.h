// The line to the compiler: fusec, in a process of its own that starts with the first question, and ends with this one.
// All of it is used with the order locked.
#pragma once

#include "bytes.h"

enum question { ASK_PLAN = 1, ASK_SUBSTITUTE, TELL_SOURCE };

// An answer_function gets the reply to a question, or NULL if there will be none.
typedef void (*answer_function)(void *subject, struct reader *reply);

// compiler_ask sends a question, and with wait returns once it is answered. Without, answer may be NULL for no reply.
void compiler_ask(enum question kind, const struct bytes *body, answer_function answer, void *subject, bool wait);
// compiler_poll takes the replies that have come.
void compiler_poll(void);
// compiler_busy reports whether a question would have to wait for room.
bool compiler_busy(void);
// compiler_forget drops the line in the child of a fork, since it is the parent's.
void compiler_forget(void);
