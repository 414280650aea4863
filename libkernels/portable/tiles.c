/* The register tiles under matrix products and convolutions. A caller copies a few short rows of the left operand into
   a panel, from whatever form they have, and a Multiply adds their product with the right operand onto the result. */

/* Four: floats that stay in registers. */
typedef struct {
  float a, b, c, d;
} Four;

/* four_floats: those that lie `step` apart. */
static inline Four four_floats(const float* from, ptrdiff_t step) {
  const Four four = {from[0], from[step], from[2 * step], from[3 * step]};
  return four;
}

/* store_four: the way back. */
static inline void store_four(float* to, ptrdiff_t step, Four four) {
  to[0] = four.a;
  to[step] = four.b;
  to[2 * step] = four.c;
  to[3 * step] = four.d;
}

/* plus_scaled: sums + x * y. */
static inline Four plus_scaled(Four sums, float x, Four y) {
  const Four four = {sums.a + x * y.a, sums.b + x * y.b, sums.c + x * y.c, sums.d + x * y.d};
  return four;
}

/* plus_products: sums + x * y, element by element. */
static inline Four plus_products(Four sums, Four x, Four y) {
  const Four four = {sums.a + x.a * y.a, sums.b + x.b * y.b, sums.c + x.c * y.c, sums.d + x.d * y.d};
  return four;
}

/* Coding: a byte stands for (byte ^ flip) - zero steps. Signed bytes have their top bit flipped. */
typedef struct {
  int flip, zero;
} Coding;

/* steps_of_byte: what it stands for. */
static inline float steps_of_byte(uint8_t byte, Coding coding) { return (float)((byte ^ coding.flip) - coding.zero); }

/* four_bytes: adjacent ones, as steps. */
static inline Four four_bytes(const uint8_t* from, Coding coding) {
  const Four four = {steps_of_byte(from[0], coding), steps_of_byte(from[1], coding), steps_of_byte(from[2], coding),
                     steps_of_byte(from[3], coding)};
  return four;
}

/* is_plain_int8: then a byte needs no arithmetic. */
static inline int is_plain_int8(Coding coding) { return coding.flip == 128 && coding.zero == 128; }

/* four_int8: adjacent ones. */
static inline Four four_int8(const uint8_t* from) {
  const int8_t* codes = (const int8_t*)from;
  const Four four = {codes[0], codes[1], codes[2], codes[3]};
  return four;
}

/* PANEL_DEPTH: the most terms of each sum that a panel holds. */
#define PANEL_DEPTH 32

/* Panel: up to four rows of a left operand, and what they meet. */
typedef struct {
  float* out[4]; /* each row's sums */
  int rows, depth;
  int columns, down, across; /* of the right operand: its width, and the steps to its next row and column */
  int out_across;
  Coding coding; /* of a right operand of bytes */
  float cells[4 * PANEL_DEPTH];
} Panel;

/* Multiply: adds the panel's product with the matrix that starts `at` elements into `right`. */
typedef void Multiply(const Panel* panel, const void* right, int at);

/* copy_spaced: packs floats that lie `step` apart. */
static inline void copy_spaced(float* to, const float* from, ptrdiff_t step, int count) {
  for (; count >= 4; count -= 4, to += 4, from += 4 * step) store_four(to, 1, four_floats(from, step));
  for (int i = 0; i < count; ++i) to[i] = from[i * step];
}

/* rows_times_floats: what whole tiles leave, a row at a time: the columns from `first` on. */
static void rows_times_floats(const Panel* panel, const float* right, int first) {
  const ptrdiff_t down = panel->down, across = panel->across, step = panel->out_across;
  for (int row = 0; row < panel->rows; ++row) {
    const float *cells = panel->cells + row * PANEL_DEPTH, *end = cells + panel->depth;
    float* out = panel->out[row];
    int j = first;
    for (; across == 1 && step == 1 && j + 8 <= panel->columns; j += 8) {
      Four low = four_floats(out + j, 1), high = four_floats(out + j + 4, 1);
      for (const float *a = cells, *b = right + j; a != end; ++a, b += down) {
        low = plus_scaled(low, *a, four_floats(b, 1));
        high = plus_scaled(high, *a, four_floats(b + 4, 1));
      }
      store_four(out + j, 1, low);
      store_four(out + j + 4, 1, high);
    }
    for (; j + 4 <= panel->columns; j += 4) {
      Four sums = four_floats(out + j * step, step);
      for (const float *a = cells, *b = right + j * across; a != end; ++a, b += down) {
        sums = plus_scaled(sums, *a, four_floats(b, across));
      }
      store_four(out + j * step, step, sums);
    }
    for (; j < panel->columns; ++j) {
      float sum = out[j * step];
      for (const float *a = cells, *b = right + j * across; a != end; ++a, b += down) sum += *a * *b;
      out[j * step] = sum;
    }
  }
}

/* Tile: the sums of four rows and four columns. */
typedef struct {
  Four row0, row1, row2, row3;
} Tile;

