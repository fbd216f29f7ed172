// Copies and fills, each with the checks that a driver makes of it.
#pragma once

#include "pass.h"

// With usm as NULL, these are clEnqueueSVMMemcpy and clEnqueueSVMMemFill.
cl_int transfer_copy(const struct usm *usm, cl_command_queue queue, cl_bool block, void *to, const void *from, size_t size, WAITS);
cl_int transfer_fill(const struct usm *usm, cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size, WAITS);
// transfer_takes_pattern reports whether OpenCL allows a fill's pattern, for some bytes from an offset or an address.
bool transfer_takes_pattern(const void *pattern, size_t pattern_size, size_t at, size_t size);
static inline bool transfer_overlaps(uintptr_t a, uintptr_t b, size_t size) { return a < b + size && b < a + size; }
