#include "format/bundle/bundle.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "base/folded_case.h"
#include "bundle_generated.h"

namespace circlet {
namespace {

constexpr std::string_view bundle_magic = "LITERTLM";
constexpr std::uint32_t major_version = 1;
constexpr std::size_t section_block = 16384;
constexpr std::size_t most_header_bytes = 1 << 20;

struct BundlePreamble {
  std::array<char, bundle_magic.size()> magic{};
  std::array<std::uint32_t, 3> version{};
  std::uint32_t padding = 0;
  std::uint64_t header_end = 0;
};

[[noreturn]] void damaged_bundle(const std::string& cause) {
  fail(Code::CorruptFile, "the .litertlm file is cut short or damaged: {}", cause);
}

BundlePreamble read_preamble(const Bytes& file) {
  BundlePreamble preamble;
  if (!is_bundle(file)) fail(Code::NotAModel, "expected a .litertlm file, which starts with '{}'", bundle_magic);
  if (file.size() < sizeof preamble) damaged_bundle(fmt::format("it has only {} bytes", file.size()));
  std::memcpy(&preamble, file.data(), sizeof preamble);
  if (preamble.version[0] != major_version) {
    fail(Code::NotAModel, "expected a .litertlm file of version {}, found version {}", major_version,
         fmt::join(preamble.version, "."));
  }
  if (preamble.header_end < sizeof preamble + sizeof(flatbuffers::uoffset_t) || preamble.header_end > file.size()) {
    damaged_bundle(fmt::format("its header is to end at byte {} of {}", preamble.header_end, file.size()));
  }
  if (preamble.header_end > most_header_bytes) {
    fail(Code::LimitExceeded, "the .litertlm file has a header of {} bytes; expected at most {}", preamble.header_end,
         most_header_bytes);
  }
  return preamble;
}

class HeaderReader {
 public:
  HeaderReader(const Bytes& file, const Bytes& header)
      : file_(file), header_(header.size()), text_left_(2 * std::ssize(header_)) {
    std::memcpy(header_.data(), header.data(), header.size());  // for its alignment
  }

  void read(Bundle& bundle) {
    const std::uint8_t* start = header_.data() + sizeof(BundlePreamble);
    flatbuffers::Verifier verifier(start, header_.size() - sizeof(BundlePreamble));
    if (!bundle_header::VerifyHeaderBuffer(verifier)) damaged_bundle("its header is no valid FlatBuffer");
    const bundle_header::Header& root = *bundle_header::GetHeader(start);
    if (root.about() != nullptr) bundle.pairs = read_pairs(root.about()->all());
    if (root.sections() == nullptr || root.sections()->all() == nullptr) return;
    for (const bundle_header::Section* section : *root.sections()->all()) {
      bundle.sections.push_back(read_section(*section, bundle.sections.size()));
    }
  }

 private:
  // Many offsets may point at one string.
  std::string read_text(const flatbuffers::String* text) {
    if (text == nullptr) return {};
    text_left_ -= text->size();
    if (text_left_ < 0) damaged_bundle("its header repeats far more text than it holds");
    return text->str();
  }

  std::vector<BundlePair> read_pairs(const flatbuffers::Vector<flatbuffers::Offset<bundle_header::Pair>>* pairs) {
    std::vector<BundlePair> found;
    if (pairs == nullptr) return found;
    for (const bundle_header::Pair* pair : *pairs) {
      if (const auto* value = pair->value_as_Text())
        found.push_back({read_text(pair->key()), read_text(value->text())});
    }
    return found;
  }

  BundleSection read_section(const bundle_header::Section& section, std::size_t index) {
    const std::uint64_t begin = section.begin(), end = section.end();
    if (begin < header_.size() || end < begin || end > file_.size()) {
      damaged_bundle(fmt::format("section {} is to lie from byte {} to {}, but sections have only {} to {}", index,
                                 begin, end, header_.size(), file_.size()));
    }
    if (begin % section_block != 0) {
      damaged_bundle(fmt::format("section {} begins at byte {}, no multiple of {}", index, begin, section_block));
    }
    // Both are present, since neither is 0.
    const auto place_of = [&](flatbuffers::voffset_t field) -> std::size_t {
      return reinterpret_cast<const flatbuffers::Table&>(section).GetAddressOf(field) - header_.data();
    };
    return {.type = static_cast<SectionType>(section.type()),
            .pairs = read_pairs(section.pairs()),
            .begin = begin,
            .bytes = file_.slice(begin, end - begin),
            .begin_field = place_of(bundle_header::Section::VT_BEGIN),
            .end_field = place_of(bundle_header::Section::VT_END)};
  }

