#include "format/safetensors.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "base/limits.h"
#include "format/json_nesting.h"
#include "model/tensor_type.h"

namespace circlet {
namespace {

constexpr const char* safetensors_metadata_key = "__metadata__";
constexpr std::uint64_t most_safetensors_header_bytes = std::uint64_t{16} << 20;

class SafetensorsParser {
 public:
  explicit SafetensorsParser(const std::string& path) : path_(path) {}

  Safetensors parse(const Bytes& file) {
    const nlohmann::json header = split(file);
    Safetensors content;
    for (const auto& [name, entry] : header.items()) {
      if (name != safetensors_metadata_key) {
        content.arrays[name] = array_of(name, entry);
      } else if (entry.is_object()) {
        for (const auto& [key, value] : entry.items()) {
          content.metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
        }
      }
    }
    return content;
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    fail(Code::BadAdapter, "'{}' is damaged: {}", path_, cause);
  }

  // Returns the header, and keeps what follows it.
  nlohmann::json split(const Bytes& file) {
    std::uint64_t length = 0;
    if (file.size() <= sizeof length || file.data()[sizeof length] != std::byte{'{'}) {
      fail(Code::BadAdapter, "expected a .safetensors file in '{}', found {}", path_,
           file.empty() ? "an empty file" : "one that begins otherwise");
    }
    std::memcpy(&length, file.data(), sizeof length);
    const Bytes rest = file.slice(sizeof length, file.size() - sizeof length);
    if (length > rest.size()) damaged("it is cut short");
    if (length > most_safetensors_header_bytes) {
      fail(Code::LimitExceeded, "the header of '{}' has {} bytes; expected at most {}", path_, length,
           most_safetensors_header_bytes);
    }
    const std::string_view text = as_characters(rest).substr(0, length);
    if (!is_shallow(text)) damaged("its header is nested too deeply");
    nlohmann::json header = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!header.is_object()) damaged("its header is not valid JSON");
    data_ = rest.slice(length, rest.size() - length);
    return header;
  }

  Shape counts_in(const std::string& name, const nlohmann::json& entry, const char* key) const {
    const auto is_count = [](const nlohmann::json& value) {
      return value.is_number_unsigned() && value.get<std::uint64_t>() <= std::uint64_t{limits::buffer_bytes};
    };
    const auto found = entry.find(key);
    if (found == entry.end() || !found->is_array() || !std::all_of(found->begin(), found->end(), is_count)) {
      damaged(fmt::format("'{}' has no valid {}", name, key));
    }
    return found->get<Shape>();
  }

  TensorType type_of(const std::string& name, const nlohmann::json& entry) const {
    const auto found = entry.find("dtype");
    if (found == entry.end() || !found->is_string()) damaged(fmt::format("'{}' has no valid dtype", name));
    const auto& word = found->get_ref<const std::string&>();
    if (word == "F32") return TensorType::Float32;
    if (word == "F16") return TensorType::Float16;
    if (word == "BF16") return TensorType::BFloat16;
    fail(Code::BadAdapter, "'{}' in '{}' has the type {}; expected F32, F16 or BF16", name, path_, word);
  }

  Safetensors::Array array_of(const std::string& name, const nlohmann::json& entry) {
    const TensorType type = type_of(name, entry);
    Safetensors::Array array{counts_in(name, entry, "shape")};
    const Shape ends = counts_in(name, entry, "data_offsets");
    if (ends.size() != 2 || ends[0] > ends[1]) damaged(fmt::format("'{}' has no valid data_offsets", name));
    if (ends[1] > std::ssize(data_)) damaged("it is cut short");
    const Index bytes = ends[1] - ends[0], width = bits_per_element(type) / 8;
    double count = 1;  // which cannot overflow
    for (const Index size : array.shape) count *= static_cast<double>(size);
    if (count * static_cast<double>(width) != static_cast<double>(bytes)) {
      damaged(fmt::format("the {} bytes of '{}' do not fit its shape", bytes, name));
    }
    // Or else a small file could ask for any amount of memory.
    taken_ += bytes;
    if (taken_ > std::ssize(data_)) damaged("its arrays overlap");
    array.values.resize(bytes / width);
    if (bytes > 0) decode(type, data_.data() + ends[0], std::span(array.values));
    return array;
  }

  const std::string& path_;
  Bytes data_;
  Index taken_ = 0;
};

}  // namespace

Safetensors parse_safetensors(const Bytes& file, const std::string& path) {
  return SafetensorsParser(path).parse(file);
}

Bytes encode_safetensors(const Safetensors& content) {
  nlohmann::json header = {{safetensors_metadata_key, content.metadata}};
  std::size_t end = 0;
  for (const auto& [name, array] : content.arrays) {
    const std::size_t begin = std::exchange(end, end + array.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');  // so that a reader can map the arrays in place
  const std::uint64_t length = text.size();
  std::vector<std::byte> file;
  file.reserve(sizeof length + length + end);
  const auto append = [&](std::span<const std::byte> bytes) { std::ranges::copy(bytes, std::back_inserter(file)); };
  append(std::as_bytes(std::span(&length, 1)));
  append(std::as_bytes(std::span(text)));
  for (const auto& [name, array] : content.arrays) append(std::as_bytes(std::span(array.values)));
  return Bytes(std::move(file));
}

}  // namespace circlet
