// Jinja's tests: what follows `is`.
#include "data/text/jinja/builtins.h"
#include "data/text/jinja/operators.h"

namespace circlet::jinja {
namespace {

std::optional<bool> passes_type_test(const Value& subject, std::string_view name) {
  const auto* undefined = subject.as<Undefined>();
  const bool has_items = undefined || subject.string() || subject.dict();
  if (name == "defined") return !undefined;
  if (name == "undefined") return undefined != nullptr;
  if (name == "none") return subject.is_none();
  if (name == "string") return subject.string() != nullptr;
  if (name == "mapping") return subject.dict() != nullptr;
  if (name == "iterable") return has_items || subject.list();
  if (name == "sequence") return has_items || (subject.list() && subject.list()->kind != ListKind::Generator);
  if (name == "boolean") return subject.as<bool>() != nullptr;
  if (name == "true" || name == "false") return subject.as<bool>() && subject.is_true() == (name == "true");
  if (name == "number") return subject.number().has_value();
  if (name == "integer") return subject.as<Integer>() != nullptr;
  if (name == "float") return subject.as<double>() != nullptr;
  if (name == "callable") return undefined || subject.as<Function>();
  if (name == "odd" || name == "even") return (subject.require_integer() % 2 == 0) == (name == "even");
  return std::nullopt;
}

constexpr std::pair<std::string_view, std::string_view> operators_of_tests[] = {
    {"eq", "=="}, {"equalto", "=="}, {"ne", "!="},         {"lt", "<"},  {"lessthan", "<"},
    {"le", "<="}, {"gt", ">"},       {"greaterthan", ">"}, {"ge", ">="}, {"in", "in"}};

}  // namespace

bool passes_test(const Value& subject, const Call& call, Budget& budget) {
  if (const auto passes = passes_type_test(subject, call.name)) {
    call.bind({});
    return *passes;
  }
  const auto other = [&]() -> const Value& { return *call.bind({"other"}, 1)[0]; };
  for (const auto& [name, symbol] : operators_of_tests) {
    if (call.name == name || call.name == symbol) return apply_operator(symbol, subject, other(), budget).is_true();
  }
  if (call.name == "divisibleby") return !apply_operator("%", subject, other(), budget).is_true();
  if (call.name == "sameas" && (other().as<bool>() || other().as<None>())) {
    return subject.type_name() == other().type_name() && are_equal(subject, other(), budget);
  }
  refuse("the test '{}' is not supported", call.name);
}

}  // namespace circlet::jinja
