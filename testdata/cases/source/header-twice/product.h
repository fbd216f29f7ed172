a[get_global_id(0)] *= step + __LINE__;
