// Tests of an operator's scales and zero points. An operand that has no single scale passes.
#pragma once

#include "validate/runtimes/profile.h"

namespace circlet::profiles {

// The zero point is the output's, and the scale is within `tolerance` of the output's.
Test qparams_near_result(int operand, double tolerance);
// Likewise for every input, exactly.
Message inputs_have_result_qparams(const Site& site);
// No code of input 0 stands for a value that is more than a step of the output away from what it does there.
std::string codes_mean_the_same(const Site& site);

// The output has the qparams that the specification fixes for this operator.
std::string has_fixed_result_qparams(const Site& site);
// Of every INT16 operand.
std::string has_symmetric_int16(const Site& site);
// Of INT8 weights, however many scales they have.
std::string has_symmetric_weights(const Site& site);

// A layer's bias has the input's scale times the weights', to within 2% of the output's.
std::string bias_scale_fits(const Site& site);

// Input 0's, times any beta: above `least`, and below `most`.
Test input_scale_between(double least, double most);
// The factor from the inputs' scales to the output's.
Test rescales_by_less_than(double most);

}  // namespace circlet::profiles
