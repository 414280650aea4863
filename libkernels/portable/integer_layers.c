/* Convolutions and dense layers on 8-bit codes, with exact 32-bit sums. An activation is a byte that counts from its
   lowest code. Sums are unsigned, since only the whole of one has to fit an int32_t. */

/* CODE_PAIRS: whether the CPU multiplies two pairs of 16-bit numbers at once, as a Cortex-M4, M7 or M33 does. */
#if defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED) && defined(__thumb2__) && defined(__GNUC__)
#define CODE_PAIRS 1
#else
#define CODE_PAIRS 0
#endif

/* code_window: a window that slides over images. Positions outside an image are padding. */
typedef struct {
  int32_t images, in_h, in_w, out_h, out_w, kernel_h, kernel_w;
  int32_t stride_h, stride_w, dilation_h, dilation_w, pad_top, pad_left;
} code_window;

/* code_layer: y = output_zero + nearest((bias + sum of (x - input_zero) (w + weight_offset)) multiplier). */
typedef struct {
  code_window geometry;
  int32_t in_channels, out_channels;
  int32_t output_stride; /* from one pixel to the next: more than out_channels for a part of a layer */
  int32_t input_zero, weight_offset, output_zero;
} code_layer;

/* code_of_sum: from a layer's sum to its result. */
static inline uint8_t code_of_sum(uint32_t sum, float multiplier, int32_t zero) {
  return (uint8_t)nearest_code((float)(int32_t)sum, multiplier, zero);
}

/* round_biases: from trained floats to what a layer's sums start at. */
static void round_biases(int32_t count, const float* biases, const float* steps, int32_t* sums) {
  for (int32_t i = 0; i < count; ++i) {
    const float sum = biases[i] / steps[i];
    sums[i] = fabsf(sum) < 2147483648.0f ? (int32_t)lrintf(sum) : sum < 0 ? INT32_MIN : INT32_MAX;
  }
}

/* flip_codes: from unsigned codes to the signed ones that layers read, or back. */
static void flip_codes(int32_t count, uint8_t* codes) {
  for (int32_t i = 0; i < count; ++i) codes[i] ^= 0x80;
}

/* widen_codes: four bytes, each plus an offset that both halves of `offsets` hold, as pairs of 16-bit numbers: bytes
   0 and 2, and bytes 1 and 3. */
#if CODE_PAIRS
static inline void widen_codes(const uint8_t* x, uint32_t offsets, uint32_t* even, uint32_t* odd) {
  uint32_t bytes;
  memcpy(&bytes, x, 4);
  __asm__("uxtab16 %0, %1, %2" : "=r"(*even) : "r"(offsets), "r"(bytes));
  __asm__("uxtab16 %0, %1, %2, ror #8" : "=r"(*odd) : "r"(offsets), "r"(bytes));
}
#endif

/* widen_weights: likewise for signed bytes. */
#if CODE_PAIRS
static inline void widen_weights(const int8_t* w, uint32_t offsets, uint32_t* even, uint32_t* odd) {
  uint32_t bytes;
  memcpy(&bytes, w, 4);
  __asm__("sxtab16 %0, %1, %2" : "=r"(*even) : "r"(offsets), "r"(bytes));
  __asm__("sxtab16 %0, %1, %2, ror #8" : "=r"(*odd) : "r"(offsets), "r"(bytes));
}
#endif

/* IN_BOTH_HALVES: a small number, twice in a word. */
#define IN_BOTH_HALVES(number) (((uint32_t)(number) & 0xFFFFu) * 0x10001u)

/* PATCH_PIXELS: a convolution copies the windows of this many pixels, less the zero point, into patches of 16-bit
   numbers. They are interleaved, so that one pointer reads them all. */
#define PATCH_PIXELS (CODE_PAIRS ? 2 : 3)

