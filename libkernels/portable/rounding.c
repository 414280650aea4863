/* Fake quantization: floats that take only the values that codes can stand for, and the bytes that hold them. Halves
   round to even. */

/* WHOLE_FLOAT: floats this large have no fraction, and count in their lowest bits. */
#define WHOLE_FLOAT 12582912.0f

/* nearest_code: zero + the whole number nearest to value * multiplier, from 0 to 255. No compiler may fuse the product
   with the sum that rounds it, or results would differ between CPUs. */
#if CODE_PAIRS && defined(__ARM_FP)
static inline int32_t nearest_code(float value, float multiplier, int32_t zero) {
  float steps = value * multiplier;
  int32_t code;
  __asm__("vcvtr.s32.f32 %1, %1\n\tvmov %0, %1\n\tqadd %0, %0, %2\n\tusat %0, #8, %0"
          : "=&r"(code), "+t"(steps)
          : "r"(zero));
  return code;
}
#else
static inline int32_t nearest_code(float value, float multiplier, int32_t zero) {
  const volatile float steps = value * multiplier;
  const float whole = steps + WHOLE_FLOAT;
  const int32_t bits_of_code_0 = 0x4B400000 - zero;
  int32_t bits;
  memcpy(&bits, &whole, 4);
  const uint32_t code = (uint32_t)bits - (uint32_t)bits_of_code_0;
  return code <= 255 ? (int32_t)code : bits < bits_of_code_0 ? 0 : 255;
}
#endif

/* code_steps: the multiples of `step` from `least` to `most` steps. */
typedef struct {
  float step, least, most;
} code_steps;

/* round_to_steps: y may be x. NaN stays. */
static void round_to_steps(int32_t count, const float* x, float step, float least, float most, float* y) {
  const float per_step = 1 / step;
  for (const float* const end = x + count; x != end;) {
    const float steps = *x++ * per_step;
    const float whole = (steps < least ? least : steps > most ? most : steps) + WHOLE_FLOAT;
    *y++ = (whole - WHOLE_FLOAT) * step;
  }
}

/* gate_inward: stops the gradient of a y beyond `low` or `high`, unless that end lets it lead y back. dx may be dy or
   y. */
static void gate_inward(const TrainCall* call, int32_t count, const float* dy, const float* y, float low, int may_rise,
                        float high, int may_fall, float* dx) {
  for (int32_t i = 0; i < count; ++i) {
    const float change = call->rule->descends ? dy[i] : -dy[i];
    const int passes = y[i] < low ? may_rise && change > 0 : y[i] > high ? may_fall && change < 0 : 1;
    dx[i] = passes ? dy[i] : 0;
  }
}

/* pack_steps: a byte for each value, where `zero` stands for 0 and `most` is the highest. Returns whether there was a
   NaN, which no byte stands for. */
static int pack_steps(int32_t count, const float* x, float step, int32_t zero, int32_t most, uint8_t* codes) {
  const float per_step = 1 / step;
  int has_nan = 0;
  for (const float* const end = x + count; x != end; ++x) {
    const int32_t code = nearest_code(*x, per_step, zero);
    has_nan |= *x != *x;
    *codes++ = (uint8_t)(code < most ? code : most);
  }
  return has_nan;
}

/* unpack_steps: the way back from pack_steps(). */
static void unpack_steps(int32_t count, const uint8_t* codes, float step, int32_t zero, float* y) {
  for (const uint8_t* const end = codes + count; codes != end;) *y++ = (float)(*codes++ - zero) * step;
}

/* widen_range: takes `count` values into the range from *low to *high, NaN aside. */
static inline void widen_range(int32_t count, const float* x, float* low, float* high) {
  float least = *low, most = *high;
  for (const float* const end = x + count; x != end; ++x) {
    if (*x < least) least = *x;
    if (*x > most) most = *x;
  }
  *low = least, *high = most;
}

/* cover_range: makes the steps the finest of their number that hold a range around 0. Returns 0, and leaves them, if
   it is as good as empty or not finite. */
static int cover_range(float low, float high, int is_symmetric, code_steps* steps) {
  const float width = steps->most - steps->least;
  float step = (high - low) / width;
  if (is_symmetric) step = low / steps->least > high / steps->most ? low / steps->least : high / steps->most;
  if (!(step >= 1e-18f && step - step == 0)) return 0;
  steps->step = step;
  if (is_symmetric) return 1;
  const float whole = low / step + WHOLE_FLOAT;
  steps->least = whole - WHOLE_FLOAT;
  steps->most = steps->least + width;
  return 1;
}

