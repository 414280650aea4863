/* Convolutions of floats and their gradients, as matrix products whose left operand is gathered a panel at a time. */

/* FilterLayout: the steps from one weight to the next. */
typedef struct {
  int group, tap, source_channel, result_channel;
  Coding coding;  /* of weights that are bytes */
  int scale_step; /* from one source channel's scale to the next: 0 or 1 */
} FilterLayout;

/* Convolving: one group of one image, and up to four pixels of its result. Their positions leave the same remainders
   of the divisors, so that the same taps reach them. */
typedef struct {
  const Sliding* sliding;
  const FilterLayout* layout;
  Multiply* multiply;
  const float *source, *scales;
  const void* filter;
  int group;
  int y_remainder, x_remainder;
  int top[4], left[4]; /* each pixel's own place in the source: a row, and an element of it */
  Panel panel;
} Convolving;

/* gather_run: appends `count` adjacent elements of the source to each row of the panel. They start this many rows and
   elements from the pixel's own place, at `channel`. */
static inline void gather_run(Convolving* c, int down, int across, int channel, int count) {
  const int height = c->sliding->y.sources, width = c->sliding->x.sources * c->sliding->source_channels;
  float* cells = c->panel.cells + c->panel.depth;
  for (int row = 0; row < c->panel.rows; ++row, cells += PANEL_DEPTH) {
    const int y = c->top[row] + down, x = c->left[row] + across;
    const int meets_image = y >= 0 && y < height;
    if (!meets_image || x < 0 || x + count > width) {
      for (int i = 0; i < count; ++i) {
        cells[i] = meets_image && x + i >= 0 && x + i < width ? c->source[y * width + x + i] : 0;
      }
    } else if (c->scales) {
      const ptrdiff_t step = c->layout->scale_step;
      const float *from = c->source + y * width + x, *scale = c->scales + channel * step;
      for (int i = 0; i < count; ++i, scale += step) cells[i] = from[i] * *scale;
    } else {
      copy_spaced(cells, c->source + y * width + x, 1, count);
    }
  }
  c->panel.depth += count;
}

/* convolve_pixels: a panel is multiplied when it is full, or when the next weights do not follow on from its own. */
static void convolve_pixels(Convolving* c) {
  const Sliding* s = c->sliding;
  const int channels = s->source_channels / s->groups;
  const int taps_in_run = s->groups == 1 && s->x.dilation == 1 ? s->x.taps : 1, run = taps_in_run * channels;
  Panel* panel = &c->panel;
  int first = 0; /* of the panel's weights */
  panel->depth = 0;
  for (int i = 0; i < s->y.taps; ++i) {
    const int down = c->y_remainder + i * s->y.dilation + s->y.offset;
    if (down % s->y.divisor != 0) continue;
    for (int j = 0; j < s->x.taps; j += taps_in_run) {
      const int across = c->x_remainder + j * s->x.dilation + s->x.offset;
      if (across % s->x.divisor != 0) continue;
      const int tap = c->group * c->layout->group + (i * s->x.taps + j) * c->layout->tap;
      for (int done = 0; done < run;) {
        const int at = tap + done * panel->down, channel = c->group * channels + done;
        if (panel->depth == PANEL_DEPTH || (panel->depth > 0 && at != first + panel->depth * panel->down)) {
          c->multiply(panel, c->filter, first);
          panel->depth = 0;
        }
        if (panel->depth == 0) first = at;
        const int room = PANEL_DEPTH - panel->depth, count = run - done < room ? run - done : room;
        gather_run(c, down / s->y.divisor, across / s->x.divisor * s->source_channels + channel, channel, count);
        done += count;
      }
    }
  }
  if (panel->depth > 0) c->multiply(panel, c->filter, first);
  panel->rows = 0;
}

/* convolve_remainder: all the pixels that leave these remainders. */
static void convolve_remainder(Convolving* c, float* result) {
  const Sliding* s = c->sliding;
  for (int y = c->y_remainder; y < s->y.results; y += s->y.divisor) {
    for (int x = c->x_remainder; x < s->x.results; x += s->x.divisor) {
      const int row = c->panel.rows++;
      c->top[row] = y / s->y.divisor * s->y.stride;
      c->left[row] = x / s->x.divisor * s->x.stride * s->source_channels;
      c->panel.out[row] = result + (y * s->x.results + x) * s->result_channels;
      if (row == 3) convolve_pixels(c);
    }
  }
  if (c->panel.rows > 0) convolve_pixels(c);
}