/* PATCH_PLACE: where element k of a pixel's patch lies. */
#if CODE_PAIRS
#define PATCH_PLACE(pixel, k) (((k) & ~3) * 2 + ((k) & 1) * 4 + ((k) >> 1 & 1) + (pixel) * 2)
#else
#define PATCH_PLACE(pixel, k) ((k) * 3 + (pixel))
#endif

/* fill_patch: copies `count` codes to element k of a patch and those behind it. */
static inline void fill_patch(int16_t* patch, int32_t k, const uint8_t* x, int32_t count, int32_t zero) {
  const uint8_t* const end = x + count;
  if (!CODE_PAIRS || (k & 3) == 0) {
    const uint8_t* const end_of_fours = x + (count & ~3);
    int16_t* to = patch + k * PATCH_PIXELS;
    for (; x != end_of_fours; x += 4, to += 4 * PATCH_PIXELS) {
#if CODE_PAIRS
      uint32_t even, odd;
      widen_codes(x, IN_BOTH_HALVES(-zero), &even, &odd);
      memcpy(to, &even, 4);
      memcpy(to + 4, &odd, 4);
#else
      to[0] = (int16_t)(x[0] - zero);
      to[3] = (int16_t)(x[1] - zero);
      to[6] = (int16_t)(x[2] - zero);
      to[9] = (int16_t)(x[3] - zero);
#endif
    }
    k += count & ~3;
  }
  for (; x != end; ++x, ++k) patch[PATCH_PLACE(0, k)] = (int16_t)(*x - zero);
}

/* clear_patch: `count` elements of padding. */
static void clear_patch(int16_t* patch, int32_t k, int32_t count) {
  for (; count > 0; --count, ++k) patch[PATCH_PLACE(0, k)] = 0;
}

/* gather_patch: copies the window whose first tap is at (top, left) of an image. */
static void gather_patch(const code_layer* layer, const uint8_t* image, int32_t top, int32_t left, int16_t* patch) {
  const code_window* g = &layer->geometry;
  const int32_t channels = layer->in_channels, row_length = g->kernel_w * channels, zero = layer->input_zero;
  const int is_one_run = g->dilation_w == 1 && left >= 0 && left + g->kernel_w <= g->in_w;
  for (int32_t i = 0, row = top, k = 0; i < g->kernel_h; ++i, row += g->dilation_h, k += row_length) {
    if (row < 0 || row >= g->in_h) {
      clear_patch(patch, k, row_length);
    } else if (is_one_run) {
      fill_patch(patch, k, image + (row * g->in_w + left) * channels, row_length, zero);
    } else {
      for (int32_t j = 0, column = left; j < g->kernel_w; ++j, column += g->dilation_w) {
        if (column < 0 || column >= g->in_w) {
          clear_patch(patch, k + j * channels, channels);
        } else {
          fill_patch(patch, k + j * channels, image + (row * g->in_w + column) * channels, channels, zero);
        }
      }
    }
  }
}

/* ADD_PRODUCTS: onto two sums. The empty statement stops the compiler from regrouping a tile's sums and loading ahead,
   for which a small CPU lacks the registers. */
#if defined(__GNUC__)
#define ADD_PRODUCTS(a, b, to_a, to_b)                     \
  do {                                                     \
    a += (uint32_t)(to_a), b += (uint32_t)(to_b);          \
    __asm__ volatile("" : "+r"(a), "+r"(b) : : "memory"); \
  } while (0)
#else
#define ADD_PRODUCTS(a, b, to_a, to_b) (a += (uint32_t)(to_a), b += (uint32_t)(to_b))
#endif

