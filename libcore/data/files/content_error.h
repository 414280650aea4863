// A fault that its code's usual remedy would not help with. That of bad-data, a look at the model's ports, is no use
// for label files or text, for example.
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
