#include "data/text/jinja/renderer.h"

#include <algorithm>
#include <utility>

#include "data/text/jinja/builtins.h"
#include "data/text/jinja/operators.h"
#include "data/text/jinja/printing.h"

namespace circlet::jinja {
namespace {

struct Scope {
  explicit Scope(const Scope* around) : outer(around) {}

  const Scope* outer;
  std::map<std::string_view, Value> variables;
};

enum class Flow { Next, Break, Continue };

class Renderer {
 public:
  Renderer(const Namespace& given, const std::tm& now, Budget& budget) : now_(now), budget_(budget) {
    top_.variables.insert(given.begin(), given.end());
  }

  std::string run(const Body& body) try {
    std::string text;
    execute(body, top_, text);
    return text;
  } catch (Fault& fault) {
    fault.line = line_;
    throw;
  }

 private:
  Flow execute(const Body& body, Scope& scope, std::string& out) {
    const Deeper deeper(depth_);
    budget_.step();
    for (const Statement& statement : body) {
      if (const Flow flow = execute(statement, scope, out); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  }

  Flow execute(const Statement& statement, Scope& scope, std::string& out) {
    using Kind = Statement::Kind;
    line_ = statement.line;
    budget_.step();
    switch (statement.kind) {
      case Kind::Output: print(evaluate(statement.expressions[0], scope), out, budget_); break;
      case Kind::If: return execute_if(statement, scope, out);
      case Kind::For: execute_for(statement, scope, out); break;
      case Kind::Set: execute_set(statement, scope); break;
      case Kind::Macro: scope.variables[statement.name] = Function{statement.name, &statement}; break;
      case Kind::Scope: execute_within(statement.bodies[0], scope, out); break;
      case Kind::Break: return Flow::Break;
      case Kind::Continue: return Flow::Continue;
    }
    return Flow::Next;
  }

  void execute_within(const Body& body, const Scope& outer, std::string& out) {
    Scope inner(&outer);
    execute(body, inner, out);
  }

  Flow execute_if(const Statement& statement, Scope& scope, std::string& out) {
    std::size_t branch = 0;
    while (branch < statement.expressions.size() && !evaluate(statement.expressions[branch], scope).is_true()) ++branch;
    return branch < statement.bodies.size() ? execute(statement.bodies[branch], scope, out) : Flow::Next;
  }

  void execute_for(const Statement& statement, const Scope& scope, std::string& out) {
    auto list = iterate(evaluate(statement.expressions[0], scope), budget_);
    if (statement.expressions.size() > 1) {
      Items kept;
      for (const Value& item : list->items) {
        Scope inner(&scope);
        assign(statement.targets, item, inner);
        if (evaluate(statement.expressions[1], inner).is_true()) kept.push_back(item);
      }
      list = iterate(made(std::move(kept)), budget_);
    }
    bool has_finished_a_turn = false;  // Jinja runs `else` also if each turn ended in `break` or `continue`
    for (std::size_t i = 0; i < list->items.size(); ++i) {
      Scope inner(&scope);
      assign(statement.targets, list->items[i], inner);
      inner.variables["loop"] = Loop{list, i};
      const Flow flow = execute(statement.bodies[0], inner, out);
      if (flow == Flow::Break) break;
      has_finished_a_turn |= flow == Flow::Next;
    }
    if (!has_finished_a_turn && statement.bodies.size() > 1) execute_within(statement.bodies[1], scope, out);
  }

  void execute_set(const Statement& statement, Scope& scope) {
    Value value;
    if (statement.bodies.empty()) {
      value = evaluate(statement.expressions[0], scope);
    } else {
      std::string text;
      execute_within(statement.bodies[0], scope, text);
      value = std::move(text);
    }
    if (statement.name.empty()) {
      assign(statement.targets, value, scope);
      return;
    }
    const Value owner = look_up(statement.name, scope);
    if (!owner.as<Namespace*>()) refuse("'{}' is no namespace, so nothing can be set in it", statement.name);
    const bool is_new = (*owner.as<Namespace*>())->insert_or_assign(statement.targets[0], std::move(value)).second;
    if (is_new) budget_.make(2 * item_bytes + statement.targets[0].size());
  }

  void assign(const std::vector<std::string>& targets, const Value& value, Scope& scope) {
    budget_.step(targets.size());
    if (targets.size() == 1) {
      scope.variables[targets[0]] = value;
      return;
    }
    const auto list = iterate(value, budget_);
    if (list->items.size() != targets.size())
      refuse("expected {} values, found {}", targets.size(), list->items.size());
    for (std::size_t i = 0; i < targets.size(); ++i) scope.variables[targets[i]] = list->items[i];
  }

  Value look_up(std::string_view name, const Scope& innermost) {
    for (const Scope* scope = &innermost; scope; scope = scope->outer) {
      if (const auto found = scope->variables.find(name); found != scope->variables.end()) return found->second;
      budget_.step();
    }
    return is_builtin_function(name) ? Value(Function{name}) : Value(Undefined{name});
  }

  Value made(Value value) {
    budget_.make(value.own_bytes());
    return value;
  }

  Value evaluate(const Expression& expression, const Scope& scope) {
    using Kind = Expression::Kind;
    const Deeper deeper(depth_);
    line_ = expression.line;
    budget_.step();
    const auto operand = [&](std::size_t i) { return evaluate(expression.operands[i], scope); };
    switch (expression.kind) {
      case Kind::Constant: return expression.constant;
      case Kind::Variable: return look_up(expression.name, scope);
      case Kind::Attribute: return attribute_of(operand(0), expression.name);
      case Kind::Not: return !operand(0).is_true();
      case Kind::Choice: return operand(operand(1).is_true() ? 0 : 2);
      case Kind::Comparison: return holds(expression, scope);
      case Kind::And:
      case Kind::Or: {
        Value first = operand(0);
        if (first.is_true() == (expression.kind == Kind::Or)) return first;
        return operand(1);
      }
      case Kind::Item:
      case Kind::Binary: {
        const Value left = operand(0), right = operand(1);
        line_ = expression.line;
        if (expression.kind == Kind::Item) return item_of(left, right, budget_);
        return made(apply_operator(expression.name, left, right, budget_));
      }
      default: break;
    }
    Items operands;
    operands.reserve(expression.operands.size());
    for (std::size_t i = 0; i < expression.operands.size(); ++i) operands.push_back(operand(i));
    line_ = expression.line;
    return made(combine(expression, std::move(operands)));
  }

  bool holds(const Expression& comparison, const Scope& scope) {
    Value left = evaluate(comparison.operands[0], scope);
    for (std::size_t i = 0; i < comparison.keywords.size(); ++i) {
      Value right = evaluate(comparison.operands[i + 1], scope);
      if (!apply_operator(comparison.keywords[i], left, right, budget_).is_true()) return false;
      left = std::move(right);
    }
    return true;
  }

  Value combine(const Expression& expression, Items operands) {
    using Kind = Expression::Kind;
    if (expression.kind == Kind::Slice) return slice_of(operands[0], operands[1], operands[2], operands[3], budget_);
    if (expression.kind == Kind::List) return operands;
    if (expression.kind == Kind::Tuple) return {std::move(operands), ListKind::Tuple};
    if (expression.kind == Kind::Dict) {
      Dict dict;
      for (std::size_t i = 0; i < operands.size(); i += 2) {
        if (!operands[i].string()) refuse("{} as a dict's key is not supported", operands[i].type_name());
        budget_.read(operands[i].weight());
        dict.set(*operands[i].string(), operands[i + 1]);
      }
      return dict;
    }
    const Value subject = std::move(operands[0]);
    operands.erase(operands.begin());
    Call call{expression.name, std::move(operands), expression.keywords};
    if (expression.kind == Kind::Filter) return apply_filter(subject, call, budget_);
    if (expression.kind == Kind::Test) return passes_test(subject, call, budget_);
    if (expression.kind == Kind::Method) return call_method(subject, call, budget_);
    subject.require_defined();
    const auto* function = subject.as<Function>();
    if (!function) refuse("cannot call {}", subject.type_name());
    call.name = function->name;
    return function->macro ? call_macro(*function->macro, call) : call_function(call, now_, namespaces_, budget_);
  }

  Value call_macro(const Statement& macro, const Call& call) {
    const std::vector<std::string>& parameters = macro.targets;
    if (call.positional() > parameters.size()) refuse("'{}' takes {} arguments at most", macro.name, parameters.size());
    budget_.step(parameters.size() * (1 + call.keywords.size()));
    Scope inner(&top_);
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const std::string& name = i < call.positional() ? parameters[i] : call.keywords[i - call.positional()];
      if (i >= call.positional() && std::ranges::count(parameters, name) == 0) {
        refuse("'{}' has no parameter '{}'", macro.name, name);
      }
      if (!inner.variables.emplace(name, call.arguments[i]).second) refuse("'{}' gets '{}' twice", macro.name, name);
    }
    const std::size_t first_default = parameters.size() - macro.expressions.size();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (inner.variables.contains(parameters[i])) continue;
      Value value =
          i < first_default ? Undefined{parameters[i]} : evaluate(macro.expressions[i - first_default], inner);
      inner.variables.emplace(parameters[i], std::move(value));
    }
    std::string text;
    execute(macro.bodies[0], inner, text);
    return text;
  }

  const std::tm& now_;
  Budget& budget_;
  Scope top_{nullptr};
  std::deque<Namespace> namespaces_;
  int line_ = 1, depth_ = 0;
};

}  // namespace

std::string render(const Body& body, const Namespace& variables, const std::tm& now, Budget& budget) {
  budget.begin_rendering();
  return Renderer(variables, now, budget).run(body);
}

}  // namespace circlet::jinja
