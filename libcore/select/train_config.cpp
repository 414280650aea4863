#include "select/train_config.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "io/mapped_file.h"

namespace circlet {
namespace {

// Followed by `count` operator indexes, and then by their ranks, a byte each.
struct Header {
  std::uint16_t magic = 29;
  std::uint8_t version = 1;
  std::uint8_t reserved = 0;
  std::uint32_t count = 0;
};
using OperatorIndex = std::uint16_t;

// In the order of their numbers in the file.
constexpr std::array stored_ranks{TrainRank::All, TrainRank::Bias, TrainRank::Upper, TrainRank::Lower};

template <class T>
T load(const Bytes& file, std::size_t offset) {
  T value;
  std::memcpy(&value, file.data() + offset, sizeof value);
  return value;
}

template <class T>
void append(std::vector<std::byte>& bytes, const T& value) {
  for (const std::byte byte : std::as_bytes(std::span(&value, 1))) bytes.push_back(byte);
}

std::size_t checked_count(const std::string& path, const Bytes& file) {
  if (file.size() < sizeof(Header)) {
    fail(Code::BadTrainConfig, "'{}' has {} bytes; a training config has at least {}", path, file.size(),
         sizeof(Header));
  }
  const auto header = load<Header>(file, 0);
  if (header.magic != Header{}.magic) {
    fail(Code::BadTrainConfig, "'{}' is not a training config: its magic number is {}; expected {}", path, header.magic,
         Header{}.magic);
  }
  if (header.version != Header{}.version) {
    fail(Code::BadTrainConfig, "'{}' has version {}; expected {}", path, header.version, Header{}.version);
  }
  const std::size_t size = sizeof(Header) + header.count * (sizeof(OperatorIndex) + 1);
  if (file.size() != size) {
    fail(Code::BadTrainConfig, "'{}' has {} bytes; expected {} for its {} entries", path, file.size(), size,
         header.count);
  }
  return header.count;
}

// Uses are in the order of their operators.
std::span<const ConstantUse> uses_of(std::span<const ConstantUse> uses, int op) {
  const auto range = std::ranges::equal_range(uses, op, {}, &ConstantUse::entry_op);
  return {range.begin(), range.end()};
}

std::string selector_of(int op, TrainRank train_rank) { return fmt::format("{}={}", op, to_string(train_rank)); }

// The only rank that can train these of an operator's uses.
TrainRank likely_rank(std::span<const ConstantUse> all, std::span<const ConstantUse> trained) {
  for (const ConstantUse& use : trained) {
    if (use.trained_units) return use.trained_units->first == 0 ? TrainRank::Upper : TrainRank::Lower;
  }
  const bool is_whole = std::ssize(trained) == std::ranges::count_if(all, &ConstantUse::is_parameter);
  return !is_whole && std::ranges::all_of(trained, &ConstantUse::is_bias) ? TrainRank::Bias : TrainRank::All;
}

bool trains_alike(const ConstantUse& a, const ConstantUse& b) {
  const auto key = [](const ConstantUse& use) {
    return std::array<Index, 4>{use.subgraph, use.op, use.position, use.trained_units ? use.trained_units->first : -1};
  };
  return key(a) == key(b);
}

}  // namespace

TrainConfig read_train_config(const std::string& path, const Model& model) {
  const Bytes file = map_file(path);
  const std::size_t count = checked_count(path, file);
  const std::size_t operators = model.subgraphs[0].operators.size();
  TrainConfig config;
  for (std::size_t entry = 0; entry < count; ++entry) {
    const auto op = load<OperatorIndex>(file, sizeof(Header) + entry * sizeof(OperatorIndex));
    const auto train_rank = load<std::uint8_t>(file, sizeof(Header) + count * sizeof(OperatorIndex) + entry);
    if (op >= operators) {
      fail(Code::BadTrainConfig, "'{}': entry {} is for operator {}, but the model has {} operators", path, entry, op,
           operators);
    }
    if (train_rank >= stored_ranks.size()) {
      fail(Code::BadTrainConfig, "'{}': entry {} has the rank {}; expected 0 to {}", path, entry, train_rank,
           stored_ranks.size() - 1);
    }
    config[op] = stored_ranks[train_rank];
  }
  return config;
}

Bytes encode_train_config(const TrainConfig& config) {
  std::vector<std::byte> bytes;
  append(bytes, Header{.count = static_cast<std::uint32_t>(config.size())});
  for (const auto& [op, train_rank] : config) append(bytes, static_cast<OperatorIndex>(op));
  for (const auto& [op, train_rank] : config) {
    append(bytes, static_cast<std::uint8_t>(std::ranges::find(stored_ranks, train_rank) - stored_ranks.begin()));
  }
  return Bytes(std::move(bytes));
}

std::vector<std::string> selectors_of(const TrainConfig& config, std::span<const ConstantUse> uses) {
  std::vector<std::string> selectors;
  for (const auto& [op, train_rank] : config) {
    const std::span<const ConstantUse> own = uses_of(uses, op);
    if (std::ranges::none_of(own, &ConstantUse::is_parameter)) continue;
    const bool has_halves = std::ranges::any_of(own, [](const ConstantUse& use) { return use.units_axis >= 0; });
    selectors.push_back(selector_of(op, has_halves || train_rank == TrainRank::Bias ? train_rank : TrainRank::All));
  }
  if (selectors.empty() && !config.empty()) {
    fail(Code::BadTrainConfig, "the training config lists no operator that has parameters");
  }
  return selectors;
}

TrainConfig train_config_of(const Model& model, int entry_subgraph, std::span<const ConstantUse> trained) {
  if (entry_subgraph != 0) {
    fail(Code::BadTrainConfig, "a training config is for subgraph 0, but subgraph {} trains", entry_subgraph);
  }
  const std::vector<ConstantUse> uses = find_constant_uses(model, 0);
  TrainConfig config;
  for (const ConstantUse& use : trained) {
    const int op = use.entry_op;
    if (config.contains(op)) continue;
    if (op > std::numeric_limits<OperatorIndex>::max()) {
      fail(Code::BadTrainConfig, "a training config cannot list operator {}: its indexes have 16 bits", op);
    }
    const std::span<const ConstantUse> all = uses_of(uses, op), chosen = uses_of(trained, op);
    const TrainRank train_rank = config[op] = likely_rank(all, chosen);
    if (!std::ranges::all_of(chosen, &ConstantUse::is_parameter) ||
        !std::ranges::equal(chosen, select_uses(model, 0, all, {.train = {selector_of(op, train_rank)}}),
                            trains_alike)) {
      fail(Code::BadTrainConfig,
           "a training config cannot say what trains in {}: select it by index, at the rank all, bias, upper or lower",
           operator_label(model, 0, op));
    }
  }
  return config;
}

}  // namespace circlet
