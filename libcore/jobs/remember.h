// What a model knows of its data, between the data's terms and the metadata's.
#pragma once

#include "compile/entry.h"
#include "data/dataset.h"
#include "graph/model.h"

namespace circlet {

// The metadata speaks of the first input and the first output of subgraph 0, so other entries recall nothing.
Remembered recall(const Model& model, const Entry& entry, const Warn& warn);

// Stores the data's class names and the preprocessing of its images. The entry has the shapes that run.
void remember(Model& model, const Entry& entry, const Dataset& data, const Warn& warn);

// Classes that have no name get their number. No names stay none.
std::vector<std::string> with_every_class(std::vector<std::string> names, Index classes);

}  // namespace circlet
