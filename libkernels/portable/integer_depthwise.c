/* Depthwise convolutions on 8-bit codes. */

/* code_tap: a tap of a depthwise window that lies inside the image, by its distance from the first such tap's input
   and from the first weight. */
typedef struct {
  int32_t input, weight;
} code_tap;

/* code_taps_inside: which of a window's taps along one axis lie inside the image: from *first to before the result. */
static inline int32_t code_taps_inside(int32_t start, int32_t taps, int32_t dilation, int32_t size, int32_t* first) {
  *first = 0;
  while (*first < taps && start + *first * dilation < 0) ++*first;
  while (taps > *first && start + (taps - 1) * dilation >= size) --taps;
  return taps;
}

/* depthwise_code: one channel of one pixel. */
static uint8_t depthwise_code(const code_layer* layer, const code_tap* tap, const code_tap* end, const uint8_t* x,
                              const int8_t* w, int32_t bias, float multiplier) {
  uint32_t sum = (uint32_t)bias;
  for (; tap != end; ++tap) {
    sum += (uint32_t)((x[tap->input] - layer->input_zero) * (w[tap->weight] + layer->weight_offset));
  }
  return code_of_sum(sum, multiplier, layer->output_zero);
}

/* depthwise_pixel: all the channels of one pixel, four at a time where an offset of the weights costs nothing. */
static void depthwise_pixel(const code_layer* layer, const code_tap* taps, const code_tap* end, const uint8_t* x,
                            const int8_t* w, const int32_t* biases, const float* multipliers, uint8_t* y) {
  const int32_t zero = layer->input_zero, offset = layer->weight_offset, output_zero = layer->output_zero;
  uint8_t* const last = y + layer->out_channels;
  for (; (CODE_PAIRS || offset == 0) && last - y >= 4; x += 4, w += 4, biases += 4, multipliers += 4, y += 4) {
    uint32_t a = (uint32_t)biases[0], b = (uint32_t)biases[1], c = (uint32_t)biases[2], d = (uint32_t)biases[3];
    for (const code_tap* tap = taps; tap != end; ++tap) {
      const uint8_t* const codes = x + tap->input;
      const int8_t* const weights = w + tap->weight;
#if CODE_PAIRS
      uint32_t x_even, x_odd, even, odd;
      widen_codes(codes, IN_BOTH_HALVES(-zero), &x_even, &x_odd);
      widen_weights(weights, IN_BOTH_HALVES(offset), &even, &odd);
      __asm__("smlabb %0, %2, %3, %0\n\tsmlatt %1, %2, %3, %1" : "+&r"(a), "+r"(c) : "r"(x_even), "r"(even));
      __asm__("smlabb %0, %2, %3, %0\n\tsmlatt %1, %2, %3, %1" : "+&r"(b), "+r"(d) : "r"(x_odd), "r"(odd));
#else
      ADD_PRODUCTS(a, b, (codes[0] - zero) * weights[0], (codes[1] - zero) * weights[1]);
      ADD_PRODUCTS(c, d, (codes[2] - zero) * weights[2], (codes[3] - zero) * weights[3]);
#endif
    }
    y[0] = code_of_sum(a, multipliers[0], output_zero);
    y[1] = code_of_sum(b, multipliers[1], output_zero);
    y[2] = code_of_sum(c, multipliers[2], output_zero);
    y[3] = code_of_sum(d, multipliers[3], output_zero);
  }
  while (y != last) *y++ = depthwise_code(layer, taps, end, x++, w++, *biases++, *multipliers++);
}

