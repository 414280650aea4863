#include "edit/adapters/adapters.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/diagnostic.h"
#include "format/safetensors.h"
#include "io/mapped_file.h"

namespace circlet {
namespace {

constexpr const char *alpha_key = "lora_alpha", *merge_seed_key = "seed";

template <class Number>
std::optional<Number> number_in_metadata(const Safetensors& content, const char* key) {
  const auto found = content.metadata.find(key);
  if (found == content.metadata.end()) return std::nullopt;
  const char* last = found->second.data() + found->second.size();
  Number number{};
  const auto [end, error] = std::from_chars(found->second.data(), last, number);
  return error == std::errc{} && end == last ? std::optional(number) : std::nullopt;
}

Safetensors::Array take_factor(Safetensors& content, const std::string& layer, std::string_view suffix,
                               const std::string& path) {
  const std::string name = layer + std::string(suffix);
  auto found = content.arrays.extract(name);
  if (!found) fail(Code::BadAdapter, "'{}' lacks '{}', the other half of a pair", path, name);
  Safetensors::Array& array = found.mapped();
  if (array.shape.size() != 2 || array.values.empty()) {
    fail(Code::BadAdapter, "'{}' in '{}' has the shape {}; expected a matrix", name, path, to_string(array.shape));
  }
  if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) {
    fail(Code::BadAdapter, "'{}' in '{}' has NaN or infinity: its run diverged, or the file is damaged", name, path);
  }
  return std::move(array);
}

}  // namespace

Adapters read_adapters(const std::string& path) { return parse_adapters(map_file(path), path); }

Adapters parse_adapters(const Bytes& file, const std::string& path) {
  Safetensors content = parse_safetensors(file, path);
  if (content.arrays.empty()) fail(Code::BadAdapter, "expected adapters in '{}', found no arrays", path);
  Adapters adapters{.seed = number_in_metadata<std::uint64_t>(content, merge_seed_key).value_or(0), .source = path};
  while (!content.arrays.empty()) {
    const std::string& name = content.arrays.begin()->first;
    if (!name.ends_with(a_suffix) && !name.ends_with(b_suffix)) {
      fail(Code::BadAdapter, "'{}' has the array '{}'; expected only NAME{} and NAME{}", path, name, a_suffix,
           b_suffix);
    }
    const std::string layer = name.substr(0, name.size() - a_suffix.size());
    Safetensors::Array a = take_factor(content, layer, a_suffix, path), b = take_factor(content, layer, b_suffix, path);
    if (a.shape[0] != b.shape[1]) {
      fail(Code::BadAdapter, "'{}' has an A of {} and a B of {} for '{}'; expected [rank, inputs] and [units, rank]",
           path, to_string(a.shape), to_string(b.shape), layer);
    }
    adapters.layers[layer] = {a.shape[0], std::move(a.values), std::move(b.values)};
  }
  adapters.alpha = number_in_metadata<float>(content, alpha_key).value_or(0);
  if (!std::isfinite(adapters.alpha) || adapters.alpha <= 0) {
    fail(Code::BadAdapter, "expected a number above 0 as {} in the metadata of '{}'", alpha_key, path);
  }
  return adapters;
}

Bytes encode_adapters(const Adapters& adapters) {
  Safetensors content{
      .metadata = {{alpha_key, fmt::format("{}", adapters.alpha)}, {merge_seed_key, fmt::format("{}", adapters.seed)}}};
  for (const auto& [name, factors] : adapters.layers) {
    const Shape shape = factors.weights_shape();
    content.arrays[name + std::string(a_suffix)] = {{factors.rank, shape[1]}, factors.a};
    content.arrays[name + std::string(b_suffix)] = {{shape[0], factors.rank}, factors.b};
  }
  return encode_safetensors(content);
}

}  // namespace circlet
