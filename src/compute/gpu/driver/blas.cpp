#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compute/gpu/driver/cublas_choice.h"
#include "compute/gpu/driver/driver.h"
#include "compute/gpu/driver/library_paths.h"
#include "compute/gpu/vendor_libraries.h"
#include "core/text.h"
#include "core/units.h"

// These libraries count column by column, so they are asked for c' = b a', which lies in memory as
// our c = a b' does.
namespace warpt::compute::gpu {
namespace {

struct Dialect {
  int as_is, transposed, fp32, fp64, int32, any_algorithm;
  // Statuses that are no fault of the device.
  std::array<int, 3> refusals;
};

constexpr Dialect kCublas{kCublasAsIs,
                          kCublasTransposed,
                          kCublasFp32,
                          kCublasFp64,
                          kCublasInt32,
                          kCublasAnyAlgorithm,
                          {kCublasNoMemory, kCublasWrongArchitecture, kCublasNotSupported}};
constexpr Dialect kHipblas{kHipblasAsIs,
                           kHipblasTransposed,
                           kHipblasFp32,
                           kHipblasFp64,
                           kHipblasInt32,
                           kHipblasAnyAlgorithm,
                           {kHipblasNoMemory, kHipblasWrongArchitecture, kHipblasNotSupported}};

int type_of(NumberFormat format) {
  constexpr std::array kTypes{kTypeFp64, kTypeFp32, kTypeFp32, kTypeFp16,
                              kTypeBf16, kTypeFp8,  kTypeInt8, kTypeInt32};
  return kTypes.at(static_cast<std::size_t>(format));
}

// cuBLAS and hipBLAS, as far as they are alike.
class VendorBlas : public Blas {
 public:
  VendorBlas(const sys::DynamicLibrary& library, Device& device, std::string name)
      : driver_(driver_of(device.info().runtime)),
        ordinal_(device.info().ordinal),
        name_(std::move(name)),
        dialect_(device.info().runtime == Runtime::cuda ? kCublas : kHipblas) {
    const bool is_cuda = device.info().runtime == Runtime::cuda;
    WARPT_BLAS_CALLS(WARPT_BIND_PAIR)
    // In hipBLAS 2 the plain name takes older enums.
    if (!is_cuda && library.find<void()>("hipblasGemmEx_v2"))
      gemm.bind(library, "hipblasGemmEx_v2");
    handle_ = made(create, destroy);
    call(allow_atomics, handle_.get(), kNoAtomics);
  }

  std::string name() const override { return name_; }

  std::optional<std::string> lacks(NumberFormat format) const override {
    if (format != NumberFormat::tf32 && format != NumberFormat::fp8) return std::nullopt;
    return name_ + " does not have it";
  }

  void multiply(const Matrix& a, const Matrix& b, const Matrix& c) override {
    static constexpr std::array<double, 2> kDoubles{1, 0};
    static constexpr std::array<float, 2> kFloats{1, 0};
    static constexpr std::array<std::int32_t, 2> kIntegers{1, 0};
    const bool wide = a.format == NumberFormat::fp64, whole = a.format == NumberFormat::int8;
    const auto scalar = [wide, whole](int i) -> const void* {
      if (whole) return &kIntegers.at(i);
      return wide ? static_cast<const void*>(&kDoubles.at(i)) : &kFloats.at(i);
    };
    const int arithmetic = wide                             ? dialect_.fp64
                           : whole                          ? dialect_.int32
                           : a.format == NumberFormat::tf32 ? kCublasTf32
                                                            : dialect_.fp32;
    call(gemm, handle_.get(), dialect_.transposed, dialect_.as_is, c.columns, c.rows, a.columns,
         scalar(0), b.buffer.handle.get(), type_of(b.format), b.pitch, a.buffer.handle.get(),
         type_of(a.format), a.pitch, scalar(1), c.buffer.handle.get(), type_of(c.format), c.pitch,
         arithmetic, dialect_.any_algorithm);
  }

 protected:
  void* handle() const { return handle_.get(); }

  template <class... Parameters>
  void call(const Call<Parameters...>& function, std::type_identity_t<Parameters>... arguments) {
    driver_.select(ordinal_);
    const int status = function(arguments...);
    if (status == 0) return;
    for (const int refusal : dialect_.refusals) {
      if (status != refusal) continue;
      throw UnavailableError(fmt::format("{} cannot do that here (status {})", name_, status));
    }
    throw DeviceError(fmt::format("{} failed with status {}", function.name, status));
  }

  template <class... Parameters>
  std::shared_ptr<void> made(const Call<void**, Parameters...>& make, const Call<void*>& unmake,
                             std::type_identity_t<Parameters>... arguments) {
    void* handle = nullptr;
    call(make, &handle, arguments...);
    return {handle, unmake};
  }

 private:
  WARPT_BLAS_CALLS(WARPT_DECLARE_PAIR)
  Driver& driver_;
  int ordinal_;
  std::string name_;
  const Dialect& dialect_;
  std::shared_ptr<void> handle_;
};

// Adds TF32, and FP8 through cuBLASLt, which cuBLAS loads.
class Cublas : public VendorBlas {
 public:
  Cublas(const sys::DynamicLibrary& library, Device& device, std::string name, int capability)
      : VendorBlas(library, device, std::move(name)), device_(device), capability_(capability) {
    WARPT_CUBLASLT_CALLS(WARPT_BIND_CALL)
    WARPT_CUBLAS_CALLS(WARPT_DECLARE_CALL)
    WARPT_CUBLAS_CALLS(WARPT_BIND_CALL)
    // Otherwise a product that is split along its depth may round its partial sums to 16 bits.
    call(cublasSetMathMode, handle(), kCublasWideSums);
  }

