// The functions of elements, as C expressions. An operand is a name or an array's element, and may be read twice.
#pragma once

#include "backends/c/site.h"
#include "kernels/binary.h"
#include "kernels/unary.h"

namespace circlet::c {

// Takes any expression.
std::string clamp_formula(Site& site, kernels::Clamp clamp, std::string value);

std::string unary_formula(Site& site, const kernels::Unary& unary, const std::string& x);
// `saved` is what kernels::saved_for_gradient() says.
std::string gradient_formula(Site& site, const kernels::Unary& unary, const std::string& dy, const std::string& saved);

// In the node's element type.
std::string binary_formula(Site& site, kernels::Binary function, const std::string& a, const std::string& b);

}  // namespace circlet::c
