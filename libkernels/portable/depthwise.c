/* Depthwise convolutions of floats and their gradients. A filter is [height, width, channels]. */

/* MOST_TAPS: that are listed at once. */
#define MOST_TAPS 25

/* Taps: those of one pixel that meet the image, and what they read. */
typedef struct {
  const float *source, *scales;
  const void* filter;
  const FilterLayout* layout;
  int channels, count;
  struct Tap {
    int source, weight; /* offsets */
  } list[MOST_TAPS];
} Taps;

/* AddTaps: adds their products onto a pixel's channels. */
typedef void AddTaps(const Taps* taps, float* out);

/* taps_of_floats: an AddTaps. */
static void taps_of_floats(const Taps* taps, float* out) {
  const struct Tap* end = taps->list + taps->count;
  const float *source = taps->source, *filter = (const float*)taps->filter;
  int left = taps->channels;
  for (; left >= 8; left -= 8, source += 8, filter += 8, out += 8) {
    Four low = four_floats(out, 1), high = four_floats(out + 4, 1);
    for (const struct Tap* tap = taps->list; tap != end; ++tap) {
      const float *x = source + tap->source, *w = filter + tap->weight;
      low = plus_products(low, four_floats(x, 1), four_floats(w, 1));
      high = plus_products(high, four_floats(x + 4, 1), four_floats(w + 4, 1));
    }
    store_four(out, 1, low);
    store_four(out + 4, 1, high);
  }
  for (int c = 0; c < left; ++c) {
    float sum = out[c];
    for (const struct Tap* tap = taps->list; tap != end; ++tap) sum += source[tap->source + c] * filter[tap->weight + c];
    out[c] = sum;
  }
}

/* taps_of_bytes: an AddTaps. */
static void taps_of_bytes(const Taps* taps, float* out) {
  const struct Tap* end = taps->list + taps->count;
  const float *source = taps->source, *scales = taps->scales;
  const uint8_t* filter = (const uint8_t*)taps->filter;
  const Coding coding = taps->layout->coding;
  const ptrdiff_t step = taps->layout->scale_step;
  int left = taps->channels;
  for (; left >= 4; left -= 4, source += 4, filter += 4, scales += 4 * step, out += 4) {
    Four sums = {0, 0, 0, 0};
    if (is_plain_int8(coding)) {
      for (const struct Tap* tap = taps->list; tap != end; ++tap) {
        sums = plus_products(sums, four_floats(source + tap->source, 1), four_int8(filter + tap->weight));
      }
    } else {
      for (const struct Tap* tap = taps->list; tap != end; ++tap) {
        sums = plus_products(sums, four_floats(source + tap->source, 1), four_bytes(filter + tap->weight, coding));
      }
    }
    store_four(out, 1, plus_products(four_floats(out, 1), sums, four_floats(scales, step)));
  }
  for (int c = 0; c < left; ++c) {
    float sum = 0;
    for (const struct Tap* tap = taps->list; tap != end; ++tap) {
      sum += source[tap->source + c] * steps_of_byte(filter[tap->weight + c], coding);
    }
    out[c] += sum * scales[c * step];
  }
}

/* list_taps: of one pixel. Returns 0 if there were too many, so that some have already been added onto `out`. */
static int list_taps(const Sliding* s, int row, int column, AddTaps* add_taps, Taps* taps, float* out) {
  const SlidingAxis columns = s->x;
  struct Tap* next = taps->list;
  int is_whole = 1;
  for (int i = 0; i < s->y.taps; ++i) {
    const int y = source_under_tap(&s->y, row, i);
    for (int j = 0; y >= 0 && j < columns.taps; ++j) {
      const int x = source_under_tap(&columns, column, j);
      if (x < 0) continue;
      if (next == taps->list + MOST_TAPS) {
        taps->count = MOST_TAPS;
        add_taps(taps, out);
        next = taps->list;
        is_whole = 0;
      }
      next->source = (y * columns.sources + x) * taps->channels;
      next++->weight = (i * columns.taps + j) * taps->channels;
    }
  }
  taps->count = (int)(next - taps->list);
  return is_whole;
}

/* add_depthwise: a convolution, or its input's gradient. `scales` is NULL for weights that are floats. Away from the
   edges, a pixel has the same taps as the one a divisor before it. */
