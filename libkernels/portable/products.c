/* Matrix products. */

/* Product: out[m, n] += left[m, k] right[k, n], with each operand's steps along its axes. */
typedef struct {
  int m, n, k;
  int out_m, left_m, left_k, right_k, right_n;
} Product;

/* add_product: of two matrices of floats. */
static void add_product(const Product* p, Multiply* multiply, const float* left, const float* right, float* out) {
  Panel panel;
  panel.columns = p->n;
  panel.down = p->right_k;
  panel.across = p->right_n;
  panel.out_across = 1;
  for (int i = 0; i < p->m; i += 4) {
    panel.rows = p->m - i < 4 ? p->m - i : 4;
    for (int k = 0; k < p->k; k += PANEL_DEPTH) {
      panel.depth = p->k - k < PANEL_DEPTH ? p->k - k : PANEL_DEPTH;
      for (int row = 0; row < panel.rows; ++row) {
        panel.out[row] = out + (i + row) * p->out_m;
        copy_spaced(panel.cells + row * PANEL_DEPTH, left + (i + row) * p->left_m + k * p->left_k, p->left_k,
                    panel.depth);
      }
      multiply(&panel, right, k * p->right_k);
    }
  }
}

/* add_packed_product: the right operand is decoded into `room`, a block of these many rows and columns at a time. */
static void add_packed_product(const Product* p, Multiply* multiply, const float* left, const packed_table* form,
                               const void* bytes, const void* scales, void* room, int rows, int columns, float* out) {
  const int k_goes_down = p->right_n == 1;
  const int height = k_goes_down ? p->k : p->n, width = k_goes_down ? p->n : p->k;
  float* block = (float*)room;
  Product part = *p;
  *(k_goes_down ? &part.right_k : &part.right_n) = columns;
  for (int i = 0; i < height; i += rows) {
    const int high = height - i < rows ? height - i : rows;
    for (int j = 0; j < width; j += columns) {
      const int wide = width - j < columns ? width - j : columns;
      for (int row = 0; row < high; ++row) {
        unpack_table(form, bytes, scales, (i + row) * width + j, wide, block + row * columns);
      }
      part.k = k_goes_down ? high : wide;
      part.n = k_goes_down ? wide : high;
      add_product(&part, multiply, left + (k_goes_down ? i : j) * p->left_k, block, out + (k_goes_down ? j : i));
    }
  }
}

/* dot_with_bytes: of `count` floats and as many steps. */
static float dot_with_bytes(const float* x, const uint8_t* bytes, Coding coding, int count) {
  Four sums = {0, 0, 0, 0};
  for (; count >= 4; count -= 4, x += 4, bytes += 4) {
    sums = plus_products(sums, four_floats(x, 1), four_bytes(bytes, coding));
  }
  for (int i = 0; i < count; ++i) sums.a += x[i] * steps_of_byte(bytes[i], coding);
  return sums.a + sums.b + sums.c + sums.d;
}

/* add_scaled_bytes: out += factor * steps. */
static void add_scaled_bytes(float* out, float factor, const uint8_t* bytes, Coding coding, int count) {
  for (; count >= 4; count -= 4, out += 4, bytes += 4) {
    store_four(out, 1, plus_scaled(four_floats(out, 1), factor, four_bytes(bytes, coding)));
  }
  for (int i = 0; i < count; ++i) out[i] += factor * steps_of_byte(bytes[i], coding);
}

/* add_byte_product: for too few rows to repay decoding. The right operand's stored rows are bytes with one scale, and
   the left operand's rows are contiguous. */
static void add_byte_product(const Product* p, const float* left, const packed_table* form, const void* bytes,
                             const void* scales, float* out) {
  const int k_goes_down = p->right_n == 1, flip = form->is_signed ? 128 : 0;
  const uint8_t* codes = (const uint8_t*)bytes + form->data_offset;
  for (int row = 0; row < (k_goes_down ? p->k : p->n); ++row, codes += form->columns) {
    const ptrdiff_t group = row * form->scale_stride;
    const float scale = float_in_bytes(scales, group);
    const Coding coding = {flip, flip + (form->zero_offset ? (int)float_in_bytes(scales, group + form->zero_offset) : 0)};
    for (int i = 0; i < p->m; ++i) {
      if (k_goes_down) {
        add_scaled_bytes(out + i * p->out_m, left[i * p->left_m + row] * scale, codes, coding, p->n);
      } else {
        out[i * p->out_m + row] += scale * dot_with_bytes(left + i * p->left_m, codes, coding, p->k);
      }
    }
  }
}
