#include "format/checksum.h"

#include <zlib.h>

#include "io/mapped_file.h"

namespace circlet {
namespace {

class Digest {
 public:
  std::uint32_t value() const { return crc_; }

  void add_number(std::int64_t number) { crc_ = crc32_of(std::as_bytes(std::span(&number, 1)), crc_); }

  template <class List>
  void add_list(const List& list) {
    add_number(std::ssize(list));
    crc_ = crc32_of(std::as_bytes(std::span(list)), crc_);
  }

  // Fields that are zero or empty are left out, so that one that a later schema adds changes nothing.
  void add_options(const Options& options) {
    for (const Options::Field& field : options.fields) {
      std::visit(
          [&]<class T>(const T& value) {
            if (value == T{}) return;
            add_list(field.name);
            if constexpr (std::is_arithmetic_v<T>) {
              add_list(std::span(&value, 1));
            } else {
              add_list(value);
            }
          },
          field.value);
    }
  }

 private:
  std::uint32_t crc_ = 0;
};

}  // namespace

std::uint32_t crc32_of(std::span<const std::byte> bytes, std::uint32_t so_far) {
  constexpr std::size_t window = 4 << 20;
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), window);
    so_far = crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), count);
    bytes = bytes.subspan(count);
    if (count == window) release_mapped_pages();
  }
  return so_far;
}

std::uint32_t model_checksum(const Model& model) {
  Digest digest;
  for (const Subgraph& subgraph : model.subgraphs) {
    digest.add_list(subgraph.inputs);
    digest.add_list(subgraph.outputs);
    for (const Tensor& tensor : subgraph.tensors) {
      digest.add_number(static_cast<int>(tensor.type));
      digest.add_number(tensor.buffer);
      digest.add_list(tensor.shape);
      if (!tensor.quantized()) continue;
      digest.add_list(tensor.quantization->scale);
      digest.add_list(tensor.quantization->zero_point);
    }
    for (const Operator& op : subgraph.operators) {
      digest.add_list(model.type_of(op));
      digest.add_list(op.inputs);
      digest.add_list(op.outputs);
      digest.add_options(op.options);
    }
  }
  for (const Buffer& buffer : model.buffers) digest.add_list(buffer.data.span());
  return digest.value();
}

}  // namespace circlet
