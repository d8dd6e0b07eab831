#include <algorithm>

#include "backends/nvidia/messages.h"
#include "backends/nvidia/nvml_device.h"

namespace warpt::backends::nvml {
namespace {

void read_ecc(const Library& nvml, Device device, Health& health) {
  int current = 0, pending = 0;
  const int result = nvml.call(DeviceGetEccMode, device, &current, &pending);
  health.ecc_enabled = result == kSuccess ? Reading<bool>(current != 0) : absence_of(result);
  const auto errors = [&](int kind, int period) {
    return nvml.get(DeviceGetTotalEccErrors, device, kind, period).as<std::uint64_t>();
  };
  health.ecc_corrected = errors(kCorrected, kVolatile);
  health.ecc_uncorrected = errors(kUncorrected, kVolatile);
  health.lifetime_ecc_corrected = errors(kCorrected, kAggregate);
  health.lifetime_ecc_uncorrected = errors(kUncorrected, kAggregate);
  health.sram_threshold_exceeded =
      nvml.get(DeviceGetSramEccErrorStatus, device).map([](const SramErrors& sram) {
        return sram.threshold_exceeded != 0;
      });
}

void read_remapped_rows(const Library& nvml, Device device, Health& health) {
  unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  const int result =
      nvml.call(DeviceGetRemappedRows, device, &corrected, &uncorrected, &pending, &failed);
  const auto answer = [result](unsigned value) {
    return result == kSuccess ? Reading<std::uint64_t>(value) : absence_of(result);
  };
  health.remapped_rows_corrected = answer(corrected);
  health.remapped_rows_uncorrected = answer(uncorrected);
  health.remap_pending = answer(pending).as<bool>();
  health.remap_failed = answer(failed).as<bool>();
}

Reading<std::uint64_t> count_retired_pages(const Library& nvml, Device device) {
  std::uint64_t total = 0;
  for (const int cause : {kRetiredSingleBit, kRetiredDoubleBit}) {
    unsigned count = 0;  // asks only how many there are
    Count unused = 0;
    const int result = nvml.call(DeviceGetRetiredPages, device, cause, &count, &unused);
    if (result != kSuccess && result != kInsufficientSize) return absence_of(result);
    total += count;
  }
  return total;
}

PeerLink read_link(const Library& nvml, Device device, unsigned index, bool up) {
  // Each generation of NVLink has moved its counters.
  const auto errors = [&](int counter, std::initializer_list<int> fields) {
    auto count = nvml.get(DeviceGetNvLinkErrorCounter, device, index, counter).as<std::uint64_t>();
    for (const int field : fields) {
      count = or_older(count, [&] { return nvml.field(device, field, index).as<std::uint64_t>(); });
    }
    return count;
  };
  PeerLink link{
      .index = static_cast<int>(index),
      .up = up,
      .peer_pci_address = nvml.get(DeviceGetNvLinkRemotePciInfo_v2, device, index).then(address_in),
      .to_switch = nvml.get(DeviceGetNvLinkRemoteDeviceType, device, index).is(kPeerIsSwitch),
      .crc_errors = errors(kLinkCrc, {kFieldLinkCrc, kFieldLinkReceiveErrors}),
      .replay_errors = errors(kLinkReplay, {kFieldLinkReplay}),
      .recovery_errors = errors(kLinkRecovery, {kFieldLinkRecovery, kFieldLinkRecoveryEvents})};
  // A switch that a guest cannot see has an address of all ones.
  if (link.peer_pci_address.value_or("").starts_with("ffff")) link.to_switch = true;
  return link;
}

Reading<std::vector<PeerLink>> read_links(const Library& nvml, Device device) {
  const auto count =
      std::min<std::int64_t>(nvml.field(device, kFieldLinkCount).value_or(kMostLinks), kMostLinks);
  std::vector<PeerLink> links;
  for (unsigned index = 0; index < count; ++index) {
    const auto state = nvml.get(DeviceGetNvLinkState, device, index);
    if (state) {
      // An idle link may sleep to save power, which only the field can tell from being down.
      const bool up =
          *state == kLinkActive || nvml.field(device, kFieldLinkState, index).is(kLinkAsleep);
      links.push_back(read_link(nvml, device, index, up));
    } else if (state.absence().reason != Reason::not_supported) {
      return state.absence();
    }
  }
  if (links.empty()) return Absence{Reason::not_applicable, "it has no NVLink"};
  return links;
}

Reading<FabricState> fabric_state_of(const FabricV2& fabric) {
  if (fabric.state == kFabricNotStarted) return FabricState::not_started;
  if (fabric.state == kFabricInProgress) return FabricState::in_progress;
  if (fabric.state != kFabricCompleted || fabric.status == kNotSupported) {
    return Absence{Reason::not_applicable, "it is on no switch fabric"};
  }
  if (fabric.status != kSuccess) return FabricState::failed;
  const auto flagged = [&fabric](int shift) {
    return (fabric.health >> shift & kFabricFlagMask) == kFabricFlagSet;
  };
  // 0 is a driver that does not say, and each value above "correct" names a mistake.
  const auto setup = static_cast<int>(fabric.health >> kFabricSetupShift & kFabricSetupMask);
  const bool degraded = flagged(kFabricDegradedShift) || flagged(kFabricUnhealthyShift) ||
                        setup > kFabricSetupCorrect;
  return degraded ? FabricState::degraded : FabricState::ready;
}

Reading<FabricState> read_fabric(const Library& nvml, Device device) {
  const auto ask_older = [&] {
    return nvml.get(DeviceGetGpuFabricInfo, device).map([](const Fabric& old) {
      return FabricV2{.status = old.status, .state = old.state};
    });
  };
  return or_older(nvml.get(DeviceGetGpuFabricInfoV, device), ask_older).then(fabric_state_of);
}

Reading<Recovery> recovery_of(std::int64_t action) {
  if (action == kRecoveryNone) return Recovery::none;
  if (action == kRecoveryReset || action == kRecoveryBusReset) return Recovery::reset;
  if (action == kRecoveryReboot || action == kRecoverySystemReboot) return Recovery::reboot;
  if (action == kRecoveryDrain || action == kRecoveryDrainAndReset) return Recovery::drain;
  return Absence{Reason::failed, "the driver asks for recovery action " + std::to_string(action) +
                                     ", which is not one for the GPU or its node"};
}

}  // namespace

Health read_health(const Library& nvml, Device device) {
  Health health;
  read_ecc(nvml, device, health);
  read_remapped_rows(nvml, device, health);
  health.retired_pages = count_retired_pages(nvml, device);
  health.retirement_pending = nvml.get(DeviceGetRetiredPagesPendingStatus, device).as<bool>();
  health.pcie_replays = nvml.get(DeviceGetPcieReplayCounter, device).as<std::uint64_t>();
  health.peer_links = read_links(nvml, device);
  health.fabric_state = read_fabric(nvml, device);
  health.recovery_action = nvml.field(device, kFieldRecoveryAction).then(recovery_of);
  if (nvml.call(DeviceValidateInforom, device) == kCorruptedInforom) {
    health.verdicts.push_back(nvidia::corrupted_inforom());
  }
  return health;
}

}  // namespace warpt::backends::nvml