/* LOAD_TILE: from each row of a panel's result, `at` elements in. These are macros, since a tile has to stay in
   registers whatever a compiler chooses to inline. */
#define LOAD_TILE(panel, at, step)                                                       \
  {four_floats((panel)->out[0] + (at), step), four_floats((panel)->out[1] + (at), step), \
   four_floats((panel)->out[2] + (at), step), four_floats((panel)->out[3] + (at), step)}

/* STORE_TILE: the way back. */
#define STORE_TILE(panel, at, step, tile)                                                                         \
  (store_four((panel)->out[0] + (at), step, (tile).row0), store_four((panel)->out[1] + (at), step, (tile).row1), \
   store_four((panel)->out[2] + (at), step, (tile).row2), store_four((panel)->out[3] + (at), step, (tile).row3))

/* ADD_TO_TILE: the products of a column of a panel's cells with four elements of the right operand. */
#define ADD_TO_TILE(tile, cells, four)                                     \
  ((tile).row0 = plus_scaled((tile).row0, (cells)[0], four),               \
   (tile).row1 = plus_scaled((tile).row1, (cells)[PANEL_DEPTH], four),     \
   (tile).row2 = plus_scaled((tile).row2, (cells)[2 * PANEL_DEPTH], four), \
   (tile).row3 = plus_scaled((tile).row3, (cells)[3 * PANEL_DEPTH], four))

/* times_floats: a Multiply for floats, where the columns of the right operand and of the result are adjacent. */
static void times_floats(const Panel* panel, const void* right, int at) {
  const float *first = (const float*)right + at, *end = panel->cells + panel->depth;
  const ptrdiff_t down = panel->down;
  const int tiled = panel->rows == 4 ? panel->columns & ~3 : 0;
  for (int j = 0; j < tiled; j += 4) {
    Tile tile = LOAD_TILE(panel, j, 1);
    for (const float *a = panel->cells, *b = first + j; a != end; ++a, b += down) {
      const Four four = four_floats(b, 1);
      ADD_TO_TILE(tile, a, four);
    }
    STORE_TILE(panel, j, 1, tile);
  }
  if (tiled < panel->columns) rows_times_floats(panel, first, tiled);
}

/* times_spaced_floats: a Multiply for floats in any layout. */
static void times_spaced_floats(const Panel* panel, const void* right, int at) {
  const float *first = (const float*)right + at, *end = panel->cells + panel->depth;
  const ptrdiff_t down = panel->down, across = panel->across, step = panel->out_across;
  const int tiled = panel->rows == 4 ? panel->columns & ~3 : 0;
  for (int j = 0; j < tiled; j += 4) {
    Tile tile = LOAD_TILE(panel, j * step, step);
    for (const float *a = panel->cells, *b = first + j * across; a != end; ++a, b += down) {
      const Four four = four_floats(b, across);
      ADD_TO_TILE(tile, a, four);
    }
    STORE_TILE(panel, j * step, step, tile);
  }
  if (tiled < panel->columns) rows_times_floats(panel, first, tiled);
}

/* rows_times_bytes: as for floats. */
static void rows_times_bytes(const Panel* panel, const uint8_t* right, int first) {
  const ptrdiff_t down = panel->down;
  const Coding coding = panel->coding;
  for (int row = 0; row < panel->rows; ++row) {
    const float *cells = panel->cells + row * PANEL_DEPTH, *end = cells + panel->depth;
    float* out = panel->out[row];
    int j = first;
    for (; j + 4 <= panel->columns; j += 4) {
      const uint8_t* b = right + j;
      Four sums = four_floats(out + j, 1);
      for (const float* a = cells; a != end; ++a, b += down) sums = plus_scaled(sums, *a, four_bytes(b, coding));
      store_four(out + j, 1, sums);
    }
    for (; j < panel->columns; ++j) {
      for (int k = 0; k < panel->depth; ++k) out[j] += cells[k] * steps_of_byte(right[k * down + j], coding);
    }
  }
}

/* times_bytes: a Multiply for bytes, where the columns of the right operand and of the result are adjacent. */
static void times_bytes(const Panel* panel, const void* right, int at) {
  const uint8_t* first = (const uint8_t*)right + at;
  const float* end = panel->cells + panel->depth;
  const ptrdiff_t down = panel->down;
  const Coding coding = panel->coding;
  const int tiled = panel->rows == 4 ? panel->columns & ~3 : 0;
  for (int j = 0; j < tiled; j += 4) {
    Tile tile = LOAD_TILE(panel, j, 1);
    const uint8_t* b = first + j;
    if (is_plain_int8(coding)) {
      for (const float* a = panel->cells; a != end; ++a, b += down) {
        const Four four = four_int8(b);
        ADD_TO_TILE(tile, a, four);
      }
    } else {
      for (const float* a = panel->cells; a != end; ++a, b += down) {
        const Four four = four_bytes(b, coding);
        ADD_TO_TILE(tile, a, four);
      }
    }
    STORE_TILE(panel, j, 1, tile);
  }
  if (tiled < panel->columns) rows_times_bytes(panel, first, tiled);
}
