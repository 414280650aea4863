/* Tables that stay in flash as the model's file stores them, and are decoded a few rows at a time. */

/* packed_table: a row-major matrix. A code stands for (code - zero point) * scale. */
typedef struct {
  int bits;               /* 2, 4 or 8 for codes, the earliest in a byte's low bits; 16 or 32 for floats */
  int is_signed;          /* of codes */
  ptrdiff_t data_offset;  /* in bytes */
  ptrdiff_t columns;
  ptrdiff_t scale_stride; /* an element's scale is at row * scale_stride + column / block */
  ptrdiff_t block;
  ptrdiff_t zero_offset;  /* from a scale to its zero point; 0 if there are none */
} packed_table;

/* float_in_bytes: element `index` of floats of any alignment. */
static inline float float_in_bytes(const void* bytes, ptrdiff_t index) {
  float value;
  memcpy(&value, (const uint8_t*)bytes + index * 4, sizeof value);
  return value;
}

/* unpack_table: decodes `count` elements from the `first` on. */
static void unpack_table(const packed_table* form, const void* bytes, const void* scales, ptrdiff_t first,
                         ptrdiff_t count, float* out) {
  const uint8_t* data = (const uint8_t*)bytes + form->data_offset;
  const int bits = form->bits;
  if (bits >= 16) {
    for (ptrdiff_t i = first; i < first + count; ++i) {
      *out++ = bits == 16 ? port_from_float16((uint16_t)(data[2 * i] | data[2 * i + 1] << 8)) : float_in_bytes(data, i);
    }
    return;
  }
  const int per_byte = 8 / bits, all = (1 << bits) - 1, sign_bit = form->is_signed ? 1 << (bits - 1) : 0;
  for (ptrdiff_t i = first; i < first + count;) {
    const ptrdiff_t column = i % form->columns, left = form->columns - column;
    const ptrdiff_t group = i / form->columns * form->scale_stride + column / form->block;
    const float scale = float_in_bytes(scales, group);
    const float zero = form->zero_offset != 0 ? float_in_bytes(scales, group + form->zero_offset) : 0;
    ptrdiff_t run = form->block - column % form->block;
    if (run > left) run = left;
    const ptrdiff_t end = run < first + count - i ? i + run : first + count;
    for (; bits == 8 && i < end; ++i) *out++ = ((float)((data[i] ^ sign_bit) - sign_bit) - zero) * scale;
    for (; i < end; ++i) {
      const int code = ((data[i / per_byte] >> (i % per_byte * bits) & all) ^ sign_bit) - sign_bit;
      *out++ = ((float)code - zero) * scale;
    }
  }
}
