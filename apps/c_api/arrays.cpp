#include "arrays.h"

#include <algorithm>
#include <array>

#include "base/diagnostic.h"
#include "data/files/npy_header.h"

namespace circlet::c_api {
namespace {

// By circlet_type.
constexpr std::array element_types{TensorType::Float32, TensorType::Float64, TensorType::Float16, TensorType::Int8,
                                   TensorType::Int16,   TensorType::Int32,   TensorType::Int64,   TensorType::UInt8,
                                   TensorType::UInt16,  TensorType::UInt32,  TensorType::UInt64,  TensorType::Bool};
constexpr int most_array_axes = 64;  // NumPy's; the readers have their own, lower limit

class LentArray final : public ByteSource {
 public:
  LentArray(std::string header, std::span<const std::byte> elements)
      : header_(std::move(header)), elements_(elements) {}

  Index size() const override { return std::ssize(header_) + std::ssize(elements_); }

  void read(Index offset, std::span<std::byte> out) const override {
    auto skipped = static_cast<std::size_t>(offset);
    for (const std::span<const std::byte> part : {std::as_bytes(std::span(header_)), elements_}) {
      const std::size_t start = std::min(skipped, part.size()), count = std::min(part.size() - start, out.size());
      std::ranges::copy(part.subspan(start, count), out.begin());
      out = out.subspan(count);
      skipped -= start;
    }
  }

 private:
  std::string header_;
  std::span<const std::byte> elements_;
};

}  // namespace

std::shared_ptr<const ByteSource> as_npy_file(const circlet_array& array) {
  if (array.type < 0 || array.type >= std::ssize(element_types)) {
    fail(Code::Usage, "expected a circlet_type as an array's type, found {}", array.type);
  }
  if (array.rank < 0 || array.rank > most_array_axes || (array.rank > 0 && array.shape == nullptr)) {
    fail(Code::Usage, "expected an array with a shape of 0 to {} axes, found the rank {}", most_array_axes, array.rank);
  }
  const TensorType type = element_types[array.type];
  const Shape shape(array.shape, array.shape + array.rank);
  Index bytes = bits_per_element(type) / 8;
  for (const Index size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
      fail(Code::Usage, "no array has the shape {}", to_string(shape));
    }
  }
  if (bytes > 0 && array.data == nullptr) fail(Code::Usage, "an array of the shape {} has no data", to_string(shape));
  const std::span elements(static_cast<const std::byte*>(array.data), static_cast<std::size_t>(bytes));
  return std::make_shared<LentArray>(npy_header(type, shape), elements);
}

KeptArray::KeptArray(std::string name, const Bytes& npy_file) : name_(std::move(name)) {
  const NpyHeader header = parse_npy_header({reinterpret_cast<const char*>(npy_file.data()), npy_file.size()}, name_);
  const auto type = std::ranges::find(element_types, header.type);
  if (type == element_types.end()) {
    fail(Code::BadData, "the output '{}' is {}, which only a .npy file can take", name_, to_string(header.type));
  }
  type_ = static_cast<std::int32_t>(type - element_types.begin());
  shape_ = header.shape;
  elements_ = npy_file.slice(header.bytes, npy_file.size() - header.bytes);
}

circlet_array KeptArray::view() const {
  return {name_.c_str(), elements_.data(), type_, static_cast<std::int32_t>(shape_.size()), shape_.data()};
}

}  // namespace circlet::c_api
