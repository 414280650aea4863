#include "data/files/array.h"

#include <cstring>
#include <vector>

namespace circlet {
namespace {

void read_little_endian(const Array& array, Index first, std::span<std::byte> out) {
  const int width = array.element_bytes();
  array.bytes->read(array.offset + first * width, out);
  if (!array.big_endian || width == 1) return;
  for (auto element = out.begin(); element != out.end(); element += width) std::reverse(element, element + width);
}

template <class T>
void read_decoded(const Array& array, TensorType type_of_out, Index first, std::span<T> out) {
  if (array.type == type_of_out) return read_little_endian(array, first, std::as_writable_bytes(out));
  const int width = array.element_bytes();
  in_pieces<std::byte>(std::ssize(out) * width, [&](Index start, std::span<std::byte> piece) {
    read_little_endian(array, first + start / width, piece);
    decode(array.type, piece.data(), out.subspan(start / width, piece.size() / width));
  });
}

// Where the element at a row-major position lies in column-major order.
Index column_major_position(std::span<const Index> shape, Index position) {
  Index result = 0;
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
    result = result * *size + position % *size;
    position /= *size;
  }
  return result;
}

}  // namespace

void Array::read(Index first, std::span<float> out) const { read_decoded(*this, TensorType::Float32, first, out); }

void Array::read(Index first, std::span<std::int64_t> out) const { read_decoded(*this, TensorType::Int64, first, out); }

void Array::read(Index first, std::span<double> out) const {
  if (type == TensorType::Float64) return read_little_endian(*this, first, std::as_writable_bytes(out));
  const auto read_as = [&]<class T>(T) {
    in_pieces<T>(std::ssize(out), [&](Index start, std::span<T> piece) {
      read(first + start, piece);
      std::ranges::copy(piece, out.begin() + start);
    });
  };
  if (is_float(type) || type == TensorType::UInt64) return read_as(float{});
  read_as(std::int64_t{});
}

// Axis 0 gives the rows and all other axes the columns. A tile at a time keeps memory bounded, and both the reads
// (down a column) and the writes (along a row) long.
Array from_column_major(Array array) {
  Shape shape = array.shape;
  std::erase(shape, 1);
  if (shape.size() < 2 || element_count(shape) == 0) return array;

  constexpr Index tile_side = 512;
  const auto inner = std::span(shape).subspan(1);
  const Index rows = shape[0], columns = element_count(inner), width = array.element_bytes();
  std::vector<std::byte> tile(tile_side * tile_side * width), column(tile_side * width);
  auto copy = DataFile::temporary(array.name);
  for (Index top = 0; top < rows; top += tile_side) {
    const Index height = std::min(tile_side, rows - top);
    for (Index left = 0; left < columns; left += tile_side) {
      const Index length = std::min(tile_side, columns - left);
      for (Index x = 0; x < length; ++x) {
        const Index first = column_major_position(inner, left + x) * rows + top;
        array.bytes->read(array.offset + first * width, std::span(column).first(height * width));
        for (Index y = 0; y < height; ++y) std::memcpy(&tile[(y * length + x) * width], &column[y * width], width);
      }
      const Index rows_a_write = length == columns ? height : 1;
      for (Index y = 0; y < height; y += rows_a_write) {
        copy->write(((top + y) * columns + left) * width,
                    std::span(tile).subspan(y * length * width, rows_a_write * length * width));
      }
    }
  }
  array.bytes = cache_if_small(std::move(copy));
  array.offset = 0;
  return array;
}

}  // namespace circlet
