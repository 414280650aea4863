#include "backends/c/state_layout.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>

#include "base/diagnostic.h"
#include "memory/allocator/alignment.h"

namespace circlet::c {
namespace {

constexpr std::array<char, 4> state_magic{'C', 'L', 'S', 'T'};
constexpr std::uint32_t state_version = 1;
constexpr Index state_alignment = 8;
constexpr Index largest_state_number = std::numeric_limits<std::int32_t>::max();

// As in state.c.
struct StateHeader {
  std::array<char, 4> magic = state_magic;
  std::uint32_t version = state_version;
  StateSums sums{};  // of all that follows
  std::uint32_t bytes = 0;
  std::uint32_t model_checksum = 0;
  std::uint32_t step = 0;
  std::uint32_t call = 0;
  float counted = 0;
};
static_assert(offsetof(StateHeader, bytes) == state_summed_from);

// Writes each number as a signed LEB128.
class DescriptionWriter {
 public:
  std::vector<std::byte> bytes;

  void number(Index value) {
    for (; value < -64 || value > 63; value >>= 7) bytes.push_back(static_cast<std::byte>((value & 0x7F) | 0x80));
    bytes.push_back(static_cast<std::byte>(value & 0x7F));
  }
  template <class T>
  void length(const std::vector<T>& list) {
    number(std::ssize(list));
  }
  template <class T>
  void presence(const std::optional<T>& part) {
    number(part.has_value());
  }
};

class DescriptionReader {
 public:
  DescriptionReader(std::span<const std::byte> bytes, const std::string& path) : rest_(bytes), path_(path) {}

  template <class T>
  void number(T& into) {
    into = static_cast<T>(next());
  }
  template <class T>
  void length(std::vector<T>& list) {
    const Index count = next();
    if (count < 0 || count > std::min<Index>(std::ssize(rest_), longest_list)) malformed();
    list.resize(count);
  }
  template <class T>
  void presence(std::optional<T>& part) {
    if (next() != 0) part.emplace();
  }

  // The next of the offsets that follow the description leads to them.
  std::vector<float> floats_in(std::span<const std::byte> state, Index count) {
    std::uint32_t offset = 0;
    if (rest_.size() < sizeof offset) malformed();
    std::memcpy(&offset, rest_.data(), sizeof offset);
    rest_ = rest_.subspan(sizeof offset);
    const Index bytes = count * Index{sizeof(float)};
    floats_bytes_ += bytes;
    if (count < 0 || std::max(offset + bytes, floats_bytes_) > std::ssize(state)) malformed();
    std::vector<float> values(count);
    decode(TensorType::Float32, state.data() + offset, values);
    return values;
  }

 private:
  static constexpr Index longest_list = 1 << 20;

  Index next() {
    Index value = 0;
    for (int shift = 0; shift < 35 && !rest_.empty(); shift += 7) {
      const auto byte = std::to_integer<Index>(rest_.front());
      rest_ = rest_.subspan(1);
      value |= (byte & 0x7F) << shift;
      if ((byte & 0x80) != 0) continue;
      if ((byte & 0x40) != 0) value -= Index{1} << (shift + 7);
      if (std::abs(value) <= largest_state_number) return value;
      break;
    }
    malformed();
  }

  [[noreturn]] void malformed() const {
    fail(Code::BadCheckpoint, "the state '{}' is damaged: its description is malformed", path_);
  }