  const Bytes& file_;
  std::vector<std::uint8_t> header_;
  std::int64_t text_left_;
};

std::vector<const BundleSection*> in_file_order(const Bundle& bundle) {
  std::vector<const BundleSection*> order;
  order.reserve(bundle.sections.size());
  for (const BundleSection& section : bundle.sections) order.push_back(&section);
  std::ranges::sort(order, {}, [](const BundleSection* s) { return std::tuple(s->begin, s->bytes.size(), s); });
  return order;
}

}  // namespace

std::string to_string(SectionType type) {
  switch (type) {
    case SectionType::Data: return "data";
    case SectionType::Model: return "model";
    case SectionType::SentencePiece: return "SentencePiece tokenizer";
    case SectionType::Settings: return "chat settings";
    case SectionType::TokenizerJson: return "tokenizer.json";
    case SectionType::Weights: return "weights";
    case SectionType::Caches: return "cache description";
  }
  return fmt::format("type {}", static_cast<int>(type));
}

std::string BundleSection::role() const {
  const auto pair = std::ranges::find(pairs, "model_type", &BundlePair::key);
  if (pair == pairs.end()) return type == SectionType::Model ? "prefill_decode" : "";  // as in the first files
  std::string name = folded_case(pair->value);
  constexpr std::string_view prefix = "tf_lite_";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

const BundleSection* Bundle::find(SectionType type) const {
  const auto found = std::ranges::find(sections, type, &BundleSection::type);
  return found == sections.end() ? nullptr : &*found;
}

const BundleSection& Bundle::decoder() const {
  const auto found = std::ranges::find_if(sections, &BundleSection::is_decoder);
  if (found != sections.end()) return *found;
  std::set<std::string> roles;
  for (const BundleSection& section : sections) {
    if (section.type == SectionType::Model) roles.insert(section.role());
  }
  fail(Code::NoDecoder, "expected a prefill_decode model in the .litertlm file, found {}",
       roles.empty() ? "no model" : fmt::format("only {}", fmt::join(roles, ", ")));
}

bool is_bundle(const Bytes& file) { return as_characters(file).starts_with(bundle_magic); }

Bundle parse_bundle(const Bytes& file) {
  const BundlePreamble preamble = read_preamble(file);
  Bundle bundle{.version = preamble.version, .header = file.slice(0, preamble.header_end)};
  HeaderReader(file, bundle.header).read(bundle);
  std::uint64_t end = 0;
  for (const BundleSection* section : in_file_order(bundle)) {
    if (section->begin < end) {
      damaged_bundle(fmt::format("section {} begins inside another", section - bundle.sections.data()));
    }
    end = section->begin + section->bytes.size();
  }
  return bundle;
}

void write_bundle(const Bundle& bundle, std::uint64_t decoder_bytes, const std::function<void()>& append_decoder,
                  const AppendBytes& append) {
  const std::vector<const BundleSection*> order = in_file_order(bundle);
  const BundleSection* decoder = &bundle.decoder();
  const auto size_of = [&](const BundleSection* s) { return s == decoder ? decoder_bytes : s->bytes.size(); };
  const auto gap_after = [](std::uint64_t end) { return flatbuffers::PaddingBytes(end, section_block); };

  std::vector<std::byte> header(bundle.header.span().begin(), bundle.header.span().end());
  std::uint64_t end = header.size();
  for (const BundleSection* section : order) {
    const std::uint64_t begin = end + gap_after(end);
    end = begin + size_of(section);
    std::memcpy(&header[section->begin_field], &begin, sizeof begin);
    std::memcpy(&header[section->end_field], &end, sizeof end);
  }

  static constexpr std::array<std::byte, section_block> zeros{};
  append(header);
  end = header.size();
  for (const BundleSection* section : order) {
    append(std::span(zeros).first(gap_after(end)));
    section == decoder ? append_decoder() : append(section->bytes.span());
    end += gap_after(end) + size_of(section);
  }
}

}  // namespace circlet
