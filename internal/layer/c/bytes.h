// Growing arrays, and the encoding that the layer and the compiler share: a number is a 64-bit word in the host's order,
// and a string is its length, and its bytes padded with zeros to whole words. wire.go is the other side.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// allocate returns zeroed memory. Without memory no order of commands can be kept, so it ends the process if there is none.
void *allocate(size_t size) __attribute__((returns_nonnull));
void *duplicate(const void *data, size_t size) __attribute__((returns_nonnull));

struct bytes {
    char *data;
    size_t size, room;
};

#define ITEMS(type, b) ((type *)(void *)(b).data)
#define COUNT(type, b) ((b).size / sizeof(type))

// bytes_extend returns the place of some more bytes, which are not set.
void *bytes_extend(struct bytes *b, size_t size) __attribute__((returns_nonnull));
void bytes_append(struct bytes *b, const void *data, size_t size);
// bytes_pad appends data, and zeros up to a whole word.
void bytes_pad(struct bytes *b, const void *data, size_t size);
void bytes_free(struct bytes *b);

void put_number(struct bytes *b, uint64_t n);
void put_string(struct bytes *b, const void *data, size_t size);
void put_text(struct bytes *b, const char *text);

struct string {
    const char *data;
    size_t size;
};

// A reader gives zeros once it has gone bad, so that its user need only check at the end.
struct reader {
    const char *at, *end;
    bool bad;
};

struct reader reader_of(const struct bytes *b);
uint64_t get_number(struct reader *r);
// get_below reads a number that must be less than a limit.
size_t get_below(struct reader *r, size_t limit);
// get_count reads the length of a list, which cannot have more items than there are words left.
size_t get_count(struct reader *r);
struct string get_string(struct reader *r);
// get_text reads a string that ends in its NUL.
const char *get_text(struct reader *r);
