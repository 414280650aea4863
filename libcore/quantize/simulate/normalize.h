// Makes a quantized model declare what runtimes take its bytes for. Files depart from that in two ways:
// - Converters from before TFLite had INT8 declared the weights of float layers UINT8, with the zero point 0, and
//   stored signed bytes in them. Runtimes read those as INT8.
// - A bias may have no scales, or wrong ones. Runtimes do not look, and use its input's times its weights'.
#pragma once

#include "model/model.h"

namespace circlet {

// Mends both. The model has passed check_structure().
void normalize_quantization(Model& model);
// Whether there is nothing to mend, as in every float model.
bool is_normalized(const Model& model);

// Mends only the first.
void declare_signed_weights(Model& model);
// Undoes that, for a model that is to be written.
void redeclare_unsigned(Model& model);
// For those who only read. The copy shares the model's buffers.
Model with_signed_weights(Model model);

}  // namespace circlet
