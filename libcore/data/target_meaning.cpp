#include "data/target_meaning.h"

#include "data/class_numbers.h"
#include "data/files/words.h"
#include "data/whole_numbers.h"
#include "io/spool.h"

namespace circlet {
namespace {

Array as_zeros_and_ones(const Array& mask) {
  Spool spool("the masks of " + mask.name);
  in_pieces<std::uint8_t, 4096>(element_count(mask.shape), [&](Index start, std::span<std::uint8_t> labels) {
    std::array<float, 4096> values;
    mask.read(start, std::span(values).first(labels.size()));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = values[i] != 0 ? 1 : 0;
    spool.append(std::as_bytes(labels));
  });
  return {.name = mask.name, .type = TensorType::UInt8, .shape = mask.shape, .bytes = spool.finish()};
}

// Of the names that are numerals. The first of two equal ones wins.
std::map<Index, Index> classes_by_numeral(std::span<const std::string> names) {
  std::map<Index, Index> classes;
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (const auto value = as_numeral(names[i])) classes.emplace(*value, i);
  }
  return classes;
}

bool regresses(const TargetUse& use) { return use.loss == TargetUse::Regression && !use.is_probability; }

}  // namespace

void number_named_labels(Target& target, const TargetUse& use, std::vector<std::string>& class_names) {
  const bool is_lone_value = target.kind == TargetKind::Values;
  if (target.column.sample_elements != 1 || (is_lone_value && regresses(use))) return;
  const auto labels = count_whole_numbers(target.column.array, target.classes());
  if (!labels || labels->begin()->first < 0) return;
  if (class_names.empty()) {
    if (is_lone_value && use.loss != TargetUse::CrossEntropy) return;
    if (std::ssize(*labels) != target.classes() || !are_far_apart(*labels)) return;
    for (const auto& [label, count] : *labels) class_names.push_back(std::to_string(label));
  }
  const std::map<Index, Index> classes = classes_by_numeral(class_names);
  if (!std::ranges::all_of(*labels, [&](const auto& label) { return classes.contains(label.first); })) return;
  if (std::ranges::all_of(*labels, [&](const auto& label) { return classes.at(label.first) == label.first; })) return;
  target.column.array = renumbered(target.column.array, [&](Index label) { return classes.at(label); });
}

void settle_meaning(Target& target, const Port& output, const TargetUse& use) {
  Array& array = target.column.array;
  const bool has_positions = target.column.sample_elements > 1;
  if (target.kind == TargetKind::Labels) {
    const auto labels = has_positions && target.width == 2 ? count_whole_numbers(array, 2) : std::nullopt;
    if (labels && are_black_and_white(*labels)) array = as_zeros_and_ones(array);
    return;
  }
  target.holds_probabilities = use.loss == TargetUse::CrossEntropy;
  const bool expects_classes = target.holds_probabilities || use.is_probability;
  const bool may_be_mask = has_positions && !regresses(use) && (expects_classes || output.shape.size() > 2);
  const auto numbers = count_whole_numbers(array, 2);
  const bool is_mask = may_be_mask && numbers && are_black_and_white(*numbers);
  const bool is_binary = is_mask || (numbers && numbers->begin()->first >= 0 && numbers->rbegin()->first <= 1);
  if (is_mask) array = as_zeros_and_ones(array);
  if (is_binary && target.width == 1 && !is_float(array.type) && !regresses(use)) target.kind = TargetKind::Labels;
  // As codes, 0 and 1 would be all but the same number.
  if (!is_binary && array.type == output.type) target.qparams = output.qparams;
}

}  // namespace circlet
