#ifdef cl_khr_fp16
#define STEP 2
#else
#define STEP 4
#endif
