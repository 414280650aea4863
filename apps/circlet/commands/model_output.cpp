#include "commands/model_output.h"

#include "format/model_file.h"

namespace circlet::app {

ModelOutput::ModelOutput(const std::string& path, const Model& source) : format_(format_of_path(path)), file_(path) {
  require_writable(source, format_);
}

void ModelOutput::write(const Model& model) {
  write_model(model, format_, file_);
  throw_if_interrupted();
  file_.commit();
}

}  // namespace circlet::app
