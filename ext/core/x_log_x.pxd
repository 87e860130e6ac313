# x ln x of whole numbers, from a table where they are small. Call fill_table at import.

from libc.stdint cimport int64_t


cdef extern from * nogil:
    """
    #include <math.h>
    #define TF_TABLED 65536
    static double tf_x_log_x_table[TF_TABLED];

    static void tf_fill_table(void) {
        for (int x = 2; x < TF_TABLED; x++) tf_x_log_x_table[x] = x * log((double)x);
    }

    static inline double tf_x_log_x(long long x) {
        return x < TF_TABLED ? tf_x_log_x_table[x] : x * log((double)x);
    }
    """
    void fill_table "tf_fill_table"()
    double x_log_x "tf_x_log_x"(int64_t x)