  std::optional<std::string> lacks(NumberFormat format) const override {
    const int needed = format == NumberFormat::fp8                                    ? 89
                       : format == NumberFormat::tf32 || format == NumberFormat::bf16 ? 80
                       : format == NumberFormat::int8                                 ? 61
                                                                                      : 0;
    if (capability_ >= needed) return std::nullopt;
    return fmt::format("it needs compute capability {}.{}", needed / 10, needed % 10);
  }

  void multiply(const Matrix& a, const Matrix& b, const Matrix& c) override {
    if (a.format == NumberFormat::int8 && a.columns % 4 != 0) {
      throw UnavailableError("cuBLAS multiplies INT8 only when K is a multiple of 4",
                             "choose such a K, or give --variant tensor");
    }
    if (a.format != NumberFormat::fp8) return VendorBlas::multiply(a, b, c);
    if (a.columns % 16 != 0 || c.columns % 16 != 0) {
      throw UnavailableError("cuBLAS multiplies FP8 only when N and K are multiples of 16");
    }
    if (!workspace_.handle) prepare_fp8();
    const auto layout = [this](const Matrix& matrix) {
      return made(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type_of(matrix.format),
                  matrix.columns, matrix.rows, matrix.pitch);
    };
    const auto a_layout = layout(a), b_layout = layout(b), c_layout = layout(c);
    const float one = 1, zero = 0;
    void* result = c.buffer.handle.get();
    // With no algorithm named, the library's heuristics choose one, and remember it.
    call(cublasLtMatmul, light_.get(), operation_.get(), &one, b.buffer.handle.get(),
         b_layout.get(), a.buffer.handle.get(), a_layout.get(), &zero, result, c_layout.get(),
         result, c_layout.get(), nullptr, workspace_.handle.get(), workspace_.bytes, nullptr);
  }

 private:
  void prepare_fp8() {
    light_ = made(cublasLtCreate, cublasLtDestroy);
    operation_ = made(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, kCublasFp32, kTypeFp32);
    call(cublasLtMatmulDescSetAttribute, operation_.get(), kLtTransposeFirst, &kCublasTransposed,
         sizeof kCublasTransposed);
    // What NVIDIA recommends for Hopper and later, unless memory is scarce.
    workspace_ =
        device_.allocate(std::min<std::uint64_t>(32 * kMiB, device_.info().memory_bytes / 64));
  }

  WARPT_CUBLASLT_CALLS(WARPT_DECLARE_CALL)
  Device& device_;
  int capability_;
  std::shared_ptr<void> light_, operation_;
  DeviceBuffer workspace_;
};

std::shared_ptr<Blas> open_cublas(const sys::DynamicLibrary& library, Device& device) {
  const Reading<std::string> name = cublas_release(library, device.info());
  if (!name) throw UnavailableError(name.absence().detail);
  const auto capability = to_integer(device.info().architecture.substr(3)).value_or(0);
  return std::make_shared<Cublas>(library, device, *name, static_cast<int>(capability));
}

// rocBLAS, beneath hipBLAS, aborts on a GPU for which it has no file of kernels.
bool has_kernels_for(const sys::DynamicLibrary& library, const std::string& architecture) {
  const std::string file = "*" + architecture + "*";
  const std::string chosen = folder_from("ROCBLAS_TENSILE_LIBPATH", "");
  if (!chosen.empty()) return !matching(chosen, file).empty();
  const std::string rocblas = file_of(library.find<void()>("rocblas_create_handle"));
  if (rocblas.empty()) return false;
  const std::string folder = folder_name(rocblas) + "/rocblas";
  // Debian puts a version between the two.
  return !matching(folder, "library/" + file).empty() ||
         !matching(folder, "*/library/" + file).empty();
}

std::shared_ptr<Blas> open_hipblas(const sys::DynamicLibrary& library, Device& device) {
  if (!has_kernels_for(library, device.info().architecture)) {
    throw UnavailableError("hipBLAS was not built for " + device.info().architecture);
  }
  return std::make_shared<VendorBlas>(library, device, "hipBLAS");
}

}  // namespace

Reading<std::shared_ptr<Blas>> open_blas(Device& device) {
  if (const auto why = vendor_libraries_ignored()) return Absence{Reason::not_applicable, *why};
  const bool is_cuda = device.info().runtime == Runtime::cuda;
  const std::vector<std::string> names = driver_of(device.info().runtime).blas_names();
  Absence absence{Reason::not_found,
                  is_cuda ? "cuBLAS is not installed" : "hipBLAS is not installed"};
  // The first reason is kept, as later ones may only follow from it.
  const auto pass_over = [&absence](const Absence& why) {
    if (absence.reason == Reason::not_found && why.reason != Reason::not_found) absence = why;
  };
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto library = is_cuda ? load_cublas(std::span(names).subspan(i), device.info())
                                 : sys::DynamicLibrary::open({names[i]});
    if (!library) {
      pass_over(library.absence());
      continue;
    }
    try {
      return is_cuda ? open_cublas(*library, device) : open_hipblas(*library, device);
    } catch (const Error& error) {
      pass_over({Reason::failed, error.what()});
    }
  }
  return absence;
}

}  // namespace warpt::compute::gpu
