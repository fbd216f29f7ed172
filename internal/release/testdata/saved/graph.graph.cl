#line 6
kernel void doubled(global int *a) { a[get_global_id(0)] *= 2; }