// Finds the fastest plan that meets a request.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memory/planner.h"

namespace circlet {

// What the user has fixed. Under a budget, the threads and the micro-batch are upper bounds.
struct PlanRequest {
  Index runs_per_batch = 1;
  int threads = 1;
  std::optional<int> micro_batch;
  std::optional<Index> budget;
  std::optional<Index> repeated_samples;  // the data's size, if each sample is a run that comes again unchanged
  int processes = 1;
  bool in_order = false;  // one worker takes all runs; plan_program() sets it for a program that carries state
};

// A program and the memory that it runs in.
struct Compiled {
  Program program;
  Layout layout;
  std::optional<Index> budget;
  std::vector<std::string> savings;  // what was given up for the budget
  double estimated_slowdown = 1;
};

// The plan with the least estimated time among those that fit. Throws OverBudget if none does.
Compiled plan_program(Program program, const PlanRequest& request, const PlanTarget& target);

}  // namespace circlet
