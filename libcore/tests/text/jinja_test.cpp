// The expected texts are those of Python's Jinja, set up as transformers does.
#include "catch.h"
#include "data/text/jinja/renderer.h"

namespace circlet::jinja {
namespace {

// The text, or "LINE: FAULT". Only `steps` of the budget are left.
std::string outcome(const std::string& source, std::size_t steps = 100'000) {
  std::tm now{};
  now.tm_year = 124;
  now.tm_mon = 6;
  now.tm_mday = 5;
  Budget budget;
  budget.step(most_steps - steps);
  try {
    return render(parse(source), {}, now, budget);
  } catch (const Fault& fault) {
    return fmt::format("{}: {}", fault.line, fault.what());
  }
}

void check_outcomes(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [source, expected] : cases) {
    CAPTURE(source.substr(0, 300));
    CHECK(outcome(source) == expected);
  }
}

std::string times(int count, std::string_view part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part;
  return text;
}

}  // namespace

TEST_CASE("A template's tags take the white space around them") {
  check_outcomes({
      {"a\n  {% if 1 %}\n b\n  {# c #}\n  {% endif %}\nd\n", "a\n b\nd"},
      {"a \n {{- 1 -}} \n b {{ 2 }}\n\n", "a1b 2\n"},
      {"  {%+ if 1 +%}\na {% endif %} {% if 1 %}b{% endif %}", "  \na  b"},
      {"{% if 1 %}\r\na\r\nb{% endif %}\r\n", "a\nb"},
      {"{{ {'a': {'b': '}}'}} }}", "{'a': {'b': '}}'}}"},
  });
}

TEST_CASE("A template's expressions are Python's") {
  check_outcomes({
      {"{{ 7 // -2 }} {{ -7 % 3 }} {{ 7 / 2 }} {{ 1e3 }} {{ 2 + 3 * 4 }} {{ -3 | abs }}", "-4 2 3.5 1000.0 14 3"},
      {"{{ 1 < 2 <= 2 }} {{ 3 > 2 > 2 }} {{ 1 not in [1] }} {{ not 1 == 2 }} {{ 0 or 'a' }}",
       "True False False True a"},
      {"{{ 'héllo'[::-1] }} {{ 'héllo'[1] }} {{ [1, 2, 3][-2:] }} {{ 'ab'[5] }}{{ (1,) }}", "olléh é [2, 3] (1,)"},
      {R"({{ 'a\n\d\101\u00e9' "b" }} {{ ["it's", '\x01', none] }})", "a\n\\dAéb [\"it's\", '\\x01', None]"},
      {"{{ x }}{{ x ~ 1 }} {{ x | length }} {{ x is defined }} {{ x | default('d') }}{{ 1 if x }}", "1 0 False d"},
      {"{{ 'a' + ' b ' | trim + 'c' * 2 }} {{ '<' + '<' | safe }}", "abcc &lt;<"},
      {"{{ ' a  b c '.split() }} {{ 'a,b,'.split(',', 1) }} {{ 'xaxy'.strip('xy') }}", "['a', 'b', 'c'] ['a', 'b,'] a"},
      {"{{ 'aaa'.replace('a', 'bb', 2) }} {{ 'éab'.find('b') }} {{ 'éA' | capitalize }}", "bbbba 2 Éa"},
      {"{{ [{'a': 1}, {'a': 2}, {}] | selectattr('a', 'defined') | map(attribute='a') | join('-') }}", "1-2"},
      {"{{ ['b', 'A', 'a'] | sort }} {{ {'b': 1, 'a': 2} | dictsort }}", "['A', 'a', 'b'] [('a', 2), ('b', 1)]"},
      {"{{ {'b': ['é\"', none], 'a': 1.0} | tojson }}", R"({"b": ["é\"", null], "a": 1.0})"},
      {"{{ {'a': ['😀'], 'b': []} | tojson(true, 1) }}", "{\n \"a\": [\n  \"\\ud83d\\ude00\"\n ],\n \"b\": []\n}"},
      {R"({{ 'a\n\nb\n' | indent(2) }})", "a\n\n  b\n"},
      {"{{ strftime_now('%d %b %Y, %-d') }}", "05 Jul 2024, 5"},
  });
}

