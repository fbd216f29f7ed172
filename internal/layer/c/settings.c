#include "settings.h"

#include "bytes.h"

#include <stdlib.h>
#include <string.h>

struct settings settings;

// variable returns a copy, since the program may change its environment.
static const char *variable(const char *name, const char *otherwise) {
    const char *value = secure_getenv(name);
    return value && *value ? duplicate(value, strlen(value) + 1) : otherwise;
}

static bool is(const char *name, const char *value) {
    const char *given = secure_getenv(name);
    return given && strcmp(given, value) == 0;
}

void settings_read(void) {
    settings = (struct settings){
        .off = is("FUSEC_LAYER", "off"),
        .strict = is("FUSEC_STRICT", "1"),
        .sync = is("FUSEC_SYNC", "1"),
        .never = is("FUSEC_FUSE", "never"),
        .command_buffers = is("FUSEC_COMMAND_BUFFERS", "latest")   ? COMMAND_BUFFERS_LATEST
                           : is("FUSEC_COMMAND_BUFFERS", "driver") ? COMMAND_BUFFERS_DRIVER
                                                                   : COMMAND_BUFFERS_AUTO,
        .compiler = variable("FUSEC_COMPILER", "fusec"),
        .drivers = variable("FUSEC_DRIVERS", variable("OCL_ICD_FILENAMES", "")),
        .record = variable("FUSEC_RECORD", ""),
        .tally = variable("FUSEC_TALLY", ""),
    };
    settings.mode = settings.never ? "never" : is("FUSEC_FUSE", "always") ? "always" : "auto";
}
