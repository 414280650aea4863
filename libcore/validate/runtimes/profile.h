// A runtime's limits as tables. A list of operators or types is their names in the schema, with spaces between.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "validate/runtimes/check_runtime.h"

namespace circlet::profiles {

// An operand is an input's position, or this for the first output.
inline constexpr int result = -1;

// The operator that a rule looks at.
struct Site {
  const Model& model;
  const Subgraph& subgraph;
  const Operator& op;
  bool follows_weights = false;  // an earlier operator trains, and so needs the gradient at this one's input

  // Null for an absent operand.
  const Tensor* find(int operand) const;
};

// Gives nothing if all is well, or else words that follow the runtime's name: "needs ..., found ...".
using Test = std::function<Message(const Site&)>;

struct Kernel {
  std::string_view operators;
  std::string_view types = {};  // of `operand`; empty if they are not checked
  Purpose checked_from = Purpose::Run;
  int operand = 0;
};

struct Rule {
  std::string_view operators;  // empty for all
  Test test;
  Code code = Code::RuntimeLimit;
};

// For what concerns more than one operator. Its messages name their place and the runtime.
using ModelRule = std::vector<Diagnostic> (*)(const Model&, const struct Profile&);

struct Training {
  std::string_view operators;       // those with a backward step; empty if the runtime does not train
  std::string_view layers;          // those whose constant inputs it updates
  bool skips_frozen_start = false;  // operators ahead of the first layer need no backward step
  std::vector<Rule> rules;
  std::vector<ModelRule> model_rules;
};

struct Profile {
  std::string_view name;
  bool lists_kernels = true;  // or else it has every operator that no rule refuses
  std::vector<Kernel> kernels;
  Severity unlisted = Severity::Error;  // a warning where the runtime may have more operators than `kernels`
  std::string_view custom_operators;    // those that come with the runtime
  bool loads_plugins = false;           // so that any custom operator may be there
  std::vector<Rule> load_rules;
  std::vector<Rule> run_rules;
  Training training;
};

bool is_listed(std::string_view list, std::string_view name);
inline Index scale_count(const Tensor& tensor) {
  return tensor.quantization ? std::ssize(tensor.quantization->scale) : 0;
}

Profile litert();
Profile onert();
Profile onert_micro();
Profile tflite_micro();

}  // namespace circlet::profiles
