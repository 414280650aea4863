#include "validate/runtimes/conditions.h"

#include <algorithm>
#include <array>

namespace circlet::profiles {
namespace {

std::string name_of(int operand) { return operand == result ? "the output" : fmt::format("input {}", operand); }

// "A, B or C".
std::string alternatives(std::string_view list) {
  std::string text;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i] != ' ') {
      text += list[i];
    } else {
      text += i == list.rfind(' ') ? " or " : ", ";
    }
  }
  return text;
}

bool has_type(const Tensor& tensor, std::string_view types) { return is_listed(types, to_string(tensor.type)); }

template <class Check>
Test on(int operand, const Check& check) {
  return [=](const Site& site) -> Message {
    const Tensor* tensor = site.find(operand);
    return tensor != nullptr ? check(*tensor, site) : "";
  };
}

}  // namespace

Test always(std::string_view fault) {
  return [=](const Site&) { return std::string(fault); };
}

Test where(int operand, std::string_view types, Test test) {
  return on(operand, [types, test = std::move(test)](const Tensor& tensor, const Site& site) {
    return has_type(tensor, types) ? test(site) : "";
  });
}

Rule silently(std::string_view operators, std::string_view consequence, Test test) {
  const auto explained = [consequence, test = std::move(test)](const Site& site) {
    const Message fault = test(site);
    return fault.empty() ? fault : compose("silently {}: it {}", consequence, fault);
  };
  return {operators, explained, Code::RuntimeWrongResult};
}

Test type_in(int operand, std::string_view types) {
  return on(operand, [=](const Tensor& tensor, const Site&) -> std::string {
    if (has_type(tensor, types)) return {};
    return fmt::format("needs {} to be {}, found {}", name_of(operand), alternatives(types), to_string(tensor.type));
  });
}

Test type_not_in(int operand, std::string_view types) {
  return on(operand, [=](const Tensor& tensor, const Site&) -> std::string {
    if (!has_type(tensor, types)) return {};
    return fmt::format("needs {} to be other than {}, found {}", name_of(operand), alternatives(types),
                       to_string(tensor.type));
  });
}

Test same_type(int operand, int model_operand) {
  return on(operand, [=](const Tensor& tensor, const Site& site) -> std::string {
    const Tensor* other = site.find(model_operand);
    if (other == nullptr || other->type == tensor.type) return {};
    return fmt::format("has no kernel that mixes these types: it needs {} to be {} like {}, found {}", name_of(operand),
                       to_string(other->type), name_of(model_operand), to_string(tensor.type));
  });
}

Test rank_between(int operand, int least, int most) {
  return on(operand, [=](const Tensor& tensor, const Site&) -> std::string {
    if (std::ssize(tensor.shape) >= least && std::ssize(tensor.shape) <= most) return {};
    const std::string ranks = least == most ? std::to_string(most) : fmt::format("{} to {}", least, most);
    return fmt::format("needs {} to have rank {}, found {}", name_of(operand), ranks, to_string(tensor.shape));
  });
}

Test present(int operand) {
  return [=](const Site& site) {
    return site.find(operand) != nullptr ? "" : fmt::format("needs {}, found none", name_of(operand));
  };
}

Test constant(int operand) {
  return on(operand, [=](const Tensor& tensor, const Site& site) -> std::string {
    if (!site.model.data_of(tensor).empty() || element_count(tensor.shape) == 0) return {};
    return fmt::format("needs {} to be a constant, found a value that comes at run time", name_of(operand));
  });
}

Test one_scale(std::vector<int> operands) {
  return [operands = std::move(operands)](const Site& site) -> std::string {
    for (const int operand : operands) {
      const Tensor* tensor = site.find(operand);
      if (tensor == nullptr || !has_type(*tensor, "INT8 UINT8 INT16") || scale_count(*tensor) == 1) continue;
      return fmt::format("needs {} to be quantized with one scale, found {} with {} scales", name_of(operand),
                         to_string(tensor->type), scale_count(*tensor));
    }
    return {};
  };
}

