#include "harness/compile/cuda_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "harness/compile/cuda_source.hpp"
#include "harness/machine/backends.hpp"
#include "twinbench/error.hpp"

namespace twinbench::compile {
namespace {

/// What nvcc's users take for granted from the host's headers.
constexpr const char* prelude = R"(
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
typedef unsigned uint; typedef unsigned short ushort; typedef unsigned long ulong;
#define INFINITY (__builtin_bit_cast(float, 0x7f800000u))
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define NAN (__builtin_bit_cast(float, 0x7fc00000u))
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#define M_2_SQRTPI 1.12837916709551257390
#define M_LN2 0.69314718055994530942
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffu
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX 0x7fffffffffffffffl
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 0xfffffffffffffffful
namespace cuda::std {}
namespace std {
using namespace ::cuda::std;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t;
using ::size_t, ::ptrdiff_t, ::abs, ::min, ::max, ::fabs, ::fmin, ::fmax, ::fma, ::fmod, ::floor, ::ceil, ::round;
using ::sqrt, ::pow, ::exp, ::exp2, ::log, ::log2, ::sin, ::cos, ::tan, ::atan2, ::tanh, ::erf, ::isnan, ::isinf;
}
)";

/// Follows the user's text. The PTX then holds, in the bytes of `twinbench_signature`, the count of the parameters,
/// and for each: whether it is a pointer, whether to const, and its element's kind, scalar size and size.
constexpr const char* probe = R"(
struct __half;
struct __half2;
namespace twinbench_probe {
template <class T> constexpr unsigned size = 0;
template <class T> requires(sizeof(T) > 0) constexpr unsigned size<T> = sizeof(T);
template <class T> struct Of { static constexpr unsigned kind = 0, bytes = 0; };
template <class T, size_t N> struct Of<T[N]> : Of<T> {};
#define TWINBENCH_ONE(T, K, B) template <> struct Of<T> { static constexpr unsigned kind = K, bytes = B; };
#define TWINBENCH_ALL(T, V, K) TWINBENCH_ONE(T, K, sizeof(T)) TWINBENCH_ONE(V##2, K, sizeof(T)) TWINBENCH_ONE(V##3, K, sizeof(T))
#define TWINBENCH_FOUR(T, V, K) TWINBENCH_ALL(T, V, K) TWINBENCH_ONE(V##4, K, sizeof(T))
TWINBENCH_FOUR(float, float, 'f') TWINBENCH_FOUR(int, int, 'i') TWINBENCH_FOUR(unsigned, uint, 'u')
TWINBENCH_FOUR(short, short, 'i') TWINBENCH_FOUR(unsigned short, ushort, 'u')
TWINBENCH_FOUR(signed char, char, 'i') TWINBENCH_FOUR(unsigned char, uchar, 'u') TWINBENCH_ALL(double, double, 'f')
TWINBENCH_ALL(long, long, 'i') TWINBENCH_ALL(unsigned long, ulong, 'u')
TWINBENCH_ALL(long long, longlong, 'i') TWINBENCH_ALL(unsigned long long, ulonglong, 'u')
TWINBENCH_ONE(char, 'i', 1) TWINBENCH_ONE(bool, 'b', 1) TWINBENCH_ONE(__half, 'f', 2) TWINBENCH_ONE(__half2, 'f', 2)
struct Row { unsigned pointer, constant, kind, bytes, size; };
template <class T> constexpr Row row{0, 0, Of<T>::kind, Of<T>::bytes, size<T>};
template <class T> constexpr Row row<T*>{1, 0, Of<T>::kind, Of<T>::bytes, size<T>};
template <class T> constexpr Row row<const T*>{1, 1, Of<T>::kind, Of<T>::bytes, size<T>};
template <unsigned N> struct Rows { unsigned count; Row rows[N + 1]; };
template <class... A> __device__ constexpr Rows<sizeof...(A)> of(void (*)(A...)) { return {sizeof...(A), {row<A>...}}; }
}
)";

