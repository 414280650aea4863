// MediaPipe and apps feed an 8-bit input plain pixels, whatever the metadata says. So other preprocessing has to be
// part of the model.
#pragma once

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// Makes plain pixels give what the stored preprocessing of pictures gave, by a new scale for the first input and up to
// three 8-bit operators behind it. Leaves any other model as it is.
void fold_preprocessing(Model& model, const Warn& warn);

// Whether it is a MUL or an ADD that fold_preprocessing() wrote.
bool is_folded_preprocessing(const Subgraph& subgraph, const Operator& op);

}  // namespace circlet
