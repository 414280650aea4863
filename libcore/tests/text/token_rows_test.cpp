#include "data/text/token_rows.h"

#include <atomic>

#include "../data/data_files.h"

namespace circlet {
namespace {

using data_test::check_holds;
using data_test::check_refused;
using RowTexts = std::vector<std::string>;

// A token is a byte, or a space and the byte after it, or a word in <>. As with SentencePiece, a text gets a space
// ahead.
class SpacedTokenizer final : public Tokenizer {
 public:
  std::vector<Token> encode(std::string_view text, bool frames) const override {
    bytes_seen += text.size();
    const std::string spaced = fmt::format("{} {}", frames ? "<s>" : "", text);
    std::vector<Token> tokens;
    for (std::string_view rest = spaced; !rest.empty();) {
      const auto word = std::ranges::find_if(words, [&](std::string_view one) { return rest.starts_with(one); });
      const bool is_word = word != std::end(words), is_pair = rest.size() > 1 && rest[0] == ' ' && rest[1] != '<';
      const Token byte = static_cast<unsigned char>(rest[is_pair ? 1 : 0]);
      tokens.push_back(is_word ? static_cast<Token>(512 + (word - words)) : is_pair ? 256 + byte : byte);
      rest.remove_prefix(is_word ? word->size() : is_pair ? 2 : 1);
    }
    return tokens;
  }
  std::string decode(std::span<const Token> tokens) const override {
    std::string text;
    for (const Token token : tokens) {
      if (token / 256 == 1) text += ' ';
      text += token >= 512 ? std::string(words[token - 512]) : std::string(1, static_cast<char>(token % 256));
    }
    return text;
  }

