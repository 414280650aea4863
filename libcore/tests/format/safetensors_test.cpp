// The .safetensors file, and the adapters in one.
#include "format/safetensors.h"

#include <cmath>

#include "base/diagnostic.h"
#include "catch.h"
#include "edit/adapters/adapters.h"

namespace circlet::test {
namespace {

Bytes safetensors_of(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  const std::string file = std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
  return Bytes(std::vector(file.begin(), file.end()));
}

// The message, which has to name the file.
std::string adapter_refusal(const Bytes& file) {
  try {
    parse_adapters(file, "a.safetensors");
  } catch (const Error& error) {
    CHECK(error.code() == Code::BadAdapter);
    const std::string message = error.what();
    return message.find("'a.safetensors'") == std::string::npos ? "unnamed" : message;
  }
  return "accepted";
}

Safetensors one_pair() {
  return {{{"w.lora_A.weight", {{1, 3}, {1, 2, 3}}}, {"w.lora_B.weight", {{2, 1}, {4, 5}}}}, {{"lora_alpha", "0.1"}}};
}

}  // namespace

TEST_CASE("safetensors: narrow floats are read, at any alignment") {
  const Safetensors read = parse_safetensors(
      safetensors_of(R"({"h":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},)"
                     R"("b":{"dtype":"BF16","shape":[1,1],"data_offsets":[4,6]},"__metadata__":null})",
                     std::string("\0\x3c\0\xc0\xc0\x3f", 6)),
      "file");
  CHECK(read.arrays.at("h").values == std::vector<float>{1, -2});
  CHECK(read.arrays.at("b").values == std::vector<float>{1.5F});
  CHECK(read.arrays.at("b").shape == Shape{1, 1});
}

TEST_CASE("safetensors: adapters come back as they were written") {
  Adapters adapters = parse_adapters(encode_safetensors(one_pair()), "file");
  adapters.seed = ~std::uint64_t{0};
  const Adapters again = parse_adapters(encode_adapters(adapters), "file");
  CHECK(again.alpha == 0.1F);
  CHECK(again.seed == adapters.seed);
  CHECK(again.layers.at("w").weights_shape() == Shape{2, 3});
  CHECK(again.layers.at("w").a == std::vector<float>{1, 2, 3});
  CHECK(again.layers.at("w").b == std::vector<float>{4, 5});
}

TEST_CASE("safetensors: damage is refused with its cause and the file's name") {
  const Bytes whole = encode_safetensors(one_pair());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string message = adapter_refusal(whole.slice(0, size));
    CHECK(message.find(size <= 8 ? "expected a .safetensors" : "cut short") != std::string::npos);
  }
  const std::string four = R"({"dtype":"F32","shape":[1],"data_offsets":[0,4]})";
  const std::pair<std::string, const char*> headers[] = {
      {"{", "not valid JSON"},
      {"{}", "no arrays"},
      {R"({"x":)" + std::string(100, '['), "nested"},
      {R"({"x":1})", "dtype"},
      {R"({"x":{"dtype":"I8"}})", "I8"},
      {R"({"x":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", "shape"},
      {R"({"x":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})", "shape"},
      {R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[4,0]}})", "data_offsets"},
      {R"({"x":)" + four + R"(,"y":)" + four + "}", "overlap"},
      {R"({"x":)" + four + "}", "expected only NAME.lora_A.weight"}};
  for (const auto& [header, cause] : headers) {
    CAPTURE(header);
    CHECK(adapter_refusal(safetensors_of(header, "abcd")).find(cause) != std::string::npos);
  }
}

TEST_CASE("safetensors: arrays that make no adapter are refused") {
  const auto refuses = [](const char* cause, const auto& change) {
    Safetensors content = one_pair();
    change(content);
    return adapter_refusal(encode_safetensors(content)).find(cause) != std::string::npos;
  };
  CHECK(refuses("other half", [](Safetensors& file) { file.arrays.erase("w.lora_A.weight"); }));
  CHECK(refuses("a matrix", [](Safetensors& file) { file.arrays["w.lora_A.weight"].shape = {3}; }));
  CHECK(refuses("[rank, inputs]", [](Safetensors& file) { file.arrays["w.lora_A.weight"].shape = {3, 1}; }));
  CHECK(refuses("NaN", [](Safetensors& file) { file.arrays["w.lora_B.weight"].values[1] = NAN; }));
  CHECK(refuses("lora_alpha", [](Safetensors& file) { file.metadata.clear(); }));
  CHECK(refuses("lora_alpha", [](Safetensors& file) { file.metadata["lora_alpha"] = "nan"; }));
}

}  // namespace circlet::test
