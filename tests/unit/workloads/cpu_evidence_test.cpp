#include "workloads/cpu/cpu_evidence.h"

#include <gtest/gtest.h>

namespace warpt::workloads {
namespace {

const Plan fp32{.precision = Precision::fp32};

// Two undisturbed Zen 3 cores at 3 GHz, for a second.
CpuEvidence quiet() {
  CpuEvidence evidence{.isa = simd::Isa::avx2, .seconds = 1};
  for (const int cpu : {0, 1}) {
    evidence.threads.push_back({.cpu = cpu,
                                .core = cpu,
                                .may_have_sibling = true,
                                .design = simd::CoreDesign{"Zen 3", 2, 256, 0, 6},
                                .rated_hz = 2.4e9,
                                .timings = {{3e9, 6}, {3e9, 5.9}, {1e9, 6}},
                                .running_seconds = 0.99,
                                .stolen_seconds = 0.01,
                                .cpu_busy_seconds = 1.0});
  }
  return evidence;
}

std::string only_cause(const CpuEvidence& evidence) {
  const auto causes = weigh(evidence, fp32).findings;
  return causes.size() == 1 ? causes[0].id + ": " + causes[0].summary : "not one cause";
}

TEST(CpuEvidence, TheLimitIsCoresTimesUnitsTimesTheMeasuredClock) {
  const Observation observation = weigh(quiet(), fp32);
  EXPECT_DOUBLE_EQ(observation.limit->value, 192);
  EXPECT_EQ(observation.limit->source, "2 Zen 3 cores x 32 FLOP a cycle x 3.00 GHz measured");
  EXPECT_TRUE(observation.findings.empty());
  EXPECT_DOUBLE_EQ(weigh(quiet(), {.precision = Precision::fp64}).limit->value, 96);
}

TEST(CpuEvidence, SiblingsCountOnceAndAreNoNeighbours) {
  CpuEvidence evidence = quiet();
  evidence.threads[1].core = 0;
  evidence.threads[1].timings = {{3e9, 3}};
  EXPECT_DOUBLE_EQ(weigh(evidence, fp32).limit->value, 96);
  EXPECT_TRUE(weigh(evidence, fp32).findings.empty());
}

TEST(CpuEvidence, KindsOfCoreAddUp) {
  CpuEvidence evidence = quiet();
  evidence.threads[1].design = simd::CoreDesign{"Gracemont", 2, 128, 0, 0};
  evidence.threads[1].timings = {{2e9, 5}};
  EXPECT_DOUBLE_EQ(weigh(evidence, fp32).limit->value, 96 + 32);
}

TEST(CpuEvidence, OneUnknownCoreOrClockMeansNoLimit) {
  CpuEvidence evidence = quiet();
  evidence.threads[1].design.reset();
  EXPECT_FALSE(weigh(evidence, fp32).limit);
  evidence = quiet();
  evidence.threads[1].timings.clear();
  EXPECT_FALSE(weigh(evidence, fp32).limit);
}

TEST(CpuEvidence, NamesWhatTookTheTime) {
  CpuEvidence evidence = quiet();
  evidence.quota_cores = 0.5;
  evidence.throttled_seconds = 1.5;
  EXPECT_EQ(only_cause(evidence),
            "cpu.quota: a CPU quota of 0.5 held the run back for 75% of the time");
  evidence = quiet();
  evidence.threads[1].stolen_seconds = 0.3;
  EXPECT_EQ(only_cause(evidence), "cpu.steal: the hypervisor took 30% of CPU 1");
  evidence = quiet();
  evidence.threads[0].running_seconds = 0.5;
  EXPECT_EQ(only_cause(evidence), "cpu.neighbour: other processes took 50% of CPU 0");
}

TEST(CpuEvidence, WhatTookTheMostTimeComesFirst) {
  CpuEvidence evidence = quiet();
  evidence.threads[0].running_seconds = 0.5;
  evidence.threads[1].stolen_seconds = 0.2;
  EXPECT_EQ(weigh(evidence, fp32).findings.at(0).id, "cpu.neighbour");
  evidence.threads[1].stolen_seconds = 0.7;
  EXPECT_EQ(weigh(evidence, fp32).findings.at(0).id, "cpu.steal");
}

TEST(CpuEvidence, SeesAHiddenSiblingOnlyWhereThereCanBeOne) {
  CpuEvidence evidence = quiet();
  evidence.threads[1].timings = {{3e9, 3.1}};
  EXPECT_TRUE(only_cause(evidence).starts_with("cpu.shared_core: CPU 1"));
  evidence.threads[1].may_have_sibling = false;
  EXPECT_TRUE(weigh(evidence, fp32).findings.empty());
}

TEST(CpuEvidence, ACrawlingCoreIsNotExcusedByItsOwnClock) {
  CpuEvidence evidence = quiet();
  evidence.threads[1].timings = {{0.4e9, 6}};
  EXPECT_EQ(only_cause(evidence),
            "cpu.low_clock: CPU 1 ran at 0.40 GHz, under half its rated 2.40 GHz");
}

}  // namespace
}  // namespace warpt::workloads
