// Stand-in events, for commands that the driver does not have yet.
//
// A stand-in's handle is a user event of the driver's, so it is valid wherever it may stray. But nothing waits for that:
// once the command is sent, every use of the handle is turned into a use of the driver's event for the command.
#pragma once

#include "driver.h"

struct queue;
struct stand_in;

// event_new returns the stand-in for a command that a queue holds, or NULL if the driver has no event to give. The
// program has a reference to it, and the command a hold. The order is locked.
struct stand_in *event_new(struct queue *q, cl_command_type type, cl_event *handle);
// event_wanted reports whether anything but its command needs a stand-in.
bool event_wanted(const struct stand_in *s);
// event_presume notes that the program has reason to think the command complete.
void event_presume(struct stand_in *s);

// An outcome is what became of a command. It has the part from place to place + 1, of count, of the time from the start
// of first to the end of last. If last is NULL, it failed, or else nobody wanted its event.
struct outcome {
    cl_event first, last;
    size_t place, count;
    cl_int failure;
};

// event_sent ends a command's hold on its stand-in, which retains the driver's events. The order is locked.
void event_sent(struct stand_in *s, struct outcome outcome);

// event_span returns a stand-in, or NULL, for the commands from one event's to another's, which have been sent. The order is locked.
cl_event event_span(struct queue *q, cl_command_type type, cl_event first, cl_event last);

// event_holder returns the queue that holds an event's command, or NULL. The order is locked.
struct queue *event_holder(cl_event handle);
// event_real returns the event that the driver must be given for a handle.
cl_event event_real(cl_event handle);
// event_hold keeps any event until event_drop.
void event_hold(cl_event handle);
void event_drop(cl_event handle);

// events_pending reports whether the program has a user event that it has not set.
bool events_pending(void);
// events_mirror has each stand-in's handle complete with its command, for functions that the layer does not see.
void events_mirror(void);

// A wait list as the driver must be given it.
struct waits {
    const cl_event *events;
    cl_event few[8], *many;
};

// waits_translate makes one, and first sends the commands that it names. A list that is not valid stays as it is.
void waits_translate(struct waits *w, cl_uint count, const cl_event *events);
void waits_free(struct waits *w);
