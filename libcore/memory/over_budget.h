// The error for a budget that cannot be met.
#pragma once

#include "base/diagnostic.h"
#include "base/shape.h"

namespace circlet {

// No plan fits. The message says what takes the room.
class OverBudget : public Error {
 public:
  OverBudget(Message text, Index least) : Error(Code::OverBudget, std::move(text)), least_bytes(least) {}

  Index least_bytes;  // a budget that does fit
};

struct Layout;
OverBudget over_budget(const Layout& smallest, Index budget);

}  // namespace circlet
