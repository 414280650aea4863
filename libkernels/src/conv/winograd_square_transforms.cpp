#include "conv/winograd_square_transforms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_square_transforms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "conv/winograd_points-inl.h"
#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

using winograd::FilterRows;
using winograd::Matrices;
using winograd::Squares;

// Transforms the vectors read(row, column) along both axes, and calls write(row, column, vector) with the results.
template <int In, int Out, void (*Transform)(const Vector (&)[In], Vector (&)[Out]), class Read, class Write>
HWY_INLINE void transform_square(Read read, Write write) {
  Vector halfway[In][Out];
  CIRCLET_UNROLLED for (int j = 0; j < In; ++j) {
    Vector column[In];
    CIRCLET_UNROLLED for (int i = 0; i < In; ++i) column[i] = read(i, j);
    Transform(column, halfway[j]);
  }
  CIRCLET_UNROLLED for (int i = 0; i < Out; ++i) {
    Vector row[In], result[Out];
    CIRCLET_UNROLLED for (int j = 0; j < In; ++j) row[j] = halfway[j][i];
    Transform(row, result);
    CIRCLET_UNROLLED for (int j = 0; j < Out; ++j) write(i, j, result[j]);
  }
}

// Stores a vector for each point in turn. One moving pointer spares the compiler 36 offsets.
class PointWriter {
 public:
  PointWriter(const Matrices& to, Index offset) : at_(to.first + offset), gap_(to.gap) {}

  HWY_INLINE void operator()(int /*row*/, int /*column*/, Vector value) {
    store(value, at_);
    at_ += gap_;
    asm("" : "+r"(at_));
  }

 private:
  float* at_;
  Index gap_;
};

// The pixels of a square, of which some may lie outside the image.
struct Patch {
  Index corner, row, pixel;  // in floats
  std::uint64_t inside;      // a bit a pixel, and a byte a row

  HWY_INLINE bool has(int i, int j) const { return (inside >> (8 * i + j) & 1) != 0; }
  HWY_INLINE Index at(int i, int j) const { return corner + i * row + j * pixel; }
};

struct Image {
  Index height, width, channels;
  Index pad_top = 0, pad_left = 0;
};

// Calls body(patch, row of the matrices) for each square, with `side` pixels a side.
template <class Body>
HWY_INLINE void for_each_patch(const Squares& squares, const Image image, int side, Body body) {
  const Index down = (squares.window.out_h + outputs - 1) / outputs;
  const Index across = (squares.window.out_w + outputs - 1) / outputs;
  const Index first = squares.numbers.begin, count = squares.numbers.size();
  Index number = first / across / down, y = first / across % down, x = first % across;
  for (Index row = 0; row < count; ++row) {
    const Index top = y * outputs - image.pad_top, left = x * outputs - image.pad_left;
    const auto bits = [side](Index start, Index size, int each) {
      const auto below = [&](Index end) { return (std::uint64_t{1} << each * std::clamp<Index>(end, 0, side)) - 1; };
      return below(size - start) & ~below(-start);
    };
    body(Patch{((number * image.height + top) * image.width + left) * image.channels, image.width * image.channels,
               image.channels, bits(top, image.height, 8) & bits(left, image.width, 1) * 0x010101010101},
         row);
    if (++x == across) x = 0, ++y;
    if (y == down) y = 0, ++number;
  }
}

template <int Side, void (*Transform)(const Vector (&)[Side], Vector (&)[points])>
HWY_INLINE void transform_patches(const Squares& squares, const Image& image, const float* from, const Matrices to) {
  for_each_patch(squares, image, Side, [&](const Patch& patch, Index row) HWY_ATTR {
    for (Index column = 0; column < to.columns; column += lanes) {
      const auto read = [&](int i, int j) CIRCLET_INLINED {
        return patch.has(i, j) ? load(from + patch.at(i, j) + column) : splat(0);
      };
      transform_square<Side, points, Transform>(read, PointWriter(to, row * to.stride + column));
    }
  });
}

}  // namespace

void square_input(const Squares& squares, const float* x, Index channels, const Matrices& to) {
  const Window& w = squares.window;
  transform_patches<points, spread_input>(squares, {w.in_h, w.in_w, channels, w.pad_top, w.pad_left}, x, to);
}

