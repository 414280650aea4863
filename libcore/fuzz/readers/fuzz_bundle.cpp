// An input is tried as a .litertlm file's tokenizer.json, as its chat settings, and as the bits to flip in its header.
// Whole files are mostly the zeros between their sections.
#include "format/bundle/bundle.h"
#include "format/bundle/bundle_text.h"
#include "harness.h"
#include "tests/support/bundle_builder.h"

namespace circlet::fuzz {
namespace {

Bytes file_bytes(const std::string& file) { return Bytes(std::vector(file.begin(), file.end())); }

}  // namespace

void read_input(const Bytes& input) {
  const auto* letters = reinterpret_cast<const char*>(input.data());
  const std::string text(letters, letters + input.size());
  for (const SectionType type : {SectionType::TokenizerJson, SectionType::Settings}) {
    attempt([&] { read_bundle_text(file_bytes(test::bundle_of({{static_cast<std::uint8_t>(type), text}}))); });
  }

  std::string file = test::bundle_of({{5, "\x3a\1t"}, {3, "model", "tf_lite_prefill_decode"}, {4, "pieces"}});
  for (std::size_t at = 0; at < std::min(text.size(), file.size()); ++at)
    file[at] = static_cast<char>(file[at] ^ text[at]);
  attempt([&] { read_bundle_text(file_bytes(file)); });
  write_bundle(parse_bundle(file_bytes(file)), 20000, [] {}, [](std::span<const std::byte>) {});
}

}  // namespace circlet::fuzz
