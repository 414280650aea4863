#include "support/run_as_c.h"

#include <fstream>
#include <sstream>

#include "../format/fixtures.h"
#include "jobs/session/prepare.h"

namespace circlet::test {
namespace {

#if defined(__SANITIZE_ADDRESS__)
#define CIRCLET_SANITIZES_C
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CIRCLET_SANITIZES_C
#endif
#endif

#ifdef CIRCLET_SANITIZES_C
constexpr std::string_view c_sanitizers = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";
#else
constexpr std::string_view c_sanitizers;
#endif

// A call comes as: whether it trains, and two lists of buffers, each a count and then every size with its bytes. Its
// answer is the status, the loss and any outputs. The state comes last.
constexpr std::string_view c_caller = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

typedef struct { int32_t count, *sizes; void** buffers; } List;

static void take(void* to, size_t bytes) { if (fread(to, 1, bytes, stdin) != bytes) exit(2); }

static List take_list(void) {
  List list;
  take(&list.count, 4);
  list.sizes = malloc(list.count * sizeof(int32_t));
  list.buffers = malloc(list.count * sizeof(void*));
  for (int i = 0; i < list.count; ++i) {
    take(&list.sizes[i], 4);
    take(list.buffers[i] = malloc(list.sizes[i]), list.sizes[i]);
  }
  return list;
}

static void free_list(List list) {
  for (int i = 0; i < list.count; ++i) free(list.buffers[i]);
  free(list.buffers);
  free(list.sizes);
}

int main(void) {
  unsigned char* arena = malloc(MODEL_ARENA_BYTES);
  for (long i = 0; i < MODEL_ARENA_BYTES; ++i) arena[i] = (unsigned char)(rand() % 2 ? rand() : 0xff);
  model_init(arena);
  for (int32_t trains; fread(&trains, 4, 1, stdin) == 1;) {
    const List in = take_list(), other = take_list();
    int32_t status = -1;
    float loss = 0;
    if (!trains) status = model_predict(arena, (const void* const*)in.buffers, other.buffers);
#ifdef RATE
    if (trains) status = model_train(arena, (const void* const*)in.buffers, (const void* const*)other.buffers, RATE, &loss);
#endif
    fwrite(&status, 4, 1, stdout);
    fwrite(&loss, 4, 1, stdout);
    for (int i = 0; !trains && i < other.count; ++i) fwrite(other.buffers[i], 1, other.sizes[i], stdout);
    free_list(in);
    free_list(other);
  }
  fwrite(arena, 1, MODEL_STATE_BYTES, stdout);
  free(arena);
  return 0;
}
)";

std::string c_buffer(const NdArray& array, TensorType type) {
  std::string bytes(array.values.size() * bits_per_element(type) / 8, '\0');
  auto* to = reinterpret_cast<std::byte*>(bytes.data());
  if (is_integer(type)) {
    encode(type, array.integers(), to);
  } else {
    encode(type, std::vector<float>(array.values.begin(), array.values.end()), to);
  }
  return bytes;
}

std::string c_word(std::size_t value) { return c_buffer({{}, {static_cast<double>(value)}}, TensorType::Int32); }

std::string c_list(const std::vector<std::string>& buffers) {
  std::string bytes = c_word(buffers.size());
  for (const std::string& buffer : buffers) bytes += c_word(buffer.size()) + buffer;
  return bytes;
}

std::string c_call(const Entry& entry, const CCall& call) {
  std::vector<std::string> inputs, others;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Port& port = entry.inputs.at(i);
    const auto as_stored = [&](double x) {
      return port.qparams ? static_cast<double>(port.qparams->code(static_cast<float>(x))) : x;
    };
    inputs.push_back(c_buffer(map(call.inputs[i], as_stored), port.type));
  }
  if (call.targets) {
    for (const NdArray& target : *call.targets) others.push_back(c_buffer(target, TensorType::Float32));
  } else {
    for (const Port& port : entry.outputs) others.push_back(c_buffer(filled(port.shape, 85), port.type));
  }
  return c_word(call.targets ? 1 : 0) + c_list(inputs) + c_list(others);
}

NdArray take_c_array(std::string_view& answers, const Shape& shape, TensorType type) {
  const auto count = static_cast<std::size_t>(element_count(shape));
  const std::size_t size = count * bits_per_element(type) / 8;
  REQUIRE(size <= answers.size());
  const auto* from = reinterpret_cast<const std::byte*>(answers.data());
  answers.remove_prefix(size);
  const auto decoded = [&](auto values) {
    decode(type, from, std::span(values));
    return NdArray{shape, {values.begin(), values.end()}};
  };
  return is_integer(type) ? decoded(Shape(count)) : decoded(std::vector<float>(count));
}

CResult take_c_result(std::string_view& answers, std::span<const Port> outputs) {
  CResult result;
  result.status = static_cast<int>(take_c_array(answers, {}, TensorType::Int32).values[0]);
  result.loss = take_c_array(answers, {}, TensorType::Float32).values[0];
  for (const Port& port : outputs) {
    const auto as_real = [&](double x) { return port.qparams ? port.qparams->real(static_cast<Index>(x)) : x; };
    result.outputs.push_back(map(take_c_array(answers, port.shape, port.type), as_real));
  }
  return result;
}

std::string whole_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

CRun run_as_c(const Model& model, const CRequest& request, const std::vector<CCall>& calls) {
  const Entry entry = prepare({.model = model, .entry = with_input_shapes(main_entry(model), {})}).entry;
  const CFiles files = export_c(model, request, "model.c", ignore_warning);
  std::string script;
  for (const CCall& call : calls) script += c_call(entry, call);

  const format_test::Folder folder;
  std::ofstream(folder / "model.c") << files.source;
  std::ofstream(folder / "model.h") << files.header;
  std::ofstream(folder / "caller.c") << c_caller;
  std::ofstream(folder / "calls", std::ios::binary) << script;
  const std::string command = fmt::format(
      "cd '{}' && (cc -std=c99 -pedantic -Wall -Wextra -Werror {} {} model.c caller.c -lm -o caller && "
      "./caller <calls >answers) 2>log",
      folder / "", c_sanitizers,
      request.trains ? fmt::format("-DRATE={:e}f", request.settings.optimizer.learning_rate) : "");
  if (std::system(command.c_str()) != 0) throw std::runtime_error(whole_file(folder / "log").substr(0, 4000));

  const std::string written = whole_file(folder / "answers");
  std::string_view answers = written;
  CRun run;
  for (const CCall& call : calls) {
    run.results.push_back(
        take_c_result(answers, std::span(entry.outputs).first(call.targets ? 0 : entry.outputs.size())));
  }
  run.state = format_test::bytes_of(answers);
  return run;
}

}  // namespace circlet::test