/// The numbers in `text`, in order.
std::vector<uint64_t> numbers_in(const std::string& text) {
  std::vector<uint64_t> numbers;
  for (size_t at = text.find_first_of("0123456789"); at != std::string::npos;) {
    size_t length = 0;
    numbers.push_back(std::stoull(text.substr(at, 19), &length));
    at = text.find_first_of("0123456789", at + length);
  }
  return numbers;
}

/// What stands between the first `start` and the next `end`; empty if there is no `start`.
std::string between(const std::string& text, const std::string& start, const std::string& end) {
  const size_t found = text.find(start);
  if (found == std::string::npos) return {};
  const size_t begin = found + start.size();
  return text.substr(begin, text.find(end, begin) - begin);
}

std::vector<CudaParameter> read_parameters(const std::string& ptx, const std::string& path) {
  const std::string declaration = between(ptx, ".b8 twinbench_signature[", ";");
  if (declaration.empty()) refuse(path, "NVRTC did not report the kernel's parameters");
  std::vector<uint64_t> bytes = numbers_in(declaration);  // the length, then the bytes, less the zeros at the end
  std::vector<uint32_t> words(bytes.at(0) / 4);
  for (size_t i = 1; i < bytes.size(); ++i) words.at((i - 1) / 4) |= uint32_t(bytes[i] << (i - 1) % 4 * 8);
  std::vector<CudaParameter> parameters;
  for (size_t i = 0; i < words.at(0); ++i) {
    const auto row = std::span(words).subspan(1 + 5 * i, 5);
    const auto type = row[2] != 0 ? std::optional(number_type(char(row[2]), row[3])) : std::nullopt;
    parameters.push_back({"", row[0] != 0, row[1] != 0, {type, row[4], row[4]}});
  }
  return parameters;
}

void read_ptx(CudaKernel& kernel) {
  const std::string body = between(kernel.ptx, ".entry " + kernel.code->entry + "(", "\n}");
  for (const char* directive : {".maxntid", ".reqntid"}) {
    const std::vector<uint64_t> extents = numbers_in(between(body, directive, "\n"));
    if (!extents.empty()) kernel.most_threads = 1;
    for (const uint64_t extent : extents) kernel.most_threads *= extent;
  }
  std::istringstream lines(kernel.ptx);
  for (std::string line; std::getline(lines, line);) {
    const bool shared = line.starts_with(".extern .shared ");
    const bool constant = line.find(".const ") < 10 && line.starts_with('.') && line.find('=') == std::string::npos;
    if (!shared && !constant) continue;
    line.erase(std::min(line.size(), line.find_first_of("[;")));
    const std::string variable = line.substr(line.rfind(' ') + 1);
    const auto used = [&](const char* after) { return body.find(variable + after) != std::string::npos; };
    const bool mentioned = body.find(" " + variable + ";") != std::string::npos ||
                           (body.find("[" + variable) != std::string::npos && (used("]") || used("+")));
    if (mentioned && shared) kernel.dynamic_shared = true;
    if (mentioned && constant) kernel.unset_constants.push_back(variable);
  }
}

cuda::NvrtcJob make_job(const KernelSource& source, const std::string& kernel, Math math,
                        const std::string& architecture) {
  cuda::NvrtcJob job{.path = source.file, .kernel = kernel, .architecture = architecture, .toolkit_headers = true};
  job.options = {"--disable-warnings", "--pre-include=twinbench_prelude.h"};
  if (math == Math::strict) job.options.emplace_back("--fmad=false");
  if (math == Math::fast) job.options.emplace_back("--use_fast_math");
  for (const auto& [macro, text] : source.defines) job.options.push_back("-D" + macro + "=" + text);
  job.options.insert(job.options.end(), source.options.begin(), source.options.end());
  return job;
}

