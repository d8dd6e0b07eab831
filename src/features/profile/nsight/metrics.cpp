#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "features/profile/nsight/nsight.h"
#include "sys/files.h"

namespace warpt::profile::nsight {
namespace {

constexpr std::size_t kLargestFile = 64 * kMiB;

std::string as_pattern(const std::string& text) {
  std::string pattern;
  for (const char c : text) {
    if (contains("\\^$.|?*+()[]{}", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

const std::vector<Metric>& metrics() {
  // clang-format off
  static const std::vector<Metric> all{
      {"time", "gpu__time_duration.sum",
       {"Duration", "gpu__time_duration.avg", "gpu__time_active.avg", "gpu__time_active.sum"}},
      {"sm", "sm__throughput.avg.pct_of_peak_sustained_elapsed",
       {"Compute (SM) Throughput", "Compute (SM) [%]", "SM [%]"}},
      {"occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active", {"Achieved Occupancy"}},
      {"threads", "smsp__thread_inst_executed_per_inst_executed.ratio", {"Avg. Active Threads Per Warp"}},
      {"branches", "smsp__sass_average_branch_targets_threads_uniform.pct", {"Branch Efficiency"}},
      {"tensor", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active"},
      {"ipc", "sm__inst_executed.avg.per_cycle_active", {"Executed Ipc Active"}},
      {"fadd", "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"},
      {"fmul", "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum"},
      {"ffma", "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"},
      {"hadd", "smsp__sass_thread_inst_executed_op_hadd_pred_on.sum"},
      {"hmul", "smsp__sass_thread_inst_executed_op_hmul_pred_on.sum"},
      {"hfma", "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"},
      {"registers", "launch__registers_per_thread", {"Registers Per Thread"}},
      {"static", "launch__shared_mem_per_block_static", {"Static Shared Memory Per Block"}},
      {"dynamic", "launch__shared_mem_per_block_dynamic", {"Dynamic Shared Memory Per Block"}},
      {"dram", "dram__throughput.avg.pct_of_peak_sustained_elapsed",
       {"DRAM Throughput", "SOL DRAM", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"}},
      {"bytes", "dram__bytes.sum"},
      {"l1", "l1tex__t_sector_hit_rate.pct", {"L1/TEX Hit Rate"}},
      {"l2", "lts__t_sector_hit_rate.pct", {"L2 Hit Rate"}},
      {"loads", "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"},
      {"stores", "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"},
      {"shared_loads", "smsp__sass_average_data_bytes_per_wavefront_mem_shared_op_ld.pct"},
      {"shared_stores", "smsp__sass_average_data_bytes_per_wavefront_mem_shared_op_st.pct"},
      {"conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
      {"barrier_stalls", "smsp__warps_issue_stalled_barrier.sum"},
      {"memory_stalls", "smsp__warps_issue_stalled_long_scoreboard.sum"},
      {"bubbles", "smsp__issue_inst0.sum"},
      {"idle", "smsp__issue_inst0.avg.pct_of_peak_sustained_active", {"No Eligible"}},
      // The details page has a percentage of the same name.
      {"byte_rate", "dram__bytes.sum.per_second", {"Memory Throughput"}, false},
      {"memory", "device__attribute_total_memory", {}, false},
      {"memory_khz", "device__attribute_memory_clock_rate", {}, false},
      {"bus_bits", "device__attribute_global_memory_bus_width", {}, false},
      {"link_rate", "device__attribute_gpu_pci_ext_gpu_link_rate", {}, false},
      {"link_width", "device__attribute_gpu_pci_ext_gpu_link_width", {}, false}};
  // clang-format on
  return all;
}

std::vector<std::string> command_line(const std::string& ncu, const ProfileOptions& options,
                                      const std::string& log) {
  std::vector<std::string> names;
  for (const Metric& metric : metrics()) {
    if (metric.asked) names.emplace_back(metric.name);
  }
  // Left alone it would lock the GPU's clocks, and read options from the working folder.
  std::vector<std::string> arguments{ncu,
                                     "--config-file=off",
                                     "--clock-control=none",
                                     "--target-processes=all",
                                     "--csv",
                                     "--page=raw",
                                     "--print-units=base",
                                     "--launch-count=" + std::to_string(options.nsight_launches),
                                     "--metrics=" + join(names, ","),
                                     "--log-file=" + replace_all(log, "%", "%%")};
  if (!options.kernel.empty())
    arguments.push_back("--kernel-name=regex:" + as_pattern(options.kernel));
  return arguments;
}

std::vector<Launch> read_file(const std::string& path) {
  const std::string bytes = sys::read_user_file(path, kLargestFile);
  return naming(path, [&] { return read_csv(bytes); });
}

Reading<std::vector<Launch>> read_log(const std::string& log) {
  try {
    return read_csv(sys::read_user_file(log, kLargestFile));
  } catch (const UsageError& error) {
    if (contains(error.what(), "ERR_NVGPUCTRPERM")) {
      return Absence{Reason::permission_denied,
                     "the driver keeps its counters for administrators (ERR_NVGPUCTRPERM)"};
    }
    return Absence{Reason::failed, std::string("Nsight Compute: ") + error.what()};
  }
}

}  // namespace warpt::profile::nsight
