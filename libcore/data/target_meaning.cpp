#include "data/target_meaning.h"

#include <algorithm>

#include "data/class_numbers.h"
#include "data/files/odd_data.h"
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

// To a model with a class of that name, -1 is no missing label. Tells whether the model has a class for each label.
bool number_signs(Array& array, const NumberCounts& labels, std::span<const std::string> names) {
  const auto negative = std::ranges::find(names, "-1");
  if (negative == names.end()) return false;
  std::map<Index, Index> classes = classes_by_numeral(names);
  classes.emplace(-1, negative - names.begin());
  if (!std::ranges::all_of(labels, [&](const auto& label) { return classes.contains(label.first); })) return false;
  array = renumbered(array, [&](Index label) { return classes.at(label); });
  return true;
}

bool regresses(const TargetUse& use) { return use.loss == TargetUse::Regression && !use.is_probability; }

bool holds_ignored(const Array& labels, const IgnoredLabels& ignored) {
  if (!ignored.given && labels.type == TensorType::UInt8) return false;
  bool found = false;
  in_pieces<float, 65536>(element_count(labels.shape), [&](Index start, std::span<float> piece) {
    if (found) return;
    labels.read(start, piece);
    found = std::ranges::any_of(piece, [&](float label) { return ignored.contain(label); });
  });
  return found;
}

// Labels of 0 and 1, some of which are ignored. Those of -1 and 1 alone are rather a no and a yes.
bool are_partly_ignored(const Array& array, const IgnoredLabels& ignored, bool is_picture) {
  auto labels = count_whole_numbers(array, 4);
  if (!labels || !drop_ignored(*labels, ignored)) return false;
  if (labels->empty()) return ignored.given || is_picture;
  return labels->rbegin()->first <= 1 && (labels->contains(0) || ignored.given || is_picture);
}

}  // namespace

void number_named_labels(Target& target, const TargetUse& use, std::vector<std::string>& class_names,
                         IgnoredLabels& ignored) {
  const bool is_lone_value = target.kind == TargetKind::Values;
  if (target.column.sample_elements != 1 || (is_lone_value && regresses(use))) return;
  auto labels = count_whole_numbers(target.column.array, target.classes() + 2);
  if (!labels) return;
  if (!ignored.given && labels->contains(-1) && number_signs(target.column.array, *labels, class_names)) return;
  if (drop_ignored(*labels, ignored) && is_lone_value && use.loss != TargetUse::CrossEntropy) return;
  if (labels->empty()) return;
  if (class_names.empty()) {
    if (is_lone_value && use.loss != TargetUse::CrossEntropy) return;
    if (std::ssize(*labels) != target.classes() || !are_far_apart(*labels)) return;
    for (const auto& [label, count] : *labels) class_names.push_back(std::to_string(label));
  }
  const std::map<Index, Index> classes = classes_by_numeral(class_names);
  if (!std::ranges::all_of(*labels, [&](const auto& label) { return classes.contains(label.first); })) return;
  if (std::ranges::all_of(*labels, [&](const auto& label) { return classes.at(label.first) == label.first; })) return;
  target.column.array =
      renumbered(target.column.array, [&](Index label) { return ignored.contain(label) ? -1 : classes.at(label); });
  if (ignored.given) ignored.given = -1;
}

void settle_meaning(Target& target, const Port& output, const TargetUse& use, const IgnoredLabels& ignored) {
  Array& array = target.column.array;
  const bool has_positions = target.column.sample_elements > 1;
  if (target.kind == TargetKind::Labels) {
    if (holds_ignored(array, ignored)) target.column.ignored = ignored;
    const bool may_be_white = has_positions && target.width == 2 && !target.column.ignored;
    const auto labels = may_be_white ? count_whole_numbers(array, 2) : std::nullopt;
    if (labels && are_black_and_white(*labels)) array = as_zeros_and_ones(array);
    return;
  }
  target.holds_probabilities = use.loss == TargetUse::CrossEntropy;
  const bool expects_classes = target.holds_probabilities || use.is_probability;
  const bool may_be_mask = has_positions && !regresses(use) && (expects_classes || output.shape.size() > 2);
  const bool is_picture = has_positions && output.shape.size() > 2 && !is_float(array.type);
  const bool may_be_labels = target.width == 1 && !is_float(array.type) && (is_picture || ignored.given);
  const bool may_ignore =
      regresses(use) ? may_be_labels && is_picture && ignored.given
                     : may_be_labels || (target.holds_probabilities && (!use.is_categorical || target.width <= 1));
  if (may_ignore && are_partly_ignored(array, ignored, is_picture)) {
    target.column.ignored = ignored;
    if (target.width == 1) target.kind = TargetKind::Labels;
    return;
  }
  const auto numbers = count_whole_numbers(array, 2);
  const bool is_mask = may_be_mask && numbers && are_black_and_white(*numbers);
  const bool is_binary = is_mask || (numbers && numbers->begin()->first >= 0 && numbers->rbegin()->first <= 1);
  if (is_mask) array = as_zeros_and_ones(array);
  if (is_binary && target.width == 1 && !is_float(array.type) && !regresses(use)) target.kind = TargetKind::Labels;
  // As codes, 0 and 1 would be all but the same number.
  if (!is_binary && array.type == output.type) target.qparams = output.qparams;
}

void warn_of_ignored_labels(const Target& target, const Warn& warn) {
  const Column& column = target.column;
  auto labels = column.ignored ? count_whole_numbers(column.array, 2) : std::nullopt;
  if (!labels) return;
  drop_ignored(*labels, *column.ignored);
  if (labels->empty()) {
    warn_of_odd_data(warn, "{}: every label is negative or ignored, so the loss is 0", column.array.name);
  } else if (target.classes() == 2 && labels->contains(1) && !column.ignored->given) {
    warn_of_odd_data(warn, "{}: negative labels do not count, which leaves only class 1; number the classes 0 and 1",
                     column.array.name);
  }
}

void warn_unless_labelled(std::span<const Target> targets, const Warn& warn) {
  const auto has_labels = [](const Target& t) { return t.kind == TargetKind::Labels || t.holds_probabilities; };
  if (std::ranges::any_of(targets, has_labels) || std::ranges::count(targets, TargetKind::Values, &Target::kind) == 0)
    return;
  warn_of_odd_data(warn, "@ignore_label has no effect: the targets are values, and all of those count");
}

}  // namespace circlet