  static constexpr std::string_view words[] = {"<e>", "<s>", "<user>", "<assistant>", "<stop>"};
  mutable std::atomic<std::size_t> bytes_seen = 0;
};

struct RowReading {
  std::shared_ptr<SpacedTokenizer> tokenizer = std::make_shared<SpacedTokenizer>();
  TextCodec codec{tokenizer,
                  "the tokenizer",
                  "{% for m in messages %}<{{ m.role }}>{{ m.content }}<e>{% endfor %}"
                  "{{ '<assistant>' if add_generation_prompt }}",
                  "<s>",
                  "<e>",
                  {512}};
  TokenLimits limits{.context = 10'000, .vocabulary = 600};
  int threads = 1;
  RowTexts warnings;

  // Each row's text, with what counts in brackets.
  RowTexts read(const std::string& file) {
    RowTexts rows;
    const Warn warn = [&](const Diagnostic& warning) { warnings.push_back(with_flags(warning.message)); };
    const auto bytes = in_memory(Bytes(std::vector<std::uint8_t>(file.begin(), file.end())));
    read_token_rows(*bytes, "rows.jsonl", codec, limits, threads, warn, [&](const TokenRow& row) {
      std::string& text = rows.emplace_back();
      for (std::size_t i = 0; i < row.tokens.size(); ++i) {
        if (row.counts[i] && (i == 0 || !row.counts[i - 1])) text += '[';
        text += tokenizer->decode({&row.tokens[i], 1});
        if (row.counts[i] && (i + 1 == row.tokens.size() || !row.counts[i + 1])) text += ']';
      }
    });
    return rows;
  }
  void check_refuses(const std::string& file, const std::string& words) {
    check_refused([&] { read(file); }, words);
  }
};

// The user and the assistant in turn.
std::string chat_line(const RowTexts& turns) {
  std::string messages;
  for (std::size_t i = 0; i < turns.size(); ++i) {
    messages += fmt::format(R"({}{{"role": "{}", "content": "{}"}})", i > 0 ? "," : "",
                            i % 2 == 0 ? "user" : "assistant", turns[i]);
  }
  return R"({"messages": [)" + messages + "]}\n";
}

std::string text_of_testdata(const std::string& name) {
  const auto file = open_bytes(CIRCLET_TESTDATA "/text/" + name);
  return first_bytes(*file, file->size());
}

}  // namespace

TEST_CASE("All of a text counts, and of a chat the answers") {
  RowReading reading;
  CHECK(reading.read("{\"text\": \"ab\"}\n{\"text\": \"c<e>\"}\n" + chat_line({"1", "2", "3", "4", "5"})) ==
        RowTexts{"<s>[ ab<e>]", "<s>[ c<e>]", " <user>1<e><assistant>[2<e>]<user>3<e><assistant>[4<e>]<user>5<e>"});
  CHECK(reading.warnings.empty());
  reading.codec.chat_template = text_of_testdata("turns.jinja");
  CHECK(reading.read(text_of_testdata("turns.jsonl")) == RowTexts{" <s>Q1: Hi\nA:[ Yes<e>\n]", "<s>[ Café<e>]"});
}

TEST_CASE("Answers are found where a turn changes once others follow it") {
  RowReading reading;
  const auto marked = [&](const std::string& turn, const std::string& ending) {
    reading.codec.chat_template = "{% for m in messages %}" + turn + "{% endfor %}" + ending;
    return reading.read(chat_line({"1", "2", "3", "4"}))[0];
  };
  SECTION("only the last answer has thoughts") {
    CHECK(marked("<{{ m.role }}>{{ 'hm.' if loop.last and loop.index is even }}{{ m.content }}<e>",
                 "{{ '<assistant>' if add_generation_prompt }}") ==
          " <user>1<e><assistant>[2<e>]<user>3<e><assistant>[hm.4<e>]");
  }
  SECTION("a token closes the whole chat") {
    CHECK(marked("<{{ m.role }}>{{ m.content }}<e>", "{{ '<assistant>' if add_generation_prompt else '<stop>' }}") ==
          " <user>1<e><assistant>[2<e>]<user>3<e><assistant>[4<e><stop>]");
  }
  SECTION("rules go into the last message, if it is a question") {
    CHECK(marked("{% if m.role == 'user' %}({{ 'rules,' if loop.last }}{{ m.content }}){% else %} {{ m.content }}<e>{% "
                 "endif %}",
                 "") == " (1)[ 2<e>](3)[ 4<e>]");
  }
  SECTION("the generation prompt opens thoughts") {
    CHECK(marked("<{{ m.role }}>{{ m.content }}<e>", "{{ '<assistant>hm' if add_generation_prompt }}") ==
          " <user>1<e><assistant>[2<e>]<user>3<e><assistant>[4<e>]");
  }
}

TEST_CASE("A long chat is tokenized only a few times over") {
  RowReading reading;
  reading.codec.chat_template =
      "{% for m in messages %}{{ m.role[0] }}: {{ m.content }};{% endfor %}{{ 'a: ' if add_generation_prompt }}";
  RowTexts turns;
  std::string expected = " ";
  for (int i = 0; i < 30; ++i) {
    turns.insert(turns.end(), {"why", std::to_string(i)});
    expected += fmt::format("u: why;a:[ {};]", i);
  }
  CHECK(reading.read(chat_line(turns)) == RowTexts{expected});
  CHECK(reading.tokenizer->bytes_seen < 4 * expected.size());
}

TEST_CASE("JSONL is read as people save it") {
  RowReading reading;
  const RowTexts expected = {"<s>[ a<e>]", " <user>b<e><assistant>[cd<e>]"};
  const std::string text = R"({"id": 1, "messages": null, "text": "\u0061"})";
  const std::string chat = R"({"text": null, "messages": [{"role": "user", "content": "b", "name": null},)"
                           R"({"role": "assistant", "content": [{"type": "text", "text": "c"}, "d"]}]})";
  for (const char* between : {"\n", "\r\n", "\r", "\r\n \t\r\n\r\n", "\n\xef\xbb\xbf"}) {
    CHECK(reading.read(fmt::format("\xef\xbb\xbf{}{}{}", text, between, chat)) == expected);
  }
  std::string wide = "\xff\xfe";
  const std::string narrow = text + "\r\n" + chat + "\r\n";
  for (const char c : narrow) wide += {c, '\0'};
  CHECK(reading.read(wide) == expected);
  reading.check_refuses(wide.substr(2), "UTF-16");
}

TEST_CASE("A bad row is named by its line and its cause") {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"text": "a)", "cut short"},
      {"{\n  \"text\": \"a\"\n}", "pretty-printed"},
      {R"([{"text": "a"}])", "found a JSON array"},
      {R"({"text": "a"},)", "no commas"},
      {"{'text': 'a'}", "column 2: JSON needs double quotes"},
      {"{\"text\": \"caf\xe9\"}", "not UTF-8"},
      {R"({"question": "a", "answer": "b"})", R"(found "question", "answer")"},
      {R"({"text": "a", })", "no comma before a closing bracket, at column 13"},
      {"```json", "Markdown fence"},
      {R"({"messages": [{"role": "Assistant ", "content": "a"}]})", R"(spell it "assistant")"},
      {R"({"text": 2})", "found an integer"},
      {R"({"messages": [{"from": "human", "value": "a"}]})", R"("role" of message 1, found "from", "value")"},
      {R"({"messages": [{"role": "user", "content": [{"type": "image"}]}]})", "message 1 has a part that is not text"},
      {chat_line({"a"}), "no message has the role \"assistant\""},
      {R"({"a": )" + std::string(5000, '['), "nested more than 200"},
  };
  for (const auto& [line, cause] : cases) {
    const std::string message =
        data_test::refusal_of([&, &bad = line] { RowReading().read("{\"text\": \"a\"}\r\n\r\n" + bad); });
    check_holds(message, "rows.jsonl, line 3: ");
    check_holds(message, cause);
  }
}

