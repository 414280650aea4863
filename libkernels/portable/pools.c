/* Pools of floats, and their gradients. Padding takes no part in them. */

/* PoolPatch: the part of a window that lies inside the image. */
typedef struct {
  int first; /* the offset of its top left pixel */
  int height, width;
} PoolPatch;

/* sources_inside: the positions of the source under a window without dilation. */
static Reach sources_inside(const SlidingAxis* axis, int result) {
  const int start = result * axis->stride + axis->offset;
  const int end = axis->taps < axis->sources - start ? start + axis->taps : axis->sources;
  Reach reach = {start < 0 ? 0 : start, 0};
  if (end > reach.first) reach.count = end - reach.first;
  return reach;
}

/* pool_patch: of one pixel of the result, counted through all images. */
static PoolPatch pool_patch(const Sliding* s, int pixel) {
  const int row = pixel / s->x.results;
  const Reach ys = sources_inside(&s->y, row % s->y.results), xs = sources_inside(&s->x, pixel % s->x.results);
  PoolPatch patch = {0, ys.count, xs.count};
  patch.first = ((row / s->y.results * s->y.sources + ys.first) * s->x.sources + xs.first) * s->source_channels;
  return patch;
}

/* largest_in_patch: the offset of one channel's first maximum or NaN, in a patch that is not empty. */
static int largest_in_patch(const Sliding* s, const PoolPatch* patch, const float* x) {
  const int channels = s->source_channels;
  int best = patch->first;
  float largest = x[best];
  for (int i = 0; i < patch->height; ++i) {
    int at = patch->first + i * s->x.sources * channels;
    for (int j = 0; j < patch->width; ++j, at += channels) {
      if (x[at] <= largest) continue;
      if (isnan(largest)) return best;
      largest = x[best = at];
    }
  }
  return best;
}

/* pool_maxima: of each window. A NaN wins. */
static void pool_maxima(const Sliding* s, const float* x, float* y) {
  const int channels = s->source_channels;
  for (int pixel = 0; pixel < s->images * s->y.results * s->x.results; ++pixel, y += channels) {
    const PoolPatch patch = pool_patch(s, pixel);
    for (int c = 0; c < channels; ++c) y[c] = -INFINITY;
    for (int i = 0; i < patch.height; ++i) {
      const float* from = x + patch.first + i * s->x.sources * channels;
      for (int j = 0; j < patch.width; ++j) {
        for (float* to = y; to != y + channels; ++to, ++from) {
          if (!(*from <= *to) && !isnan(*to)) *to = *from;
        }
      }
    }
  }
}

/* add_maxima_gradient: each window's goes to its first maximum. */
static void add_maxima_gradient(const Sliding* s, const float* dy, const float* x, float* dx) {
  for (int pixel = 0; pixel < s->images * s->y.results * s->x.results; ++pixel, dy += s->source_channels) {
    const PoolPatch patch = pool_patch(s, pixel);
    if (!patch.height || !patch.width) continue;
    for (int c = 0; c < s->source_channels; ++c) dx[c + largest_in_patch(s, &patch, x + c)] += dy[c];
  }
}

/* pool_means: of each window. */
static void pool_means(const Sliding* s, const float* x, float* y) {
  const int channels = s->source_channels;
  for (int pixel = 0; pixel < s->images * s->y.results * s->x.results; ++pixel) {
    const PoolPatch patch = pool_patch(s, pixel);
    const float share = patch.height && patch.width ? 1.0f / (float)(patch.height * patch.width) : 0;
    for (int c = 0; c < channels; ++c) {
      float sum = 0;
      for (int i = 0; i < patch.height; ++i) {
        const float* row = x + patch.first + i * s->x.sources * channels + c;
        for (int j = 0; j < patch.width; ++j) sum += row[j * channels];
      }
      *y++ = sum * share;
    }
  }
}

/* add_means_gradient: each window's is shared among its pixels. */
static void add_means_gradient(const Sliding* s, const float* dy, float* dx) {
  const int channels = s->source_channels;
  for (int pixel = 0; pixel < s->images * s->y.results * s->x.results; ++pixel, dy += channels) {
    const PoolPatch patch = pool_patch(s, pixel);
    const float share = patch.height && patch.width ? 1.0f / (float)(patch.height * patch.width) : 0;
    for (int i = 0; i < patch.height; ++i) {
      float* to = dx + patch.first + i * s->x.sources * channels;
      for (int j = 0; j < patch.width; ++j) {
        for (int c = 0; c < channels; ++c) *to++ += dy[c] * share;
      }
    }
  }
}
