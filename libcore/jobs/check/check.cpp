#include "jobs/check/check.h"

#include <algorithm>

#include "compile/check_operators.h"
#include "compile/runnable.h"
#include "data/input_shapes.h"
#include "format/flatbuffer/model_file.h"
#include "jobs/session/prepare.h"
#include "jobs/train/train.h"
#include "model/structure.h"
#include "validate/findings.h"

namespace circlet {
namespace {

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; }

// Goes as far down the pipeline as the purpose needs, so that validate and train cannot disagree.
void check_stages(const Model& model, Purpose purpose, const EntryRequest& entry, std::optional<Runtime> runtime,
                  std::vector<Diagnostic>& found) {
  const auto passes = [&](const std::vector<Diagnostic>& more) {
    found.insert(found.end(), more.begin(), more.end());
    return std::ranges::none_of(more, is_error);
  };
  const std::vector<Diagnostic> structure_faults = check_structure(model);
  const bool is_sound = passes(structure_faults);
  const bool operators_pass = passes(check_sound_operators(model, structure_faults).diagnostics);
  // These are not in the pipeline's way, so their faults hide none of the later ones.
  for (const auto check : {check_operator_codes, check_tensor_types, check_signatures, check_metadata})
    passes(check(model));
  if (!is_sound) return;
  for (const auto find : {find_non_finite_weights, find_unused_parts, find_unaligned_data, find_unread_weight_files})
    passes(find(model));
  if (runtime) {
    passes(check_runtime(model, *runtime, purpose, found));
    settle_custom_warnings(model, *runtime, found);
  }
  if (runtime || purpose == Purpose::Load) return;
  if (!passes(find_unsupported(model, choose_entry(model, entry))) || !operators_pass) return;
  const Warn keep = [&](const Diagnostic& warning) { found.push_back(warning); };
  try {
    if (purpose == Purpose::Run) {
      prepare(model, {entry}, nullptr, keep);
    } else {
      plan_training(model, {.run = {entry}}, std::nullopt, keep);
    }
  } catch (const Error& error) {
    // An open size stands at what the file declares, commonly 1. Data would give it another.
    const bool has_open_size = std::ranges::any_of(choose_entry(model, entry).inputs, has_unknown_inner_axis);
    if (error.code() != Code::ShapeMismatch || !has_open_size) throw;
    keep({error.code(),
          compose("the inputs have open sizes, so the check needs @input_shape to go past {}", error.message()),
          error.diagnostic().place, Severity::Warning});
  }
}

}  // namespace

std::vector<Diagnostic> validate(const std::string& path, Purpose purpose, const EntryRequest& entry,
                                 std::optional<Runtime> runtime) try {
  return validate(read_model(path), purpose, entry, runtime);
} catch (const Error& error) {
  return {error.diagnostic()};
}

std::vector<Diagnostic> validate(const Model& model, Purpose purpose, const EntryRequest& entry,
                                 std::optional<Runtime> runtime) {
  std::vector<Diagnostic> found;
  try {
    check_stages(model, purpose, entry, runtime, found);
  } catch (const Error& error) {
    found.push_back(error.diagnostic());
  }
  return cap_floods(std::move(found));
}

}  // namespace circlet
