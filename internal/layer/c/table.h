// A map from OpenCL's handles to the layer's records. A handle is never followed, so an invalid one is just not found.
#pragma once

#include <stddef.h>

struct table {
    struct slot {
        const void *key;
        void *value;
    } *slots;
    size_t room, count; // room is 0 or a power of two
};

void *table_get(const struct table *t, const void *key);
void table_put(struct table *t, const void *key, void *value);
void table_remove(struct table *t, const void *key);
