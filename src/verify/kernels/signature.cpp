#include "verify/kernels/signature.hpp"

#include "base/text/suggest.hpp"
#include "device_code/kernel_name.hpp"

namespace cudaci {
namespace {

using Role = KernelArgument::Role;

struct PtxFacts {
  /// What the variable for a template's instance points to.
  std::string instance;
  /// By the parameter's name in PTX: "f32", "u64" and so on.
  Variables parameter_types;
};

PtxFacts read_ptx(const fs::path& image, const Cuobjdump& cuobjdump) {
  PtxFacts facts;
  const std::string assignment = std::string(k_instance_variable) + " = ";
  if (image.extension() == ".cubin") {
    return facts;
  }
  cuobjdump.dump("-ptx", image, [&](std::string_view line) {
    if (contains(line, assignment)) {
      facts.instance = before_any(after(line, assignment), ";");
    }
    const Strings words = trim(line).starts_with(".param .") ? split(line, " \t,") : Strings();
    if (words.size() >= 3) {
      facts.parameter_types[words.back()] = words[1].substr(1);
    }
  });
  return facts;
}

std::vector<std::size_t> parameter_sizes(const fs::path& image, const std::string& symbol,
                                         const Cuobjdump& cuobjdump) {
  constexpr std::size_t most_parameters = 32768;
  std::vector<std::size_t> sizes;
  bool in_kernel = false;
  cuobjdump.dump("-elf", image, [&](std::string_view line) {
    if (line.starts_with('.')) {
      in_kernel = trim(line) == ".nv.info." + symbol;
    }
    if (!in_kernel || !contains(line, "Ordinal")) {
      return;
    }
    const auto hex = [&](const char* label) {
      return std::strtoull(std::string(after(after(line, label), ":")).c_str(), nullptr, 16);
    };
    if (hex("Ordinal") >= most_parameters) {
      return;
    }
    sizes.resize(std::max<std::size_t>(sizes.size(), hex("Ordinal") + 1));
    sizes[hex("Ordinal")] = hex("Size");
  });
  return sizes;
}

std::string find_symbol(const KernelSpec& spec, const std::set<std::string>& symbols) {
  if (symbols.contains(spec.kernel)) {
    return spec.kernel;
  }
  const std::string wanted = replace_all(spec.kernel, " ", "");
  Strings names;
  Strings exact;
  Strings near;
  for (const auto& symbol : symbols) {
    names.push_back(KernelName::of(symbol).name);
    const std::string name = replace_all(names.back(), " ", "");
    if (name == wanted) {
      exact.push_back(symbol);
    }
    if (name.ends_with("::" + wanted) || before_any(name, "<") == wanted) {
      near.push_back(symbol);
    }
  }
  const Strings& found = exact.empty() ? near : exact;
  if (found.size() == 1) {
    return found[0];
  }
  if (!found.empty()) {
    throw spec.error(
        fmt::format("several kernels in {} are named {}", spec.file.string(), spec.kernel),
        "name one by its symbol: " + join(found, ", "));
  }
  throw spec.error(fmt::format("{} has no kernel {}", spec.file.string(), spec.kernel),
                   names.empty() ? "name a template with its arguments, as in scale<float>"
                                 : suggest(spec.kernel, names));
}

/// Nothing for a type that says too little, such as void, a vector or a struct.
std::optional<ElementType> element_type_of(std::string type) {
  for (const char* noise :
       {" const", " volatile", " __restrict__", " restrict", "unsigned ", "signed "}) {
    type = replace_all(type, noise, "");
  }
  const Variables names{
      {"char", "i8"},   {"bool", "i8"},       {"short", "i16"},  {"int", "i32"},
      {"long", "i64"},  {"long long", "i64"}, {"__half", "f16"}, {"__nv_bfloat16", "bf16"},
      {"float", "f32"}, {"double", "f64"}};
  return names.contains(type) ? ElementType::parse(names.at(type)) : std::nullopt;
}

bool agree(const ElementType& one, const ElementType& other) {
  return one == other || (one.is_integer() && other.is_integer() && one.size == other.size);
}

/// How an argument contradicts the parameter's type in C++; empty if it does not.
std::string conflict_with(const KernelArgument& argument, const std::string& type) {
  const bool is_pointer = contains(type, "*");
  const auto element = element_type_of(std::string(before_any(type, "*")));
  if (is_pointer && argument.is_output() && contains(before_any(type, "*"), " const")) {
    return "the kernel cannot write to its " + type;
  }
  const bool kinds_differ =
      is_pointer ? argument.role == Role::scalar : element && argument.role != Role::scalar;
  return kinds_differ || (element && !agree(*element, argument.type)) ? "the kernel takes " + type
                                                                      : "";
}

std::string conflict_with_ptx(const KernelArgument& argument, const std::string& type) {
  const bool takes_real = is_one_of(type, {"f32", "f64"});
  const bool gives_real =
      argument.role == Role::scalar && !argument.type.is_integer() && argument.type.size >= 4;
  if (takes_real && !gives_real) {
    return "the kernel takes an " + type;
  }
  return gives_real && starts_with_any(type, {"u", "s"})
             ? "the kernel takes an integer or a pointer"
             : "";
}

}  // namespace

std::string resolve_kernel(const KernelSpec& spec, const fs::path& image,
                           const Cuobjdump& cuobjdump) {
  const PtxFacts ptx = read_ptx(image, cuobjdump);
  const DeviceCode code = cuobjdump.inspect(image, Spills::not_counted);
  std::string symbol =
      code.kernels.contains(ptx.instance) ? ptx.instance : find_symbol(spec, code.kernels);
  if (code.machine_code.empty()) {
    throw spec.error(spec.file.string() + " holds only PTX",
                     "name the .ptx file itself, or add machine code");
  }

  const std::vector<std::size_t> sizes = parameter_sizes(image, symbol, cuobjdump);
  const std::optional<Strings> types = KernelName::of(symbol).parameters;
  const std::vector<KernelArgument>& arguments = spec.cases[0].arguments;
  if (arguments.size() != sizes.size()) {
    throw spec.error(
        fmt::format("{} takes {} arguments, and args lists {}", spec.kernel, sizes.size(),
                    arguments.size()),
        types ? "its parameters are " + join(*types, ", ") : "list them in the kernel's order");
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const KernelArgument& argument = arguments[i];
    const std::size_t size = argument.role == Role::scalar ? argument.type.size : sizeof(void*);
    std::string conflict =
        types && types->size() == sizes.size() ? conflict_with(argument, (*types)[i]) : "";
    if (conflict.empty() && size != sizes[i]) {
      conflict = fmt::format("it has {} bytes, and the kernel's parameter has {}", size, sizes[i]);
    }
    if (conflict.empty()) {
      conflict = conflict_with_ptx(
          argument, Environment(ptx.parameter_types).get(fmt::format("{}_param_{}", symbol, i)));
    }
    if (!conflict.empty()) {
      throw usage_error(
          fmt::format("{}: '{}' is {} {}, but {}", argument.origin, argument.name,
                      argument.role == Role::scalar ? "a scalar" : "a buffer of",
                      argument.type.name(), conflict),
          fmt::format("it is parameter {} of {}; correct its declaration or the order", i + 1,
                      spec.kernel));
    }
  }
  return symbol;
}

}  // namespace cudaci
