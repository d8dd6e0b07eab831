#include "compute/gpu/driver/cublas_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "compute/gpu/driver/driver.h"
#include "compute/gpu/driver/library_paths.h"
#include "core/text.h"
#include "sys/isolated.h"

namespace warpt::compute::gpu {
namespace {

constexpr double kTrialSeconds = 20;

// LD_LIBRARY_PATH outranks a library's own folder, and could give it another release's cuBLASLt.
Reading<sys::DynamicLibrary> load_with_own_lt(const std::string& name) {
  if (const std::string folder = folder_name(name); !folder.empty()) {
    sys::DynamicLibrary::open(matching(folder, replace_all(base_name(name), "blas.", "blasLt.")));
  }
  return sys::DynamicLibrary::open({name});
}

}  // namespace

// One that predates the GPU has no kernels tuned for it, and a good card would look slow.
Reading<std::string> cublas_release(const sys::DynamicLibrary& library, const DeviceInfo& gpu) {
  if (!library.find<void()>("cublasGetProperty")) {
    return Absence{Reason::failed, library.name() + " is not cuBLAS"};
  }
  WARPT_CUBLAS_CALLS(WARPT_DECLARE_CALL)
  WARPT_CUBLAS_CALLS(WARPT_BIND_CALL)
  int major = 0, minor = 0;
  cublasGetProperty(kMajorVersion, &major);
  cublasGetProperty(kMinorVersion, &minor);
  const std::string name = fmt::format("cuBLAS {}.{}", major, minor);
  const auto capability = to_integer(gpu.architecture.substr(3)).value_or(0);
  const int oldest = capability == 103   ? 1209
                     : capability >= 100 ? 1208
                     : capability >= 89  ? 1200
                                         : 1102;
  if (major * 100 + minor >= oldest && (major < 13 || capability >= 75)) return name;
  return Absence{Reason::failed, name + " was not made for " + gpu.architecture};
}

// A library stays loaded, and the next of its name would bind to its cuBLASLt. So where there is a
// next, this one is first tried in a child.
Reading<sys::DynamicLibrary> load_cublas(std::span<const std::string> names,
                                         const DeviceInfo& gpu) {
  const std::string& name = names.front();
  if (std::ranges::count(names, base_name(name), base_name) > 1) {
    const auto try_it = [&] {
      return sys::Parcel<std::string>{load_with_own_lt(name).then(
          [&](const auto& library) { return cublas_release(library, gpu); })};
    };
    const auto trial = sys::isolated<sys::Parcel<std::string>>("cuBLAS", try_it,
                                                               {.deadline_seconds = kTrialSeconds});
    // A trial that gave no answer, as on a slow file system, says nothing against it.
    if (trial && !trial->value) return trial->value.absence();
  }
  return load_with_own_lt(name);
}

}  // namespace warpt::compute::gpu
