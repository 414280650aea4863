// A parsed template.
#pragma once

#include "data/text/jinja/value.h"

namespace circlet::jinja {

struct Expression {
  enum class Kind {
    Constant,
    Variable,
    Attribute,  // operand.name
    Item,       // operand[operand]
    Slice,      // operand[start:stop:step]
    List,
    Tuple,
    Dict,  // keys and values in turn
    Not,
    And,
    Or,
    Choice,      // the value, the condition, and the other value
    Comparison,  // a < b <= c, with the operators as `keywords`
    Binary,      // `name` is the operator
    Call,        // this and those below: the function or subject, and then the arguments
    Method,
    Filter,
    Test,
  };
  Kind kind = Kind::Constant;
  int line = 0;
  int depth = 1;
  std::string name;
  Value constant;
  std::vector<Expression> operands;
  std::vector<std::string> keywords;  // of the last operands
};

using Body = std::vector<Statement>;

struct Statement {
  enum class Kind {
    Output,  // of its expression
    If,      // a body for each condition, and any `else`
    For,     // the items and a condition; the body and its `else`
    Set,     // to its expression, or to the text of its body; in the namespace `name` if there is one
    Macro,   // `targets` are its parameters, the last of which have the expressions as defaults
    Scope,   // a body with variables of its own
    Break,
    Continue,
  };
  Kind kind = Kind::Output;
  int line = 0;
  std::string name;
  std::vector<std::string> targets;
  std::vector<Expression> expressions;
  std::vector<Body> bodies;
};

// Throws Fault.
Body parse(std::string_view source);

}  // namespace circlet::jinja
