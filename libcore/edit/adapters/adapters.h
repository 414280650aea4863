// Low-rank adapters apart from any model, and their file.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/bytes.h"
#include "base/shape.h"

namespace circlet {

// Each adds (alpha / rank) B A to a dense layer's weights.
struct Adapters {
  struct Factors {
    Index rank = 0;
    std::vector<float> a, b;  // [rank, inputs] and [units, rank]

    Shape weights_shape() const { return {std::ssize(b) / rank, std::ssize(a) / rank}; }
  };
  std::map<std::string, Factors> layers;  // by the name that find_dense_weights() gives
  float alpha = 0;
  std::uint64_t seed = 0;  // of the rounding in a merge
  std::string source;      // the file that messages name
};

inline constexpr std::string_view a_suffix = ".lora_A.weight", b_suffix = ".lora_B.weight";

// From a .safetensors file, which has at least one pair, and only finite values. Errors name the file.
Adapters read_adapters(const std::string& path);
Adapters parse_adapters(const Bytes& file, const std::string& path);
Bytes encode_adapters(const Adapters& adapters);

}  // namespace circlet
