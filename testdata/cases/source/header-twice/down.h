#ifndef AGAIN
#define AGAIN
#include "down.h"
#endif
a[get_global_id(0)] *= 3;
