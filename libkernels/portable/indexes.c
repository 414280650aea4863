/* Arithmetic on the int64 tensors that hold indexes and shapes. Overflow wraps, and dividing by 0 gives 0. */

/* int64_add: wraps. */
static inline int64_t int64_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }

/* int64_subtract: wraps. */
static inline int64_t int64_subtract(int64_t a, int64_t b) { return (int64_t)((uint64_t)a - (uint64_t)b); }

/* int64_multiply: wraps. */
static inline int64_t int64_multiply(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

/* int64_divide: truncates, and gives 0 for a divisor of 0. */
static int64_t int64_divide(int64_t a, int64_t b) { return b == 0 || b == -1 ? int64_multiply(a, b) : a / b; }

/* int64_remainder: of the division that truncates. */
static int64_t int64_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

/* int64_floor_divide: rounds down. */
static int64_t int64_floor_divide(int64_t a, int64_t b) {
  return int64_divide(a, b) - (int64_remainder(a, b) != 0 && (a < 0) != (b < 0));
}

/* int64_floor_modulo: the remainder, with the divisor's sign. */
static int64_t int64_floor_modulo(int64_t a, int64_t b) {
  const int64_t rest = int64_remainder(a, b);
  return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
}

/* int64_power: a negative power truncates, as division does. */
static int64_t int64_power(int64_t base, int64_t exponent) {
  int64_t result = 1;
  if (exponent < 0 && base != 1 && base != -1) return 0;
  for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1) {
    if (bits & 1) result = int64_multiply(result, base);
    base = int64_multiply(base, base);
  }
  return result;
}

/* int64_wrap: into the range of a narrower type. */
static inline int64_t int64_wrap(int64_t x, int64_t least, int64_t most) {
  return (int64_subtract(x, least) & (most - least)) + least;
}

/* int64_of_float: truncates and saturates; a NaN gives 0. */
static int64_t int64_of_float(float x) {
  if (fabsf(x) < 0x1p31f) return (int32_t)x;
  if (fabsf(x) < 0x1p63f) return (int64_t)x;
  return x > 0 ? INT64_MAX : x < 0 ? INT64_MIN : 0;
}

/* check_indexes: 1 if one of them is no row of the table. */
static int check_indexes(const int64_t* indexes, ptrdiff_t count, int64_t rows) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    if (indexes[i] < 0 || indexes[i] >= rows) return 1;
  }
  return 0;
}
