/* The geometry of windows that slide over images of [images, height, width, channels]. */

/* SlidingAxis: tap t of result r reads source (r * stride + t * dilation + offset) / divisor, if that is a whole number
   inside the image. An input's gradient walks its convolution backwards, and has the stride as its divisor. */
typedef struct {
  int sources, results, taps;
  int stride, dilation, offset, divisor;
} SlidingAxis;

/* Sliding: a window. The channels are those of all groups. */
typedef struct {
  SlidingAxis y, x;
  int images, source_channels, result_channels, groups;
} Sliding;

/* source_under_tap: or a negative number. */
static inline int source_under_tap(const SlidingAxis* axis, int result, int tap) {
  const int spread = result * axis->stride + tap * axis->dilation + axis->offset, source = spread / axis->divisor;
  return source * axis->divisor == spread && source < axis->sources ? source : -1;
}

/* misses_padding: whether a result's whole window lies inside the image. */
static inline int misses_padding(const SlidingAxis* axis, int result) {
  const int first = result * axis->stride + axis->offset, last = first + (axis->taps - 1) * axis->dilation;
  const int end = axis->sources * axis->divisor;
  return first >= 0 && first < end && last >= 0 && last < end;
}

/* Reach: a run of positions along an axis. */
typedef struct {
  int first, count;
} Reach;

/* results_inside: those whose tap meets the image and not its padding, on an axis without a divisor. */
static Reach results_inside(const SlidingAxis* axis, int tap) {
  const int start = tap * axis->dilation + axis->offset;
  const int last = start < axis->sources ? (axis->sources - 1 - start) / axis->stride : -1;
  Reach reach = {start < 0 ? (-start - 1) / axis->stride + 1 : 0, 0};
  const int end = last < axis->results ? last + 1 : axis->results;
  if (end > reach.first) reach.count = end - reach.first;
  return reach;
}