Test scale_per_channel(int operand, int axis) {
  return on(operand, [=](const Tensor& tensor, const Site&) -> std::string {
    if (is_float(tensor.type) || axis >= std::ssize(tensor.shape)) return {};
    if (scale_count(tensor) == tensor.shape[axis]) return {};
    return fmt::format("needs {} to have a scale for each of its {} channels, found {}", name_of(operand),
                       tensor.shape[axis], scale_count(tensor));
  });
}

Test quantized_as_result(int operand) {
  return on(operand, [=](const Tensor& tensor, const Site& site) -> std::string {
    const Tensor* output = site.find(result);
    if (output == nullptr || !tensor.quantized() || !output->quantized()) return {};
    const auto describe = [](const Quantization& q) {
      return fmt::format("scale {} and zero point {}", q.scale[0], q.zero_point.empty() ? 0 : q.zero_point[0]);
    };
    const std::string expected = describe(output->quantization.value_or(Quantization{}));
    const std::string found = describe(tensor.quantization.value_or(Quantization{}));
    if (expected == found) return {};
    return fmt::format("needs {} to have the output's {}, found {}", name_of(operand), expected, found);
  });
}

std::string has_plain_scales(const Site& site) {
  for (int operand = 0; operand < std::ssize(site.op.inputs); ++operand) {
    const Tensor* tensor = site.find(operand);
    if (tensor == nullptr || !tensor->quantization || !tensor->has_quantization_scheme() || tensor->quantized())
      continue;
    return fmt::format("needs input {} to have plain scales, found {}", operand, tensor->quantization->details.table);
  }
  return {};
}

Test at_most_one_scale(int operand) {
  return on(operand, [=](const Tensor& tensor, const Site&) -> std::string {
    if (!tensor.quantized() || scale_count(tensor) == 1) return {};
    return fmt::format("needs {} to have one scale, found {}", name_of(operand), scale_count(tensor));
  });
}

Test where_blockwise(int operand, Test test) {
  return on(operand, [test = std::move(test)](const Tensor& tensor, const Site& site) {
    return tensor.has_block_scales() ? test(site) : "";
  });
}

Test activation_in(std::string_view activations) {
  return [=](const Site& site) -> std::string {
    static constexpr std::array names = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"};
    const Index value = site.op.options.integer("fused_activation_function");
    const std::string found = value >= 0 && value < std::ssize(names) ? names[value] : std::to_string(value);
    if (is_listed(activations, found)) return {};
    return fmt::format("needs the fused activation to be {}, found {}", alternatives(activations), found);
  };
}

Test options_are_one(std::vector<std::string_view> names) {
  return [names = std::move(names)](const Site& site) -> std::string {
    const Options& options = site.op.options;
    for (const std::string_view name : names) {
      const Options::Value* stored = options.find(name);
      if (stored == nullptr) continue;
      const double value =
          std::holds_alternative<double>(*stored) ? options.real(name) : static_cast<double>(options.integer(name));
      if (value != 1) return fmt::format("needs {} to be 1, found {:g}", name, value);
    }
    return {};
  };
}

std::string has_inline_data(const Site& site) {
  for (int operand = 0; operand < std::ssize(site.op.inputs); ++operand) {
    const Tensor* tensor = site.find(operand);
    if (tensor != nullptr && (tensor->external_buffer != 0 || (!site.model.data_of(*tensor).empty() &&
                                                               site.model.buffers[tensor->buffer].is_external))) {
      return fmt::format("needs the data of input {} inside the FlatBuffer, found it in another file", operand);
    }
    if (tensor != nullptr && !site.model.data_of(*tensor).empty() && site.model.buffers[tensor->buffer].by_offset) {
      return fmt::format("needs the data of input {} inside the FlatBuffer, found it stored by offset", operand);
    }
  }
  return {};
}

std::vector<Index> integers_of(const Site& site, int operand) {
  const Tensor* tensor = site.find(operand);
  if (tensor == nullptr || !has_type(*tensor, "INT32 INT64")) return {};
  const Bytes data = site.model.data_of(*tensor);
  std::vector<Index> values(data.size() * 8 / bits_per_element(tensor->type));
  if (!values.empty()) decode(tensor->type, data.data(), values);
  return values;
}

}  // namespace circlet::profiles
