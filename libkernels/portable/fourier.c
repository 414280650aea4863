/* Discrete Fourier transforms of rows whose length is a power of two, unscaled in both directions. Complex numbers are
   pairs, and `turns` holds the cosine and the sine of 2 pi k / length for each k below length / 2. */

/* fourier_in_place: of `count` pairs, a divisor of the length. `direction` is -1, or 1 for the inverse. */
static void fourier_in_place(float* z, ptrdiff_t count, ptrdiff_t length, const float* turns, float direction) {
  for (ptrdiff_t i = 1, mirrored = 0; i < count; ++i) {
    ptrdiff_t bit = count / 2;
    for (; mirrored & bit; bit /= 2) mirrored ^= bit;
    mirrored |= bit;
    for (int part = 0; part < 2 && i < mirrored; ++part) {
      const float held = z[2 * i + part];
      z[2 * i + part] = z[2 * mirrored + part];
      z[2 * mirrored + part] = held;
    }
  }
  for (ptrdiff_t half = 1; half < count; half *= 2) {
    for (ptrdiff_t k = 0; k < half; ++k) {
      const float* turn = turns + k * (length / half);
      const float c = turn[0], s = direction * turn[1];
      for (ptrdiff_t i = k; i < count; i += 2 * half) {
        float *a = z + 2 * i, *b = a + 2 * half;
        const float re = c * b[0] - s * b[1], im = c * b[1] + s * b[0];
        b[0] = a[0] - re;
        b[1] = a[1] - im;
        a[0] += re;
        a[1] += im;
      }
    }
  }
}

/* fourier_of_pairs: from complex rows to complex rows. */
static void fourier_of_pairs(const float* x, ptrdiff_t rows, ptrdiff_t length, const float* turns, float* y,
                             float direction) {
  memcpy(y, x, (size_t)(rows * length) * 2 * sizeof(float));
  for (; rows > 0; --rows, y += 2 * length) fourier_in_place(y, length, length, turns, direction);
}

/* fourier_unmix: between the spectrum of reals, and that of the same reals taken as half as many pairs. It works on
   each frequency but the first and the last together with its mirror image. */
static void fourier_unmix(float* z, ptrdiff_t length, const float* turns, float direction, float gain) {
  for (ptrdiff_t k = 1; k <= length / 4; ++k) {
    float *a = z + 2 * k, *b = z + length - 2 * k;
    const float c = direction * turns[2 * k], s = turns[2 * k + 1];
    const float even_re = a[0] + b[0], even_im = a[1] - b[1], odd_re = a[0] - b[0], odd_im = a[1] + b[1];
    const float re = -s * odd_re - c * odd_im, im = c * odd_re - s * odd_im;
    a[0] = gain * (even_re + re);
    a[1] = gain * (even_im + im);
    b[0] = gain * (even_re - re);
    b[1] = gain * (im - even_im);
  }
}

/* fourier_of_reals: from rows of reals to their length / 2 + 1 frequencies. */
static void fourier_of_reals(const float* x, ptrdiff_t rows, ptrdiff_t length, const float* turns, float* y) {
  for (; rows > 0; --rows, x += length, y += length + 2) {
    memcpy(y, x, (size_t)length * sizeof(float));
    fourier_in_place(y, length / 2, length, turns, -1);
    fourier_unmix(y, length, turns, -1, 0.5f);
    y[length] = y[0] - y[1];
    y[0] += y[1];
    y[1] = y[length + 1] = 0;
  }
}

/* fourier_to_reals: from rows of length / 2 + 1 frequencies to reals. */
static void fourier_to_reals(const float* x, ptrdiff_t rows, ptrdiff_t length, const float* turns, float* y) {
  for (; rows > 0; --rows, x += length + 2, y += length) {
    memcpy(y, x, (size_t)length * sizeof(float));
    y[0] = x[0] + x[length];
    y[1] = x[0] - x[length];
    fourier_unmix(y, length, turns, 1, 1);
    fourier_in_place(y, length / 2, length, turns, 1);
  }
}
