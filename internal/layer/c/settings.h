// What the environment asks of the layer, and the layer's bounds. docs/exec.md states both.
#pragma once

#include <stdbool.h>

extern struct settings {
    bool off, strict, sync;
    bool never;
    const char *mode;     // "auto", "always" or "never"
    // Whose command buffers the program gets: the layer's in the driver's revision, or in the latest, or the driver's.
    enum { COMMAND_BUFFERS_AUTO, COMMAND_BUFFERS_LATEST, COMMAND_BUFFERS_DRIVER } command_buffers;
    const char *compiler; // the fusec to run
    // drivers is a copy of OCL_ICD_FILENAMES: NVIDIA's loader cuts that variable, in place, at its first colon.
    const char *drivers;
    const char *record;   // a folder, or ""
    const char *tally;    // a folder, or ""
} settings;

void settings_read(void);

enum {
    // A window ends at WINDOW_COMMANDS; or from half of that on, where its first kernel comes again.
    WINDOW_COMMANDS = 256,
    // A command buffer is cut into windows of so many.
    REPLAY_COMMANDS = 4096,
    // A window is sent when it has not grown for so long. With sync, repeatable windows count for more than haste.
    IDLE_MS = 2,
    SYNC_IDLE_MS = 50,
    KEPT_SHAPES = 512,
    PLANS_PER_SHAPE = 6,
    // A write of up to so many bytes may go ahead of a window.
    SMALL_WRITE_BYTES = 1 << 16,
    // A recorded window has the contents of its buffers up to this total.
    RECORDED_BYTES = 1 << 26,
    NOTES_PER_PROCESS = 2000,
    OPEN_QUESTIONS = 32,
    COMPILER_STARTS = 3,
    DEBTS_PER_QUEUE = 4,
    // Scratch memory that no window has used for so long is freed.
    POOL_MS = 2000,
};
