#include "jobs/check.h"

#include <algorithm>

#include "compile/check_operators.h"
#include "compile/runnable.h"
#include "format/model_file.h"
#include "graph/structure.h"
#include "jobs/prepare.h"
#include "jobs/train.h"

namespace circlet {
namespace {

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; }

// Goes as far down the pipeline as the purpose needs, so that validate and train cannot disagree.
void check_stages(const Model& model, Purpose purpose, const EntryRequest& entry, std::vector<Diagnostic>& found) {
  const auto passes = [&](const std::vector<Diagnostic>& more) {
    found.insert(found.end(), more.begin(), more.end());
    return std::ranges::none_of(found, is_error);
  };
  if (!passes(check_structure(model))) return;
  passes(check_operators(model).diagnostics);
  if (purpose == Purpose::Load || !passes(find_unsupported(model, choose_entry(model, entry)))) return;
  const Warn keep = [&](const Diagnostic& warning) { found.push_back(warning); };
  if (purpose == Purpose::Run) {
    prepare(model, {entry}, nullptr, keep);
  } else {
    plan_training(model, {.run = {entry}}, std::nullopt, keep);
  }
}

}  // namespace

Model load_model(const std::string& path) {
  Model model = read_model(path);
  const std::vector<Diagnostic> faults = check_structure(model);
  if (const auto fault = std::ranges::find_if(faults, is_error); fault != faults.end()) throw Error(*fault);
  return model;
}

std::vector<Diagnostic> validate(const std::string& path, Purpose purpose, const EntryRequest& entry) {
  std::vector<Diagnostic> found;
  try {
    check_stages(read_model(path), purpose, entry, found);
  } catch (const Error& error) {
    found.push_back(error.diagnostic());
  }
  return found;
}

}  // namespace circlet
