#include "data/text/jinja/expression_parser.h"

#include <algorithm>

#include "base/one_of.h"
#include "base/spelled_number.h"

namespace circlet::jinja {
namespace {

// A chain such as a + b + c grows deep without any recursion of the parser.
void add_operand(Expression& expression, Expression operand) {
  check_depth(expression.depth = std::max(expression.depth, operand.depth + 1));
  expression.operands.push_back(std::move(operand));
}

template <class Number>
Value number_from(const std::string& text) {
  const std::optional<Number> number = spelled_number<Number>(text);
  if (!number) refuse("the number {} is not supported", text);
  return *number;
}

}  // namespace

const Lexeme& ExpressionParser::peek(std::size_t ahead) const {
  return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)];
}

const Lexeme& ExpressionParser::take() {
  const Lexeme& lexeme = peek();
  ++next_;
  return lexeme;
}

bool ExpressionParser::sees(std::string_view word, std::size_t ahead) const {
  const Lexeme& lexeme = peek(ahead);
  return (lexeme.kind == Lexeme::Kind::Name || lexeme.kind == Lexeme::Kind::Symbol) && lexeme.text == word;
}

bool ExpressionParser::accept(std::string_view word) {
  if (!sees(word)) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view word) {
  if (!accept(word)) refuse_next(fmt::format("'{}'", word));
}

const std::string& ExpressionParser::expect(Lexeme::Kind kind, std::string_view what) {
  if (peek().kind != kind) refuse_next(what);
  return take().text;
}

void ExpressionParser::refuse_next(std::string_view expected) const {
  if (peek().kind == Lexeme::Kind::String) refuse("expected {}, found a string", expected);
  refuse("expected {}, found '{}'", expected, peek().text);
}

template <class... Operands>
Expression ExpressionParser::node(Kind kind, std::string_view name, Operands... operands) const {
  Expression made;
  made.kind = kind;
  made.line = peek().line;
  made.name = name;
  (add_operand(made, std::move(operands)), ...);
  return made;
}

Expression ExpressionParser::constant(Value value) const {
  Expression made = node(Kind::Constant, "");
  made.constant = std::move(value);
  return made;
}

Expression ExpressionParser::chain(Kind kind, std::initializer_list<std::string_view> operators, Level operand) {
  Expression left = (this->*operand)();
  while (std::ranges::any_of(operators, [&](std::string_view word) { return sees(word); })) {
    const std::string& name = take().text;
    left = node(kind, name, std::move(left), (this->*operand)());
  }
  return left;
}

Expression ExpressionParser::expressions() {
  Expression first = expression();
  if (!sees(",")) return first;
  Expression tuple = node(Kind::Tuple, "", std::move(first));
  while (accept(",") && !sees(")") && peek().kind != Lexeme::Kind::TagEnd) add_operand(tuple, expression());
  return tuple;
}

Expression ExpressionParser::expression() {
  const Deeper deeper(depth_);
  Expression value = alternatives();
  while (accept("if")) {
    value = node(Kind::Choice, "", std::move(value), alternatives());
    add_operand(value, accept("else") ? expression() : constant({}));
  }
  return value;
}

Expression ExpressionParser::alternatives() { return chain(Kind::Or, {"or"}, &ExpressionParser::conjunction); }
Expression ExpressionParser::conjunction() { return chain(Kind::And, {"and"}, &ExpressionParser::negation); }

Expression ExpressionParser::negation() {
  if (!accept("not")) return comparison();
  const Deeper deeper(depth_);
  return node(Kind::Not, "", negation());
}

Expression ExpressionParser::comparison() {
  const auto sees_operator = [&] {
    return (sees("not") && sees("in", 1)) ||
           (sees(peek().text) && is_one_of(peek().text, {"==", "!=", "<", "<=", ">", ">=", "in"}));
  };
  Expression left = sum();
  if (!sees_operator()) return left;
  Expression made = node(Kind::Comparison, "", std::move(left));
  while (sees_operator()) {
    const std::string_view negation = accept("not") ? "not " : "";
    made.keywords.push_back(fmt::format("{}{}", negation, take().text));
    add_operand(made, sum());
  }
  return made;
}

Expression ExpressionParser::sum() { return chain(Kind::Binary, {"+", "-"}, &ExpressionParser::concatenation); }
Expression ExpressionParser::concatenation() { return chain(Kind::Binary, {"~"}, &ExpressionParser::product); }
Expression ExpressionParser::product() { return chain(Kind::Binary, {"*", "/", "//", "%"}, &ExpressionParser::power); }
Expression ExpressionParser::power() { return chain(Kind::Binary, {"**"}, &ExpressionParser::filtered); }

