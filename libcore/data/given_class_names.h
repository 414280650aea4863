// The names that a user gives to the data's numbered classes.
#pragma once

#include <string>
#include <vector>

#include "data/files/data_request.h"
#include "data/target.h"
#include "model/port.h"

namespace circlet {

// From the request's list or file; none if it has neither. Throws at a name that is empty, or twice in a list.
std::vector<std::string> given_class_names(const DataRequest& request);

// The data is read as if the model had the given names. If it has them all, in any order, the labels then follow its
// numbers. Otherwise they are its classes' new names.
class GivenClassNames {
 public:
  GivenClassNames(const DataRequest& request, const DataContext& context);

  // To open the data with.
  DataContext context_for(DataContext context) const;
  // For the first output: renumbers its labels, and sets the names. Throws if they do not fit it.
  void apply(const Port& output, Target& target, std::vector<std::string>& class_names) const;

 private:
  std::vector<std::string> given_, known_;
};

}  // namespace circlet
