// The one form that every data file is read into.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/shape.h"
#include "io/byte_source.h"
#include "model/tensor_type.h"

namespace circlet {

// Row-major numbers, wherever they come from. A data format is a function that returns one: over its own file, over a
// temporary one, or over a ByteSource that decodes on demand.
struct Array {
  std::string name;  // for messages
  TensorType type = TensorType::UInt8;
  Shape shape;
  std::shared_ptr<const ByteSource> bytes;
  Index offset = 0;  // of the first element
  bool big_endian = false;

  int element_bytes() const { return bits_per_element(type) / 8; }

  // Convert the elements from `first` on. Safe from several threads at once, and allocate nothing.
  void read(Index first, std::span<float> out) const;
  void read(Index first, std::span<double> out) const;
  void read(Index first, std::span<std::int64_t> out) const;
};

// Calls visit(start, buffer) on consecutive pieces of [0, count), with a stack buffer as long as the piece.
template <class T, Index PieceBytes = 16384, class Visit>
void in_pieces(Index count, const Visit& visit) {
  std::array<T, PieceBytes / sizeof(T)> buffer;
  for (Index start = 0; start < count; start += std::ssize(buffer)) {
    visit(start, std::span(buffer).first(std::min<Index>(count - start, std::ssize(buffer))));
  }
}

// The same array in row-major order, given one whose bytes are in column-major (Fortran) order.
Array from_column_major(Array array);

}  // namespace circlet