/* PATCH_STEP: multiplies four elements of each patch by two channels' weights `v` and `w`, and moves on. */
#if CODE_PAIRS
#define PATCH_STEP()                                                                                         \
  do {                                                                                                       \
    uint32_t x0, x1, four_v, four_w, pair;                                                                   \
    __asm__("ldr %[four_v], [%[v]], #4\n\t"                                                                  \
            "ldr %[four_w], [%[w]], #4\n\t"                                                                  \
            "ldrd %[x0], %[x1], [%[x]], #16\n\t"                                                             \
            "sxtb16 %[pair], %[four_v]\n\t"                                                                  \
            "smlad %[v0], %[x0], %[pair], %[v0]\n\t"                                                         \
            "smlad %[v1], %[x1], %[pair], %[v1]\n\t"                                                         \
            "sxtb16 %[pair], %[four_w]\n\t"                                                                  \
            "smlad %[w0], %[x0], %[pair], %[w0]\n\t"                                                         \
            "smlad %[w1], %[x1], %[pair], %[w1]\n\t"                                                         \
            "ldrd %[x0], %[x1], [%[x], #-8]\n\t"                                                             \
            "sxtb16 %[pair], %[four_v], ror #8\n\t"                                                          \
            "smlad %[v0], %[x0], %[pair], %[v0]\n\t"                                                         \
            "smlad %[v1], %[x1], %[pair], %[v1]\n\t"                                                         \
            "sxtb16 %[pair], %[four_w], ror #8\n\t"                                                          \
            "smlad %[w0], %[x0], %[pair], %[w0]\n\t"                                                         \
            "smlad %[w1], %[x1], %[pair], %[w1]"                                                             \
            : [v0] "+r"(v0), [v1] "+r"(v1), [w0] "+r"(w0), [w1] "+r"(w1), [x] "+r"(x), [v] "+r"(v),          \
              [w] "+r"(w), [x0] "=&r"(x0), [x1] "=&r"(x1), [four_v] "=&r"(four_v), [four_w] "=&r"(four_w),   \
              [pair] "=&r"(pair)                                                                             \
            :                                                                                                \
            : "memory");                                                                                     \
  } while (0)
#else
#define PATCH_ELEMENT(k)                                          \
  do {                                                            \
    const int32_t of_v = v[k], of_w = w[k];                       \
    ADD_PRODUCTS(v0, w0, x[3 * k] * of_v, x[3 * k] * of_w);         \
    ADD_PRODUCTS(v1, w1, x[3 * k + 1] * of_v, x[3 * k + 1] * of_w); \
    ADD_PRODUCTS(v2, w2, x[3 * k + 2] * of_v, x[3 * k + 2] * of_w); \
  } while (0)
#define PATCH_STEP()        \
  do {                      \
    PATCH_ELEMENT(0);       \
    PATCH_ELEMENT(1);       \
    PATCH_ELEMENT(2);       \
    PATCH_ELEMENT(3);       \
    x += 12, v += 4, w += 4; \
  } while (0)
#endif

/* multiply_patches: all the channels of the first `pixels` patches, two at a time. */
static void multiply_patches(const int16_t* patches, const uint32_t* shares, int32_t pixels, const int8_t* weights,
                             int32_t depth, const int32_t* biases, const float* multipliers, int32_t channels,
                             int32_t zero, int32_t stride, uint8_t* y) {
  /* A missing pixel or channel is written first, in the place of one that exists. */
  const int32_t second = pixels > 1 ? stride : 0, next = channels > 1, next_weights = next * depth;
  const int8_t* v = weights;
  for (int32_t left = channels;;) {
    const int8_t *w = v + next_weights, *end = v + (depth & ~15);
    const int16_t* x = patches;
    uint32_t v0 = (uint32_t)biases[0] + shares[0], w0 = (uint32_t)biases[next] + shares[0];
    uint32_t v1 = (uint32_t)biases[0] + shares[1], w1 = (uint32_t)biases[next] + shares[1];
#if !CODE_PAIRS
    uint32_t v2 = (uint32_t)biases[0] + shares[2], w2 = (uint32_t)biases[next] + shares[2];
#endif
    while (v != end) {
      PATCH_STEP();
      PATCH_STEP();
      PATCH_STEP();
      PATCH_STEP();
    }
    for (end += depth & 12; v != end;) PATCH_STEP();
#if CODE_PAIRS
    for (int32_t k = 0; k < (depth & 3); ++k, ++v, ++w) {
      const int32_t x0 = x[PATCH_PLACE(0, k)], x1 = x[PATCH_PLACE(1, k)];
      v0 += (uint32_t)(x0 * *v), v1 += (uint32_t)(x1 * *v), w0 += (uint32_t)(x0 * *w), w1 += (uint32_t)(x1 * *w);
    }
#else
    for (end += depth & 3; v != end; x += 3, ++v, ++w) PATCH_ELEMENT(0);
#endif
    const float of_v = multipliers[0], of_w = multipliers[next];
#if !CODE_PAIRS
    const int32_t third = pixels > 2 ? 2 * stride : 0;
    y[third] = code_of_sum(v2, of_v, zero);
    y[third + next] = code_of_sum(w2, of_w, zero);
#endif
    y[second] = code_of_sum(v1, of_v, zero);
    y[second + next] = code_of_sum(w1, of_w, zero);
    y[0] = code_of_sum(v0, of_v, zero);
    y[next] = code_of_sum(w0, of_w, zero);
    left -= 2;
    if (left > 1) {
      v = w, biases += 2, multipliers += 2, y += 2;
    } else if (left == 1) { /* the last pair overlaps the one before */
      ++biases, ++multipliers, ++y;
    } else {
      return;
    }
  }
}