void square_output_gradient(const Squares& squares, const float* dy, Index channels, const Matrices& to) {
  const Window& w = squares.window;
  transform_patches<outputs, spread_output_gradient>(squares, {w.out_h, w.out_w, channels}, dy, to);
}

void square_output(const Squares& squares, const Matrices& matrices, float* y, Index channels,
                   const Epilogue& epilogue) {
  const Epilogue e = epilogue;  // copies, which no store can change
  const Matrices from = matrices;
  const Window& w = squares.window;
  for_each_patch(squares, {w.out_h, w.out_w, channels}, outputs, [&](const Patch& patch, Index row) HWY_ATTR {
    for (Index column = 0; column < from.columns; column += lanes) {
      const Vector bias = e.bias ? load(e.bias + column) : splat(0);
      const auto read = [&](int i, int j)
                            CIRCLET_INLINED { return load(from.at(i * points + j) + row * from.stride + column); };
      transform_square<points, outputs, gather_output>(read, [&](int i, int j, Vector sum) CIRCLET_INLINED {
        if (!patch.has(i, j)) return;
        const Index at = patch.at(i, j) + column;
        Vector value = hn::Add(sum, bias);
        if (e.addend) value = hn::Add(value, load(e.addend + at));
        value = clamped(value, splat(e.clamp.low), splat(e.clamp.high));
        if (e.gate) value = gated(value, load(e.gate + at), splat(e.open.low), splat(e.open.high));
        store(value, y + at);
      });
    }
  });
}

void square_filter(const FilterRows& given, const float* filter, const Matrices& matrices) {
  const FilterRows rows = given;
  const Matrices to = matrices;
  for (Index row = 0; row < rows.count; ++row) {
    for (Index column = 0; column < to.columns; column += lanes) {
      const float* const first = filter + row * rows.stride + column;
      transform_square<taps, points, spread_filter>(
          [&](int i, int j) CIRCLET_INLINED { return load(first + (i * taps + j) * rows.tap_stride); },
          PointWriter(to, row * to.stride + column));
    }
  }
}

void square_filter_gradient(const FilterRows& given, const Matrices& matrices, float* dfilter, bool accumulate) {
  const FilterRows rows = given;
  const Matrices from = matrices;
  for (Index row = 0; row < rows.count; ++row) {
    for (Index column = 0; column < from.columns; column += lanes) {
      const auto read = [&](int i, int j)
                            CIRCLET_INLINED { return load(from.at(i * points + j) + row * from.stride + column); };
      transform_square<points, taps, gather_filter_gradient>(read, [&](int i, int j, Vector sum) CIRCLET_INLINED {
        float* const tap = dfilter + (i * taps + j) * rows.tap_stride + row * rows.stride + column;
        store(accumulate ? hn::Add(sum, load(tap)) : sum, tap);
      });
    }
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(square_input);
HWY_EXPORT(square_output_gradient);
HWY_EXPORT(square_output);
HWY_EXPORT(square_filter);
HWY_EXPORT(square_filter_gradient);

void winograd::transform_input(const Squares& squares, const float* x, Index channels, const Matrices& to) {
  HWY_DYNAMIC_DISPATCH(square_input)(squares, x, channels, to);
}

void winograd::transform_output_gradient(const Squares& squares, const float* dy, Index channels, const Matrices& to) {
  HWY_DYNAMIC_DISPATCH(square_output_gradient)(squares, dy, channels, to);
}

void winograd::untransform_output(const Squares& squares, const Matrices& from, float* y, Index channels,
                                  const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(square_output)(squares, from, y, channels, epilogue);
}

void winograd::transform_filter(const FilterRows& rows, const float* filter, const Matrices& to) {
  HWY_DYNAMIC_DISPATCH(square_filter)(rows, filter, to);
}

void winograd::untransform_filter_gradient(const FilterRows& rows, const Matrices& from, float* dfilter,
                                           bool accumulate) {
  HWY_DYNAMIC_DISPATCH(square_filter_gradient)(rows, from, dfilter, accumulate);
}

}  // namespace circlet::kernels
#endif
