#include "data/text/tokenizers/json_file.h"

#include "data/text/tokenizers/tokenizer_limits.h"

namespace circlet::tokenizers {
namespace {

class JsonFileBuilder final : public Json::json_sax_t {
 public:
  explicit JsonFileBuilder(JsonFile& file) : file_(file) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool number_unsigned(std::uint64_t value) override {
    if (table_ != Table::Vocabulary) return add(value);
    file_.texts.add(key_);
    file_.tokens.push_back(as_token(value));
    return true;
  }

  bool string(std::string& value) override {
    if (table_ == Table::MergePair)
      file_.merges.add(value);
    else if (table_ == Table::Merges)
      add_spaced_merge(value);
    else
      add(std::move(value));
    return true;
  }

  bool key(std::string& name) override {
    key_ = name;
    if (open_.size() == 1) is_in_model_ = name == "model";
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    open(Json::object());
    if (is_model_field("vocab")) table_ = Table::Vocabulary;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (table_ == Table::Merges) {
      table_ = Table::MergePair;
      pair_start_ = file_.merges.size();
      return true;
    }
    open(Json::array());
    if (is_model_field("merges")) table_ = Table::Merges;
    return true;
  }

  bool end_object() override { return close(); }

  bool end_array() override {
    if (table_ != Table::MergePair) return close();
    if (file_.merges.size() != pair_start_ + 2) refuse_merge(pair_start_);
    table_ = Table::Merges;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view what = error.what();  // "[id] cause; last read: bytes"
    const std::string_view cause = what.substr(what.find(' ') + 1);
    fail(Code::BadTokenizer, "it is not valid JSON: {}", cause.substr(0, cause.find("; last read")));
  }

 private:
  enum class Table { None, Vocabulary, Merges, MergePair };

  [[noreturn]] static void refuse_merge(std::size_t strings_before) {
    fail(Code::BadTokenizer, "merge {} is not a pair of tokens", strings_before / 2 + 1);
  }

  bool is_model_field(std::string_view name) const { return is_in_model_ && open_.size() == 3 && key_ == name; }

  void add_spaced_merge(std::string_view merge) {
    if (merge.starts_with("#version")) return;
    const std::size_t space = merge.find(' ');
    if (space == merge.npos || space != merge.rfind(' ')) refuse_merge(file_.merges.size());
    file_.merges.add(merge.substr(0, space));
    file_.merges.add(merge.substr(space + 1));
  }

  Json& place(Json value) {
    if (table_ == Table::Vocabulary) fail(Code::BadTokenizer, "the vocabulary gives '{}' no token's number", key_);
    if (table_ != Table::None) refuse_merge(file_.merges.size());
    if (++values_ > most_json_values) fail(Code::LimitExceeded, "it has more than {} values", most_json_values);
    if (open_.empty()) return file_.root = std::move(value);
    Json& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back(std::move(value)) : parent[key_] = std::move(value);
  }

  bool add(Json value) {
    place(std::move(value));
    return true;
  }

  void open(Json empty) {
    if (open_.size() == most_json_depth) fail(Code::LimitExceeded, "it nests deeper than {}", most_json_depth);
    open_.push_back(&place(std::move(empty)));
  }

  bool close() {
    table_ = Table::None;
    open_.pop_back();
    return true;
  }

  JsonFile& file_;
  std::vector<Json*> open_;
  std::string key_;
  bool is_in_model_ = false;
  Table table_ = Table::None;
  std::size_t pair_start_ = 0, values_ = 0;
};

[[noreturn]] void refuse_field(const char* key, const Json& value, const char* expected) {
  fail(Code::BadTokenizer, "'{}' must be {}, but is of type {}", key, expected, value.type_name());
}

void add_steps(const Json& step, const char* list, std::vector<const Json*>& steps) {
  if (text_field(step, "type") != "Sequence") return steps.push_back(&step);
  for (const Json& inner : list_field(step, list)) add_steps(inner, list, steps);
}

}  // namespace

JsonFile parse_json_file(std::string_view text) {
  JsonFile file;
  JsonFileBuilder builder(file);
  Json::sax_parse(text, &builder);
  if (!file.root.is_object()) fail(Code::BadTokenizer, "it is not a JSON object");
  return file;
}

const Json* find_field(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& field(const Json& object, const char* key) {
  const Json* const value = find_field(object, key);
  if (value == nullptr) fail(Code::BadTokenizer, "'{}' is missing", key);
  return *value;
}

std::string text_field(const Json& object, const char* key, const char* absent) {
  if (absent != nullptr && find_field(object, key) == nullptr) return absent;
  const Json& value = field(object, key);
  if (!value.is_string()) refuse_field(key, value, "a string");
  return value.get<std::string>();
}

bool flag_field(const Json& object, const char* key, bool absent) {
  const Json* const value = find_field(object, key);
  if (value == nullptr) return absent;
  if (!value->is_boolean()) refuse_field(key, *value, "true or false");
  return value->get<bool>();
}

std::span<const Json> list_field(const Json& object, const char* key) {
  const Json* const value = find_field(object, key);
  if (value == nullptr) return {};
  if (!value->is_array()) refuse_field(key, *value, "a list");
  return value->get_ref<const Json::array_t&>();
}

Token as_token(const Json& number) {
  if (!number.is_number_unsigned()) fail(Code::BadTokenizer, "{:.40} is no token's number", number.dump(-1, ' ', true));
  const auto value = number.get<std::uint64_t>();
  if (value >= most_tokens) fail(Code::LimitExceeded, "it has token {}, and the limit is {}", value, most_tokens - 1);
  return static_cast<Token>(value);
}

std::vector<const Json*> steps_of(const Json& root, const char* stage, const char* list) {
  std::vector<const Json*> steps;
  if (const Json* const first = find_field(root, stage)) add_steps(*first, list, steps);
  if (steps.size() > most_steps) fail(Code::LimitExceeded, "its {} has more than {} steps", stage, most_steps);
  return steps;
}

}  // namespace circlet::tokenizers
