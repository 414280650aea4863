// A .litertlm file: a header, and sections with a language model, its tokenizer and its settings.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "io/output_file.h"

namespace circlet {

// A file may have other numbers too.
enum class SectionType : std::uint8_t {
  Data = 1,
  Model = 3,
  SentencePiece = 4,
  Settings = 5,
  TokenizerJson = 6,
  Weights = 7,
  Caches = 9,
};
// "model", "tokenizer.json" or "type 12".
std::string to_string(SectionType type);

// Only those whose value is text are read.
struct BundlePair {
  std::string key, value;
};

struct BundleSection {
  SectionType type = SectionType::Data;
  std::vector<BundlePair> pairs;
  std::uint64_t begin = 0;
  Bytes bytes;
  std::size_t begin_field = 0, end_field = 0;  // where in the file the header has those numbers

  // What a model, or its weights, are for: "prefill_decode", "embedder" and so on.
  std::string role() const;
  bool is_decoder() const { return type == SectionType::Model && role() == "prefill_decode"; }
};

struct Bundle {
  std::array<std::uint32_t, 3> version{};
  Bytes header;  // from the file's first byte
  std::vector<BundlePair> pairs;
  std::vector<BundleSection> sections;  // in the header's order; they do not overlap

  // The first of that type, or null.
  const BundleSection* find(SectionType type) const;
  // The first model with prefill and decode. Throws if there is none.
  const BundleSection& decoder() const;
};

bool is_bundle(const Bytes& file);

// Verifies the header and the sections' places, and reads no section. They point into `file`. Throws Error.
Bundle parse_bundle(const Bytes& file);

// Writes the bundle with another decoder, whose `decoder_bytes` bytes `append_decoder` has to give to the same place.
// The header changes only where sections move, and the other sections not at all.
void write_bundle(const Bundle& bundle, std::uint64_t decoder_bytes, const std::function<void()>& append_decoder,
                  const AppendBytes& append);

}  // namespace circlet