static void add_depthwise(const Sliding* s, const FilterLayout* layout, AddTaps* add_taps, const float* source,
                          const void* filter, const float* scales, float* result) {
  const SlidingAxis x = s->x;
  const int channels = s->source_channels;
  Taps taps;
  taps.filter = filter;
  taps.scales = scales;
  taps.layout = layout;
  taps.channels = channels;
  for (int row = 0; row < s->images * s->y.results; ++row, result += x.results * channels) {
    for (int remainder = 0; remainder < x.divisor && remainder < x.results; ++remainder) {
      int can_slide = 0;
      for (int column = remainder; column < x.results; column += x.divisor) {
        float* out = result + column * channels;
        const int is_inside = misses_padding(&x, column);
        if (can_slide && is_inside) {
          taps.source += x.stride * channels;
        } else {
          taps.source = source + row / s->y.results * s->y.sources * x.sources * channels;
          can_slide = list_taps(s, row % s->y.results, column, add_taps, &taps, out) && is_inside;
        }
        add_taps(&taps, out);
      }
    }
  }
}

/* add_tap_gradient: over a line of `count` pixels, which lie `step` elements apart in x from `at` on. */
static void add_tap_gradient(const Activations* form, const void* x, int at, ptrdiff_t step, const float* dy,
                             ptrdiff_t dy_step, int count, int channels, float* gradient) {
  const Coding coding = {0, form->zero};
  const float* end = dy + count * dy_step;
  int c = 0;
  for (; c + 4 <= channels; c += 4, at += 4, dy += 4, end += 4) {
    Four sums = {0, 0, 0, 0};
    if (form->are_bytes) {
      const uint8_t* from = (const uint8_t*)x + at;
      for (const float* d = dy; d != end; d += dy_step, from += step) {
        sums = plus_products(sums, four_bytes(from, coding), four_floats(d, 1));
      }
    } else {
      for (const float *d = dy, *from = (const float*)x + at; d != end; d += dy_step, from += step) {
        sums = plus_products(sums, four_floats(from, 1), four_floats(d, 1));
      }
    }
    store_four(gradient + c, 1, plus_scaled(four_floats(gradient + c, 1), form->scale, sums));
  }
  for (; c < channels; ++c, ++at, ++dy) {
    float sum = 0;
    for (int i = 0; i < count; ++i) {
      const ptrdiff_t place = at + i * step;
      sum += dy[i * dy_step] *
             (form->are_bytes ? steps_of_byte(((const uint8_t*)x)[place], coding) : ((const float*)x)[place]);
    }
    gradient[c] += sum * form->scale;
  }
}

/* add_depthwise_filter_gradient: a tap at a time, along rows or along columns, whichever are longer. */
static void add_depthwise_filter_gradient(const Sliding* s, const Activations* form, const void* x, const float* dy,
                                          float* gradient) {
  const int channels = s->source_channels;
  const int x_across = s->x.stride * channels, x_down = s->y.stride * s->x.sources * channels;
  const int dy_down = s->x.results * channels;
  for (int tap = 0; tap < s->y.taps * s->x.taps; ++tap, gradient += channels) {
    const Reach rows = results_inside(&s->y, tap / s->x.taps), columns = results_inside(&s->x, tap % s->x.taps);
    if (rows.count == 0 || columns.count == 0) continue;
    const int top = source_under_tap(&s->y, rows.first, tap / s->x.taps);
    const int left = source_under_tap(&s->x, columns.first, tap % s->x.taps);
    for (int image = 0; image < s->images; ++image) {
      const int at = ((image * s->y.sources + top) * s->x.sources + left) * channels;
      const float* d = dy + (image * s->y.results + rows.first) * dy_down + columns.first * channels;
      if (columns.count >= rows.count) {
        for (int i = 0; i < rows.count; ++i) {
          add_tap_gradient(form, x, at + i * x_down, x_across, d + i * dy_down, channels, columns.count, channels,
                           gradient);
        }
      } else {
        for (int j = 0; j < columns.count; ++j) {
          add_tap_gradient(form, x, at + j * x_across, x_down, d + j * channels, dy_down, rows.count, channels,
                           gradient);
        }
      }
    }
  }
}