Expression ExpressionParser::filtered() {
  Expression value = signed_value();
  while (true) {
    if (accept("|")) {
      value = node(Kind::Filter, expect(Lexeme::Kind::Name, "a filter"), std::move(value));
      if (accept("(")) value = with_arguments(std::move(value));
    } else if (accept("is")) {
      value = test(std::move(value));
    } else {
      return value;
    }
  }
}

Expression ExpressionParser::test(Expression subject) {
  const bool is_negated = accept("not");
  Expression made = node(Kind::Test, expect(Lexeme::Kind::Name, "a test"), std::move(subject));
  const Lexeme::Kind next = peek().kind;
  const bool has_bare_argument = next == Lexeme::Kind::String || next == Lexeme::Kind::Number || sees("[") ||
                                 sees("{") ||
                                 (next == Lexeme::Kind::Name && !is_one_of(peek().text, {"else", "or", "and"}));
  if (accept("(")) {
    made = with_arguments(std::move(made));
  } else if (has_bare_argument) {
    add_operand(made, with_suffixes(primary()));
  }
  if (is_negated) return node(Kind::Not, "", std::move(made));
  return made;
}

Expression ExpressionParser::signed_value() {
  if (!sees("-") && !sees("+")) return with_suffixes(primary());
  const Deeper deeper(depth_);
  const std::string& sign = take().text;
  return node(Kind::Binary, sign, constant(Integer{0}), signed_value());
}

Expression ExpressionParser::with_suffixes(Expression subject) {
  while (true) {
    if (accept("[")) {
      subject = subscript(std::move(subject));
    } else if (accept("(")) {
      subject = with_arguments(node(Kind::Call, "", std::move(subject)));
    } else if (!accept(".")) {
      return subject;
    } else if (peek().kind == Lexeme::Kind::Number) {
      subject = node(Kind::Item, "", std::move(subject), primary());
    } else {
      const std::string& name = expect(Lexeme::Kind::Name, "a name");
      const bool is_call = accept("(");
      subject = node(is_call ? Kind::Method : Kind::Attribute, name, std::move(subject));
      if (is_call) subject = with_arguments(std::move(subject));
    }
  }
}

Expression ExpressionParser::subscript(Expression subject) {
  const auto bound = [&] { return sees(":") || sees("]") ? constant(None{}) : expression(); };
  Expression made = node(Kind::Item, "", std::move(subject), sees(":") ? bound() : expression());
  if (accept(":")) {
    made.kind = Kind::Slice;
    add_operand(made, bound());
    add_operand(made, accept(":") ? bound() : constant(None{}));
  }
  expect("]");
  return made;
}

Expression ExpressionParser::with_arguments(Expression call) {
  while (!accept(")")) {
    if (sees("*") || sees("**")) refuse("unpacking arguments with '{}' is not supported", peek().text);
    if (!call.keywords.empty() || (peek().kind == Lexeme::Kind::Name && sees("=", 1))) {
      call.keywords.push_back(expect(Lexeme::Kind::Name, "an argument's name"));
      expect("=");
    }
    add_operand(call, expression());
    if (!sees(")")) expect(",");
  }
  return call;
}

Expression ExpressionParser::collection(Kind kind, std::string_view closer) {
  Expression made = node(kind, "");
  while (!accept(closer)) {
    add_operand(made, expression());
    if (kind == Kind::Dict) {
      expect(":");
      add_operand(made, expression());
    }
    if (!sees(closer)) expect(",");
  }
  return made;
}

Expression ExpressionParser::primary() {
  if (accept("[")) return collection(Kind::List, "]");
  if (accept("{")) return collection(Kind::Dict, "}");
  if (accept("(")) {
    Expression inner = sees(")") ? node(Kind::Tuple, "") : expressions();
    expect(")");
    return inner;
  }
  if (peek().kind == Lexeme::Kind::String) {
    std::string text;
    while (peek().kind == Lexeme::Kind::String) text += take().text;
    return constant(std::move(text));
  }
  if (peek().kind == Lexeme::Kind::Number) {
    const std::string& text = take().text;
    return constant(text.find_first_of(".eE") == std::string::npos ? number_from<Integer>(text)
                                                                   : number_from<double>(text));
  }
  const std::string& name = expect(Lexeme::Kind::Name, "a value");
  if (is_one_of(name, {"true", "True", "false", "False"})) return constant(is_one_of(name, {"true", "True"}));
  if (is_one_of(name, {"none", "None"})) return constant(None{});
  if (is_one_of(name, {"varargs", "kwargs", "caller", "self"})) refuse("'{}' is not supported", name);
  return node(Kind::Variable, name);
}

}  // namespace circlet::jinja
