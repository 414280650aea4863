#include "data/images/byte_pictures.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

namespace circlet {
namespace {

template <std::size_t Channels>
using Lookup = std::array<const float*, Channels>;  // each points at the value of 0

// `step` is the floats from one pixel of `out` to the next, and is negative in a mirror.
template <class Byte, std::size_t Channels>
void look_up_pixels(const Byte* __restrict from, Index pixels, Lookup<Channels> tables, float* __restrict out,
                    Index step) {
#pragma GCC unroll 4
  for (Index x = 0; x < pixels; ++x) {
    float* const pixel = out + x * step;
#pragma GCC unroll 4
    for (std::size_t channel = 0; channel < Channels; ++channel) pixel[channel] = tables[channel][*from++];
  }
}

// A plane is [height, width, Channels]. Only the rows that stay in view are read.
template <class Byte, std::size_t Channels>
void read_plane(const Array& array, Index first, const ImageLayout& layout, Lookup<Channels> tables,
                const ImageMove& move, float* out) {
  constexpr Index pixel = Channels;
  const Index width = layout.width, top = std::max<Index>(0, -move.down), rows = layout.height - std::abs(move.down);
  // The columns that stay in view.
  const Index lost_at_start = std::max<Index>(0, move.mirrored ? move.right : -move.right);
  const Index view_end = lost_at_start + width - std::abs(move.right);
  in_pieces<std::array<Byte, Channels>, 65536>(rows * width, [&](Index start, auto piece) {
    array.bytes->read(array.offset + first + (top * width + start) * pixel, std::as_writable_bytes(piece));
    const auto* bytes = reinterpret_cast<const Byte*>(piece.data());
    const Index end = start + std::ssize(piece);
    for (Index y = start / width; y * width < end; ++y) {
      const Index from = std::max(lost_at_start, start - y * width), to = std::min(view_end, end - y * width);
      if (from >= to) continue;
      const Index x = (move.mirrored ? width - 1 - from : from) + move.right;
      look_up_pixels(bytes + (y * width + from - start) * pixel, to - from, tables,
                     out + ((top + y + move.down) * width + x) * pixel, move.mirrored ? -pixel : pixel);
    }
  });
  fill_uncovered(out, layout, move);
}

template <class Byte>
void read_planes(const Array& array, Index first, const ImageLayout& layout, std::span<const ByteValues> tables,
                 const ImageMove& move, float* out) {
  const auto of = [&](std::size_t channel) { return &tables[channel % tables.size()].values[-ByteValues::least]; };
  const auto read = [&](auto lookup, Index start) {
    read_plane<Byte>(array, first + start, layout, lookup, move, out + start);
  };
  if (layout.channels_first || layout.channels == 1) {
    for (Index plane = 0; plane < layout.channels; ++plane)
      read(std::array{of(plane)}, plane * layout.height * layout.width);
  } else if (layout.channels == 2) {
    read(std::array{of(0), of(1)}, 0);
  } else if (layout.channels == 3) {
    read(std::array{of(0), of(1), of(2)}, 0);
  } else {
    read(std::array{of(0), of(1), of(2), of(3)}, 0);
  }
}

}  // namespace

void read_byte_picture(const Array& array, Index first, const ImageLayout& layout, std::span<const ByteValues> tables,
                       const ImageMove& move, std::span<float> out) {
  const auto read = array.type == TensorType::Int8 ? read_planes<std::int8_t> : read_planes<std::uint8_t>;
  read(array, first, layout, tables, move, out.data());
}

}  // namespace circlet
