// Budgets that are not met, where the usual ways to save memory do not apply.
#pragma once

#include "memory/over_budget.h"

namespace circlet {

struct LanguageModelOverBudget : OverBudget {
  explicit LanguageModelOverBudget(const OverBudget& refusal) : OverBudget(refusal) {}
};

// It has no least budget, since the student is yet to be planned.
struct TeacherOverBudget : Error {
  explicit TeacherOverBudget(Message text) : Error(Code::OverBudget, std::move(text)) {}
};

}  // namespace circlet
