#pragma once

#include "compile/entry.h"
#include "graph/diagnostic.h"

namespace circlet {

struct ExportSettings {
  EntryRequest entry;  // its outputs, if it has any, are where the model is cut
};

// The model to write.
Model export_model(Model model, const ExportSettings& settings, const Warn& warn);

}  // namespace circlet