/* convolve_codes: weights are [out_channels, kernel_h, kernel_w, in_channels]. The scratch holds 6 bytes for each
   weight of a channel, counted in whole fours. */
static void convolve_codes(const code_layer* layer, const uint8_t* input, const int8_t* weights, const int32_t* biases,
                           const float* multipliers, uint8_t* output, void* scratch) {
  const code_window* g = &layer->geometry;
  const int32_t depth = g->kernel_h * g->kernel_w * layer->in_channels;
  const int32_t channels = layer->out_channels, stride = layer->output_stride, zero = layer->output_zero;
  const int is_pointwise = depth == layer->in_channels && g->stride_h * g->stride_w == 1 && g->out_h == g->in_h &&
                           g->out_w == g->in_w && g->pad_top + g->pad_left == 0;
  int16_t* const patches = (int16_t*)scratch;
  int32_t row = 0, column = 0;
  if (g->images * g->out_h * g->out_w < PATCH_PIXELS) memset(patches, 0, (size_t)((depth + 3) & ~3) * 6);
  for (int32_t left = g->images * g->out_h * g->out_w; left > 0; left -= PATCH_PIXELS) {
    uint32_t shares[3] = {0, 0, 0}; /* what the weights' offset adds to each pixel's sums */
    for (int32_t pixel = 0; pixel < PATCH_PIXELS && pixel < left; ++pixel) {
      int16_t* const patch = patches + PATCH_PLACE(pixel, 0);
      if (is_pointwise) {
        fill_patch(patch, 0, input, depth, layer->input_zero);
        input += depth;
      } else {
        gather_patch(layer, input, row * g->stride_h - g->pad_top, column * g->stride_w - g->pad_left, patch);
        if (++column == g->out_w) column = 0, ++row;
        if (row == g->out_h) row = 0, input += g->in_h * g->in_w * layer->in_channels;
      }
      if (layer->weight_offset == 0) continue;
      for (int32_t k = 0; k < depth; ++k) shares[pixel] += (uint32_t)(patch[PATCH_PLACE(0, k)] * layer->weight_offset);
    }
    multiply_patches(patches, shares, left, weights, depth, biases, multipliers, channels, zero, stride, output);
    output += (left < PATCH_PIXELS ? left : PATCH_PIXELS) * stride;
  }
}

