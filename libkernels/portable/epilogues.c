/* What comes before and after a routine that adds products onto its result. */

/* start_at_zero: by fours, since the memset of a small C library takes a byte at a time. */
static void start_at_zero(float* out, int count) {
  const Four zeros = {0, 0, 0, 0};
  for (int i = count / 4; i > 0; --i, out += 4) store_four(out, 1, zeros);
  for (int i = 0; i < count % 4; ++i) out[i] = 0;
}

/* start_at_bias: of each channel. */
static void start_at_bias(float* out, const float* bias, int rows, int channels) {
  int c = 0;
  for (; c + 4 <= channels; c += 4) {
    const Four four = four_floats(bias + c, 1);
    for (int row = 0; row < rows; ++row) store_four(out + row * channels + c, 1, four);
  }
  for (; c < channels; ++c) {
    for (int row = 0; row < rows; ++row) out[row * channels + c] = bias[c];
  }
}

/* start_at_addend: plus the bias, unless that is NULL. */
static void start_at_addend(float* out, const float* addend, const float* bias, int rows, int channels) {
  for (int row = 0; row < rows; ++row) {
    for (int c = 0; c < channels; ++c) *out++ = *addend++ + (bias ? bias[c] : 0);
  }
}

/* raise_sums: to `low` at least. A NaN stays. */
static void raise_sums(float* out, int count, float low) {
  for (const float* end = out + count; out != end; ++out) {
    if (*out < low) *out = low;
  }
}

/* lower_sums: to `high` at most. A NaN stays. */
static void lower_sums(float* out, int count, float high) {
  for (const float* end = out + count; out != end; ++out) {
    if (*out > high) *out = high;
  }
}

/* gate_sums: zero where the gate has reached a bound. */
static void gate_sums(float* out, const float* gate, int count, float low, float high) {
  for (int i = 0; i < count; ++i) {
    if (gate[i] <= low || gate[i] >= high) out[i] = 0;
  }
}
