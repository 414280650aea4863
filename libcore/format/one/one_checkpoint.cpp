// Five words: the magic and version, where Adam's two sections and the footer begin, and the number of slots. Then the
// section of weights, which is an offset for each slot and the data; Adam's, if any; and a footer of two words.
// onert has a slot for each constant. onert-micro has one for each tensor, with the offset 0 where it stores nothing.
#include "format/one/one_checkpoint.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/diagnostic.h"
#include "format/flatbuffer/word_tables.h"

namespace circlet {
namespace {

constexpr std::uint16_t one_magic = 429;
constexpr std::size_t one_header_bytes = 20, one_footer_bytes = 8;

class OneCheckpoint {
 public:
  OneCheckpoint(const Bytes& file, const std::string& path, const Model& model)
      : file_(file), path_(path), model_(model), graph_(model.subgraphs[0]) {
    read_offsets();
  }

  std::vector<CheckpointedConstant> constants() const {
    const bool has_gaps = std::ranges::count(offsets_, 0) > 0;
    return has_gaps ? onert_micro_constants() : onert_constants();
  }

 private:
  [[noreturn]] void damaged(const std::string& reason) const {
    fail(Code::BadCheckpoint, "the checkpoint '{}' is cut short or damaged: {}", path_, reason);
  }
  [[noreturn]] void foreign(const std::string& reason) const {
    fail(Code::CheckpointMismatch, "the checkpoint '{}' is of another model: {}", path_, reason);
  }

  void read_offsets() {
    using word_tables::take_word, word_tables::word_bytes;
    const std::size_t size = file_.size();
    if (size < one_header_bytes + one_footer_bytes) {
      damaged(fmt::format("expected at least {} bytes, found {}", one_header_bytes + one_footer_bytes, size));
    }
    word_tables::Rest rest = file_.span();
    if (const std::uint32_t version = take_word(rest) >> 16 & 0xff; version != 1) {
      fail(Code::BadCheckpoint, "the checkpoint '{}' has version {} of ONE's format; expected 1", path_, version);
    }
    const std::size_t first_moments = take_word(rest), second_moments = take_word(rest), footer = take_word(rest);
    const std::size_t slots = take_word(rest), data_start = one_header_bytes + slots * word_bytes;
    if (footer + one_footer_bytes != size) {
      // A .wof file has the same magic, and then the number of tensors.
      if (first_moments == graph_.tensors.size()) {
        fail(Code::BadCheckpoint, "'{}' is onert-micro's weights-only file; expected a checkpoint", path_);
      }
      damaged(fmt::format("its header gives it {} bytes, found {}", footer + one_footer_bytes, size));
    }
    const std::size_t data_end = first_moments != 0 ? first_moments : footer;
    const bool has_moments = second_moments != 0;
    const bool is_in_order = has_moments ? data_end < second_moments && second_moments < footer : data_end == footer;
    if (data_start > data_end || !is_in_order) damaged("the sections that its header lists do not fit in it");

    starts_ = {data_end};
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const std::size_t offset = offsets_.emplace_back(take_word(rest));
      if (offset == 0) continue;
      if (offset < data_start || offset >= data_end || !starts_.insert(offset).second) {
        damaged(fmt::format("slot {} begins at byte {}; expected a place of its own from {} to {}", slot, offset,
                            data_start, data_end - 1));
      }
    }
    if (starts_.size() == 1) damaged("it holds no weights");
  }

  // A slot's data ends where the next begins.
  Bytes data_in(std::size_t slot) const {
    return file_.slice(offsets_[slot], *starts_.upper_bound(offsets_[slot]) - offsets_[slot]);
  }

  void require_size(int tensor, const Bytes& found) const {
    const Tensor& constant = graph_.tensors[tensor];
    const std::size_t bytes = model_.data_of(constant).size();
    if (found.size() == bytes) return;
    foreign(fmt::format("expected {} bytes for {} {}, found {}", bytes, tensor_label(model_, 0, tensor),
                        to_string(constant.shape), found.size()));
  }