  std::span<const std::byte> rest_;
  const std::string& path_;
  Index floats_bytes_ = 0;
};

// The one statement of the description's format, for both directions.
template <class Coder, class Description>
void code_description(Coder& coder, Description& description) {
  const auto numbers = [&](auto&... each) { (coder.number(each), ...); };
  numbers(description.entry_subgraph, description.ties_shared_constants, description.optimizer,
          description.calls_per_step);
  coder.length(description.selected);
  for (auto& use : description.selected) numbers(use.subgraph, use.op, use.position, use.tensor);
  coder.length(description.trained);
  for (auto& trained : description.trained) {
    numbers(trained.tensor.subgraph, trained.tensor.tensor, trained.count, trained.scales_follow);
    coder.presence(trained.units);
    if (trained.units) numbers(trained.units->axis, trained.units->first, trained.units->count);
    coder.presence(trained.layout);
    if (!trained.layout) continue;
    numbers(trained.layout->offset);
    for (auto* list : {&trained.layout->shape, &trained.layout->strides}) {
      coder.length(*list);
      for (auto& element : *list) numbers(element);
    }
  }
}

std::vector<std::byte> state_header(const StateDescription& description, std::span<const Index> offsets, Index bytes) {
  const auto append = [](std::vector<std::byte>& to, const auto& value) {
    std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(to));
  };
  DescriptionWriter writer;
  append(writer.bytes,
         StateHeader{.bytes = static_cast<std::uint32_t>(bytes), .model_checksum = description.model_checksum});
  code_description(writer, description);
  for (const Index offset : offsets) append(writer.bytes, static_cast<std::uint32_t>(offset));
  writer.bytes.resize(aligned_size(std::ssize(writer.bytes), state_alignment));
  return std::move(writer.bytes);
}

}  // namespace

Index state_header_bytes(const StateDescription& description) {
  return std::ssize(state_header(description, std::vector<Index>(description.trained.size()), 0));
}

StateLayout lay_out_state(const StateDescription& description, std::span<const Index> offsets, Index end) {
  const Index bytes = aligned_size(end, state_alignment);
  if (bytes > largest_state_number) {
    fail(Code::LimitExceeded,
         "what trains takes {} bytes, and the state of exported C has to stay under 2 GiB; train less", bytes);
  }
  return {bytes, state_header(description, offsets, bytes)};
}

StateSums state_sums(std::span<const std::byte> state) {
  StateSums sums{1, 0};
  for (std::size_t at = state_summed_from; at < state.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t word = 0;
    std::memcpy(&word, state.data() + at, sizeof word);
    sums[0] += word;
    sums[1] = std::rotr(sums[1], 7) + sums[0];
  }
  return sums;
}

bool is_device_state(const Bytes& file) {
  return file.size() >= state_magic.size() && std::memcmp(file.data(), state_magic.data(), state_magic.size()) == 0;
}

SavedState parse_device_state(const Bytes& file, const std::string& path) {
  const auto require_bytes = [&](std::size_t wanted) {
    if (file.size() >= wanted) return;
    fail(Code::BadCheckpoint,
         "the state '{}' is cut short: expected at least {} bytes, found {}; copy all of the header's STATE_BYTES",
         path, wanted, file.size());
  };
  StateHeader header;
  require_bytes(sizeof header);
  std::memcpy(&header, file.data(), sizeof header);
  if (header.version != state_version) {
    fail(Code::BadCheckpoint,
         "the state '{}' has format version {}; this circlet reads version {}. Use the one that exported the C", path,
         header.version, state_version);
  }
  if (header.bytes < sizeof header || header.bytes % state_alignment != 0) {
    fail(Code::BadCheckpoint, "the state '{}' is damaged: it gives its size as {} bytes", path, header.bytes);
  }
  require_bytes(header.bytes);
  const std::span<const std::byte> whole = file.span().first(header.bytes);
  if (header.sums != state_sums(whole)) {
    fail(Code::BadCheckpoint,
         "the state '{}' is damaged: its checksum is wrong. Copy it from the device again, between two calls", path);
  }

  SavedState state{.description = {.model_checksum = header.model_checksum}, .step = header.step};
  DescriptionReader reader(whole.subspan(sizeof header), path);
  code_description(reader, state.description);
  state.values.reserve(state.description.trained.size());
  for (const auto& trained : state.description.trained) state.values.push_back(reader.floats_in(whole, trained.count));
  return state;
}

}  // namespace circlet::c
