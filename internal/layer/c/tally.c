#include "tally.h"

#include "settings.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct count {
    char name[24];
    _Atomic uint64_t count;
} *counts;

static int open_file(const char *name, int flags) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", settings.tally, name);
    return *settings.tally ? open(path, flags | O_CREAT | O_CLOEXEC, 0600) : -1;
}

void tally_open(void) {
#define TALLY_NAME(name, text) text,
    static const char names[TALLY_END][sizeof counts->name] = {"", TALLIES(TALLY_NAME)};
    const size_t size = TALLY_END * sizeof *counts;
    int file = open_file("counts", O_RDWR);
    if (file < 0) {
        return;
    }
    void *mapped = posix_fallocate(file, 0, (off_t)size) == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (mapped == MAP_FAILED) {
        return;
    }
    counts = mapped;
    for (int i = 0; i < TALLY_END; i++) {
        memcpy(counts[i].name, names[i], sizeof names[i]);
    }
    tally_add(TALLY_PROCESSES, 1);
}

void tally_add(enum tally what, uint64_t count) {
    if (counts) {
        atomic_fetch_add_explicit(&counts[what].count, count, memory_order_relaxed);
    }
}

void tally_note(const char *code, const char *format, ...) {
    static atomic_uint notes;
    int file = notes++ < NOTES_PER_PROCESS ? open_file("notes", O_WRONLY | O_APPEND) : -1;
    if (file < 0) {
        return;
    }
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized): it is started above
    va_end(arguments);
    dprintf(file, "%s %s%c", code, message, 0); // one write, which other processes' do not split
    close(file);
}
