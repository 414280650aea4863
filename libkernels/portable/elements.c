/* Functions of single floats, and the bit masks that a clamp's gradient is kept in. A NaN in gives a NaN out. */

/* not_below: x, raised to a bound. */
static inline float not_below(float x, float low) { return x < low ? low : x; }

/* not_above: x, lowered to a bound. */
static inline float not_above(float x, float high) { return x > high ? high : x; }

/* larger_or_nan: unlike fmaxf, it keeps a NaN. */
static inline float larger_or_nan(float a, float b) { return b > a || b != b ? b : a; }

/* smaller_or_nan: unlike fminf, it keeps a NaN. */
static inline float smaller_or_nan(float a, float b) { return b < a || b != b ? b : a; }

/* sign_of: 1 or -1; a zero stays as it is. */
static inline float sign_of(float x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

/* floor_modulo: the remainder, with the divisor's sign. */
static float floor_modulo(float a, float b) {
  const float rest = fmodf(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* logistic_of: the sigmoid. */
static inline float logistic_of(float x) { return 1 / (1 + expf(-x)); }

/* swish_slope: of x times its sigmoid. */
static float swish_slope(float x) {
  const float gate = logistic_of(x);
  return gate + gate * (1 - gate) * x;
}

/* hard_swish: x times a ramp from -3 to 3. */
static inline float hard_swish(float x) { return x * (not_above(not_below(x + 3, 0), 6) * (1.0f / 6)); }

/* hard_swish_slope: 0 before the ramp, and 1 after it. */
static inline float hard_swish_slope(float x) { return x <= -3 ? 0 : x >= 3 ? 1 : 0.5f + x * (1.0f / 3); }

/* gelu_gate: the share of a standard normal distribution below x. */
static float gelu_gate(float x) { return 0.5f * erfcf(-0.70710678f * x); }

/* gelu_slope: of x times that share. */
static float gelu_slope(float x) { return gelu_gate(x) + x * (0.39894228f * expf(-0.5f * x * x)); }

/* gelu_tanh_gate: GELU's tanh form, written as a sigmoid. */
static float gelu_tanh_gate(float x) { return logistic_of(x * (1.5957691f + 0.071354816f * x * x)); }

/* gelu_tanh_slope: it is flat beyond 20, where x is stopped so that its cube stays finite. */
static float gelu_tanh_slope(float unbounded) {
  const float x = not_above(not_below(unbounded, -20), 20);
  const float gate = gelu_tanh_gate(x);
  return gate + gate * (1 - gate) * x * (1.5957691f + 3 * 0.071354816f * x * x);
}

/* pack_mask: bit i % 32 of word i / 32 says whether element i lies strictly between the bounds. */
static void pack_mask(const float* x, ptrdiff_t count, float low, float high, uint32_t* mask) {
  for (; count > 0; count -= 32) {
    const float* end = x + (count < 32 ? count : 32);
    uint32_t word = 0;
    for (uint32_t bit = 1; x != end; ++x, bit <<= 1) {
      if (!(*x <= low || *x >= high)) word |= bit;
    }
    *mask++ = word;
  }
}

/* apply_mask: dx is dy where the bit is set, and 0 elsewhere. dx may be dy. */
static void apply_mask(const float* dy, const uint32_t* mask, ptrdiff_t count, float* dx) {
  for (ptrdiff_t words = count / 32; words > 0; --words) {
    uint32_t word = *mask++;
    for (int turn = 0; turn < 8; ++turn, word >>= 4, dy += 4, dx += 4) {
      dx[0] = word & 1 ? dy[0] : 0;
      dx[1] = word & 2 ? dy[1] : 0;
      dx[2] = word & 4 ? dy[2] : 0;
      dx[3] = word & 8 ? dy[3] : 0;
    }
  }
  for (ptrdiff_t i = 0; i < count % 32; ++i) dx[i] = *mask >> i & 1 ? dy[i] : 0;
}

/* is_open_byte: whether it is one of the `width` bytes from `first` on. */
static int is_open_byte(uint8_t byte, unsigned first, unsigned width) { return byte - first < width; }

/* pack_byte_mask: the mask of the bytes that are open, a bit each, from the lowest of a word on. */
static void pack_byte_mask(const uint8_t* x, ptrdiff_t count, unsigned first, unsigned width, uint32_t* mask) {
  for (ptrdiff_t done = 0; done < count; done += 32) {
    const uint8_t* at = x + (count - done < 32 ? count : done + 32);
    uint32_t word = 0;
    while (at != x + done) word = word << 1 | (uint32_t)is_open_byte(*--at, first, width);
    *mask++ = word;
  }
}

/* gate_by_bytes: dx is dy where the byte is open, and 0 elsewhere. dx may be dy. */
static void gate_by_bytes(const float* dy, const uint8_t* x, ptrdiff_t count, unsigned first, unsigned width,
                          float* dx) {
  const uint8_t* const end = x + count;
  if (dx != dy) memcpy(dx, dy, (size_t)count * sizeof(float));
  for (; x != end; ++x, ++dx) {
    if (!is_open_byte(*x, first, width)) *dx = 0;
  }
}
