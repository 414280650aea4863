/* The operators on 8-bit codes that have no weights: the sum of two tensors, and pools. */

/* hold_codes: an activation function that is narrower than a byte. */
static void hold_codes(int32_t count, uint8_t least, uint8_t most, uint8_t* y) {
  for (int32_t i = 0; i < count; ++i) y[i] = y[i] < least ? least : y[i] > most ? most : y[i];
}

/* add_codes: y = zero + floor((start + a a_multiplier + b b_multiplier) / 2^shift). y may be a or b. */
static void add_codes(int32_t count, const uint8_t* a, int32_t a_multiplier, const uint8_t* b, int32_t b_multiplier,
                      int32_t start, int shift, int32_t zero, uint8_t* y) {
  for (const uint8_t* const end = a + count; a != end;) {
    const int32_t sum = start + *a++ * a_multiplier + *b++ * b_multiplier;
    const int32_t code = zero + (sum < 0 ? ~(~sum >> shift) : sum >> shift);
    *y++ = (uint8_t)(code < 0 ? 0 : code > 255 ? 255 : code);
  }
}

/* CODE_MAXIMUM: a kind of pool. */
#define CODE_MAXIMUM 0

/* CODE_AVERAGE: its halves go away from the byte `origin`. */
#define CODE_AVERAGE 1

/* CODE_MEAN: the sum of each x - origin, rounded as a layer's is. */
#define CODE_MEAN 2

/* code_pool: padding takes no part. */
typedef struct {
  code_window geometry;
  int32_t channels;
  int kind;
  int32_t origin;
  float multiplier;
  int32_t output_zero;
} code_pool;

/* pooled_code: of one channel in a window of height x width pixels. */
static inline uint8_t pooled_code(const code_pool* pool, const uint8_t* x, int32_t height, int32_t width) {
  const int32_t channels = pool->channels, row_length = pool->geometry.in_w * channels, terms = height * width;
  int32_t found = 0;
  for (int32_t first = 0; first < height * row_length; first += row_length) {
    const int32_t end = first + width * channels;
    if (pool->kind == CODE_MAXIMUM) {
      for (int32_t at = first; at < end; at += channels) found = x[at] > found ? x[at] : found;
    } else {
      for (int32_t at = first; at < end; at += channels) found += x[at];
    }
  }
  if (pool->kind == CODE_MAXIMUM) return (uint8_t)found;
  found -= terms * pool->origin;
  if (pool->kind == CODE_MEAN) return code_of_sum((uint32_t)found, pool->multiplier, pool->output_zero);
  return (uint8_t)(pool->origin + (found > 0 ? found + terms / 2 : found - terms / 2) / (terms > 0 ? terms : 1));
}

/* pool_codes: over images of [height, width, channels]. */
static void pool_codes(const code_pool* pool, const uint8_t* x, uint8_t* y) {
  const code_window* g = &pool->geometry;
  const int32_t channels = pool->channels;
  for (int32_t image = 0; image < g->images; ++image, x += g->in_h * g->in_w * channels) {
    for (int32_t row = 0, top = -g->pad_top; row < g->out_h; ++row, top += g->stride_h) {
      int32_t first_h, first_w;
      const int32_t end_h = code_taps_inside(top, g->kernel_h, 1, g->in_h, &first_h);
      for (int32_t column = 0, left = -g->pad_left; column < g->out_w; ++column, left += g->stride_w) {
        const int32_t end_w = code_taps_inside(left, g->kernel_w, 1, g->in_w, &first_w);
        const uint8_t* const corner = x + ((top + first_h) * g->in_w + left + first_w) * channels;
        for (int32_t c = 0; c < channels; ++c) *y++ = pooled_code(pool, corner + c, end_h - first_h, end_w - first_w);
      }
    }
  }
}
