// A fault in label files. Its code is bad-data, whose usual remedy, a look at the model's ports, would not help.
#pragma once

#include "base/diagnostic.h"

namespace circlet {

class LabelError : public Error {
 public:
  using Error::Error;

  static Message remedy() { return "See docs/data.md for what label files must hold."; }
};

}  // namespace circlet
