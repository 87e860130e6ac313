/* Decimal numbers in ARPA files. The C library's are several times slower, and obey the locale. */
#ifndef TEXTFLOCK_DECIMALS_H
#define TEXTFLOCK_DECIMALS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define TF_DECIMAL_ROOM 16 /* what writing one may touch */

static const double tf_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline double tf_times_ten_to(double value, int power) {
    if (power < 0 && power >= -22) return value / tf_tens[-power];
    return value * (power >= 0 && power <= 22 ? tf_tens[power] : pow(10, power));
}

/* Eight digits, the first in the lowest byte: the number is halved three times, in parallel. */
static inline uint64_t tf_eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007FULL;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000FULL;
    return (tens | (twos - 10 * tens) << 8) + 0x3030303030303030ULL;
}

/* Writes nine significant digits, as "%.9g" does below 10, and returns the end.
   What is too large or no number becomes -99, the format's log(0). */
static inline uint8_t *tf_write_decimal(uint8_t *out, double value) {
    double size = fabs(value);
    if (!(size < 1e99)) value = -(size = 99);
    if (size < 1e-99) {
        *out = '0';
        return out + 1;
    }
    *out = '-';
    out += value < 0;
    int power = size >= 1e-4 && size < 10
                    ? -4 + (size >= 1e-3) + (size >= 1e-2) + (size >= 1e-1) + (size >= 1)
                    : (int)floor(log10(size));
    uint32_t digits = (uint32_t)(tf_times_ten_to(size, 8 - power) + 0.5);
    if (digits >= 1000000000) digits /= 10, power++;
    uint64_t rest = tf_eight_digits(digits % 100000000);
    int plain = power >= -4 && power <= 8, zeros = power < 0 && plain ? -power : 0;
    memcpy(out, "0.000000", 8);
    out[zeros + (zeros > 0)] = (uint8_t)('0' + digits / 100000000);
    uint8_t *tail = out + zeros + 2;
    memcpy(tail, &rest, 8); /* every platform that we build for is little-endian */
    for (int i = 1; plain && i <= power; i++) out[i] = out[i + 1], out[i + 1] = '.';
    out = tail + 8 - ((rest >> 56 == '0') & (power < 8));
    while (out[-1] == '0') out--;
    out -= out[-1] == '.';
    if (!plain) {
        *out++ = 'e';
        *out++ = power < 0 ? '-' : '+';
        power = power < 0 ? -power : power;
        *out++ = (uint8_t)('0' + power / 10);
        *out++ = (uint8_t)('0' + power % 10);
    }
    return out;
}

static inline int tf_is_digit(uint8_t letter) { return (uint8_t)(letter - '0') < 10; }

/* Reads a number, or minus infinity, and returns its end, or NULL. A newline must follow it
   somewhere. It is rounded correctly up to 15 digits. */
static inline const uint8_t *tf_read_decimal(const uint8_t *at, double *value) {
    int negative = *at == '-', power = 0, any = 0;
    uint64_t digits = 0;
    at += negative || *at == '+';
    if (negative && (at[0] | 32) == 'i' && (at[1] | 32) == 'n' && (at[2] | 32) == 'f') {
        *value = -INFINITY;
        return at + 3;
    }
    for (; tf_is_digit(*at); at++, any = 1)
        if (digits < 100000000000000000ULL) digits = 10 * digits + (*at - '0');
        else power++;
    if (*at == '.')
        for (at++; tf_is_digit(*at); at++, any = 1)
            if (digits < 100000000000000000ULL) digits = 10 * digits + (*at - '0'), power--;
    if (any && (*at | 32) == 'e') {
        int sign = *++at == '-' ? -1 : 1, written = 0;
        at += *at == '-' || *at == '+';
        for (any = 0; tf_is_digit(*at); at++, any = 1)
            if (written < 100000) written = 10 * written + (*at - '0');
        power += sign * written;
    }
    double size = digits ? tf_times_ten_to((double)(int64_t)digits, power) : 0;
    *value = negative ? -size : size;
    return any && *value < INFINITY ? at : NULL;
}

#endif