/// Host code is whatever NVRTC refuses outside device code, so each refusal removes some until the rest compiles.
cuda::NvrtcOutput compile_device_code(CudaSource& source, cuda::NvrtcJob job, const std::string& ending,
                                      size_t& removals) {
  std::string doubts;
  for (;;) {
    job.source = source.files().at(job.path) + ending;
    job.headers = {{"twinbench_prelude.h", prelude}};
    for (const auto& [path, text] : source.files()) {
      if (path != job.path) job.headers.push_back({path, text});
    }
    try {
      return compile_cuda(job);
    } catch (const Error& error) {
      if (error.failure() != Failure::usage) throw;
      const size_t before = removals;
      std::istringstream lines(error.what());
      std::string report;
      bool relevant = true;
      for (std::string line; std::getline(lines, line);) {
        // Whatever is wrong with the kernel's name is reported once, at the pair file's line.
        if (!line.starts_with(' '))
          relevant =
              !line.empty() && !line.starts_with("__nv_name_map") && line.find(" detected in ") == std::string::npos;
        if (relevant) report += (report.empty() ? "" : "\n") + line;
        const size_t close = line.find("): error");
        const size_t open = line.rfind('(', close);
        if (close == std::string::npos || open == std::string::npos) continue;
        const auto removed = source.remove_host_code(line.substr(0, open), std::strtoul(&line[open + 1], nullptr, 10));
        removals += removed == CudaSource::Removed::nothing ? 0 : 1;
        if (removed == CudaSource::Removed::declaration) doubts += "\n  " + line;
      }
      if (removals != before) continue;
      if (!doubts.empty())
        report += "\nDeclarations with these errors were taken for host code, and left out:" + doubts;
      const Names headers(source.host_headers().begin(), source.host_headers().end());
      if (!headers.empty()) report += "\nNot found, so taken for host headers and left out: " + listed(headers);
      throw Error(Failure::usage, report);
    }
  }
}

}  // namespace

CudaKernel compile_cuda_kernel(const KernelSource& source, Math math, const std::string& architecture) {
  CudaSource files(source.file, source.include_folders);
  const std::vector<KernelText> candidates = files.kernels();
  Names names;
  for (const KernelText& candidate : candidates) names.push_back(candidate.name);
  if (source.kernel.empty() && names.size() != 1) {
    refuse(source.place, names.empty()
                             ? "no __global__ function was found in " + source.file
                             : source.file + " has the kernels " + listed(names) + "; name the one that you mean");
  }
  CudaKernel kernel{source.kernel.empty() ? names[0] : source.kernel};
  const std::string stem = kernel.name.substr(0, kernel.name.find('<'));
  const auto text = std::ranges::find(candidates, stem, &KernelText::name);
  if (text != candidates.end() && !text->template_parameters.empty() && stem == kernel.name) {
    refuse(source.place,
           fmt::format("{0} is a template; name an instance of {0}<{1}>", stem, text->template_parameters));
  }

  const size_t colon = source.place.rfind(':');
  const bool has_line = colon != std::string::npos && colon + 1 < source.place.size() &&
                        source.place.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  const std::string ending = fmt::format(
      "\n#line 1 \"twinbench_probe.h\"{}\n#line {} \"{}\"\n__device__ auto twinbench_signature = "
      "twinbench_probe::of((decltype(&{}))nullptr);\n",
      probe, has_line ? source.place.substr(colon + 1) : "1", has_line ? source.place.substr(0, colon) : "kernel",
      kernel.name);
  try {
    cuda::NvrtcOutput output =
        compile_device_code(files, make_job(source, kernel.name, math, architecture), ending, kernel.host_declarations);
    kernel.code = std::make_shared<KernelCode>(std::move(output.code));
    kernel.ptx = std::move(output.ptx);
  } catch (const Error& error) {
    if (error.failure() != Failure::usage || text != candidates.end() || names.empty()) throw;
    throw Error(Failure::usage, source.place + ": " + unknown("kernel", stem, names) + "\n" + error.what());
  }
  kernel.parameters = read_parameters(kernel.ptx, source.file);
  if (text != candidates.end() && text->parameters.size() == kernel.parameters.size()) {
    for (size_t i = 0; i < kernel.parameters.size(); ++i) kernel.parameters[i].name = text->parameters[i];
  }
  read_ptx(kernel);
  return kernel;
}

}  // namespace twinbench::compile
