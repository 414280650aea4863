#include "data/column.h"

#include <cmath>
#include <limits>

#include "base/diagnostic.h"
#include "base/in_blocks.h"
#include "format/checksum.h"

namespace circlet {
namespace {

template <class T>
[[noreturn]] void refuse(const Column& column, Index element, T found) {
  const std::string expected =
      column.range ? fmt::format("{} from {} to {}", column.range->what, column.range->low, column.range->high)
                   : "a finite float32 value";
  const Index size = column.sample_elements;
  fail(Code::BadData, "{}: sample {}{}: expected {}, found {}", column.array.name, element / size,
       size > 1 ? fmt::format(", element {}", element % size) : "", expected, found);
}

void read_whole_floats(const Column& column, Index first, std::span<std::int64_t> out) {
  // `high` itself may round up as a double; the number after it then stays where it is.
  const double low = column.range->low, past_high = static_cast<double>(column.range->high) + 1;
  in_pieces<double>(std::ssize(out), [&](Index start, std::span<double> values) {
    column.array.read(first + start, values);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const double value = values[i];
      const bool is_ignored = column.ignored && std::isfinite(value) && column.ignored->contain(value);
      if (value != std::trunc(value) || (!is_ignored && (value < low || value >= past_high))) {
        refuse(column, first + start + i, value);
      }
      out[start + i] = is_ignored ? -1 : static_cast<std::int64_t>(value);
    }
  });
}

bool are_finite(std::span<const float> values) {
  int bad = 0;
  in_blocks(std::ssize(values),
            [&](Index i) { bad |= std::abs(values[i]) <= std::numeric_limits<float>::max() ? 0 : 1; });
  return bad == 0;
}

void check_finite(const Column& column) {
  in_pieces<float, 65536>(column.samples * column.sample_elements, [&](Index start, std::span<float> values) {
    column.array.read(start, values);
    if (are_finite(values)) return;
    const auto bad = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
    const Index element = start + (bad - values.begin());
    double in_file = 0;  // a float64 may be finite and still too large
    column.array.read(element, std::span(&in_file, 1));
    refuse(column, element, in_file);
  });
}

}  // namespace

void Column::read_whole(Index first, std::span<std::int64_t> out) const {
  if (is_float(array.type)) return read_whole_floats(*this, first, out);
  array.read(first, out);
  for (Index i = 0; i < std::ssize(out); ++i) {
    if (array.type == TensorType::UInt64 && out[i] < 0) refuse(*this, first + i, static_cast<std::uint64_t>(out[i]));
    if (ignored && ignored->contain(out[i])) {
      out[i] = -1;
    } else if (out[i] < range->low || out[i] > range->high) {
      refuse(*this, first + i, out[i]);
    }
  }
}

void Column::check_values() const {
  if (range) {
    in_pieces<std::int64_t, 65536>(samples * sample_elements,
                                   [&](Index start, std::span<std::int64_t> values) { read_whole(start, values); });
  } else if (is_float(array.type)) {
    check_finite(*this);
  }
}

void Column::read_ahead(Index sample) const {
  const Index sample_bytes = sample_elements * array.element_bytes();
  if (array.bytes) array.bytes->read_ahead(array.offset + sample * sample_bytes, sample_bytes);
}

std::uint32_t Column::checksum(std::uint32_t so_far, Index first, Index count) const {
  const Index sample_bytes = sample_elements * array.element_bytes();
  in_pieces<std::byte, 65536>(count * sample_bytes, [&](Index start, std::span<std::byte> piece) {
    array.bytes->read(array.offset + first * sample_bytes + start, piece);
    so_far = crc32_of(piece, so_far);
  });
  return so_far;
}

}  // namespace circlet
