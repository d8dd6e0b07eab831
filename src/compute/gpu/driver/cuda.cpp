#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "compute/gpu/driver/driver.h"
#include "compute/gpu/driver/library_paths.h"
#include "compute/gpu/runtimes.h"
#include "core/text.h"
#include "sys/os/process.h"

namespace warpt::compute::gpu {
namespace {

// GKE mounts the driver in a folder that the loader may not search. The driver and NCCL ask for
// these by name, and a library that is already loaded answers to its name.
void load_companions(const std::string& folder) {
  if (folder != sys::os::kMountedDriverFolder) return;
  for (const char* pattern : {"libnvidia-gpucomp.so.*", "libnvidia-ptxjitcompiler.so.1",
                              "libnvidia-nvvm.so.4", "libnvidia-ml.so.1"}) {
    sys::DynamicLibrary::open(matching(folder, pattern));
  }
}

class Cuda : public Driver {
 public:
  explicit Cuda(const sys::DynamicLibrary& library) : Driver(library, true) {
    WARPT_CUDA_CALLS(WARPT_BIND_CALL)
    load_companions(folder_name(file_of(library.find<void()>("cuInit"))));
    // They would change what cuBLAS computes in, and a good card would look slow, fast or wrong.
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
    // From CUDA 11.4, this one gives a MIG slice its own UUID.
    if (library.find<void()>("cuDeviceGetUuid_v2")) {
      cuDeviceGetUuid.bind(library, "cuDeviceGetUuid_v2");
    }
  }

  void describe(DeviceInfo& info) override {
    const int handle = handle_of(info.ordinal);
    const auto attribute = [&](int which) {
      int value = 0;
      return cuDeviceGetAttribute(&value, which, handle) == 0 ? value : 0;
    };
    std::array<unsigned char, 16> uuid{};
    if (cuDeviceGetUuid(uuid.data(), handle) == 0) info.uuid = uuid_text(uuid);
    info.vendor_id = 0x10de;
    info.architecture =
        fmt::format("sm_{}{}", attribute(kCapabilityMajor), attribute(kCapabilityMinor));
    info.integrated = attribute(kIntegrated) != 0;
    info.compute_units = attribute(kMultiprocessors);
    info.clock_mhz = attribute(kClockKhz) / 1e3;
    info.memory_clock_mhz = attribute(kMemoryClockKhz) / 1e3;
    info.memory_bus_bits = attribute(kMemoryBusBits);
  }

  void select(int ordinal) override { (*this)(cuCtxSetCurrent, context_of(ordinal)); }

  int enable_peer(int ordinal) override { return cuCtxEnablePeerAccess(context_of(ordinal), 0); }
  void disable_peer(int ordinal) override { cuCtxDisablePeerAccess(context_of(ordinal)); }

  void* load_kernel(const KernelName& name, int /*ordinal*/) override {
    void* function = function_in(std::string(compiled_kernel(name, "ptx")).c_str(), name);
    if (name.launch_memory_bytes > 0) {
      (*this)(cuFuncSetAttribute, function, kLaunchMemoryLimit, name.launch_memory_bytes);
    }
    return function;
  }

  std::vector<std::string> blas_names() const override {
    int newest = 0;
    (*this)(version, &newest);
    std::vector<std::string> names;
    for (int major = newest / 1000; major >= 11; --major) {
      add_places(names, fmt::format("libcublas.so.{}", major));
    }
    return names;
  }

  std::vector<std::string> collective_names() const override {
    std::vector<std::string> names;
    add_places(names, "libnccl.so.2");
    return names;
  }

 private:
  // Wheels keep it in nvidia/cublas/lib for CUDA 12, and in nvidia/cu13/lib for 13.
  static void add_places(std::vector<std::string>& names, const std::string& file) {
    names.push_back(file);
    std::ranges::move(matching(folder_from("CUDA_HOME", "/usr/local/cuda"), "lib64/" + file),
                      back_inserter(names));
    for (const char* folder : {"nvidia/*/lib/", "torch/lib/", "../../"}) {
      for (std::string& path : in_python_packages(folder + file)) names.push_back(std::move(path));
    }
  }

  // The primary context is the one that cuBLAS and NCCL use. It lasts as long as the process.
  void* context_of(int ordinal) {
    void*& context = contexts_[ordinal];
    if (context) return context;
    // CUDA gives this the same error as a GPU that another process has to itself.
    int mode = 0;
    if (cuDeviceGetAttribute(&mode, kComputeMode, handle_of(ordinal)) == 0 && mode == kProhibited) {
      throw DeviceError(
          "its compute mode is Prohibited, so no program can use it; `sudo nvidia-smi -c DEFAULT` "
          "changes that");
    }
    (*this)(cuDevicePrimaryCtxRetain, &context, handle_of(ordinal));
    return context;
  }

  WARPT_CUDA_CALLS(WARPT_DECLARE_CALL)
  std::map<int, void*> contexts_;
};

}  // namespace

Driver& cuda_driver() {
  static Cuda driver(require_library("NVIDIA's driver", {"libcuda.so.1"}));
  return driver;
}

}  // namespace warpt::compute::gpu
