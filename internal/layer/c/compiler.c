#include "compiler.h"

#include "settings.h"
#include "tally.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// PROTOCOL is the protocol of wire.go.
enum { PROTOCOL = 2, LINE_IN_COMPILER = 3, STALL_SECONDS = 30, MAX_REPLY_BYTES = 1 << 30 };

static int line = -1;
static ino_t line_inode;
static unsigned starts;
static size_t unanswered;
static struct open_question {
    answer_function answer;
    void *subject;
} questions[OPEN_QUESTIONS];

static int find_sycl(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    bool found = strstr(library->dlpi_name, "/libsycl.so");
    if (found) {
        *(const char **)path = library->dlpi_name;
    }
    return found;
}

// spawn goes through a shell that does not wait, so that the compiler is no child for the program to wait for. A SYCL
// program's own DPC++ goes on the PATH, since that has an llvm-spirv.
static bool spawn(int other_end) {
    const char *sycl = "";
    dl_iterate_phdr(find_sycl, (void *)&sycl);
    char *const arguments[] = {"sh", "-c", "PATH=$PATH${2:+:${2%/*}/../bin} FUSEC_LAYER=off OCL_ICD_FILENAMES=$1 \"$0\" serve-layer &",
                               (char *)settings.compiler, (char *)settings.drivers, (char *)sycl, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, other_end, LINE_IN_COMPILER);
    for (int stream = 0; stream < LINE_IN_COMPILER; stream++) {
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    pid_t shell = 0;
    bool started = posix_spawn(&shell, "/bin/sh", &files, &attributes, arguments, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    while (started && waitpid(shell, NULL, 0) < 0 && errno == EINTR) {
    }
    return started;
}

// lifted moves a descriptor above those that a program may take for its standard streams.
static int lifted(int file) {
    int moved = fcntl(file, F_DUPFD_CLOEXEC, LINE_IN_COMPILER + 1);
    close(file);
    return moved;
}

static void start(void) {
    int ends[2];
    struct stat status;
    starts++;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return;
    }
    int own = lifted(ends[0]), other = lifted(ends[1]);
    if (own >= 0 && other >= 0 && fstat(own, &status) == 0 && spawn(other)) {
        setsockopt(own, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = STALL_SECONDS}, sizeof(struct timeval));
        line = own;
        line_inode = status.st_ino;
    } else if (own >= 0) {
        close(own);
    }
    if (other >= 0) {
        close(other);
    }
}

// connected is false once the program has closed the line: the number may now be that of one of its own files.
static bool connected(void) {
    struct stat status;
    return line >= 0 && fstat(line, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == line_inode;
}

static void settle(size_t number, struct reader *reply) {
    struct open_question q = questions[number];
    if (q.answer) {
        questions[number].answer = NULL;
        unanswered--;
        q.answer(q.subject, reply);
    }
}

static void disconnect(void) {
    if (connected()) {
        close(line);
    }
    line = -1;
}

static void give_up(void) {
    disconnect();
    tally_note("compiler-lost", "the compiler (%s) did not start, or has died: what it had no plan for yet runs unfused", settings.compiler);
    for (size_t i = 0; i < OPEN_QUESTIONS; i++) {
        settle(i, NULL);
    }
}

void compiler_forget(void) {
    disconnect();
    memset(questions, 0, sizeof questions);
    unanswered = starts = 0;
}

static bool transfer(void *data, size_t size, bool out) {
    for (char *at = data; size > 0;) {
        ssize_t moved = out ? send(line, at, size, MSG_NOSIGNAL) : recv(line, at, size, 0);
        if (moved < 0 && errno == EINTR) {
            continue;
        }
        if (moved <= 0) {
            return false;
        }
        at += moved;
        size -= (size_t)moved;
    }
    return true;
}

static void receive(void) {
    struct {
        uint64_t number, size;
    } head = {0};
    struct bytes body = {0};
    if (connected() && transfer(&head, sizeof head, false) && head.number < OPEN_QUESTIONS && head.size <= MAX_REPLY_BYTES &&
        transfer(bytes_extend(&body, head.size), head.size, false)) {
        struct reader reply = reader_of(&body);
        settle(head.number, &reply);
    } else {
        give_up();
    }
    bytes_free(&body);
}

void compiler_poll(void) {
    char first = 0;
    while (unanswered > 0 && (recv(line, &first, 1, MSG_PEEK | MSG_DONTWAIT) >= 0 || (errno != EAGAIN && errno != EINTR))) {
        receive();
    }
}

bool compiler_busy(void) { return unanswered == OPEN_QUESTIONS; }

void compiler_ask(enum question kind, const struct bytes *body, answer_function answer, void *subject, bool wait) {
    while (answer && compiler_busy()) {
        receive();
    }
    size_t number = 0;
    if (answer) {
        while (questions[number].answer) {
            number++;
        }
        questions[number] = (struct open_question){answer, subject};
        unanswered++;
    }
    if (line < 0 && starts >= COMPILER_STARTS) {
        settle(number, NULL);
        return;
    }
    if (line < 0) {
        start();
    }
    uint64_t head[] = {PROTOCOL, kind, number, body->size};
    if (!connected() || !transfer(head, sizeof head, true) || !transfer(body->data, body->size, true)) {
        give_up();
    }
    while (wait && questions[number].answer) {
        receive();
    }
}