TEST_CASE("Rows that do not fit the tokenizer or the model are refused") {
  RowReading reading;
  reading.check_refuses("\n \n", "rows.jsonl has no rows");
  reading.codec.chat_template = "{{ raise_exception('Roles must alternate') }}";
  reading.check_refuses(chat_line({"a", "b"}),
                        "line 1: the chat template of the tokenizer refuses the chat: Roles must");
  reading.codec.chat_template = "\n{% import 'x' %}";
  reading.check_refuses(chat_line({"a", "b"}), "template of the tokenizer, line 2: the tag 'import'");
  CHECK(reading.read(R"({"text": "a"})").size() == 1);
  reading.codec.chat_template.reset();
  reading.check_refuses(chat_line({"a", "b"}), "has no chat template");
  reading.limits.vocabulary = 513;
  reading.check_refuses(R"({"text": "a"})", "the token 513, but the model has only 513");
}

TEST_CASE("Rows are cut to the context, and left out if nothing then counts") {
  RowReading reading;
  reading.limits.context = 6;
  CHECK(reading.read(chat_line({"a", "bcd"}) + chat_line({"long", "b"}) + "{\"text\": \"\"}") ==
        RowTexts{" <user>a<e><assistant>[b]"});
  REQUIRE(reading.warnings.size() == 2);
  check_holds(reading.warnings[0], "cut 2 of 3 rows to the --context of 6 tokens");
  check_holds(reading.warnings[0], "Left out 1 of them with no answer left, first on line 2");
  check_holds(reading.warnings[1], "left out 1 of 3 rows with nothing to learn, first on line 3");
  reading.check_refuses(chat_line({"long", "b"}), "no row has a token to learn within the --context of 6");
}

TEST_CASE("Threads change neither the rows' order nor the error") {
  std::string file;
  for (int i = 0; i < 300; ++i) file += std::string(300, ' ') + chat_line({"a", std::to_string(i)});
  RowReading alone, several;
  several.threads = 4;
  CHECK(several.read(file) == alone.read(file));
  several.check_refuses(file + "1\n2\n3\n4\n5\n", "line 301:");
}

TEST_CASE("Data is told the same date on any day") {
  RowReading reading;
  reading.codec.chat_template = "{{ strftime_now('%F') }}" + *reading.codec.chat_template;
  CHECK(reading.read(chat_line({"a", "b"})) == RowTexts{" 2024-07-26<user>a<e><assistant>[b<e>]"});
}

TEST_CASE("A template gets a chat's tools, or finds them absent however it asks") {
  RowReading reading;
  reading.codec.chat_template =
      "{{ tools | tojson if tools is defined or tools is not none or tools != none }}" + *reading.codec.chat_template;
  const std::string chat = chat_line({"a", "b"});
  CHECK(reading.read(chat + R"({"tools": [{"z": 1, "a": 2}], )" + chat.substr(1)) ==
        RowTexts{" <user>a<e><assistant>[b<e>]", R"( [{"z": 1, "a": 2}]<user>a<e><assistant>[b<e>])"});
}

TEST_CASE("A prompt is a user's message unless it is raw") {
  RowReading reading;
  const auto shown = [&](const std::string& prompt, bool is_raw) {
    return reading.tokenizer->decode(prompt_tokens(reading.codec, prompt, is_raw, 600));
  };
  CHECK(shown("a", false) == " <user>a<e><assistant>");
  CHECK(shown("a", true) == "<s> a");
  check_refused([&] { shown("caf\xe9", false); }, "not UTF-8");
  reading.codec.chat_template.reset();
  CHECK(shown("a", false) == "<s> a");
}

}  // namespace circlet
