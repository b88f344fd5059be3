#include "harness/compile/cuda_kernel.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "harness/base/errors.hpp"
#include "harness/compile/cuda_compilers.hpp"
#include "harness/compile/cuda_debug_info.hpp"
#include "harness/compile/cuda_ptx.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench::compile {
namespace {

constexpr const char* instance_variable = "twinbench_instance";

/// As the source would say it, which is without the namespaces that have no name.
std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  std::string text = plain ? plain.get() : symbol;
  for (const char* start : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (size_t at = text.find(start); at != std::string::npos && text.find("::", at) != std::string::npos;) {
      at = text.erase(at, text.find("::", at) + 2 - at).find(start);
    }
  }
  return text;
}

bool is_toolkits(std::string_view name) {
  return name.starts_with("cub::") || name.starts_with("thrust::") || name.starts_with("cuda::");
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text.starts_with("::") ? text.substr(2) : text;
}

struct EntryName {
  std::string symbol;
  std::string signature;  ///< "scale<float>(float*, int)"
  std::string instance;   ///< "scale<float>"
  std::string stem;       ///< "scale"
  std::string shortest;   ///< The instance, unless it is overloaded.
};

EntryName name_entry(const std::string& symbol) {
  EntryName name{symbol, demangled(symbol)};
  if (name.signature.starts_with("void ")) name.signature.erase(0, 5);
  size_t end = name.signature.size();
  for (int depth = 0; name.signature.ends_with(')') && end != 0 && (depth != 0 || end == name.signature.size());) {
    const char c = name.signature[--end];
    depth += c == ')' ? 1 : c == '(' ? -1 : 0;
  }
  name.instance = name.signature.substr(0, end);
  name.stem = name.instance.substr(0, name.instance.find('<'));
  return name;
}

/// Code that makes the compiler instantiate `source.kernel`, and say which entry that is. Its errors are the pair's.
std::string instantiation(const KernelSource& source) {
  const size_t colon = source.place.rfind(':');
  const bool has_line = colon != std::string::npos && colon + 1 < source.place.size() &&
                        source.place.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  return fmt::format("#line {} {}\n__device__ auto {} = &{};\n", has_line ? source.place.substr(colon + 1) : "1",
                     in_c_quotes(has_line ? source.place.substr(0, colon) : "--kernel"), instance_variable,
                     source.kernel);
}

/// NVRTC takes what it can, since it is several times quicker. nvcc has the last word wherever it is installed.
CudaModule compile_module(const CudaJob& job) {
  if (!built_with_cuda()) compile_cuda({});  // which says so
  const CudaSource source(job.settings);
  CudaModule module;
  const auto by_nvrtc = [&] { module = compile_by_nvrtc(source, job); };
  std::optional<Error> from_nvrtc;
  if (suits_nvrtc(source) && !(from_nvrtc = error_of(by_nvrtc))) return module;
  const std::optional<Error> from_nvcc = error_of([&] { module = compile_by_nvcc(source, job); });
  if (!from_nvcc) return module;
  if (from_nvcc->failure() != Failure::unavailable) throw Error(*from_nvcc);
  if (!from_nvrtc && !(from_nvrtc = error_of(by_nvrtc))) return module;
  if (from_nvrtc->failure() == Failure::unavailable) throw Error(*from_nvrtc);
  const std::optional<Error> alone = error_of([&] { module = compile_device_code_by_nvrtc(source, job); });
  if (!alone) return module;
  if (suits_nvrtc(source)) throw Error(*from_nvrtc);
  throw Error(Failure::unavailable,
              fmt::format("{}. NVRTC takes only the device code, without the host's headers, and says that {}",
                          from_nvcc->what(), alone->what()));
}

