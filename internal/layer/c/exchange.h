// The parts that the compiler's questions and replies have in common.
#pragma once

#include "bytes.h"
#include "driver.h"

// put_setting starts a question: the device that it is about, and what the user has asked for.
void put_setting(struct bytes *b, cl_device_id device);
// get_notes passes the remarks that start a reply on to the report.
void get_notes(struct reader *r);
// get_program has the driver build a program that a reply describes, for some devices or, with none, for all. It returns
// NULL if the driver will not.
cl_program get_program(struct reader *r, cl_context context, cl_uint count, const cl_device_id *devices);
