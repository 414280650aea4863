#include "held_model.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/mapped_file.h"
#include "model/structure.h"

namespace circlet::c_api {

HeldModel hold_model(Bytes file, std::string name) {
  const Model model = parse_model(file);
  const std::vector<Diagnostic> faults = check_structure(model);
  const auto fault = std::ranges::find(faults, Severity::Error, &Diagnostic::severity);
  if (fault != faults.end()) throw Error(*fault);
  // The working directory may change before those weights are read.
  if (!model.external_buffers.empty()) name = std::filesystem::absolute(name);
  const char* extension = model.format == Format::Circle ? ".circle" : ".tflite";
  return {std::move(name), std::move(file), model.bundle.empty() ? extension : ".litertlm"};
}

HeldModel hold_model_at(const std::string& path) {
  const std::string name = model_file_at(path);
  const Bytes mapped = map_file(name);
  return hold_model(Bytes(std::vector(mapped.span().begin(), mapped.span().end())), name);
}

}  // namespace circlet::c_api