/// PTX shows no initialiser that is zero, so the source must tell.
bool has_initialiser(const CudaOutline& tokens, const std::string& name) {
  return std::ranges::any_of(tokens.declarations(), [&](const Declaration& declaration) {
    if (declaration.member || !name.starts_with(declaration.scope)) return false;
    size_t at = tokens.find(std::string_view(name).substr(declaration.scope.size()), declaration);
    if (at++ == declaration.end) return false;
    while (tokens[at] == "[") at = tokens.closing(at) + 1;
    return tokens[at] == "=" || tokens[at] == "{" || tokens[at] == "(";
  });
}

size_t axes_read(const PtxUse& use, const std::string& index) {
  return use.special_registers.contains(index + ".z") ? 3 : use.special_registers.contains(index + ".y") ? 2 : 1;
}

}  // namespace

struct CudaCompiler::Compiled {
  explicit Compiled(const CudaJob& job)
      : module(compile_module(job)), index(module.ptx), types(module.debug_ptx, job.settings.file) {
    for (const std::string& symbol : index.entries()) {
      if (EntryName name = name_entry(symbol); !is_toolkits(name.stem)) entries.push_back(std::move(name));
    }
    for (EntryName& entry : entries) {
      entry.shortest =
          std::ranges::count(entries, entry.instance, &EntryName::instance) == 1 ? entry.instance : entry.signature;
      // In a pair file, braces would be evaluated.
      if (entry.shortest.find('{') != std::string::npos) entry.shortest = entry.symbol;
    }
    for (const Declaration& declaration : module.outline->declarations()) {
      if (!declaration.kernel || declaration.template_parameters.size() == 0) continue;
      templates[declaration.scope + declaration.name] = module.outline->spelling(declaration.template_parameters);
    }
  }

  [[nodiscard]] std::vector<const EntryName*> matches(const std::string& wanted) const {
    std::vector<const EntryName*> found;
    for (const auto part : {&EntryName::symbol, &EntryName::signature, &EntryName::instance, &EntryName::stem}) {
      for (const EntryName& entry : entries) {
        if (without_spaces(entry.*part) == without_spaces(wanted)) found.push_back(&entry);
      }
      if (!found.empty()) return found;
    }
    for (const EntryName& entry : entries) {
      if (entry.stem.ends_with("::" + wanted)) found.push_back(&entry);
    }
    return found;
  }

  /// The one entry that `source` means. Refuses a name that fits none, or several.
  [[nodiscard]] const EntryName& choose(const KernelSource& source) const {
    Names stems;
    for (const EntryName& entry : entries) stems.push_back(entry.stem);
    for (const auto& each : templates) stems.push_back(each.first);
    std::ranges::sort(stems);
    stems.erase(std::unique(stems.begin(), stems.end()), stems.end());
    if (stems.empty()) refuse(source.place, "no __global__ function was found in " + source.file);
    if (source.kernel.empty() && stems.size() != 1) {
      refuse(source.place, source.file + " has the kernels " + listed(stems) + "; name the one that you mean");
    }
    const std::string wanted = source.kernel.empty() ? stems[0] : source.kernel;
    const std::vector<const EntryName*> found = matches(wanted);
    if (found.size() == 1) return *found[0];
    Names choices;
    for (size_t i = 0; i < std::min<size_t>(found.size(), 20); ++i) choices.push_back(found[i]->shortest);
    const std::string known = join(choices, "; ") + (choices.size() < found.size() ? "; and others" : "");
    if (templates.contains(wanted)) {
      refuse(source.place, fmt::format("{0} is a template; name an instance of {0}<{1}>{2}", wanted,
                                       templates.at(wanted), found.empty() ? "" : ". The file has " + known));
    }
    refuse(source.place, found.empty() ? unknown("kernel", wanted, stems) : "name one of " + known);
  }

  [[nodiscard]] const EntryName& instantiated(const KernelSource& source) const {
    const auto variable = std::ranges::find(index.variables(), instance_variable, &PtxVariable::symbol);
    for (const EntryName& entry : entries) {
      if (variable != index.variables().end() && variable->value == "= " + entry.symbol + ";") return entry;
    }
    refuse(source.place, source.kernel + " is not a __global__ function");
  }

