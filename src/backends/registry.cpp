#include <cstdlib>

#include "backends/backend.h"
#include "backends/merge.h"
#include "core/error.h"
#include "core/units.h"

namespace warpt::backends {

// clang-format off
// One line for each function `Backends NAME(const sys::Root&)`.
#define WARPT_BACKEND_FILES(FILE) \
  FILE(nvidia_backends) \
  FILE(amd_backends) \
  FILE(intel_backends) \
  FILE(apple_backends) \
  FILE(huawei_backends) \
  FILE(habana_backends) \
  FILE(aws_backends) \
  FILE(tenstorrent_backends) \
  FILE(node_backends) \
  FILE(cerebras_backends) \
  FILE(plugin_backends) \
  /* end */
// clang-format on

#define WARPT_DECLARE(name) Backends name(const sys::Root&);
WARPT_BACKEND_FILES(WARPT_DECLARE)

namespace {

void add(Backends& backends, const Backends& more) {
  for (const auto& backend : more) {
    std::erase_if(backends,
                  [&](const auto& other) { return other->vendor() == backend->vendor(); });
    backends.push_back(backend);
  }
}

}  // namespace

Backends all_backends(const sys::Root& root) {
  Backends all;
#define WARPT_APPEND(name) add(all, name(root));
  WARPT_BACKEND_FILES(WARPT_APPEND)
  return all;
}

// A driver that is not kept ready takes about a second to start each device.
double source_deadline_seconds(std::size_t devices) {
  const char* chosen = std::getenv("WARPT_GPU_DEADLINE");
  if (!chosen || !*chosen) return 6 + 1.5 * static_cast<double>(devices);
  return naming("WARPT_GPU_DEADLINE", [&] { return parse_duration(chosen); });
}

void AcceleratorBackend::sample(const Host& host, const std::vector<AcceleratorInfo>& devices,
                                const SampleSink& report) {
  const std::vector<Accelerator> fresh = get_info(host).devices;
  for (std::size_t position = 0; position < devices.size(); ++position) {
    const Accelerator* same = find_device(fresh, devices[position]);
    report(position, same ? same->telemetry
                          : silent_telemetry(DeviceState::unresponsive, "it is no longer listed"));
  }
}

}  // namespace warpt::backends
