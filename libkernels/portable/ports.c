/* Conversions between the caller's buffers and a model's values. */

/* port_saturate: x within least..most, and 0 for NaN, so that a cast to an integer is defined. */
static float port_saturate(float x, float least, float most) {
  return x >= least ? (x <= most ? x : most) : x < least ? least : 0.0f;
}

/* port_pack: how far the step nearest to x lies above the least of 256. Returns 1 for NaN, which has no code. */
static int port_pack(uint8_t* code, float x, float step, float least) {
  *code = (uint8_t)(rintf(port_saturate(x / step, least, least + 255.0f)) - least);
  return isnan(x) != 0;
}

/* port_flip: turns int8 codes into bytes that count from the lowest code, or back. */
static void port_flip(void* to, const void* from, size_t count) {
  unsigned char* out = to;
  const unsigned char* in = from;
  for (; count >= 4; count -= 4, in += 4, out += 4) {
    uint32_t four;
    memcpy(&four, in, 4);
    four ^= 0x80808080u;
    memcpy(out, &four, 4);
  }
  while (count-- > 0) *out++ = (unsigned char)(*in++ ^ 0x80u);
}

/* port_float_of_bits: the float with these bits. */
static float port_float_of_bits(uint32_t bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* port_bits_of_float: a float's bits. */
static uint32_t port_bits_of_float(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

/* port_from_float16: exact. */
static float port_from_float16(uint16_t half) {
  const uint32_t size = half & 0x7FFFu;
  const float x = size < 0x400u ? (float)size * 0x1p-24f
                                : port_float_of_bits((size << 13) + (size < 0x7C00u ? 0x38000000u : 0x70000000u));
  return half & 0x8000u ? -x : x;
}

/* port_to_float16: the nearest, with halves going to the even one. */
static uint16_t port_to_float16(float x) {
  const uint32_t bits = port_bits_of_float(x), size = bits & 0x7FFFFFFFu, sign = bits >> 16 & 0x8000u;
  if (size >= 0x47800000u) return (uint16_t)(sign | (isnan(x) ? 0x7E00u : 0x7C00u));
  if (size < 0x38800000u) return (uint16_t)(sign | (uint32_t)rintf(fabsf(x) * 0x1p24f));
  return (uint16_t)(sign | (size - 0x38000000u + 0xFFFu + (size >> 13 & 1u)) >> 13);
}

/* port_from_bfloat16: exact. */
static float port_from_bfloat16(uint16_t half) { return port_float_of_bits((uint32_t)half << 16); }

/* port_to_bfloat16: the nearest, with halves going to the even one. */
static uint16_t port_to_bfloat16(float x) {
  const uint32_t bits = port_bits_of_float(x);
  return (uint16_t)(isnan(x) ? 0x7FC0u : (bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16);
}