  [[nodiscard]] std::vector<CudaVariable> variables(const PtxUse& use) const {
    std::vector<CudaVariable> all;
    for (const PtxVariable& each : index.variables()) {
      CudaVariable variable{demangled(each.symbol), each.symbol, each.constant, each.bytes};
      if (each.dynamic_shared || each.symbol.starts_with("twinbench_") || is_toolkits(variable.name)) continue;
      if (each.symbol.starts_with("_ZT")) continue;  // the compiler's own tables for virtual functions
      if (!types.describe(variable)) continue;
      const bool inside_function = each.symbol.starts_with("_ZZ");  // where no host code can reach it
      variable.initialised = !each.value.empty() || inside_function || has_initialiser(*module.outline, variable.name);
      variable.read = use.read.contains(each.symbol);
      variable.written = !each.constant && use.written.contains(each.symbol);
      all.push_back(std::move(variable));
    }
    return all;
  }

  [[nodiscard]] CudaKernel kernel(const EntryName& entry, const KernelSource& source) const {
    const PtxUse use = index.use_of(entry.symbol);
    const std::string binary = module.binary(entry.symbol);
    const auto bytes = std::as_bytes(std::span(binary));
    CudaKernel result{.name = source.kernel.find('<') != std::string::npos ? source.kernel : entry.shortest,
                      .code = std::make_shared<KernelCode>(KernelCode{{bytes.begin(), bytes.end()}, entry.symbol}),
                      .ptx = module.ptx,
                      .debug_ptx = module.debug_ptx,
                      .parameters = types.parameters(entry.symbol),
                      .variables = variables(use),
                      .dynamic_shared = use.dynamic_shared,
                      .most_threads = use.most_threads,
                      .thread_axes = axes_read(use, "%tid"),
                      .block_axes = axes_read(use, "%ctaid"),
                      .missing_headers = module.missing_headers,
                      .outline = module.outline};
    if (result.parameters.size() != use.parameters) {
      refuse(source.file, "the compiler did not describe the parameters of " + result.name);
    }
    for (size_t i = 0; i < use.parameters; ++i) {
      const std::string name = fmt::format("{}_param_{}", entry.symbol, i);
      CudaParameter& parameter = result.parameters[i];
      parameter.read = use.read.contains(name);
      parameter.written = !parameter.read_only && use.written.contains(name);
      parameter.indices = use.indices.contains(name);
    }
    return result;
  }

  CudaModule module;
  PtxIndex index;
  CudaDebugInfo types;
  std::vector<EntryName> entries;
  std::map<std::string, std::string> templates;  ///< With their parameters: "class T, int N".
};

/// If `source` names a kernel, that is instantiated too.
const CudaCompiler::Compiled& CudaCompiler::compiled(const KernelSource& source) {
  std::shared_ptr<const Compiled>& known = compiled_[source];
  if (!known) {
    known = std::make_shared<Compiled>(
        CudaJob{source, math_, architecture_, source.kernel.empty() ? "" : instantiation(source)});
  }
  return *known;
}

Names CudaCompiler::kernel_names(KernelSource source) {
  source.kernel.clear();
  Names names;
  for (const EntryName& entry : compiled(source).entries) names.push_back(entry.shortest);
  return names;
}

CudaKernel CudaCompiler::kernel(const KernelSource& source) {
  KernelSource whole = source;
  whole.kernel.clear();
  const bool is_instance = source.kernel.find('<') != std::string::npos;
  // With brackets, it may be a name as the compiler prints it, which is not always C++.
  if (!is_instance || compiled_[whole] || source.kernel.find('(') != std::string::npos) {
    const Compiled& file = compiled(whole);
    if (!is_instance || !file.matches(source.kernel).empty()) return file.kernel(file.choose(source), source);
  }
  const Compiled& file = compiled(source);
  return file.kernel(file.instantiated(source), source);
}

}  // namespace twinbench::compile
