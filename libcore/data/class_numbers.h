// Matches the class names in data to a model's classes.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/files/array.h"
#include "data/files/data_request.h"
#include "model/port.h"

namespace circlet {

// Which of an output's classes each name in the data stands for.
struct ClassNumbers {
  std::vector<Index> of_found;
  std::vector<std::string> names;  // of the output's classes
};

// Where each of `wanted` first is among the names, or -1.
std::vector<Index> positions_among(std::span<const std::string> names, std::span<const std::string> wanted);

bool are_numerals(std::span<const std::string> names);

// The known classes, and after them those found that are not among them, by name or by number.
std::vector<std::string> with_added_classes(std::vector<std::string> known, std::span<const std::string> found);

// The classes that these names make: in byte order, or by value if all are numerals. Spellings that Unicode holds
// equal are one class. Numerals that are all below `classes` are the classes' own numbers, and the gaps are filled.
std::vector<std::string> ordered_class_names(std::span<const std::string> found, Index classes);

// The width of an output that takes whatever classes the data has.
inline constexpr Index any_classes = 0;

// By the names that the model stores, or else as ordered_class_names. Throws, naming `source`, at a name that the
// model does not know and at more classes than it has.
ClassNumbers number_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                            const DataContext& context);

// Each label i becomes number_of(i).
Array renumbered(const Array& labels, const std::function<Index(Index)>& number_of);

}  // namespace circlet
