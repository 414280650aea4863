// A written file is: the tables; the data of vectors, each behind its length; the data stored by offset; any zip.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <map>
#include <set>

#include "base/diagnostic.h"
#include "base/folded_case.h"
#include "format/bundle/bundle.h"
#include "format/flatbuffer/external_weights.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/model_tables.h"
#include "format/zip/appended_zip.h"
#include "io/mapped_file.h"

namespace circlet {
namespace {

using flatbuffers::uoffset_t;

struct Placed {
  const Blob* blob = nullptr;
  std::uint64_t position = 0;
};

// Lays out the blobs and points the tables at them. Nothing if the vectors end past a FlatBuffer's reach.
std::optional<std::vector<Placed>> place_blobs(WireDraft& draft) {
  const std::uint64_t table_bytes = draft.builder.GetSize();
  std::uint64_t end = table_bytes;
  std::vector<Placed> placed;
  for (const bool by_offset : {false, true}) {
    // Buffers that share their bytes in memory share them in the file.
    std::map<std::pair<const std::byte*, std::size_t>, std::uint64_t> positions;
    for (const Blob& blob : draft.blobs) {
      if (blob.by_offset != by_offset) continue;
      const std::uint64_t earliest = by_offset ? end : end + sizeof(uoffset_t);
      const auto [entry, is_new] = positions.try_emplace(
          {blob.data.data(), blob.data.size()}, earliest + flatbuffers::PaddingBytes(earliest, schema::data_alignment));
      const std::uint64_t position = entry->second, field = table_bytes - blob.reference;
      if (is_new) {
        placed.push_back({&blob, position});
        end = position + blob.data.size();
      }
      std::uint8_t* address = draft.builder.GetBufferPointer() + field;
      by_offset ? flatbuffers::WriteScalar<std::uint64_t>(address, position)
                : flatbuffers::WriteScalar<uoffset_t>(address, position - sizeof(uoffset_t) - field);
    }
    if (!by_offset && end + schema::data_alignment >= FLATBUFFERS_MAX_BUFFER_SIZE) return std::nullopt;
  }
  return placed;
}

// Appends to a file while keeping the mapped pages that it copies from out of the resident set.
class Stream {
 public:
  explicit Stream(const AppendBytes& sink) : sink_(sink) {}

  std::uint64_t position() const { return position_; }

  void append(std::span<const std::byte> bytes) {
    constexpr std::size_t window = 1 << 20;
    while (!bytes.empty()) {
      const std::size_t count = std::min<std::size_t>(bytes.size(), window - position_ % window);
      sink_(bytes.first(count));
      bytes = bytes.subspan(count);
      position_ += count;
      if (position_ % window == 0) release_mapped_pages();
    }
  }

  void append(const Placed& placed) {
    std::array<std::byte, 2 * schema::data_alignment> gap{};
    const uoffset_t length = placed.blob->by_offset ? 0 : placed.blob->data.size();
    std::memcpy(&gap[gap.size() - sizeof length], &length, sizeof length);
    append(std::span(gap).last(placed.position - position_));
    append(placed.blob->data.span());
  }

 private:
  const AppendBytes& sink_;
  std::uint64_t position_ = 0;
};

// False, with nothing written, if the model is too large for this way of storing it.
bool try_write(const Model& model, Format format, bool all_by_offset, const AppendBytes& append) {
  WireDraft draft{schema::of(format), flatbuffers::FlatBufferBuilder()};
  build_model_tables(model, format, all_by_offset, draft);
  const auto blobs = place_blobs(draft);
  if (!blobs) return false;

  Stream stream(append);
  stream.append(std::as_bytes(std::span(draft.builder.GetBufferPointer(), draft.builder.GetSize())));
  for (const Placed& blob : *blobs) stream.append(blob);
  // Vector kernels such as XNNPACK's read a little past the last constant of a mapped file.
  stream.append(std::array<std::byte, schema::data_alignment>{});
  if (!model.appended_zip.empty()) append_zip(model.appended_zip, stream.position(), append);
  return true;
}

bool has_extension(const std::string& path, std::string_view extension) {
  return folded_case(path).ends_with(extension);
}

// The bundle that a model can go back into.
Bundle bundle_around(const Model& model, const std::string& path) {
  if (model.bundle.empty()) {
    fail(Code::Usage,
         "cannot write '{}': a .litertlm file also holds a tokenizer and chat settings, which circlet takes only from "
         "another. Start from a .litertlm file, or write a .tflite file",
         path);
  }
  Bundle bundle = parse_bundle(model.bundle);
  if (const auto count = std::ranges::count_if(bundle.sections, &BundleSection::is_decoder); count > 1) {
    fail(Code::Usage,
         "cannot write '{}': the .litertlm file has {} prefill_decode models, and circlet would change only the first. "
         "Write that one as a .tflite file",
         path, count);
  }
  return bundle;
}

void write_in_bundle(const Model& model, const Bundle& bundle, const AppendBytes& append) {
  std::uint64_t size = 0;  // the header comes first, and has it
  write_model(model, Format::Tflite, [&](std::span<const std::byte> bytes) { size += bytes.size(); });
  Stream stream(append);
  write_bundle(
      bundle, size, [&] { write_model(model, Format::Tflite, append); },
      [&](std::span<const std::byte> bytes) { stream.append(bytes); });
}

}  // namespace

Format format_of_path(const std::string& path) {
  if (has_extension(path, ".circle")) return Format::Circle;
  if (has_extension(path, ".tflite") || is_bundle_path(path)) return Format::Tflite;
  fail(Code::Usage, "cannot tell which format to write: expected '{}' to end in .circle, .tflite or .litertlm", path);
}

bool is_bundle_path(const std::string& path) { return has_extension(path, ".litertlm"); }

void require_writable_at(const Model& model, const std::string& path, const Warn& warn) {
  if (is_bundle_path(path)) bundle_around(model, path);
  require_writable(model, format_of_path(path));
  if (is_bundle_path(path) || model.bundle.empty()) return;
  const Bundle bundle = parse_bundle(model.bundle);
  const BundleSection& decoder = bundle.decoder();
  std::set<std::string> left;
  for (const BundleSection& section : bundle.sections) {
    if (&section == &decoder) continue;
    left.insert(section.type == SectionType::Model ? section.role() + " model" : to_string(section.type));
  }
  if (left.empty()) return;
  warn({.code = Code::LossyWrite,
        .message = compose("'{}' gets the model alone, without the .litertlm file's {}", path,
                           fmt::format("{}", fmt::join(left, ", "))),
        .severity = Severity::Warning});
}

void write_model(const Model& model, Format format, OutputFile& file) {
  require_no_weight_file(model, file.path());
  const AppendBytes append = [&](std::span<const std::byte> bytes) { file.append(bytes); };
  if (is_bundle_path(file.path())) return write_in_bundle(model, bundle_around(model, file.path()), append);
  write_model(model, format, append);
}

void write_model(const Model& model, Format format, const AppendBytes& append) {
  require_writable(model, format);
  for (const bool all_by_offset : {false, true}) {
    if (try_write(model, format, all_by_offset, append)) return;
  }
  fail(Code::LimitExceeded, "the model's tables and metadata take more than the 2 GB that a FlatBuffer holds");
}

}  // namespace circlet
