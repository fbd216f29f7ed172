// A substitute is a second cl_program that the compiler makes of one of the program's, and that its kernels come from. It has
// strict rounding, or is OpenCL C in place of SPIR-V that the driver does not take.
#pragma once

#include "program.h"

// substitute_ready gives a program that has been built its substitute, if it needs one. It is false for a foreign one with none.
bool substitute_ready(struct program *p);
// substitute_whole returns the cl_program that has all of a program's kernels. A substitute may lack those that cannot be read.
static inline cl_program substitute_whole(const struct program *p) { return p->foreign && p->substitute ? p->substitute : p->handle; }
cl_kernel substitute_kernel(const struct program *p, const char *name, cl_int *status);
