#include "bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t) };

static void *needed(void *memory) {
    if (!memory) {
        (void)fputs("fusec: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t size) { return needed(calloc(1, size ? size : 1)); }

void *duplicate(const void *data, size_t size) { return size ? memcpy(allocate(size), data, size) : allocate(0); }

void *bytes_extend(struct bytes *b, size_t size) {
    if (!b->data || size > b->room - b->size) {
        b->room = 2 * b->size + size + WORD;
        b->data = needed(realloc(b->data, b->room));
    }
    b->size += size;
    return b->data + b->size - size;
}

void bytes_append(struct bytes *b, const void *data, size_t size) {
    if (size > 0) {
        memcpy(bytes_extend(b, size), data, size);
    }
}

void bytes_pad(struct bytes *b, const void *data, size_t size) {
    static const char zeros[WORD];
    bytes_append(b, data, size);
    bytes_append(b, zeros, -size % WORD);
}

void bytes_free(struct bytes *b) {
    free(b->data);
    *b = (struct bytes){0};
}

void put_number(struct bytes *b, uint64_t n) { memcpy(bytes_extend(b, WORD), &n, WORD); }

void put_string(struct bytes *b, const void *data, size_t size) {
    put_number(b, size);
    bytes_pad(b, data, size);
}

void put_text(struct bytes *b, const char *text) { put_string(b, text, text ? strlen(text) : 0); }

struct reader reader_of(const struct bytes *b) {
    const char *data = b->data ? b->data : "";
    return (struct reader){.at = data, .end = data + b->size};
}

static size_t left(const struct reader *r) { return r->bad ? 0 : (size_t)(r->end - r->at) / WORD * WORD; }

uint64_t get_number(struct reader *r) {
    uint64_t n = 0;
    r->bad = left(r) == 0;
    if (!r->bad) {
        memcpy(&n, r->at, WORD);
        r->at += WORD;
    }
    return n;
}

size_t get_below(struct reader *r, size_t limit) {
    uint64_t n = get_number(r);
    r->bad |= n >= limit;
    return r->bad ? 0 : n;
}

size_t get_count(struct reader *r) { return get_below(r, left(r) / WORD); }

struct string get_string(struct reader *r) {
    size_t size = get_number(r);
    r->bad |= size > left(r);
    if (r->bad) {
        return (struct string){"", 0};
    }
    struct string s = {r->at, size};
    r->at += size + -size % WORD;
    return s;
}

const char *get_text(struct reader *r) {
    struct string s = get_string(r);
    r->bad |= s.size == 0 || s.data[s.size - 1] != 0;
    return r->bad ? "" : s.data;
}
