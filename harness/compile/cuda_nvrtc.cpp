// Compiling a file that holds only device code. It needs no nvcc and no host compiler.
#include <algorithm>

#include "harness/compile/cuda_compilers.hpp"
#include "harness/compile/cuda_host_code.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench::compile {
namespace {

/// What nvcc's users take for granted from the host's headers.
constexpr const char* prelude = R"(
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef TWINBENCH_LONG int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned TWINBENCH_LONG uint64_t; typedef TWINBENCH_LONG intptr_t; typedef unsigned TWINBENCH_LONG uintptr_t;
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

/// The headers whose device parts NVRTC has built in, or that the prelude stands for.
constexpr std::array supplied_headers{"assert.h", "cassert",  "cfloat",         "climits",
                                      "cmath",    "cstddef",  "cstdint",        "cstdio",
                                      "float.h",  "limits.h", "stddef.h",       "stdint.h",
                                      "stdio.h",  "math.h",   "cuda_runtime.h", "device_launch_parameters.h"};

bool is_light_header(const std::string& header) {
  const std::string name = header.substr(1, header.size() - 2);
  return std::ranges::count(supplied_headers, name) != 0 || name == "cuda_fp16.h" || name == "cuda_bf16.h";
}

/// Whether it is a library's header that no kernel is likely to need.
bool is_host_header(const std::string& header) {
  constexpr std::array for_devices{"<cuda_fp", "<cuda_bf", "<cuda_pipeline", "<cuda/", "<cub/", "<cooperative_groups",
                                   "<mma.h"};
  return (header.starts_with('<') || header == "\"cuda.h\"") && !is_light_header(header) &&
         std::ranges::none_of(for_devices, [&](const char* start) { return header.starts_with(start); });
}

/// Whether it is C's, C++'s, POSIX's or CUDA's own. Any other may define a macro that a kernel tests.
bool is_known_header(const std::string& header) {
  constexpr std::array known{"<sys/",     "<thrust/",  "<cuda",     "\"cuda.h",  "<ctype.h",  "<errno.h", "<fcntl.h",
                             "<getopt.h", "<malloc.h", "<memory.h", "<stdlib.h", "<string.h", "<time.h",  "<unistd.h"};
  return header.find_first_of("./") == std::string::npos ||
         std::ranges::any_of(known, [&](const char* start) { return header.starts_with(start); });
}

}  // namespace

bool suits_nvrtc(const CudaSource& source) {
  return !source.has_launch && !source.asks_for_compiler && std::ranges::all_of(source.other_headers, is_light_header);
}

CudaModule compile_by_nvrtc(const CudaSource& source, const CudaJob& job) {
  cuda::NvrtcJob nvrtc{.source = source.files[0].text + job.ending,
                       .path = job.settings.file,
                       .architecture = job.architecture,
                       .options = {"--disable-warnings", "--pre-include=twinbench_prelude.h"},
                       .headers = {{"twinbench_prelude.h", prelude}},
                       .toolkit_headers = true};
  std::string text;
  for (const CudaSource::File& file : source.files) {
    nvrtc.headers.push_back({file.name, file.text});
    text += file.text;
  }
  for (const char* header : supplied_headers) nvrtc.headers.push_back({header, ""});
  // The toolkit's C++ library declares the 64-bit integers too, and under NVRTC it makes them long long.
  const bool light = std::ranges::all_of(source.other_headers, is_light_header);
  nvrtc.options.emplace_back(light ? "-DTWINBENCH_LONG=long" : "-DTWINBENCH_LONG=long long");
  if (job.math == Math::strict) nvrtc.options.emplace_back("--fmad=false");
  if (job.math == Math::fast) nvrtc.options.emplace_back("--use_fast_math");
  for (const auto& [macro, value] : job.settings.defines) nvrtc.options.push_back("-D" + macro + "=" + value);
  nvrtc.options.insert(nvrtc.options.end(), job.settings.options.begin(), job.settings.options.end());

  nvrtc.options.emplace_back("--generate-line-info");
  const cuda::NvrtcOutput optimised = compile_cuda(nvrtc);
  nvrtc.options.back() = "--device-debug";
  nvrtc.architecture = "compute" + job.architecture.substr(job.architecture.find('_'));
  const std::string binary(reinterpret_cast<const char*>(optimised.code.binary.data()), optimised.code.binary.size());
  return {.ptx = optimised.ptx,
          .debug_ptx = compile_cuda(nvrtc).ptx,
          .binary = [binary](const std::string&) { return std::string(binary); },
          .outline = std::make_shared<CudaOutline>(std::move(text))};
}

CudaModule compile_device_code_by_nvrtc(CudaSource source, const CudaJob& job) {
  std::string whole;
  for (const CudaSource::File& file : source.files) whole += file.text;
  const auto outline = std::make_shared<CudaOutline>(std::move(whole));
  const std::string device_code = without_host_code(*outline);
  size_t start = 0;
  for (CudaSource::File& file : source.files) {
    file.text = device_code.substr(start, file.text.size());
    start += file.text.size();
  }
  Names missing;
  for (const std::string& header : source.other_headers) {
    if (!is_host_header(header)) continue;
    source.files.push_back({.name = header.substr(1, header.size() - 2)});
    if (!is_known_header(header)) missing.push_back(header);
  }
  std::erase_if(source.other_headers, is_host_header);
  CudaModule module = compile_by_nvrtc(source, job);
  module.outline = outline;
  module.missing_headers = missing;
  return module;
}

}  // namespace twinbench::compile
