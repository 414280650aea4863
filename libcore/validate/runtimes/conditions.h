// The tests from which the profiles' rules are made. An absent operand passes, unless the test is that it is there.
#pragma once

#include "validate/runtimes/profile.h"

namespace circlet::profiles {

Test always(std::string_view fault);
// Applies `test` only where the operand has one of these types.
Test where(int operand, std::string_view types, Test test);
// Turns a test's "needs ..., found ..." into a report of what goes wrong unannounced.
Rule silently(std::string_view operators, std::string_view consequence, Test test);

Test type_in(int operand, std::string_view types);
Test type_not_in(int operand, std::string_view types);
Test same_type(int operand, int model_operand);
Test rank_between(int operand, int least, int most);
Test present(int operand);
Test constant(int operand);

// Each of these that is an 8-bit or 16-bit integer has exactly one scale.
Test one_scale(std::vector<int> operands);
Test scale_per_channel(int operand, int axis);
Test quantized_as_result(int operand);

// Its scales are plain ones, and not blockwise or of another scheme.
std::string has_plain_scales(const Site& site);

// Of any type.
Test at_most_one_scale(int operand);
// Applies `test` only where the operand has blockwise scales.
Test where_blockwise(int operand, Test test);

// Names as in the schema: "NONE RELU".
Test activation_in(std::string_view activations);
// An absent option passes.
Test options_are_one(std::vector<std::string_view> names);

// ONE's runtimes and TFLite Micro read only the data inside the FlatBuffer.
std::string has_inline_data(const Site& site);

// The values of a constant of dense integers; nothing for any other operand.
std::vector<Index> integers_of(const Site& site, int operand);

}  // namespace circlet::profiles
