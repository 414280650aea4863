// Reads and writes circle and tflite files, and the one in a .litertlm file.
#pragma once

#include <string>

#include "base/diagnostic.h"
#include "io/output_file.h"
#include "model/model.h"

namespace circlet {

// A circle, tflite or .litertlm file, told apart by its identifier. The FlatBuffer is verified and buffers point into
// `file`, but indexes and sizes are as the file has them: see check_structure(). Throws Error.
Model parse_model(const Bytes& file);
// Also takes an nnpackage folder with one model. Maps the weights that lie in files beside it.
Model read_model(const std::string& path);

// By the extension; a .litertlm file holds tflite. Throws a usage error for any other.
Format format_of_path(const std::string& path);
bool is_bundle_path(const std::string& path);

// Throws, naming everything at once, if `format` cannot hold the model without a loss.
void require_writable(const Model& model, Format format);
// Likewise for the file that `path` names. Warns if that leaves the rest of a .litertlm file behind.
void require_writable_at(const Model& model, const std::string& path, const Warn& warn);

// Writes without committing. Buffers are streamed, not gathered in memory, and aligned to 16 bytes.
// A file that is named .litertlm gets the model's whole bundle.
void write_model(const Model& model, Format format, OutputFile& file);
void write_model(const Model& model, Format format, const AppendBytes& append);

}  // namespace circlet
