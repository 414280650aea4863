// A fault in label files or in text. Its code is bad-data, whose usual remedy, a look at the model's ports, would not
// help.
#pragma once

#include <utility>

#include "base/diagnostic.h"

namespace circlet {

class ContentError : public Error {
 public:
  ContentError(const Error& error, Message remedy) : Error(error), remedy_(std::move(remedy)) {}

  const Message& remedy() const { return remedy_; }

 private:
  Message remedy_;
};

}  // namespace circlet
