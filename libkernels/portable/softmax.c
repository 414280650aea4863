/* Softmax over each row, and its gradient. An output may be any of the inputs. */

/* softmax_rows: an input of minus infinity is a mask, and gives 0. */
static void softmax_rows(const float* x, ptrdiff_t rows, ptrdiff_t width, float beta, float* y) {
  for (; rows > 0; --rows, x += width, y += width) {
    float peak = -0x1.fffffep127f, sum = 0;
    for (ptrdiff_t i = 0; i < width; ++i) {
      y[i] = x[i] == -INFINITY ? x[i] : beta * x[i];
      if (y[i] > peak) peak = y[i];
    }
    for (ptrdiff_t i = 0; i < width; ++i) {
      y[i] = expf(y[i] - peak);
      sum += y[i];
    }
    const float scale = sum == 0 ? 0 : 1 / sum;
    for (ptrdiff_t i = 0; i < width; ++i) y[i] *= scale;
  }
}

/* softmax_gradient: from the output and its gradient. */
static void softmax_gradient(const float* y, const float* dy, ptrdiff_t rows, ptrdiff_t width, float beta, float* dx) {
  for (; rows > 0; --rows, y += width, dy += width, dx += width) {
    float mean = 0;
    for (ptrdiff_t i = 0; i < width; ++i) mean += y[i] * dy[i];
    for (ptrdiff_t i = 0; i < width; ++i) dx[i] = y[i] * beta * (dy[i] - mean);
  }
}
