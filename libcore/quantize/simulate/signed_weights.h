// Converters from before TFLite had INT8 declared the weights of float layers UINT8, with the zero point 0, and stored
// signed bytes in them. Runtimes read those as INT8.
#pragma once

#include <span>
#include <vector>

#include "model/model.h"
#include "select/parameters.h"

namespace circlet {

// Declares each such constant INT8, and lists them. The model has passed check_structure().
std::vector<TensorRef> declare_signed_weights(Model& model);
// Undoes that, for a model that is to be written.
void redeclare_unsigned(Model& model, std::span<const TensorRef> weights);

// For those who only read. The copy shares the model's buffers.
Model with_signed_weights(Model model);

}  // namespace circlet
