// The checks that only `validate` makes: none of their faults keeps circlet from running a model.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// These take any model, and pass over the indexes that check_structure() reports.
std::vector<Diagnostic> check_signatures(const Model& model);
std::vector<Diagnostic> check_operator_codes(const Model& model);
std::vector<Diagnostic> check_tensor_types(const Model& model);
std::vector<Diagnostic> check_metadata(const Model& model);

// These give warnings, on a model that has passed check_structure().
std::vector<Diagnostic> find_non_finite_weights(const Model& model);
std::vector<Diagnostic> find_unused_parts(const Model& model);
std::vector<Diagnostic> find_unaligned_data(const Model& model);
std::vector<Diagnostic> find_unread_weight_files(const Model& model);

// The same for findings that differ only in their numbers and in the names of their tensors.
std::string kind_of_finding(const Diagnostic& finding);

inline constexpr int listed_per_code = 100;

// Keeps the first `listed_per_code` errors and warnings of each code, and then as many of new kinds, and says how many
// others there were.
std::vector<Diagnostic> cap_floods(std::vector<Diagnostic> found);

}  // namespace circlet
