// Gives an integer model's float inputs and outputs an integer type.
#pragma once

#include "quantize/convert/to_integers.h"

namespace circlet {

// `type` is that of the activations, or UINT8 for INT8 ones. The ports keep their order, names and signature entries.
// One whose range is not known stays float, with a warning. The summary follows the model.
void quantize_ports(Model& model, IntegerSummary& summary, TensorType type, const Warn& warn);

// After that, makes an 8-bit input for pictures take plain pixels, as apps expect.
void take_plain_pixels(Model& model, IntegerSummary& summary, const Warn& warn);

}  // namespace circlet