/* multiply_codes: one row of a dense layer, which needs no scratch. Weights are [out_channels, in_channels]. */
static void multiply_codes(const code_layer* layer, const uint8_t* input, const int8_t* weights, const int32_t* biases,
                           const float* multipliers, uint8_t* y) {
  const int32_t depth = layer->in_channels, units = layer->out_channels;
  const int32_t zero = layer->input_zero;
  uint32_t share = 0;
  if (layer->weight_offset != 0) {
    for (int32_t k = 0; k < depth; ++k) share += (uint32_t)((input[k] - zero) * layer->weight_offset);
  }
  for (int32_t unit = 0; unit < units; unit += 2) {
    const int32_t next = unit + 1 < units ? unit + 1 : unit;
    const int8_t *v = weights + unit * depth, *w = weights + next * depth;
    const uint8_t* x = input;
    uint32_t of_v = (uint32_t)biases[unit] + share, of_w = (uint32_t)biases[next] + share;
    for (const uint8_t* end = input + (depth & ~3); x != end; x += 4, v += 4, w += 4) {
#if CODE_PAIRS
      uint32_t x_even, x_odd, even, odd;
      widen_codes(x, IN_BOTH_HALVES(-zero), &x_even, &x_odd);
      widen_weights(v, 0, &even, &odd);
      __asm__("smlad %0, %1, %2, %0" : "+r"(of_v) : "r"(x_even), "r"(even));
      __asm__("smlad %0, %1, %2, %0" : "+r"(of_v) : "r"(x_odd), "r"(odd));
      widen_weights(w, 0, &even, &odd);
      __asm__("smlad %0, %1, %2, %0" : "+r"(of_w) : "r"(x_even), "r"(even));
      __asm__("smlad %0, %1, %2, %0" : "+r"(of_w) : "r"(x_odd), "r"(odd));
#else
      const int32_t x0 = x[0] - zero, x1 = x[1] - zero, x2 = x[2] - zero, x3 = x[3] - zero;
      of_v += (uint32_t)(x0 * v[0] + x1 * v[1] + x2 * v[2] + x3 * v[3]);
      of_w += (uint32_t)(x0 * w[0] + x1 * w[1] + x2 * w[2] + x3 * w[3]);
#endif
    }
    for (; x != input + depth; ++x) of_v += (uint32_t)((*x - zero) * *v++), of_w += (uint32_t)((*x - zero) * *w++);
    y[unit] = code_of_sum(of_v, multipliers[unit], layer->output_zero);
    y[next] = code_of_sum(of_w, multipliers[next], layer->output_zero);
  }
}

/* widen_nibbles: `count` 4-bit weights from the `first` on. Two share a byte, the earlier in its low bits. */
static void widen_nibbles(const uint8_t* nibbles, int32_t first, int32_t count, int8_t* w) {
  nibbles += first / 2;
  if (first % 2 != 0) *w++ = (int8_t)((*nibbles++ >> 4 ^ 8) - 8), --count;
  for (const uint8_t* const end = nibbles + count / 2; nibbles != end; w += 2) {
    const int both = *nibbles++ ^ 0x88;
    w[0] = (int8_t)((both & 15) - 8), w[1] = (int8_t)((both >> 4) - 8);
  }
  if (count % 2 != 0) *w = (int8_t)(((*nibbles & 15) ^ 8) - 8);
}

/* convolve_nibbles: a layer with 4-bit weights, which it widens into `weights` for `share` channels at a time. A row
   of a dense layer has no scratch. */
static void convolve_nibbles(const code_layer* layer, const uint8_t* x, const uint8_t* nibbles, const int32_t* biases,
                             const float* multipliers, uint8_t* y, void* scratch, int32_t share, int8_t* weights) {
  const int32_t depth = layer->geometry.kernel_h * layer->geometry.kernel_w * layer->in_channels;
  code_layer part = *layer;
  for (int32_t first = 0; first < layer->out_channels; first += share) {
    part.out_channels = layer->out_channels - first < share ? layer->out_channels - first : share;
    widen_nibbles(nibbles, first * depth, part.out_channels * depth, weights);
    if (scratch == NULL) {
      multiply_codes(&part, x, weights, biases + first, multipliers + first, y + first);
    } else {
      convolve_codes(&part, x, weights, biases + first, multipliers + first, y + first, scratch);
    }
  }
}
