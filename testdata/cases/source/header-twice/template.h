kernel void NAME(global int *a) {
#if WANTED
  int step = 2;
#else
  int step = 3;
#endif
#include BODY
}
#undef NAME
#undef WANTED
#undef BODY
