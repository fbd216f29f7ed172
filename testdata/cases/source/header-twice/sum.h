a[get_global_id(0)] += step;
