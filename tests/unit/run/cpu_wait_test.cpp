#include "run/cpu_wait.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "sys/files.h"
#include "sys/scratch_folder.h"

namespace warpt {
namespace {

// The wait of a process with that schedstat, while the hypervisor takes that many ticks.
Reading<double> wait_percent_with(const std::string& schedstat, int stolen_ticks) {
  const sys::ScratchFolder machine;
  const std::string proc = machine.path() + "/proc";
  const std::string thread = fmt::format("{0}/{1}/task/{1}", proc, getpid());
  std::filesystem::create_directories(thread);
  sys::write_atomically(proc + "/cpuinfo", "model name : Made up\n");
  sys::write_atomically(thread + "/schedstat", schedstat);
  const auto count_steal = [&proc](int ticks) {
    sys::write_atomically(proc + "/stat",
                          fmt::format("cpu  9 0 9 9 0 0 0 {0}\ncpu0 9 0 9 9 0 0 0 {0}\n", ticks));
  };
  count_steal(0);
  CpuWaitWatch watch(sys::Root::recorded(machine.path()));
  count_steal(stolen_ticks);
  return watch.so_far().percent;
}

TEST(CpuWaitWatch, CountsWhatTheHypervisorTook) {
  EXPECT_EQ(wait_percent_with("5 5 1\n", 100'000).value_or(-1), 100);
  EXPECT_EQ(wait_percent_with("5 5 1\n", 0).value_or(-1), 0);
}

TEST(CpuWaitWatch, GivesNoFigureWhereTheKernelKeepsNoCount) {
  EXPECT_FALSE(wait_percent_with("0 0 0\n", 0));
}

}  // namespace
}  // namespace warpt
