// Parses a template's tags into statements.
#include <utility>

#include "base/one_of.h"
#include "data/text/jinja/expression_parser.h"

namespace circlet::jinja {
namespace {

class StatementParser {
 public:
  explicit StatementParser(std::string_view source) : in_(lex(source)) {}

  Body run() try { return body_until({}); } catch (Fault& fault) {
    fault.line = in_.peek().line;
    throw;
  }

 private:
  using Kind = Statement::Kind;
  using Closers = std::initializer_list<std::string_view>;

  void end_tag() { in_.expect(Lexeme::Kind::TagEnd, "the tag's end"); }
  const std::string& name() { return in_.expect(Lexeme::Kind::Name, "a name"); }

  // Stops ahead of a closer's name, or at the template's end if there are none.
  Body body_until(Closers closers) {
    const Deeper deeper(depth_);
    Body body;
    while (in_.peek().kind != Lexeme::Kind::End) {
      const Lexeme& first = in_.take();
      const bool is_block = first.kind == Lexeme::Kind::BlockStart;
      if (is_block && in_.sees(in_.peek().text) && is_one_of(in_.peek().text, closers)) return body;
      Statement& statement = body.emplace_back();
      statement.line = first.line;
      if (first.kind == Lexeme::Kind::Text) {
        Expression& text = statement.expressions.emplace_back();
        text.line = first.line;
        text.constant = first.text;
        continue;
      }
      if (is_block) {
        read_block(statement);
      } else {
        statement.expressions.push_back(in_.expressions());
      }
      end_tag();
    }
    if (closers.size() > 0) refuse("'{}' is missing", *closers.begin());
    return body;
  }

  // Ends the open tag, and adds what follows it. Gives the name of the tag that closes that, and leaves it open.
  const std::string& add_body(Statement& statement, Closers closers) {
    end_tag();
    statement.bodies.push_back(body_until(closers));
    return name();
  }

  const std::string& add_scope(Statement& statement, Closers closers, bool is_loop = false) {
    const Deeper inner(scopes_);
    const bool was_in_loop = std::exchange(is_in_loop_, is_loop);
    const std::string& closer = add_body(statement, closers);
    is_in_loop_ = was_in_loop;
    return closer;
  }

  void read_block(Statement& statement) {
    const std::string& tag = name();
    if (tag == "if") {
      read_if(statement);
    } else if (tag == "for") {
      read_for(statement);
    } else if (tag == "set") {
      read_set(statement);
    } else if (tag == "macro") {
      read_macro(statement);
    } else if (tag == "generation") {
      statement.kind = Kind::Scope;
      add_scope(statement, {"endgeneration"});
    } else if (tag == "break" || tag == "continue") {
      if (!is_in_loop_) refuse("'{}' is outside a loop", tag);
      statement.kind = tag == "break" ? Kind::Break : Kind::Continue;
    } else if (tag.starts_with("end") || tag == "else" || tag == "elif") {
      refuse("'{}' is out of place", tag);
    } else {
      refuse("the tag '{}' is not supported", tag);
    }
  }

  void read_if(Statement& statement) {
    statement.kind = Kind::If;
    std::string_view closer = "elif";
    while (closer == "elif") {
      statement.expressions.push_back(in_.expression());
      closer = add_body(statement, {"endif", "elif", "else"});
    }
    if (closer == "else") add_body(statement, {"endif"});
  }

  void read_targets(Statement& statement) {
    const bool is_enclosed = in_.accept("(");
    statement.targets.push_back(name());
    while (in_.accept(",")) statement.targets.push_back(name());
    if (is_enclosed) in_.expect(")");
  }

  void read_for(Statement& statement) {
    statement.kind = Kind::For;
    read_targets(statement);
    in_.expect("in");
    statement.expressions.push_back(in_.alternatives());
    if (in_.accept("if")) statement.expressions.push_back(in_.expression());
    if (in_.sees("recursive")) refuse("a recursive loop is not supported");
    if (add_scope(statement, {"endfor", "else"}, true) == "else") add_scope(statement, {"endfor"});
  }

  void read_set(Statement& statement) {
    statement.kind = Kind::Set;
    if (in_.sees(".", 1)) {
      statement.name = name();
      in_.take();
      statement.targets.push_back(name());
    } else {
      read_targets(statement);
    }
    if (in_.sees("|")) refuse("a filter on a 'set' block is not supported");
    if (in_.accept("=")) {
      statement.expressions.push_back(in_.expressions());
    } else {
      add_scope(statement, {"endset"});
    }
  }

  void read_macro(Statement& statement) {
    if (scopes_ > 0) refuse("a macro within a loop, a macro or a block is not supported");
    statement.kind = Kind::Macro;
    statement.name = name();
    in_.expect("(");
    while (!in_.accept(")")) {
      statement.targets.push_back(name());
      if (in_.sees("=") || !statement.expressions.empty()) {
        in_.expect("=");
        statement.expressions.push_back(in_.expression());
      }
      if (!in_.sees(")")) in_.expect(",");
    }
    add_scope(statement, {"endmacro"});
  }

  ExpressionParser in_;
  int depth_ = 0, scopes_ = 0;
  bool is_in_loop_ = false;
};

}  // namespace

Body parse(std::string_view source) { return StatementParser(source).run(); }

}  // namespace circlet::jinja
