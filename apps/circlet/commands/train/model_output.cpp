#include "commands/train/model_output.h"

#include "format/flatbuffer/model_file.h"

namespace circlet::app {

ModelOutput::ModelOutput(const std::string& path, const Model& source) : format_(format_of_path(path)), file_(path) {
  require_writable(source, format_);
}

OutputFile& ModelOutput::stage(const Model& model) {
  write_model(model, format_, file_);
  file_.sync();
  throw_if_interrupted();
  return file_;
}

}  // namespace circlet::app
