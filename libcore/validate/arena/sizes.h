// Sizes as TFLite Micro counts them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet::micro {

// Of tensors, scratch, and all that a kernel allocates.
inline constexpr Index buffer_alignment = 16;

inline Index aligned(Index bytes, Index alignment) { return (bytes + alignment - 1) / alignment * alignment; }

// One of its structs, with pointers of 4 and of 8 bytes.
struct StructSize {
  Index narrow = 0;
  Index wide = narrow;

  Index with(Index pointer_bytes) const { return pointer_bytes == 4 ? narrow : wide; }
};

inline constexpr StructSize eval_tensor_size{12, 24};

// The product, in which a negative factor counts as 0. Throws if it is more than the interpreter's sizes hold.
inline Index buffer_bytes(Shape factors) {
  for (Index& factor : factors) factor = std::max<Index>(factor, 0);
  const Index bytes = element_count(factors);
  if (bytes > std::numeric_limits<std::int32_t>::max()) {
    fail(Code::RuntimeLimit, "tflite-micro needs buffers below 2 GiB, found one of {} bytes", bytes);
  }
  return bytes;
}

// It never packs elements, and a resource is an int32.
inline Index element_bytes(const Tensor& tensor) {
  return tensor.type == TensorType::Resource ? 4 : (bits_per_element(tensor.type) + 7) / 8;
}

inline Index tensor_bytes(const Tensor& tensor) {
  return buffer_bytes({element_count(tensor.shape), element_bytes(tensor)});
}

// An array of ints behind its length, as for a shape.
inline Index int_array_bytes(Index count) { return 4 + 4 * count; }

}  // namespace circlet::micro