/* round_rows: rounds each row to 8 bits, with the step that covers it. y may be x. */
static void round_rows(int32_t rows, int32_t length, int is_symmetric, const float* x, float* y) {
  for (; rows > 0; --rows, x += length, y += length) {
    code_steps steps = {1, is_symmetric ? -127.0f : -128.0f, 127};
    float low = 0, high = 0;
    widen_range(length, x, &low, &high);
    if (cover_range(low, high, is_symmetric, &steps)) {
      round_to_steps(length, x, steps.step, steps.least, steps.most, y);
    } else {
      memmove(y, x, (size_t)length * sizeof *y);
    }
  }
}

/* weight_channels: trained weights, which lie as [any, channels, run]. With `follows`, a channel whose weights have
   outgrown its steps, or shrunk far within them, takes steps that cover them. */
typedef struct {
  int32_t count, channels, run;
  int is_symmetric, follows, are_blocks;
} weight_channels;

/* trained_steps: `stored` has six numbers for each channel: its steps in the file, and the lowest weight, the highest
   and the least width of the weights with which it keeps them. */
static code_steps trained_steps(const weight_channels* of, const float* stored, const float* weights, int32_t channel) {
  const float* const own = stored + 6 * channel;
  code_steps steps = {own[0], own[1], own[2]};
  if (!of->follows) return steps;
  float low = 0, high = 0;
  for (int32_t first = channel * of->run; first < of->count; first += of->channels * of->run) {
    widen_range(of->run, weights + first, &low, &high);
  }
  const int keeps = low >= own[3] && high <= own[4] && high - low >= own[5];
  if (keeps || !cover_range(low, high, of->is_symmetric, &steps) || !of->are_blocks) return steps;
  /* A block's step has to fit both float16 and bfloat16. */
  uint32_t bits;
  steps.step = steps.step < 65280.0f ? ceilf(steps.step * 16777216.0f) / 16777216.0f : 65280.0f;
  memcpy(&bits, &steps.step, 4);
  bits = (bits + 0xFFFFu) & 0xFFFF0000u;
  memcpy(&steps.step, &bits, 4);
  return steps;
}

/* round_weights: each to the steps of its channel. */
static void round_weights(const weight_channels* of, const float* stored, const float* weights, float* y) {
  for (int32_t channel = 0; channel < of->channels; ++channel) {
    const code_steps steps = trained_steps(of, stored, weights, channel);
    for (int32_t first = channel * of->run; first < of->count; first += of->channels * of->run) {
      round_to_steps(of->run, weights + first, steps.step, steps.least, steps.most, y + first);
    }
  }
}

/* pack_weights: the same as each channel's step, then each one's zero point, and then a byte for each weight. */
static void pack_weights(const weight_channels* of, const float* stored, const float* weights, void* packed) {
  float *const scales = (float*)packed, *const zero_points = scales + of->channels;
  uint8_t* const codes = (uint8_t*)(zero_points + of->channels);
  for (int32_t channel = 0; channel < of->channels; ++channel) {
    const code_steps steps = trained_steps(of, stored, weights, channel);
    const int32_t zero = (int32_t)-steps.least, most = (int32_t)(steps.most - steps.least);
    scales[channel] = steps.step;
    zero_points[channel] = -steps.least;
    for (int32_t first = channel * of->run; first < of->count; first += of->channels * of->run) {
      /* Divergence must not hide in the codes. */
      if (pack_steps(of->run, weights + first, steps.step, zero, most, codes + first)) scales[channel] = NAN;
    }
  }
}

/* encode_weights: the bytes that a file would store, on the file's steps. Returns whether a weight was not finite. */
static int encode_weights(const weight_channels* of, const float* stored, const uint8_t* zero_points,
                          const float* weights, uint8_t* codes) {
  const int32_t count = of->count, run = of->run, stride = of->channels * run;
  float zero_or_nan = 0; /* cheaper than a comparison for each weight */
  for (int32_t channel = 0; channel < of->channels; ++channel, stored += 6) {
    const float per_step = 1 / stored[0];
    const int32_t zero = (int32_t)-stored[1], most = (int32_t)stored[2] + zero, least = zero_points[channel] - zero;
    for (int32_t first = channel * run; first < count; first += stride) {
      uint8_t* to = codes + first;
      for (const float *from = weights + first, *const end = from + run; from != end;) {
        const float weight = *from++;
        const int32_t code = nearest_code(weight, per_step, zero);
        zero_or_nan += weight * 0;
        *to++ = (uint8_t)(least + (code < most ? code : most));
      }
    }
  }
  return zero_or_nan != 0;
}
