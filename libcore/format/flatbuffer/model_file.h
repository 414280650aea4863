// Reads and writes circle and tflite files.
#pragma once

#include <string>

#include "io/output_file.h"
#include "model/model.h"

namespace circlet {

// A circle or tflite file, told apart by its identifier. The FlatBuffer is verified and buffers point into `file`,
// but indexes and sizes are as the file has them: see check_structure(). Throws Error.
Model parse_model(const Bytes& file);
// Also takes an nnpackage folder with one model. Maps the weights that lie in files beside it.
Model read_model(const std::string& path);

// By the extension. Throws a usage error for any other.
Format format_of_path(const std::string& path);

// Throws, naming everything at once, if `format` cannot hold the model without a loss.
void require_writable(const Model& model, Format format);

// Writes without committing. Buffers are streamed, not gathered in memory, and aligned to 16 bytes.
void write_model(const Model& model, Format format, OutputFile& file);
void write_model(const Model& model, Format format, const AppendBytes& append);

}  // namespace circlet
