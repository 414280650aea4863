// Reads lexemes in turn, and parses the expressions among them with Jinja's precedence.
#pragma once

#include <initializer_list>

#include "data/text/jinja/lexer.h"
#include "data/text/jinja/syntax.h"

namespace circlet::jinja {

class ExpressionParser {
 public:
  explicit ExpressionParser(std::vector<Lexeme> lexemes) : lexemes_(std::move(lexemes)) {}

  const Lexeme& peek(std::size_t ahead = 0) const;
  const Lexeme& take();
  // Whether a lexeme is this name or symbol.
  bool sees(std::string_view word, std::size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  const std::string& expect(Lexeme::Kind kind, std::string_view what);

  Expression expression();
  // With commas between them, several are a tuple.
  Expression expressions();
  // Leaves an `if` that follows, as a `for` needs.
  Expression alternatives();

 private:
  using Kind = Expression::Kind;
  using Level = Expression (ExpressionParser::*)();

  [[noreturn]] void refuse_next(std::string_view expected) const;
  template <class... Operands>
  Expression node(Kind kind, std::string_view name, Operands... operands) const;
  Expression chain(Kind kind, std::initializer_list<std::string_view> operators, Level operand);

  Expression conjunction();
  Expression negation();
  Expression comparison();
  Expression sum();
  Expression concatenation();
  Expression product();
  Expression power();
  Expression filtered();
  Expression test(Expression subject);
  Expression signed_value();
  Expression with_suffixes(Expression subject);
  Expression subscript(Expression subject);
  Expression with_arguments(Expression call);
  Expression primary();
  Expression collection(Kind kind, std::string_view closer);
  Expression constant(Value value) const;

  std::vector<Lexeme> lexemes_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace circlet::jinja
