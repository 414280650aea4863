#include "jobs/session/load_model.h"

#include <algorithm>

#include "format/flatbuffer/model_file.h"
#include "model/structure.h"

namespace circlet {

Model load_model(const std::string& path) {
  Model model = read_model(path);
  const std::vector<Diagnostic> faults = check_structure(model);
  const auto fault = std::ranges::find(faults, Severity::Error, &Diagnostic::severity);
  if (fault != faults.end()) throw Error(*fault);
  return model;
}

}  // namespace circlet
