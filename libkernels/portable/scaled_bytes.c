/* A convolution of floats whose filter stays in flash as the file's bytes. */

/* ScaledBytes: a right operand whose columns each have a scale. */
typedef struct {
  const uint8_t* bytes;
  const float* scales;
  ptrdiff_t scale_step; /* 0 or 1 */
} ScaledBytes;

/* four_spaced_bytes: those that lie `step` apart, as steps. */
static inline Four four_spaced_bytes(const uint8_t* from, ptrdiff_t step, Coding coding) {
  const Four four = {steps_of_byte(from[0], coding), steps_of_byte(from[step], coding),
                     steps_of_byte(from[2 * step], coding), steps_of_byte(from[3 * step], coding)};
  return four;
}

/* add_scaled_four: onto adjacent floats. */
static inline void add_scaled_four(float* out, Four sums, Four scales) {
  store_four(out, 1, plus_products(four_floats(out, 1), sums, scales));
}

/* times_scaled_bytes: a Multiply for ScaledBytes, where the terms of a column and the result's columns are adjacent. */
static void times_scaled_bytes(const Panel* panel, const void* right, int at) {
  const ScaledBytes* matrix = (const ScaledBytes*)right;
  const ptrdiff_t across = panel->across, step = matrix->scale_step;
  const Coding coding = panel->coding;
  const Four zeros = {0, 0, 0, 0};
  int j = 0;
  for (; j + 4 <= panel->columns; j += 4) {
    const uint8_t* column = matrix->bytes + at + j * across;
    if (panel->rows == 4) {
      Tile tile = {zeros, zeros, zeros, zeros};
      for (int k = 0; k < panel->depth; ++k) {
        const Four four = four_spaced_bytes(column + k, across, coding);
        ADD_TO_TILE(tile, panel->cells + k, four);
      }
      const Four scales = four_floats(matrix->scales + j * step, step);
      add_scaled_four(panel->out[0] + j, tile.row0, scales);
      add_scaled_four(panel->out[1] + j, tile.row1, scales);
      add_scaled_four(panel->out[2] + j, tile.row2, scales);
      add_scaled_four(panel->out[3] + j, tile.row3, scales);
      continue;
    }
    for (int row = 0; row < panel->rows; ++row) {
      Four sums = zeros;
      for (int k = 0; k < panel->depth; ++k) {
        sums = plus_scaled(sums, panel->cells[row * PANEL_DEPTH + k], four_spaced_bytes(column + k, across, coding));
      }
      add_scaled_four(panel->out[row] + j, sums, four_floats(matrix->scales + j * step, step));
    }
  }
  for (; j < panel->columns; ++j) {
    const uint8_t* column = matrix->bytes + at + j * across;
    for (int row = 0; row < panel->rows; ++row) {
      float sum = 0;
      for (int k = 0; k < panel->depth; ++k) sum += panel->cells[row * PANEL_DEPTH + k] * steps_of_byte(column[k], coding);
      panel->out[row][j] += sum * matrix->scales[j * step];
    }
  }
}
