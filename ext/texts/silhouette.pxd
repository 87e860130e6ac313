# One silhouette, from similarities: 1 - distance, so that a row's similarity to itself is 1.

cdef struct Silhouette:
    double value
    double by_own, by_near  # its derivatives by the two similarities


cdef inline Silhouette silhouette(double own, double near) noexcept nogil:
    # Below 1e-5, a distance between rows of single precision is rounding noise.
    cdef double a = max(1 - own, 1e-5), b = max(1 - near, 1e-5)
    cdef double scale = 1 / max(a, b)
    return Silhouette((b - a) * scale, b * scale * scale, -a * scale * scale)