TEST_CASE("A template's variables have Jinja's scopes") {
  check_outcomes({
      {"{% set x = 1 %}{% for i in range(2) %}{{ x }}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}", "12121"},
      {"{% set n = namespace(a=1) %}{% for c in 'ab' %}{% set n.a = n.a + 1 %}{% endfor %}{{ n.a }}", "3"},
      {"{% for k, v in {'a': 1, 'b': 2, 'c': 3}.items() if v != 2 %}{{ k }}{{ loop.revindex }}{% endfor %}", "a2c1"},
      {"{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i > 2 %}{% break %}{% endif %}{{ i }}{% endfor %}",
       "02"},
      {"{% for i in [] %}a{% else %}b{% endfor %}{% set t %} c {% endset %}{{ t | trim }}", "bc"},
      {"{% macro f(a, b=a ~ 'x') %}{{ b }}{{ i }}{{ f(a + 1) if a < 2 }}{% endmacro %}"
       "{% for i in [7] %}{{ f(1, b='y') }}{% endfor %}",
       "y2x"},
  });
}

TEST_CASE("What a template cannot do is named with its line") {
  check_outcomes({
      {"\n{% include 'secrets' %}", "2: the tag 'include' is not supported"},
      {"\n\n{{ 1 | wordwrap }}", "3: the filter 'wordwrap' is not supported"},
      {"{{ 1 is lower }}", "1: the test 'lower' is not supported"},
      {"{{ [].append(1) }}", "1: the method 'append' of a list is not supported"},
      {"{{ 'a' | trim(side=1) }}", "1: the argument 'side' of 'strip' is not supported"},
      {"{{ '%s' % 1 }}", "1: '%' between a string and an integer is not supported"},
      {"{{ 'ß' | upper }}", "1: changing the case of 'ß' is not supported"},
      {"{{ 9223372036854775807 + 1 }}", "1: integers beyond 64 bits are not supported"},
      {"{{ ''.__class__.__mro__ }}", "1: '__class__' is undefined"},
      {"{{ 'a' +\n missing }}", "2: 'missing' is undefined"},
      {"{{ 1 // 0 }}", "1: division by zero"},
      {"{% if 1 %}\n", "1: 'endif' is missing"},
      {"\n{{ 'a\n }}", "2: a string is not closed"},
      {"{% break %}", "1: 'break' is outside a loop"},
      {"{{ raise_exception('No') }}", "1: No"},
  });
}

TEST_CASE("A template is stopped at its limits") {
  const std::string deep = "1: nesting is deeper than 200 levels",
                    large = "1: rendering makes more than 256 MiB of values";
  const std::string each = "{% set n = namespace(x=[]) %}{% for i in range(300) %}";
  check_outcomes({
      {"{% for i in range(999) %}{% for j in range(999) %}{% endfor %}{% endfor %}",
       "1: rendering takes over 50000000 steps"},
      {"{{ 'a' * 9999999999 }}", "1: rendering takes over 50000000 steps"},
      {"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", deep},
      {"{{ " + times(5000, "(") + " }}", deep},
      {"{{ 1" + times(5000, "+1") + " }}", deep},
      {"{{ " + times(5000, "not ") + "1 }}", deep},
      {times(1000, "{% if 1 %}"), deep},
      {each + "{% set n.x = [n.x] %}{% endfor %}", deep},
      {each + "{% set n.x = [n.x, n.x] %}{% endfor %}", large},
      {each + "{% set n.x = n %}{% endfor %}{{ n.x.x is defined }}", "True"},
      {std::string(most_source_bytes + 1, ' '), "1: the template has over 1 MiB"},
  });
}

}  // namespace circlet::jinja
