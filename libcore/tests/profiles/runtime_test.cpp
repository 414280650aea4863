#include "catch.h"
#include "support/model_builder.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet::test {
namespace {

constexpr TensorType int8 = TensorType::Int8;

int zeros(ModelBuilder& net, const Shape& shape, TensorType type = TensorType::Float32) {
  return net.constant({shape, std::vector<double>(element_count(shape))}, type);
}

int dense(ModelBuilder& net, int x, int weights) {
  return net.op("FULLY_CONNECTED", {x, weights, -1}, {"FullyConnectedOptions", {}}, {.shape = Shape{1, 2}});
}

int dense(ModelBuilder& net, int x) { return dense(net, x, zeros(net, {2, 2})); }

int convolution(ModelBuilder& net, int x, std::int64_t padding) {
  const Options options{"Conv2DOptions", {{"padding", padding}, {"stride_h", 1}, {"stride_w", 1}}};
  return net.op("CONV_2D", {x, zeros(net, {1, 2, 2, 1}), zeros(net, {1})}, options, {.shape = Shape{1, 4, 4, 1}});
}

std::string codes_of(const std::vector<Diagnostic>& found) {
  std::string codes;
  for (const Diagnostic& fault : found) {
    codes += codes.empty() ? "" : " ";
    codes += info(fault.code).id.substr(std::string_view("runtime-").size());
    if (fault.severity == Severity::Warning) codes += "?";
  }
  return codes;
}

}  // namespace

TEST_CASE("runtimes: each fault is reported from the purpose that it stops") {
  using enum Runtime;
  using enum Purpose;
  ModelBuilder net;
  const auto row = [&](TensorType type = TensorType::Float32) { return net.input({1, 2}, type); };
  const auto image = [&] { return net.input({1, 4, 4, 1}); };
  const auto unary = [&](const std::string& type, int x) { return net.op(type, {x}, {}, {.shape = Shape{1, 2}}); };
  const auto add = [&](int a, int b) { return net.op("ADD", {a, b}, {"AddOptions", {}}); };
  const auto softmax = [&](double beta) {
    net.op("SOFTMAX", {dense(net, row())}, {"SoftmaxOptions", {{"beta", beta}}});
  };
  const auto custom = [&](const std::string& name) {
    unary("CUSTOM", row());
    net.model().operator_codes[0].custom_code = name;
  };
  const auto tied = [&] {
    const int weights = zeros(net, {2, 2});
    dense(net, dense(net, row(), weights), weights);
  };
  const auto deduplicated = [&] {
    const int first = zeros(net, {2, 2});
    const int second = zeros(net, {2, 2});
    net.tensor(second).buffer = net.tensor(first).buffer;
    dense(net, dense(net, row(), first), second);
  };
  const auto branching = [&] {
    const int hidden = dense(net, row());
    dense(net, hidden);
    dense(net, hidden);
  };
  const auto hybrid = [&] { dense(net, row(), zeros(net, {2, 2}, int8)); };
  struct Case {
    std::string name;
    Runtime runtime;
    Purpose purpose;
    std::string codes;
    std::function<void()> build;
  };
  const Case cases[] = {
      {"plain", Onert, Train, "", [&] { softmax(1); }},
      {"beta", Onert, Train, "wrong-result", [&] { softmax(2); }},
      {"unlisted", Onert, Load, "operator?", [&] { unary("SIGN", row()); }},
      {"plugin", Onert, Load, "", [&] { custom("Mine"); }},
      {"frozen start", Onert, Train, "operator", [&] { dense(net, unary("TANH", row())); }},
      {"constant operand", Onert, Train, "limit", [&] { add(row(), zeros(net, {1, 2})); }},
      {"fixed batch", Onert, Train, "limit", [&] { unary("RELU", net.input({2, 1})); }},
      {"tied", Onert, Train, "wrong-result", tied},
      {"deduplicated", Onert, Train, "wrong-result", deduplicated},
      {"plain", OnertMicro, Train, "", [&] { softmax(1); }},
      {"absent", OnertMicro, Load, "operator", [&] { unary("HARD_SWISH", row()); }},
      {"custom", OnertMicro, Load, "operator", [&] { custom("SignalRfft"); }},
      {"no scale", OnertMicro, Load, "limit", [&] { add(row(int8), row(int8)); }},
      {"no kernel", OnertMicro, Run, "type", [&] { unary("NEG", row(TensorType::Int32)); }},
      {"frozen start", OnertMicro, Train, "", [&] { dense(net, unary("TANH", row())); }},
      {"lone RELU", OnertMicro, Train, "operator", [&] { unary("RELU", dense(net, row())); }},
      {"VALID", OnertMicro, Train, "", [&] { convolution(net, image(), 1); }},
      {"SAME", OnertMicro, Train, "wrong-result", [&] { convolution(net, image(), 0); }},
      {"stacked", OnertMicro, Train, "wrong-result", [&] { convolution(net, convolution(net, image(), 1), 1); }},
      {"branching", OnertMicro, Train, "wrong-result", branching},
      {"hybrid", OnertMicro, Train, "type", hybrid},
      {"hybrid", TfliteMicro, Load, "type", hybrid},
      {"int8", TfliteMicro, Run, "", [&] { add(row(int8), row(int8)); }},
      {"uint8", TfliteMicro, Run, "type", [&] { unary("TANH", row(TensorType::UInt8)); }},
      {"empty", TfliteMicro, Load, "limit", [&] { net.op("NEG", {net.input({1, 0})}); }},
      {"own custom", TfliteMicro, Run, "", [&] { custom("SignalRfft"); }},
      {"other custom", TfliteMicro, Load, "operator", [&] { custom("Signal"); }},
      {"training", TfliteMicro, Train, "limit", [&] { softmax(1); }},
  };
  for (const Case& each : cases) {
    CAPTURE(each.name, each.runtime);
    net = {};
    each.build();
    for (const Purpose purpose : {Load, Run, Train}) {
      if (purpose > each.purpose) break;
      CHECK(codes_of(check_runtime(net.model(), each.runtime, purpose)) == (purpose == each.purpose ? each.codes : ""));
    }
  }
}

TEST_CASE("runtimes: a fault names its place, and is not added to an earlier one") {
  ModelBuilder net;
  net.op("NEG", {net.input({2}, TensorType::Int32)});
  const std::vector<Diagnostic> found = check_runtime(net.model(), Runtime::OnertMicro, Purpose::Run);
  REQUIRE(found.size() == 1);
  CHECK(found[0].message.text() == "operator 0 (NEG): onert-micro needs input 0 to be FLOAT32, found INT32");
  CHECK(check_runtime(net.model(), Runtime::OnertMicro, Purpose::Run, found).empty());
}

}  // namespace circlet::test