/* multiplied_pixel: the same where each input channel gives several. */
static void multiplied_pixel(const code_layer* layer, const code_tap* taps, const code_tap* end, const uint8_t* x,
                             const int8_t* w, const int32_t* biases, const float* multipliers, uint8_t* y) {
  const int32_t zero = layer->input_zero, offset = layer->weight_offset, output_zero = layer->output_zero;
  const int32_t each = layer->out_channels / layer->in_channels;
  for (const uint8_t* const last_input = x + layer->in_channels; x != last_input; ++x) {
    uint8_t* const last = y + each;
    for (; (CODE_PAIRS || offset == 0) && last - y >= 4; w += 4, biases += 4, multipliers += 4, y += 4) {
      uint32_t a = (uint32_t)biases[0], b = (uint32_t)biases[1], c = (uint32_t)biases[2], d = (uint32_t)biases[3];
      for (const code_tap* tap = taps; tap != end; ++tap) {
        const int32_t code = x[tap->input] - zero;
        const int8_t* const weights = w + tap->weight;
#if CODE_PAIRS
        uint32_t even, odd;
        widen_weights(weights, IN_BOTH_HALVES(offset), &even, &odd);
        __asm__("smlabb %0, %2, %3, %0\n\tsmlabt %1, %2, %3, %1" : "+&r"(a), "+r"(c) : "r"(code), "r"(even));
        __asm__("smlabb %0, %2, %3, %0\n\tsmlabt %1, %2, %3, %1" : "+&r"(b), "+r"(d) : "r"(code), "r"(odd));
#else
        ADD_PRODUCTS(a, b, code * weights[0], code * weights[1]);
        ADD_PRODUCTS(c, d, code * weights[2], code * weights[3]);
#endif
      }
      y[0] = code_of_sum(a, multipliers[0], output_zero);
      y[1] = code_of_sum(b, multipliers[1], output_zero);
      y[2] = code_of_sum(c, multipliers[2], output_zero);
      y[3] = code_of_sum(d, multipliers[3], output_zero);
    }
    while (y != last) *y++ = depthwise_code(layer, taps, end, x, w++, *biases++, *multipliers++);
  }
}

/* pixel_routine: of a depthwise layer. */
typedef void pixel_routine(const code_layer*, const code_tap*, const code_tap*, const uint8_t*, const int8_t*,
                           const int32_t*, const float*, uint8_t*);

/* depthwise_codes: weights are [kernel_h, kernel_w, out_channels]. The scratch holds 8 bytes for each tap. */
static void depthwise_codes(const code_layer* layer, const uint8_t* x, const int8_t* weights, const int32_t* biases,
                            const float* multipliers, uint8_t* y, void* scratch, pixel_routine* pixel_of) {
  const code_window* g = &layer->geometry;
  const int32_t inputs = layer->in_channels, channels = layer->out_channels;
  code_tap *const taps = (code_tap*)scratch, *end = taps;
  int32_t listed_h = 0, listed_w = 0; /* the list changes only at the image's edges */
  for (int32_t image = 0; image < g->images; ++image, x += g->in_h * g->in_w * inputs) {
    for (int32_t row = 0, top = -g->pad_top; row < g->out_h; ++row, top += g->stride_h) {
      int32_t first_h, first_w;
      int32_t height = code_taps_inside(top, g->kernel_h, g->dilation_h, g->in_h, &first_h);
      height -= first_h;
      for (int32_t column = 0, left = -g->pad_left; column < g->out_w; ++column, left += g->stride_w, y += channels) {
        int32_t width = code_taps_inside(left, g->kernel_w, g->dilation_w, g->in_w, &first_w);
        width -= first_w;
        if (height != listed_h || width != listed_w) {
          listed_h = height, listed_w = width, end = taps;
          for (int32_t i = 0; i < height; ++i) {
            for (int32_t j = 0; j < width; ++j, ++end) {
              end->input = (i * g->dilation_h * g->in_w + j * g->dilation_w) * inputs;
              end->weight = (i * g->kernel_w + j) * channels;
            }
          }
        }
        const int32_t pixel = end == taps ? 0 : (top + first_h * g->dilation_h) * g->in_w + left + first_w * g->dilation_w;
        const int32_t tap = end == taps ? 0 : first_h * g->kernel_w + first_w;
        pixel_of(layer, taps, end, x + pixel * inputs, weights + tap * channels, biases, multipliers, y);
      }
    }
  }
}