  // Nothing trains these, so they tell models apart. onert may put its batch size at the front of a RESHAPE's target.
  void require_unchanged(const OperatorConstant& use, const Bytes& found) const {
    const Tensor& constant = graph_.tensors[use.tensor];
    const bool is_target = model_.type_of(graph_.operators[use.op]) == "RESHAPE";
    const std::size_t skipped =
        is_target ? std::min<std::size_t>(found.size(), bits_per_element(constant.type) / 8) : 0;
    if (std::ranges::equal(found.span().subspan(skipped), model_.data_of(constant).span().subspan(skipped))) return;
    foreign(
        fmt::format("it has other values for {}, which training does not change", tensor_label(model_, 0, use.tensor)));
  }

  std::vector<CheckpointedConstant> onert_constants() const {
    const std::vector<OperatorConstant> slots = onert_slots(model_);
    if (slots.size() != offsets_.size()) {
      foreign(fmt::format("expected {} constants, found {}", slots.size(), offsets_.size()));
    }
    if (!std::ranges::is_sorted(offsets_)) damaged("its slots are out of order");
    std::vector<CheckpointedConstant> constants;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const OperatorConstant& use = slots[slot];
      require_size(use.tensor, data_in(slot));
      if (graph_.tensors[use.tensor].type == TensorType::Float32) {
        constants.push_back({use, data_in(slot)});
      } else {
        require_unchanged(use, data_in(slot));
      }
    }
    return constants;
  }

  // The operators that read each constant which onert-micro can train.
  std::map<int, std::vector<int>> onert_micro_weights() const {
    std::map<int, std::vector<int>> readers;
    for (int op = 0; op < std::ssize(graph_.operators); ++op) {
      const std::string& type = model_.type_of(graph_.operators[op]);
      if (type != "FULLY_CONNECTED" && type != "CONV_2D" && type != "GRU") continue;
      for (const int input : graph_.operators[op].inputs) {
        if (input < 0 || graph_.tensors[input].type != TensorType::Float32) continue;
        if (!model_.data_of(graph_.tensors[input]).empty()) readers[input].push_back(op);
      }
    }
    return readers;
  }

  std::vector<CheckpointedConstant> onert_micro_constants() const {
    if (offsets_.size() != graph_.tensors.size()) {
      foreign(fmt::format("expected {} tensors, found {}", graph_.tensors.size(), offsets_.size()));
    }
    const std::map<int, std::vector<int>> readers = onert_micro_weights();
    // A shared constant takes room for each reader, but has one offset.
    const bool has_spare_room = std::ranges::any_of(readers, [](const auto& entry) { return entry.second.size() > 1; });
    std::vector<CheckpointedConstant> constants;
    int first_stored = static_cast<int>(graph_.operators.size());
    for (int tensor = 0; tensor < std::ssize(offsets_); ++tensor) {
      if (offsets_[tensor] == 0) continue;
      if (!readers.contains(tensor)) {
        foreign(fmt::format("it has values for {}, which is no layer's weight", tensor_label(model_, 0, tensor)));
      }
      Bytes values = data_in(tensor);
      if (has_spare_room)
        values = values.slice(0, std::min(values.size(), model_.data_of(graph_.tensors[tensor]).size()));
      require_size(tensor, values);
      for (const int op : readers.at(tensor)) constants.push_back({{op, tensor}, values});
      first_stored = std::min(first_stored, readers.at(tensor).back());
    }
    // It stores all the layers from one on.
    for (const auto& [tensor, operators] : readers) {
      if (offsets_[tensor] != 0 || operators.back() < first_stored) continue;
      foreign(fmt::format("expected values for {}, found none", tensor_label(model_, 0, tensor)));
    }
    return constants;
  }

  const Bytes& file_;
  const std::string& path_;
  const Model& model_;
  const Subgraph& graph_;
  std::vector<std::size_t> offsets_;  // by slot
  std::set<std::size_t> starts_;      // those of data, and its end
};

}  // namespace

bool is_one_checkpoint(const Bytes& file) {
  return file.size() >= sizeof one_magic && std::memcmp(file.data(), &one_magic, sizeof one_magic) == 0;
}

std::vector<CheckpointedConstant> parse_one_checkpoint(const Bytes& file, const std::string& path, const Model& model) {
  return OneCheckpoint(file, path, model).constants();
}

}  // namespace circlet