/* add_convolution: or its input's gradient, from that of its output. `scales` is NULL for weights that are floats. */
static void add_convolution(const Sliding* s, const FilterLayout* layout, Multiply* multiply, const float* source,
                            const void* filter, const float* scales, float* result) {
  Convolving c;
  c.sliding = s;
  c.layout = layout;
  c.multiply = multiply;
  c.filter = filter;
  c.scales = scales;
  c.panel.rows = 0;
  c.panel.columns = s->result_channels / s->groups;
  c.panel.down = layout->source_channel;
  c.panel.across = layout->result_channel;
  c.panel.out_across = 1;
  c.panel.coding = layout->coding;
  for (int image = 0; image < s->images; ++image) {
    c.source = source + image * s->y.sources * s->x.sources * s->source_channels;
    for (c.group = 0; c.group < s->groups; ++c.group) {
      float* out = result + image * s->y.results * s->x.results * s->result_channels + c.group * c.panel.columns;
      for (c.y_remainder = 0; c.y_remainder < s->y.divisor && c.y_remainder < s->y.results; ++c.y_remainder) {
        for (c.x_remainder = 0; c.x_remainder < s->x.divisor && c.x_remainder < s->x.results; ++c.x_remainder) {
          convolve_remainder(&c, out);
        }
      }
    }
  }
}

/* Activations: floats, or else unsigned bytes that stand for (byte - zero) * scale. */
typedef struct {
  int are_bytes, zero;
  float scale;
} Activations;

/* gather_pixels: what one channel has under one tap, for `count` pixels of the result from `pixel` on. */
static void gather_pixels(const Sliding* s, const Activations* form, const void* x, int tap, int channel, int pixel,
                          int count, float* to) {
  const int zero = form->zero, step = s->x.stride * s->source_channels;
  const float scale = form->scale;
  const Reach inside = results_inside(&s->x, tap % s->x.taps);
  for (int row = pixel / s->x.results, column = pixel % s->x.results; count > 0; ++row, column = 0) {
    const int length = s->x.results - column < count ? s->x.results - column : count;
    const int y = source_under_tap(&s->y, row % s->y.results, tap / s->x.taps);
    float* const end = to + length;
    count -= length;
    for (; to != end && column < inside.first; ++column) *to++ = 0;
    const int left = y < 0 ? 0 : inside.first + inside.count - column;
    if (left > 0 && to != end) {
      const float* stop = left < end - to ? to + left : end;
      const int across = column * s->x.stride + tap % s->x.taps * s->x.dilation + s->x.offset;
      const int at = ((row / s->y.results * s->y.sources + y) * s->x.sources + across) * s->source_channels + channel;
      if (form->are_bytes) {
        for (const uint8_t* from = (const uint8_t*)x + at; to != stop; from += step) {
          *to++ = (float)(*from - zero) * scale;
        }
      } else {
        for (const float* from = (const float*)x + at; to != stop; from += step) *to++ = *from;
      }
    }
    while (to != end) *to++ = 0;
  }
}

/* add_filter_gradient: a panel's rows are taps and source channels, and its terms are pixels. */
static void add_filter_gradient(const Sliding* s, const FilterLayout* layout, Multiply* multiply,
                                const Activations* form, const void* x, const float* dy, float* gradient) {
  const int channels = s->source_channels / s->groups, rows = s->y.taps * s->x.taps * channels;
  const int pixels = s->images * s->y.results * s->x.results;
  Panel panel;
  panel.columns = s->result_channels / s->groups;
  panel.down = s->result_channels;
  panel.across = 1;
  panel.out_across = layout->result_channel;
  for (int group = 0; group < s->groups; ++group) {
    for (int first = 0; first < rows; first += 4) {
      panel.rows = rows - first < 4 ? rows - first : 4;
      for (int pixel = 0; pixel < pixels; pixel += PANEL_DEPTH) {
        panel.depth = pixels - pixel < PANEL_DEPTH ? pixels - pixel : PANEL_DEPTH;
        for (int row = 0; row < panel.rows; ++row) {
          const int tap = (first + row) / channels, channel = (first + row) % channels;
          panel.out[row] = gradient + group * layout->group + tap * layout->tap + channel * layout->source_channel;
          gather_pixels(s, form, x, tap, group * channels + channel, pixel, panel.depth,
                        panel.cells + row * PANEL_DEPTH);
        }
        multiply(&panel, dy, pixel * panel.down + group * panel.columns);
      }
    }
  }
}
