// A model's constants as a NumPy .npz.
#pragma once

#include "base/diagnostic.h"
#include "io/output_file.h"
#include "model/model.h"

namespace circlet {

// An array for each constant, under its tensor's name; docs/export.md gives the rules. Writes without committing, and
// returns the number of arrays. Throws if there are none.
Index write_weights_archive(const Model& model, const OutputFile& file, const Warn& warn);

}  // namespace circlet
