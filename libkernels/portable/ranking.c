/* The best few elements of a row, and the best boxes that do not overlap. Both keep indexes in a heap. */

/* rank_heap: indexes into a row of reals or else of integers, with the best or the worst on top. */
typedef struct {
  const float* reals;
  const int64_t* integers;
  int largest_first, best_on_top;
  int32_t* items;
} rank_heap;

/* ranks_before: of equal elements, the earlier does. */
static int ranks_before(const rank_heap* heap, int32_t a, int32_t b) {
  if (heap->reals == NULL) {
    const int64_t p = heap->integers[a], q = heap->integers[b];
    return p == q ? a < b : (p > q) == heap->largest_first;
  }
  const float p = heap->reals[a], q = heap->reals[b];
  if (p < q || p > q) return (p > q) == heap->largest_first;
  return (p != p) == (q != q) ? a < b : q != q; /* a NaN comes last */
}

/* sift_down: moves an item to its place among the first `size`. */
static void sift_down(const rank_heap* heap, int32_t size, int32_t at) {
  int32_t* items = heap->items;
  const int32_t moved = items[at];
  while (at < size / 2) {
    int32_t child = 2 * at + 1;
    if (child + 1 < size && ranks_before(heap, items[child + 1], items[child]) == heap->best_on_top) ++child;
    if (ranks_before(heap, moved, items[child]) == heap->best_on_top) break;
    items[at] = items[child];
    at = child;
  }
  items[at] = moved;
}

/* order_heap: makes a heap of the first `size` items. */
static void order_heap(const rank_heap* heap, int32_t size) {
  for (int32_t at = size / 2; at > 0; --at) sift_down(heap, size, at - 1);
}

/* take_top: removes it from a heap of `size` items. */
static int32_t take_top(const rank_heap* heap, int32_t size) {
  const int32_t top = heap->items[0];
  heap->items[0] = heap->items[size - 1];
  sift_down(heap, size - 1, 0);
  return top;
}

/* rank_rows: the indexes of each row's first `count` elements, in sorted order. `scratch` holds that many. */
static void rank_rows(const float* reals, const int64_t* integers, ptrdiff_t rows, int32_t width, int32_t count,
                      int largest_first, void* scratch, int64_t* best) {
  for (ptrdiff_t row = 0; row < rows; ++row, best += count) {
    const rank_heap heap = {reals ? reals + row * width : NULL, integers ? integers + row * width : NULL,
                            largest_first, 0, (int32_t*)scratch};
    for (int32_t i = 0; i < count; ++i) heap.items[i] = i;
    order_heap(&heap, count);
    for (int32_t i = count; i < width; ++i) {
      if (!ranks_before(&heap, i, heap.items[0])) continue;
      heap.items[0] = i;
      sift_down(&heap, count, 0);
    }
    for (int32_t size = count; size > 0; --size) best[size - 1] = take_top(&heap, size);
  }
}

/* box_overlap: the intersection over the union. A box is its top, left, bottom and right. */
static float box_overlap(const float* a, const float* b) {
  const float area_a = (a[2] - a[0]) * (a[3] - a[1]), area_b = (b[2] - b[0]) * (b[3] - b[1]);
  float shared = 1;
  if (area_a <= 0 || area_b <= 0) return 0;
  for (int axis = 0; axis < 2; ++axis) {
    shared *= not_below(not_above(a[axis + 2], b[axis + 2]) - not_below(a[axis], b[axis]), 0);
  }
  return shared / (area_a + area_b - shared);
}

/* suppress_boxes: for each row of scores, up to `count` boxes and then -1. `scratch` holds an index for each box. */
static void suppress_boxes(const float* boxes, const float* scores, ptrdiff_t rows, int32_t box_count, int32_t count,
                           float least_score, float most_overlap, void* scratch, int64_t* taken) {
  for (; rows > 0; --rows, scores += box_count, taken += count) {
    const rank_heap heap = {scores, NULL, 1, 1, (int32_t*)scratch};
    int32_t waiting = 0, found = 0;
    for (int32_t box = 0; box < box_count; ++box) {
      if (scores[box] >= least_score) heap.items[waiting++] = box;
    }
    order_heap(&heap, waiting);
    for (; waiting > 0 && found < count; --waiting) {
      const ptrdiff_t box = take_top(&heap, waiting);
      int32_t i = 0;
      while (i < found && !(box_overlap(boxes + 4 * taken[i], boxes + 4 * box) > most_overlap)) ++i;
      if (i == found) taken[found++] = box;
    }
    while (found < count) taken[found++] = -1;
  }
}
