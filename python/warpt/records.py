"""The records that warpt's calls return, each with the keys of its JSON as attributes.

Generated from `warpt schema` by `make python-records`; do not edit.
"""

# ruff: noqa: E501
# fmt: off

from typing import Literal, Optional

from warpt._record import Absence as Absence
from warpt._record import Document as Document
from warpt._record import Record as Record


class System(Record):
    vendor: Optional[str]
    """Maker of the machine"""
    product: Optional[str]
    """Its model"""
    chassis: Optional[Literal["desktop", "laptop", "server"]]
    """Its kind; tablets count as laptops"""
    serial: Optional[str]
    """Its serial number; only root can read it"""
    board_vendor: Optional[str]
    """Maker of the main board"""
    board: Optional[str]
    """The main board's model"""
    bios_vendor: Optional[str]
    """Maker of the firmware"""
    bios_version: Optional[str]
    """The firmware's version"""
    bios_date: Optional[str]
    """Its release date, as YYYY-MM-DD"""
    kernel: Optional[str]
    """Linux release, as uname -r gives it"""
    distribution: Optional[str]
    """From os-release; in a container, its image"""
    virtual_machine: Optional[bool]
    """Whether it runs under a hypervisor"""
    hypervisor: Optional[str]
    """KVM, Xen, VMware, Hyper-V and so on"""
    container: Optional[str]
    """docker, podman, kubernetes, apptainer…"""
    wsl_version: Optional[int]
    """1 or 2, under the Windows Subsystem for Linux"""
    cloud: Optional[str]
    """Provider, from DMI; no metadata service is asked"""
    instance_type: Optional[str]
    """Such as p5.48xlarge, where DMI has it"""
    uptime_seconds: Optional[float]
    """Time since boot (s)"""


class CoreKind(Record):
    name: Optional[str]
    """performance, efficiency, or an Arm core's name"""
    physical_cores: int
    """Cores of this kind"""
    logical_cores: int
    """Their hardware threads"""
    cpus: str
    """Those threads, as a list such as 0-11"""
    max_frequency_mhz: Optional[float]
    """Highest clock that the kernel reports (MHz)"""


class Cache(Record):
    level: int
    """1 for L1"""
    type: Literal["data", "instruction", "unified"]
    """What it holds"""
    size_bytes: int
    """Size of one instance (bytes)"""
    instances: int
    """How many there are of this level, type and size"""
    total_bytes: int
    """Size of all instances (bytes)"""


class Core(Record):
    cpus: list[int]
    """Its online hardware threads, by kernel number"""
    socket: Optional[int]
    """Its package, counted from 0, where known"""
    numa_node: Optional[int]
    """Its memory node, where known"""
    kind: int
    """Index into core_kinds"""


class Cpu(Record):
    arch: Optional[str]
    """As uname -m spells it"""
    vendor: Optional[str]
    """Who designed the cores"""
    model: Optional[str]
    """Product name or, on Arm, the cores' names"""
    microcode: Optional[str]
    """Loaded microcode revision"""
    sockets: Optional[int]
    """Packages with an online CPU"""
    physical_cores: Optional[int]
    """Online cores"""
    logical_cores: Optional[int]
    """Online hardware threads"""
    usable_cores: Optional[int]
    """Hardware threads that this process can keep busy: usable_cpus, or the CPU quota rounded up if
    that is fewer"""
    quota_cores: Optional[float]
    """CPU time that its control group allows (cores)"""
    numa_nodes: Optional[int]
    """Online memory nodes, with or without CPUs"""
    online_cpus: Optional[list[int]]
    """Kernel numbers of the online threads"""
    offline_cpus: Optional[list[int]]
    """Threads present but switched off"""
    usable_cpus: Optional[list[int]]
    """Those that affinity and cpuset allow"""
    instruction_sets: Optional[list[str]]
    """Vector, matrix and number-format extensions"""
    core_kinds: Optional[list[CoreKind]]
    """More than one on a hybrid CPU"""
    caches: Optional[list[Cache]]
    """By level, type and size"""
    cores: Optional[list[Core]]
    """Every online core"""


class NumaNode(Record):
    id: int
    """The kernel's number for it"""
    cpus: Optional[list[int]]
    """Its CPUs; none for GPU, HBM or CXL memory"""
    total_bytes: Optional[int]
    """Its memory (bytes)"""
    free_bytes: Optional[int]
    """Unused, not counting page cache (bytes)"""


class Dimm(Record):
    slot: str
    """Where it sits, as the firmware or EDAC names it"""
    size_bytes: Optional[int]
    """Its capacity (bytes)"""
    type: Optional[str]
    """Such as DDR5"""
    speed_mts: Optional[int]
    """Speed that it is configured to run at (MT/s)"""
    rated_speed_mts: Optional[int]
    """Speed that it is capable of (MT/s)"""
    ranks: Optional[int]
    """Its ranks"""
    manufacturer: Optional[str]
    """A name, or a JEDEC code"""
    part_number: Optional[str]
    """The maker's part number"""
    serial: Optional[str]
    """Its serial number"""


class MemoryChannel(Record):
    name: str
    """From the names of its slots"""
    dimms: int
    """Modules in it"""


class HugePagePool(Record):
    page_bytes: int
    """Size of one page (bytes)"""
    pages: Optional[int]
    """Pages set aside"""
    free_pages: Optional[int]
    """Those not in use"""


class SwapDevice(Record):
    path: str
    """The device or file"""
    type: str
    """partition, file or zram"""
    size_bytes: int
    """Its size (bytes)"""
    used_bytes: int
    """How much is in use (bytes)"""


class ZramDevice(Record):
    name: str
    """Such as zram0"""
    algorithm: Optional[str]
    """How it compresses"""
    size_bytes: Optional[int]
    """What it can hold, uncompressed (bytes)"""
    stored_bytes: Optional[int]
    """What it holds, uncompressed (bytes)"""
    used_bytes: Optional[int]
    """Memory that this takes (bytes)"""


class Memory(Record):
    total_bytes: Optional[int]
    """Memory that the kernel manages (bytes)"""
    usable_bytes: Optional[int]
    """The total, or limit_bytes if less (bytes)"""
    limit_bytes: Optional[int]
    """Limit of this process's control group (bytes)"""
    available_bytes: Optional[int]
    """What the machine can hand out now without swapping (bytes)"""
    allocatable_bytes: Optional[int]
    """What this process can take now: available_bytes, or the room under its limit (bytes)"""
    swap_total_bytes: Optional[int]
    """Swap space (bytes)"""
    swap_used_bytes: Optional[int]
    """Swap space in use (bytes)"""
    nodes: Optional[list[NumaNode]]
    """NUMA nodes"""
    dimms: Optional[list[Dimm]]
    """The modules that are fitted"""
    dimm_slots: Optional[int]
    """Slots, filled or not"""
    ecc: Optional[bool]
    """Whether the memory corrects errors"""
    empty_slots: Optional[list[str]]
    """If there are any"""
    channels: Optional[list[MemoryChannel]]
    """Where the firmware or EDAC tells them apart; EDAC lists only the filled ones"""
    huge_pages: Optional[list[HugePagePool]]
    """A pool for each page size"""
    transparent_huge_pages: Optional[str]
    """always, madvise or never"""
    swap_devices: Optional[list[SwapDevice]]
    """Active swap areas"""
    zram_devices: Optional[list[ZramDevice]]
    """Compressed RAM disks in use"""


class Partition(Record):
    index: int
    """Its number within the device"""
    profile: Optional[str]
    """Its size, such as 1g.10gb"""
    uuid: Optional[str]
    """Its own id"""
    compute_units: Optional[int]
    """Its share of the compute units"""
    memory_total_bytes: Optional[int]
    """Its share of the memory (bytes)"""
    memory_used_bytes: Optional[int]
    """Memory in use (bytes)"""


class DeviceProcess(Record):
    pid: int
    """Process id, as the driver gives it"""
    host_pid: bool
    """The id is the host's, and means nothing in this container"""
    kind: Literal["compute", "graphics"]
    """What it uses the device for"""
    name: Optional[str]
    """Its program"""
    memory_bytes: Optional[int]
    """Device memory that it holds (bytes)"""


class Telemetry(Record):
    state: Literal["ready", "asleep", "unmonitored", "inaccessible", "passed_through", "no_driver", "unresponsive", "lost"]
    """Whether the device answers and can be used"""
    state_detail: str
    """What showed that it is not ready"""
    utilization_percent: Optional[float]
    """Share of time that it was busy (percent)"""
    memory_busy_percent: Optional[float]
    """Share of time its memory was busy (percent)"""
    memory_used_bytes: Optional[int]
    """Memory that programs hold (bytes)"""
    memory_free_bytes: Optional[int]
    """Memory left to allocate (bytes)"""
    temperature_celsius: Optional[float]
    """Temperature of the core (celsius)"""
    memory_temperature_celsius: Optional[float]
    """Temperature of the memory (celsius)"""
    thermal_margin_celsius: Optional[float]
    """Degrees until its core or memory is too hot for full speed; NVIDIA's T.Limit (celsius)"""
    power_watts: Optional[float]
    """Power drawn (watts)"""
    power_limit_watts: Optional[float]
    """Power limit in force (watts)"""
    energy_joules: Optional[float]
    """Energy used since the driver loaded (joules)"""
    clock_mhz: Optional[float]
    """Clock of the compute units (MHz)"""
    memory_clock_mhz: Optional[float]
    """Clock of the memory (MHz)"""
    fan_percent: Optional[float]
    """Fan speed (percent)"""
    throttle_reasons: Optional[list[Literal["idle", "application_clocks", "power_cap", "hardware_slowdown", "sync_boost", "software_thermal", "hardware_thermal", "power_brake", "display"]]]
    """What holds the clocks down"""
    pcie_generation: Optional[int]
    """Present PCIe generation; it drops at idle"""
    pcie_width: Optional[int]
    """Present PCIe width (lanes)"""
    pcie_sent_bytes_per_second: Optional[float]
    """PCIe traffic to the host (bytes/s)"""
    pcie_received_bytes_per_second: Optional[float]
    """PCIe traffic from it (bytes/s)"""
    processes: Optional[list[DeviceProcess]]
    """Processes that use it"""


class LinkQuality(Record):
    bad_packets: Optional[int]
    """Malformed, overrun or marked as bad"""
    integrity_errors: Optional[int]
    """Times that errors passed a threshold"""
    failed_recoveries: Optional[int]
    """Retrainings that left it down"""
    effective_errors: Optional[int]
    """Errors left after correction"""
    symbol_errors: Optional[int]
    """Errors that reached the receiver"""
    effective_error_rate: Optional[float]
    """Share of bits wrong after correction"""
    symbol_error_rate: Optional[float]
    """Share that reached the receiver wrong"""


class PeerLink(Record):
    index: int
    """The link's number on this device"""
    up: bool
    """Whether it is active"""
    peer_pci_address: Optional[str]
    """What is at its other end"""
    to_switch: bool
    """Its other end is a switch"""
    crc_errors: Optional[int]
    """Damaged packets"""
    replay_errors: Optional[int]
    """Packets sent again"""
    recovery_errors: Optional[int]
    """Times that it had to be retrained"""
    quality: Optional[LinkQuality]
    """Only on links that correct errors"""


class VendorVerdict(Record):
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """How serious it is; pass if the vendor calls it healthy"""
    summary: str
    """What the vendor reports"""
    evidence: str
    """Where it says so, in its own words"""
    fix: str
    """The next step"""
    action: Optional[Literal["none", "watch", "configure", "reset", "reboot", "reseat", "replace"]]
    """What mends it, where that is known"""
    traceback: Optional[list[str]]
    """Where a backend's health check raised"""


class Health(Record):
    ecc_enabled: Optional[bool]
    """Whether memory errors are detected and corrected"""
    ecc_corrected: Optional[int]
    """Corrected errors since the driver loaded"""
    ecc_uncorrected: Optional[int]
    """Uncorrectable ones in that time"""
    lifetime_ecc_corrected: Optional[int]
    """Corrected errors ever"""
    lifetime_ecc_uncorrected: Optional[int]
    """Uncorrectable errors ever"""
    sram_threshold_exceeded: Optional[bool]
    """On-chip memory has failed too often"""
    remapped_rows_corrected: Optional[int]
    """Rows replaced as a precaution"""
    remapped_rows_uncorrected: Optional[int]
    """Rows replaced after a loss"""
    remap_pending: Optional[bool]
    """A bad row stays in use until the next reset"""
    remap_failed: Optional[bool]
    """A bad row could not be replaced"""
    retired_pages: Optional[int]
    """Memory pages taken out of use"""
    retirement_pending: Optional[bool]
    """A bad page stays in use until the next reset"""
    retirement_failed: Optional[bool]
    """A bad page could not be taken out of use"""
    memory_unrepairable: Optional[bool]
    """It has bad memory and no spare for it"""
    channel_repair_pending: Optional[bool]
    """A bad memory channel stays in use until the next reset"""
    tpc_repair_pending: Optional[bool]
    """A bad cluster of compute units stays in use until the next reset"""
    software_thermal_seconds: Optional[float]
    """Time that the driver slowed it for heat, since the driver loaded (s)"""
    hardware_thermal_seconds: Optional[float]
    """Time in hardware thermal slowdown (s)"""
    power_brake_seconds: Optional[float]
    """Time under the power brake (s)"""
    pcie_replays: Optional[int]
    """PCIe packets that had to be sent again"""
    peer_links: Optional[list[PeerLink]]
    """NVLink or its like"""
    c2c_enabled: Optional[bool]
    """It is joined to its CPU by chip-to-chip links"""
    c2c_links: Optional[int]
    """How many of those it has"""
    c2c_links_down: Optional[list[int]]
    """The numbers of the inactive ones"""
    fabric_state: Optional[Literal["not_started", "in_progress", "ready", "degraded", "failed"]]
    """Registration with the switch fabric"""
    fabric_faults: Optional[list[Literal["no_partition", "misconfigured", "route_unhealthy", "degraded_bandwidth", "access_timeout_recovery", "route_recovery", "unhealthy", "limited_capacity"]]]
    """Why the fabric is degraded"""
    fabric_detail: Optional[str]
    """The driver's word on a failed registration or a wrong configuration"""
    fabric_cluster_uuid: Optional[str]
    """The fabric's id; zeros on one board"""
    fabric_clique: Optional[int]
    """The group in it that it can reach"""
    recovery_action: Optional[Literal["none", "reset", "reboot", "drain", "imex_domain"]]
    """What the driver asks for after a fault"""
    verdicts: list[VendorVerdict]
    """The vendor's own findings"""


class Accelerator(Record):
    index: int
    """Its number in warpt, which --devices takes"""
    vendor: str
    """Its backend's name, in lower case, which --vendor takes"""
    name: Optional[str]
    """Product name"""
    kind: Literal["gpu", "npu", "tpu", "other"]
    """What sort of device it is"""
    source: str
    """The best source that answered, such as nvml or pci"""
    memory_total_bytes: Optional[int]
    """Memory (bytes)"""
    memory_reserved_bytes: Optional[int]
    """Memory the driver keeps (bytes)"""
    memory_shared: Optional[bool]
    """Its memory is the host's own pool"""
    architecture: Optional[str]
    """Such as Hopper or gfx942"""
    compute_capability: Optional[str]
    """CUDA compute capability, such as 9.0"""
    compute_units: Optional[int]
    """Multiprocessors, compute units or cores"""
    uuid: Optional[str]
    """The vendor's unique id"""
    serial: Optional[str]
    """Serial number of the board"""
    part_number: Optional[str]
    """Part number of the board"""
    firmware_version: Optional[str]
    """VBIOS or firmware"""
    driver: Optional[str]
    """Kernel driver that has it"""
    driver_version: Optional[str]
    """Version of the driver"""
    vendor_index: Optional[int]
    """Its number in the vendor's own tool"""
    runtime_index: Optional[int]
    """Its CUDA or HIP ordinal in this environment"""
    visible: Optional[bool]
    """False if a variable like CUDA_VISIBLE_DEVICES hides it"""
    pci_address: Optional[str]
    """As in sysfs, such as 0000:3b:00.0"""
    pci_id: Optional[str]
    """Vendor and device id, such as 10de:2330"""
    slot: Optional[str]
    """Physical slot or module position"""
    numa_node: Optional[int]
    """Nearest NUMA node"""
    pcie_max_generation: Optional[int]
    """Best generation of both card and slot"""
    pcie_card_generation: Optional[int]
    """Best generation of the card itself"""
    pcie_max_width: Optional[int]
    """Widest link of the card (lanes)"""
    pcie_slot_width: Optional[int]
    """Widest link of the port that it is in (lanes)"""
    max_clock_mhz: Optional[float]
    """Highest clock of the compute units (MHz)"""
    max_memory_clock_mhz: Optional[float]
    """Highest clock of the memory (MHz)"""
    memory_bus_bits: Optional[int]
    """Width of the memory bus (bits)"""
    default_power_limit_watts: Optional[float]
    """Power limit as shipped (watts)"""
    slowdown_celsius: Optional[float]
    """Where it starts to slow itself down (celsius)"""
    shutdown_celsius: Optional[float]
    """Where it turns itself off (celsius)"""
    memory_slowdown_celsius: Optional[float]
    """The memory's own limit (celsius)"""
    slowdown_margin_celsius: Optional[float]
    """The thermal margin at which its hardware slows it down (celsius)"""
    persistence_mode: Optional[bool]
    """The driver stays ready between programs"""
    partitioned: Optional[bool]
    """Whether MIG or its like is on"""
    partitions: list[Partition]
    """Its slices"""
    telemetry: Telemetry
    """How it was doing when it was read"""
    health: Health
    """Error counters and fault flags"""


class Attempt(Record):
    source: str
    """The library, tool or file"""
    reason: Literal["not_measured", "not_found", "not_supported", "not_applicable", "not_recorded", "permission_denied", "timed_out", "malformed", "failed", "redacted"]
    """Kind of failure; not_found means that it is not installed"""
    detail: str
    """Why it failed"""
    fix: str
    """What to do"""
    documentation: str
    """Link to the vendor's documentation"""


class VendorStack(Record):
    vendor: str
    """The backend's name"""
    driver_version: Optional[str]
    """Version of the kernel driver"""
    versions: dict[str, str]
    """Its other parts, such as cuda, nvcc or rocm"""
    preferred_tool: Optional[str]
    """The vendor's tool to use here"""
    fabric_manager_running: Optional[bool]
    """Not applicable without switches"""
    peer_memory_ready: Optional[bool]
    """RDMA adapters can reach device memory"""
    imex_state: Optional[str]
    """What a rack's IMEX daemon says it does"""
    attempts: list[Attempt]
    """The sources that failed, in the order asked"""


class TopologyRow(Record):
    name: str
    """Such as gpu0 or mlx5_0"""
    pci_address: Optional[str]
    """Where it is"""
    numa_node: Optional[int]
    """Nearest NUMA node"""
    cpus: Optional[str]
    """Nearest CPUs, such as 0-47"""
    paths: dict[str, str]
    """To each other row: NV#, PIX, PXB, PHB, NODE or SYS"""


class ListPartition(Record):
    name: str
    """Its name under /dev"""
    size_bytes: Optional[int]
    """Capacity (bytes)"""


class BlockDevice(Record):
    name: str
    """Its name under /dev"""
    kind: Literal["disk", "optical", "raid", "lvm", "multipath", "encrypted", "mapped", "loop"]
    """A drive, or what kind of volume"""
    size_bytes: Optional[int]
    """Capacity (bytes)"""
    transport: Optional[str]
    """nvme, sata, sas, usb, fc, iscsi, scsi, virtio, xen, mmc, pmem, rbd or nbd"""
    model: Optional[str]
    """Model name"""
    serial: Optional[str]
    """Serial number"""
    wwid: Optional[str]
    """World-wide identifier"""
    firmware: Optional[str]
    """Firmware revision"""
    rotational: Optional[bool]
    """Whether it spins"""
    read_only: Optional[bool]
    """Whether it is write-protected"""
    state: Optional[str]
    """Of a drive that the SCSI layer runs: running, blocked, offline and so on"""
    pci_address: Optional[str]
    """The PCI device that it is, or hangs from"""
    numa_node: Optional[int]
    """Nearest memory node"""
    volume_name: Optional[str]
    """Its name under /dev/mapper"""
    members: list[str]
    """Devices that a volume is made of"""
    controllers: list[str]
    """NVMe controllers that lead to it"""
    partitions: list[ListPartition]
    """Partitions"""


class NvmeController(Record):
    name: str
    """Its name under /dev"""
    state: Optional[str]
    """live, new, resetting, connecting, deleting or dead"""
    transport: Optional[str]
    """pcie, or for a fabric tcp, rdma or fc"""
    subsystem: Optional[str]
    """Shared by the paths to one drive"""
    model: Optional[str]
    """Model name"""
    serial: Optional[str]
    """Serial number"""
    firmware: Optional[str]
    """Firmware revision"""
    left_bus: Optional[bool]
    """True if it no longer answers on PCIe, whatever its state says"""
    pci_address: Optional[str]
    """The PCI device that it is, or hangs from"""
    numa_node: Optional[int]
    """Nearest memory node"""


class RaidArray(Record):
    name: str
    """Its name under /dev"""
    state: Optional[Literal["active", "inactive", "broken", "container"]]
    """Whether it is running"""
    level: Optional[str]
    """Such as raid1"""
    wanted_members: Optional[int]
    """Members that it needs for full redundancy"""
    working_members: Optional[int]
    """Of those, the ones that are in sync"""
    members: list[str]
    """Every member, with failed ones and spares"""
    failed_members: list[str]
    """Members marked faulty, or whose drive is gone"""
    spares: list[str]
    """Members in reserve"""
    action: Optional[str]
    """What is running or waiting to: recovery, resync, reshape, check or repair"""
    progress_percent: Optional[float]
    """How far that has got (%)"""
    mismatched_sectors: Optional[int]
    """Sectors on which the members disagreed in the last check"""


class BtrfsDevice(Record):
    number: int
    """Its devid in `btrfs filesystem show`"""
    missing: Optional[bool]
    """Whether the file system is mounted without it"""
    errors: Optional[dict[str, int]]
    """Each kind of error that it has had since its counters were last cleared"""


class Filesystem(Record):
    mount_point: str
    """Where it is mounted"""
    type: str
    """The kernel's name for its type, such as nfs4 or fuse.s3fs"""
    family: str
    """Its usual name, such as NFS, Lustre or S3; else the type"""
    kind: Literal["local", "overlay", "memory", "image", "network", "parallel", "object_store", "other"]
    """Where its data lies"""
    source: str
    """The device, export or bucket"""
    device: Optional[str]
    """Kernel name of its block device or partition"""
    options: list[str]
    """Mount options"""
    read_only: bool
    """Whether writing through this mount is refused"""
    forced_read_only: Optional[bool]
    """Whether it was mounted for writing, and the kernel has since stopped that"""
    error_count: Optional[int]
    """Errors that ext4 has met since its last fsck"""
    btrfs_devices: Optional[list[BtrfsDevice]]
    """The devices of a Btrfs file system, with their errors"""
    same_as: Optional[str]
    """The mount point that stands for it, if this is a further view of the same space"""
    total_bytes: Optional[int]
    """Size of the file system (bytes)"""
    used_bytes: Optional[int]
    """Space in use (bytes)"""
    available_bytes: Optional[int]
    """Space left for users; root may have a reserve besides (bytes)"""
    total_inodes: Optional[int]
    """Most files that it can hold"""
    available_inodes: Optional[int]
    """Files that can still be made"""
    shut_down: Optional[bool]
    """True if ext4 or XFS has stopped all work after an error"""


class Storage(Record):
    devices: Optional[list[BlockDevice]]
    """Drives, and volumes made of them"""
    nvme_controllers: Optional[list[NvmeController]]
    """One for each NVMe drive, or for each path to it"""
    raid_arrays: Optional[list[RaidArray]]
    """Linux software RAID"""
    filesystems: Optional[list[Filesystem]]
    """Mounts that hold files"""


class NetworkInterface(Record):
    name: str
    """Its name in `ip link`"""
    kind: Literal["ethernet", "infiniband", "wireless", "bond", "bridge", "vlan", "virtual", "other"]
    """What kind of link it is"""
    state: Optional[str]
    """up, down, dormant, lowerlayerdown or unknown"""
    enabled: Optional[bool]
    """Whether it has been set up, with or without a link"""
    rate_gbps: Optional[float]
    """Negotiated rate (Gb/s)"""
    duplex: Optional[str]
    """full or half"""
    mtu_bytes: Optional[int]
    """Largest packet (bytes)"""
    driver: Optional[str]
    """Kernel driver"""
    firmware: Optional[str]
    """Firmware version"""
    pci_address: Optional[str]
    """The PCI device that it is, or hangs from"""
    numa_node: Optional[int]
    """Nearest memory node"""
    mac_address: Optional[str]
    """Hardware address"""
    addresses: Optional[list[str]]
    """IP addresses, with prefix lengths"""
    member_of: Optional[str]
    """The bond or bridge that it belongs to"""


class RdmaPort(Record):
    name: str
    """Device and port, such as mlx5_0:1"""
    device: str
    """The adapter, as ibstat names it"""
    port: int
    """Port number on that device"""
    kind: Literal["infiniband", "roce", "iwarp", "omni_path", "other"]
    """What kind of fabric it is on"""
    state: Optional[Literal["down", "initializing", "armed", "active", "active_deferred"]]
    """Only an active port carries traffic"""
    physical_state: Optional[Literal["sleep", "polling", "disabled", "training", "link_up", "error_recovery", "phy_test"]]
    """polling or disabled if it has no cable"""
    rate_gbps: Optional[float]
    """Negotiated rate (Gb/s)"""
    link_mode: Optional[str]
    """Lanes and their generation, such as 4X NDR"""
    model: Optional[str]
    """Adapter type, such as MT4129"""
    board: Optional[str]
    """The maker's code for this kind of card"""
    driver: Optional[str]
    """Kernel driver"""
    firmware: Optional[str]
    """Firmware version"""
    pci_address: Optional[str]
    """The PCI device that it is, or hangs from"""
    numa_node: Optional[int]
    """Nearest memory node"""
    guid: Optional[str]
    """The adapter's node GUID"""
    interface: Optional[str]
    """Its IP interface, which has MTU and addresses"""


class Network(Record):
    interfaces: Optional[list[NetworkInterface]]
    """All but the loopback"""
    rdma_ports: Optional[list[RdmaPort]]
    """InfiniBand, RoCE and their like"""


class PciLink(Record):
    generation: Optional[int]
    """PCIe generation now; it may drop at idle"""
    width: Optional[int]
    """Lanes in use now (lanes)"""
    max_generation: Optional[int]
    """Highest generation of the device"""
    max_width: Optional[int]
    """Most lanes of the device (lanes)"""
    slot_generation: Optional[int]
    """Highest generation of the port it is plugged in"""
    slot_width: Optional[int]
    """Most lanes of that port (lanes)"""


class AerErrors(Record):
    correctable: int
    """Errors that the link corrected, since boot"""
    nonfatal: int
    """Uncorrectable errors that left the link working"""
    fatal: int
    """Errors that took the link down"""
    kinds: dict[str, int]
    """Each kind that has occurred, by the kernel's name"""


class PciDevice(Record):
    pci_address: str
    """Domain, bus, device and function"""
    vendor_id: Optional[str]
    """Four hexadecimal digits"""
    device_id: Optional[str]
    """Four hexadecimal digits"""
    class_id: Optional[str]
    """Class and subclass, four hexadecimal digits"""
    vendor: Optional[str]
    """Its maker, from pci.ids"""
    name: Optional[str]
    """Its name, from pci.ids"""
    class_name: Optional[str]
    """What kind of device it is, from pci.ids"""
    driver: Optional[str]
    """Kernel driver bound to it"""
    numa_node: Optional[int]
    """Nearest memory node"""
    upstream_bridge: Optional[str]
    """Address of the bridge above it"""
    slot: Optional[str]
    """The firmware's name for its physical slot"""
    power_state: Optional[str]
    """Runtime power state: active or suspended"""
    link: Optional[PciLink]
    """Its PCI Express link"""
    errors: Optional[AerErrors]
    """Advanced Error Reporting counters"""


class Pci(Record):
    devices: Optional[list[PciDevice]]
    """Every function, in address order"""


class Temperature(Record):
    id: str
    """Unique until the next boot, such as hwmon2/temp1"""
    chip: str
    """The driver's name for the chip, or the thermal zone's type"""
    label: str
    """Its name on that chip"""
    subject: Literal["cpu", "memory", "gpu", "drive", "network", "other"]
    """What it measures"""
    pci_address: Optional[str]
    """The PCI device that it is part of"""
    temperature_celsius: Optional[float]
    """Present temperature (C)"""
    high_celsius: Optional[float]
    """Where the device starts to warn or slow down (C)"""
    critical_celsius: Optional[float]
    """The most that the device is rated for (C)"""


class Fan(Record):
    id: str
    """Unique until the next boot, such as hwmon3/fan2"""
    chip: str
    """The driver's name for the chip"""
    label: str
    """Its name on that chip"""
    speed_rpm: Optional[float]
    """Present speed; 0 for an empty header too (rpm)"""


class PowerZone(Record):
    id: str
    """The kernel's name for it, such as intel-rapl:0:1"""
    label: str
    """package-0, package-0/dram, psys or the like"""
    power_watts: Optional[float]
    """Mean power between two reads of the counter (W)"""
    limit_watts: Optional[float]
    """Long-term power limit (W)"""
    energy_joules: Optional[float]
    """The counter; most kernels show it to root only (J)"""
    energy_range_joules: Optional[float]
    """Where the counter starts again from 0 (J)"""


class Sensors(Record):
    temperatures: list[Temperature]
    """From hwmon and thermal zones"""
    fans: list[Fan]
    """From hwmon"""
    power_zones: list[PowerZone]
    """From RAPL"""
    unread: Optional[str]
    """Why the lists are empty, if reading failed"""


class Component(Record):
    name: str
    """Such as CUDA toolkit or amdgpu driver"""
    version: Optional[str]
    """As that file states it"""
    source: str
    """The file that shows it"""


class PythonEnvironment(Record):
    interpreter: str
    """Its path, with a pyenv shim followed"""
    kind: Literal["system", "venv", "conda", "pyenv"]
    """What manages it"""
    version: str
    """Such as 3.11.7, or 3.11 where no file says more"""
    package_folders: list[str]
    """Where it imports from, in order"""


class Package(Record):
    name: str
    """In lower case, with hyphens"""
    version: Optional[str]
    """From its metadata"""
    build: Optional[str]
    """What PyTorch was built for: CUDA 12.1, CPU"""


class Software(Record):
    components: list[Component]
    """Accelerator drivers and toolkits"""
    python: Optional[PythonEnvironment]
    """The Python on PATH, or the one named"""
    packages: Optional[list[Package]]
    """Its frameworks and accelerator libraries; with --all, every package"""


class Inventory(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    system: Optional[System]
    """Board, firmware and operating system"""
    cpu: Optional[Cpu]
    """Processors"""
    memory: Optional[Memory]
    """Main memory"""
    accelerators: Optional[list[Accelerator]]
    """GPUs and other accelerators"""
    accelerator_vendors: Optional[list[VendorStack]]
    """Software of each vendor that was asked"""
    accelerator_topology: Optional[list[TopologyRow]]
    """How accelerators and RDMA adapters reach each other"""
    storage: Optional[Storage]
    """Drives, volumes and file systems"""
    network: Optional[Network]
    """Ethernet, InfiniBand and RoCE ports"""
    pci: Optional[Pci]
    """PCI devices"""
    sensors: Optional[Sensors]
    """Temperatures, fans and power"""
    software: Optional[Software]
    """Drivers, toolkits and frameworks"""


class Finding(Record):
    id: str
    """The check's stable dotted name"""
    target: str
    """The part that it is about, such as cpu, gpu0 or /scratch"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """info is advice; skip means not tested"""
    summary: str
    """What was found or, for a skip, why nothing was"""
    evidence: list[str]
    """The readings and log lines behind it"""
    fix: str
    """The next step; empty if none is needed"""
    action: Optional[Literal["none", "watch", "configure", "reset", "reboot", "reseat", "replace"]]
    """For a warning or failure: what mends it"""
    scope: Optional[Literal["node", "shared", "job"]]
    """For a warning or failure: whose fault it is"""


class CheckReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst finding: pass, warn or fail"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    unproven: Optional[list[Finding]]
    """What was not shown to work, and why"""
    checks: list[Finding]
    """Every finding, with those that passed or were skipped"""
    machine: Optional[dict[str, str]]
    """Models, counts of parts and versions, by which a fleet report compares hosts"""
    gpu_uuids: Optional[dict[str, str]]
    """Which card each GPU was, by its name in the findings"""
    kernel_log_since: Optional[str]
    """With --since: the time from which the kernel log was judged, in UTC"""
    oldest_kernel_event: Optional[str]
    """If the kernel log has events and dates them all: the time, in UTC, from which it must be read
    to see each of them"""


class RunSystem(Record):
    cpu: Optional[str]
    """Processor model"""
    cores: Optional[int]
    """Online hardware threads"""
    memory_gb: Optional[int]
    """Memory, to the nearest whole number (GiB)"""


class DeviceIdentity(Record):
    label: str
    """Such as gpu3"""
    name: str
    """Product name"""
    index: Optional[int]
    """Its number in `warpt list`"""
    uuid: Optional[str]
    """The vendor's unique id"""
    pci_address: Optional[str]
    """Where it is"""
    software: bool
    """Whether it is really the CPU, as PoCL and lavapipe are"""


class RunSetup(Record):
    backend: str
    """Such as Simd"""
    workload: str
    """Such as Gemm"""
    size: int
    """Elements of one operand"""
    iterations: int
    """How many were timed"""
    variant: Optional[str]
    """Such as triad"""
    shape: Optional[list[int]]
    """As --shape takes it"""
    precision: Optional[Literal["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"]]
    """Number format"""
    memory_level: Optional[str]
    """Where the data lives: L1, DRAM, L2+L3"""
    engine: str
    """The code that did the work"""
    engine_detail: Optional[str]
    """Why the vendor's matrix library was not used"""
    device: Optional[DeviceIdentity]
    """The GPU that did the work"""
    peers: Optional[list[str]]
    """The other GPUs that took part"""
    threads: Optional[int]
    """Threads that did the work"""
    cpus: Optional[str]
    """Their CPUs, as a list such as 0-7"""
    numa_node: Optional[int]
    """For a run on one NUMA node of several"""
    flops_per_iteration: float
    """Floating-point operations counted (FLOP)"""
    bytes_per_iteration: float
    """Bytes counted as read or written (bytes)"""
    operand_bytes: Optional[float]
    """Where none are counted: the inputs and result, which it must move at least once (bytes)"""


class IterationTimes(Record):
    mean: float
    """Mean over the samples (ms)"""
    min: float
    """Fastest sample (ms)"""
    p50: float
    """Median, from which the headline figure comes (ms)"""
    p95: float
    """95th percentile (ms)"""
    p99: float
    """99th percentile (ms)"""
    max: float
    """Slowest sample (ms)"""
    cv_percent: Optional[float]
    """Standard deviation over the mean (%)"""


class RunResults(Record):
    headline: Literal["gflops", "bandwidth_gbs", "latency_ns"]
    """Which of the next three keys is the figure"""
    gflops: Optional[float]
    """Rate of the median sample (GFLOP/s)"""
    bandwidth_gbs: Optional[float]
    """Rate of the median sample (GB/s)"""
    latency_ns: Optional[float]
    """Time of one dependent step in the median sample (ns)"""
    tokens_per_sec: Optional[float]
    """Tokens decoded, in the median sample (1/s)"""
    percent_of_peak: Optional[float]
    """The figure as a share of expected.value (%)"""
    throughput_ops_sec: Optional[float]
    """Iterations a second over all samples (1/s)"""
    latency_ms: Optional[IterationTimes]
    """Time of one iteration"""
    spread_percent: Optional[float]
    """Standard deviation over the median, estimated so as to ignore outliers (%)"""
    error_percent: Optional[float]
    """Standard error of the figure, allowing for samples that resemble their neighbours (%)"""
    samples: int
    """Timed batches of iterations"""
    steady: bool
    """Whether more samples would have left the figure as it is"""
    verified: Optional[bool]
    """Whether the answer was right"""
    checksum: Optional[str]
    """Of the answer, in a deterministic run"""


class PassMarks(Record):
    warn_below_percent: float
    """A smaller share is a warning (%)"""
    fail_below_percent: Optional[float]
    """A smaller share is a failure; left out where speed cannot fail (%)"""


class Expected(Record):
    value: float
    """The device's limit, or a floor, in the headline figure's unit"""
    source: str
    """Where that comes from"""
    marks: Optional[PassMarks]
    """The shares of it that are too low"""
    floor: Optional[bool]
    """True if the value is the worst that a healthy device gives, rather than its limit"""


class CpuConditions(Record):
    throttled_percent: Optional[float]
    """Time held back by a CPU quota (%)"""
    steal_percent: Optional[float]
    """Time taken by the hypervisor, on the worst CPU (%)"""
    neighbour_percent: Optional[float]
    """Time taken by other processes, likewise (%)"""
    shared_core_percent: Optional[float]
    """Time that another hardware thread was seen using the core, likewise (%)"""


class GpuConditions(Record):
    temperature_celsius: Optional[float]
    """Highest seen (celsius)"""
    power_watts: Optional[float]
    """Highest seen (watts)"""
    power_limit_watts: Optional[float]
    """Limit in force (watts)"""
    memory_clock_mhz: Optional[float]
    """Median (MHz)"""
    throttle_reasons: Optional[list[str]]
    """What held the clocks down for at least half of the time"""
    pcie_generation: Optional[int]
    """Highest seen"""
    pcie_width: Optional[int]
    """Highest seen (lanes)"""


class CpuWait(Record):
    host: str
    """The one that waited longest"""
    percent: Optional[float]
    """Time that other work, a quota or the hypervisor kept one of its threads from a CPU (%)"""


class Conditions(Record):
    clock_mhz: Optional[float]
    """Clock measured under this load (MHz)"""
    utilization_percent: Optional[float]
    """Time that the device spent on this load (%)"""
    cpu: Optional[CpuConditions]
    """What competed for the CPUs"""
    gpu: Optional[GpuConditions]
    """What the GPU's sensors showed"""
    cpu_wait: Optional[CpuWait]
    """For a test between hosts"""


class Cause(Record):
    id: str
    """Stable name, such as cpu.quota"""
    origin: Literal["sharing", "device"]
    """Whether the device was shared, or was itself held back"""
    summary: str
    """What was seen"""
    fix: str
    """What to try"""
    fails: Optional[bool]
    """It is grave enough to fail the run by itself"""
    action: Optional[Literal["none", "watch", "configure", "reset", "reboot", "reseat", "replace"]]
    """What mends it, where that is known"""
    scope: Optional[Literal["node", "shared", "job"]]
    """Whose fault it is, where that is known"""


class DriveLink(Record):
    name: str
    """The drive's name under /dev"""
    model: Optional[str]
    """Model name"""
    transport: Optional[str]
    """Such as nvme, sata or virtio"""
    link: Optional[str]
    """Such as PCIe 4.0 x4 or SATA 6.0 Gb/s"""
    possible_link: Optional[str]
    """The best that drive and slot can do"""
    limit_gbs: Optional[float]
    """What the link carries in one direction (GB/s)"""
    narrow: bool
    """It has fewer lanes than it could"""
    slow: bool
    """It runs below its speed, which an idle PCIe link may"""


class RemoteClient(Record):
    name: str
    """The mount point; without one, the file system's name"""
    family: str
    """NFS, Lustre, GPFS or BeeGFS"""
    settings: dict[str, str]
    """Mount options and client settings that bear on speed; a flag's value is empty"""
    counters: Optional[dict[str, int]]
    """Client statistics: since mounting or, in a run, during that run"""
    servers: Optional[int]
    """Storage and metadata targets that the client knows"""
    troubled: dict[str, str]
    """The state of each that is not properly connected"""


class StorageMount(Record):
    mount_point: str
    """Where the file system is mounted"""
    family: str
    """Such as ext4, NFS or Lustre"""
    source: str
    """The device or export"""
    options: list[str]
    """Mount options"""
    drives: list[DriveLink]
    """The drives beneath, just after the run"""
    client: Optional[RemoteClient]
    """For NFS, Lustre, GPFS and BeeGFS"""
    layout: Optional[str]
    """How Lustre striped the test file"""


class StorageRun(Record):
    path: str
    """The folder or bucket"""
    pattern: str
    """As --pattern takes it"""
    measure: str
    """What matters most: bandwidth, operations or latency"""
    direct_io: bool
    """Whether the page cache was bypassed"""
    fallbacks: list[str]
    """Why io_uring or direct I/O was not used"""
    queue_depth: int
    """Requests in flight at once"""
    data_bytes: int
    """Size of the data that was worked on (bytes)"""
    p999_ms: Optional[float]
    """99.9th percentile of a request's time (ms)"""
    maybe_cached: bool
    """Whether a cache may have served it"""
    cache: str
    """Which cache, or why none"""
    mount: Optional[StorageMount]
    """For a folder"""
    endpoint: Optional[str]
    """For an object store: its address"""
    retries: Optional[int]
    """For an object store: requests repeated"""


class Score(Record):
    total: Optional[int]
    """Sum of the parts, out of 100"""
    grade: Optional[str]
    """A from 90, B 80, C 70, D 60; F below, or if wrong"""
    performance: Optional[int]
    """Out of 40, from percent_of_peak"""
    efficiency: Optional[int]
    """Out of 25, from utilization_percent"""
    correctness: Optional[int]
    """20 if verified, else 0"""
    stability: Optional[int]
    """Out of 15, from cv_percent"""


class RooflinePlace(Record):
    bound_by: Literal["compute", "memory"]
    """The roof that it would meet first"""
    bound_gflops: float
    """The height of that roof at its intensity (GFLOP/s)"""
    percent_of_bound: float
    """The least time that the roofs allow, over its time (%)"""


class Operation(Record):
    name: str
    """Such as QkvProjection"""
    calls: int
    """Times that it runs in an iteration"""
    time_ms: float
    """Time of all those calls (ms)"""
    share_percent: float
    """Its part of the time of all operations (%)"""
    elements: int
    """Values that those calls produce"""
    flops: float
    """Arithmetic of those calls (FLOP)"""
    bytes: float
    """What they must read and write at least (bytes)"""
    elements_per_sec: Optional[float]
    """Its throughput (1/s)"""
    gflops: Optional[float]
    """Its rate of arithmetic (GFLOP/s)"""
    bandwidth_gbs: Optional[float]
    """Its rate of data (GB/s)"""
    intensity: Optional[float]
    """Arithmetic for each byte (FLOP/byte)"""
    roofline: Optional[RooflinePlace]
    """Where it lies under the run's roofs"""
    budget_ms: Optional[float]
    """The most that --budget allows it (ms)"""
    over_budget: Optional[bool]
    """Whether it took longer than that"""


class Roofs(Record):
    compute_gflops: Optional[float]
    """The rate of arithmetic alone (GFLOP/s)"""
    compute_source: str
    """The run that measured it, such as peak FP32"""
    bandwidth_gbs: Optional[float]
    """The rate of memory alone (GB/s)"""
    bandwidth_source: str
    """The run that measured it, such as DRAM read"""


class GraphNode(Record):
    operation: str
    """Such as QkvProjection"""
    layer: Optional[int]
    """Counted from 0"""
    time_ms: float
    """Its time in an iteration (ms)"""
    needs: list[int]
    """The nodes whose results it reads, by place"""
    critical: bool
    """Whether it is on the critical path"""


class ExecutionGraph(Record):
    total_ms: float
    """Time of all the nodes (ms)"""
    critical_path_ms: float
    """Time of the longest chain of nodes in which each needs the one before (ms)"""
    nodes: list[GraphNode]
    """In the order that they ran"""


class BaselineComparison(Record):
    regression_pct: float
    """Speed lost since the baseline; negative if faster (%)"""
    p_value: Optional[float]
    """Chance of so large a change from noise alone"""
    effect_size_cohens_d: Optional[float]
    """The change in standard deviations of the samples; positive if slower"""
    verdict: Literal["unchanged", "improved", "inconclusive", "regression"]
    """What the change amounts to"""
    regressed: Optional[bool]
    """Whether it is slower by more than the threshold; null if that cannot be decided"""
    baseline: float
    """The baseline's figure"""
    current: float
    """This run's figure"""
    unit: str
    """Of those two"""
    threshold_percent: float
    """A smaller change counts as none (%)"""
    attempts: int
    """Runs made, of which this is the one that was judged"""
    warnings: list[str]
    """How the baseline's machine differs"""


class NetworkEnd(Record):
    host: str
    """The machine's name"""
    address: str
    """Its address in this test"""
    interface: Optional[str]
    """The interface or RDMA port that has it"""
    rate_gbps: Optional[float]
    """The data rate that its link negotiated (Gb/s)"""
    mtu_bytes: Optional[int]
    """Its largest packet (bytes)"""
    wired: bool
    """It is an Ethernet or RDMA card, not a bond, a tunnel or a radio"""
    neighbour: bool
    """The other end is in its subnet"""


class NetworkRun(Record):
    local: NetworkEnd
    """This end"""
    peer: NetworkEnd
    """The listener's end"""
    streams: int
    """TCP connections or RDMA queue pairs"""
    throughput_gbps: Optional[float]
    """Payload that arrived, over the whole run (Gb/s)"""
    retransmissions: Optional[int]
    """TCP segments or RDMA packets sent again"""
    retransmitted_percent: Optional[float]
    """Their share of the segments sent (%)"""
    busiest_stream_cpu_percent: Optional[float]
    """CPU time of the busiest stream's thread, at either end (%)"""


class CollectiveRun(Record):
    operation: Literal["all_reduce", "all_gather", "reduce_scatter", "all_to_all"]
    """What the ranks did together"""
    ranks: int
    """The engine's ranks: one for each GPU or, on CPUs, for each warpt"""
    hosts: int
    """The machines that they were on"""
    message_bytes: int
    """The whole array, as nccl-tests counts it (bytes)"""
    bus_bandwidth_gbs: Optional[float]
    """What each rank's link carried, as nccl-tests defines it (GB/s)"""
    algorithm_bandwidth_gbs: Optional[float]
    """The message over its time (GB/s)"""
    expected_gbs: Optional[float]
    """The bus bandwidth that this platform reaches at this size, or its links allow (GB/s)"""
    fills_links: bool
    """The message is large enough for bandwidth to set its time"""
    adapters: list[str]
    """Those that every host has for this traffic"""


class RunReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    version: str
    """The same as warpt_version"""
    name: str
    """What ran, for people"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """info if the speed was not judged; skip if it was not measured"""
    summary: str
    """Why it has that status"""
    noisy: bool
    """Whether other work or an unsteady speed disturbed the figure"""
    interrupted: bool
    """Whether it was stopped early"""
    duration_secs: float
    """Time spent sampling, after the warm-up (s)"""
    system: RunSystem
    """The machine"""
    benchmark: RunSetup
    """What ran"""
    results: RunResults
    """What was measured"""
    expected: Optional[Expected]
    """What it is held against"""
    conditions: Conditions
    """The device's state during the run"""
    causes: list[Cause]
    """What was seen to hold it back"""
    storage: Optional[StorageRun]
    """For a run on storage"""
    score: Score
    """The BrickScore"""
    operations: Optional[list[Operation]]
    """Where an iteration's time goes, the longest first"""
    roofs: Optional[Roofs]
    """The most that the device was measured to do"""
    graph: Optional[ExecutionGraph]
    """The steps of an iteration, as measured"""
    regression: Optional[BaselineComparison]
    """The change since --baseline"""
    network: Optional[NetworkRun]
    """For a run between two machines"""
    collective: Optional[CollectiveRun]
    """For a run of many ranks together"""


class SkippedRun(Record):
    name: str
    """What did not run"""
    reason: str
    """Why not"""
    on_purpose: Optional[bool]
    """For an accelerator: it was meant to be left out"""


class SuiteReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst of the runs: pass, warn or fail"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    unproven: Optional[list[Finding]]
    """What was not shown to work, and why"""
    concerns: Optional[list[Finding]]
    """Every warning and failure, the worst first"""
    noisy: bool
    """Whether any run was"""
    interrupted: bool
    """Whether it was stopped early"""
    duration_secs: float
    """Time that the whole suite took (s)"""
    runs: list[RunReport]
    """Each run"""
    skipped: list[SkippedRun]
    """What was not tested"""


class PageLocation(Record):
    physical_address: Optional[str]
    """In hexadecimal; in a virtual machine, the guest's"""
    numa_node: Optional[int]
    """The memory node that holds it"""


class StressError(Record):
    kind: Literal["wrong_result", "crash", "hang", "no_work"]
    """What went wrong"""
    target: str
    """The target that was being stressed, such as cpu"""
    device: str
    """Its part, such as cpu3; the target if all of it"""
    time_seconds: float
    """When it was noticed, from the start of the run (s)"""
    summary: str
    """What was wrong, and where"""
    work: Optional[str]
    """On a GPU: the format, such as BF16, or the kind of work"""
    cpu: Optional[int]
    """The hardware thread that saw it"""
    address: Optional[str]
    """Virtual address of the wrong word, in hexadecimal"""
    expected: Optional[str]
    """The word's right bits, in hexadecimal"""
    actual: Optional[str]
    """The bits that were found"""
    wrong_bits: Optional[list[int]]
    """Those that differ; 0 is lowest"""
    location: Optional[PageLocation]
    """Where that word lies"""


class StressGpu(Record):
    uuid: Optional[str]
    """The card's unique id, as `list` has it"""
    serial: Optional[str]
    """Its serial number"""
    throttled_seconds: Optional[float]
    """Time slowed by heat or a power fault (s)"""
    power_capped_seconds: Optional[float]
    """Time at its power cap, which is healthy (s)"""
    peak_power_percent: Optional[float]
    """The most that it drew, of its limit (%)"""
    new_ecc_corrected: Optional[int]
    """Memory errors that it corrected"""
    new_ecc_uncorrected: Optional[int]
    """Those that it could not"""
    new_xids: Optional[int]
    """Xid messages about it in the kernel log"""


class Extent(Record):
    min: float
    """Lowest reading"""
    mean: float
    """Mean over time"""
    max: float
    """Highest reading"""


class StressPoint(Record):
    time_seconds: float
    """When the stretch ended, from the start of the run (s)"""
    span_seconds: float
    """Its length (s)"""
    rate: Optional[float]
    """A device's verified work a second, in rate_unit"""
    telemetry: dict[str, float]
    """What could be measured; each key carries its unit"""
    phase: Optional[str]
    """What a load with phases was doing as it began"""


class StressDevice(Record):
    name: str
    """Such as cpu3 or memory"""
    target: str
    """The target that it belongs to"""
    description: str
    """What it is and what ran on it"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst that was found about it"""
    rate_unit: str
    """Such as GFLOP/s or GB/s"""
    rate: Optional[float]
    """Verified work a second, in rate_unit, over the run"""
    loaded_seconds: Optional[float]
    """How long it was under load, without setting up and pauses (s)"""
    wrong_results: int
    """All of them, though errors lists only the first"""
    gpu: Optional[StressGpu]
    """For a GPU that `list` has"""
    checksums: Optional[dict[str, str]]
    """Of a GPU's first result of each task; like GPUs have the same under the same key"""
    telemetry: dict[str, Extent]
    """Range of each reading in history, before averaging"""
    history: list[StressPoint]
    """Over time; coarser as the run is longer"""


class StressMachine(Record):
    cpu_use_percent: Optional[Extent]
    """Of all CPUs, by any process (%)"""
    steal_percent: Optional[Extent]
    """CPU time that a hypervisor took (%)"""
    quota_throttled_percent: Optional[Extent]
    """Periods in which the quota ran out (%)"""
    memory_pressure_percent: Optional[Extent]
    """Time that a task waited for memory (%)"""
    cpu_temperature_celsius: Optional[Extent]
    """The hottest CPU sensor (C)"""
    cpu_power_watts: Optional[Extent]
    """All CPU packages together (W)"""
    history: list[StressPoint]
    """The same over time"""


class StressReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst finding: pass, warn or fail"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    unproven: Optional[list[Finding]]
    """What was not shown to work, and why"""
    targets: list[str]
    """What was stressed, all at the same time"""
    duration_seconds: float
    """How long it was meant to run (s)"""
    elapsed_seconds: float
    """From start to end, with setting up and pauses (s)"""
    interrupted: bool
    """It was stopped early, by Ctrl-C or a signal"""
    noisy: bool
    """Other work had part of the CPUs, so rates are lower and uneven"""
    errors: list[StressError]
    """What was wrong and where, in order of time"""
    findings: list[Finding]
    """Each judgement, with its evidence and next step"""
    devices: list[StressDevice]
    """Each part that was loaded"""
    machine: StressMachine
    """Telemetry of the machine as a whole"""


class Part(Record):
    name: str
    """cpu, memory, storage, or an accelerator such as gpu0"""
    health: Literal["pass", "measured", "untested", "warn", "fail"]
    """What its checks showed"""
    speed: Literal["pass", "measured", "untested", "warn", "fail"]
    """What its benchmarks showed; measured if nothing is expected"""
    load: Literal["pass", "measured", "untested", "warn", "fail"]
    """What the stress test showed"""
    reason: str
    """Its worst finding, or else why it was not tested"""


class ValidateReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst finding; pass only if it is also complete"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    unproven: Optional[list[Finding]]
    """What was not shown to work, and why"""
    parts: Optional[list[Part]]
    """What was shown of each part"""
    concerns: Optional[list[Finding]]
    """Every warning and failure, the worst first"""
    devices: Optional[list[str]]
    """The accelerators that --devices chose"""
    noisy: bool
    """Other work disturbed the speeds, which is no fault of the machine"""
    interrupted: bool
    """It was stopped early, by Ctrl-C or a signal"""
    elapsed_seconds: float
    """How long it all took (s)"""
    inventory: Inventory
    """What the machine has"""
    check: CheckReport
    """Its health after the load, and any concern from before it"""
    benchmark: Optional[SuiteReport]
    """Its speed"""
    usual: list[Finding]
    """That speed against the machine's own history"""
    stress: Optional[StressReport]
    """Whether it computes correctly under load"""


class StatusReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The checks' verdict"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    unproven: Optional[list[Finding]]
    """What was not shown to work, and why"""
    inventory: Inventory
    """What the machine has"""
    check: CheckReport
    """How it is doing"""


class ThreadSample(Record):
    cpu: int
    """The kernel's number for this hardware thread"""
    use_percent: Optional[float]
    """Time spent running programs or the kernel (%)"""
    steal_percent: Optional[float]
    """Time that a hypervisor took (%)"""
    clock_mhz: Optional[float]
    """Its clock, as cpufreq reports it (MHz)"""


class CpuSample(Record):
    use_percent: Optional[float]
    """Time that the machine's CPUs were busy (%)"""
    system_percent: Optional[float]
    """The part of all time spent in the kernel (%)"""
    iowait_percent: Optional[float]
    """Time idle while a task waited for I/O (%)"""
    steal_percent: Optional[float]
    """Time that a hypervisor took (%)"""
    quota_throttled_percent: Optional[float]
    """Periods in which this process's control group used up its CPU quota (%)"""
    temperature_celsius: Optional[float]
    """The hottest CPU sensor (C)"""
    power_watts: Optional[float]
    """All packages together (W)"""
    threads: list[ThreadSample]
    """Each online hardware thread"""
    clock_mhz: Optional[float]
    """Mean clock of the threads that report one (MHz)"""
    load_average: Optional[float]
    """Tasks running or waiting, over a minute"""


class MemorySample(Record):
    total_bytes: Optional[int]
    """Memory that the kernel manages (bytes)"""
    available_bytes: Optional[int]
    """What the machine can hand out now without swapping (bytes)"""
    allocatable_bytes: Optional[int]
    """What this process can take now: available_bytes, or the room under its limit (bytes)"""
    swap_total_bytes: Optional[int]
    """Swap space (bytes)"""
    swap_used_bytes: Optional[int]
    """Swap space in use (bytes)"""
    used_bytes: Optional[int]
    """The total less what is available (bytes)"""
    cached_bytes: Optional[int]
    """Files' pages kept in memory (bytes)"""
    dirty_bytes: Optional[int]
    """Those still to be written (bytes)"""


class PressureSample(Record):
    cpu_percent: Optional[float]
    """Time in which some task waited for a CPU (%)"""
    memory_percent: Optional[float]
    """Time in which some task waited for memory (%)"""
    io_percent: Optional[float]
    """Time in which some task waited for I/O (%)"""


class AcceleratorSample(Record):
    index: int
    """Its number in `list`"""
    telemetry: Telemetry
    """Its newest reading"""
    name: str
    """Product name"""
    memory_total_bytes: Optional[int]
    """Its memory (bytes)"""
    slowdown_celsius: Optional[float]
    """Where it starts to slow itself down (C)"""


class DiskSample(Record):
    name: str
    """Its name under /dev"""
    physical: bool
    """False for a volume, whose traffic its drives count again"""
    read_bytes_per_second: Optional[float]
    """Data read (bytes/s)"""
    written_bytes_per_second: Optional[float]
    """Data written (bytes/s)"""
    reads_per_second: Optional[float]
    """Reads completed (1/s)"""
    writes_per_second: Optional[float]
    """Writes completed (1/s)"""
    busy_percent: Optional[float]
    """Time with a request in flight (%)"""
    latency_ms: Optional[float]
    """Mean time that a request took (ms)"""


class LinkSample(Record):
    name: str
    """Its name in `ip link`, or an RDMA device and port"""
    physical: bool
    """False for a bond, bridge or tunnel, which repeats traffic"""
    up: Optional[bool]
    """Whether it can carry traffic"""
    rate_gbps: Optional[float]
    """Negotiated rate (Gb/s)"""
    received_bytes_per_second: Optional[float]
    """Data received (bytes/s)"""
    sent_bytes_per_second: Optional[float]
    """Data sent (bytes/s)"""
    errors_per_second: Optional[float]
    """Packets with errors (1/s)"""
    drops_per_second: Optional[float]
    """Packets dropped (1/s)"""


class ProcessSample(Record):
    pid: int
    """Process id"""
    name: str
    """Its program, with control characters replaced"""
    state: str
    """As in ps: R runs, S sleeps, D waits for a device"""
    threads: int
    """Its threads"""
    cpu_percent: Optional[float]
    """CPU time; 100 is one hardware thread (%)"""
    resident_bytes: int
    """Memory that it has in RAM (bytes)"""


class JobProcess(Record):
    pid: int
    """Process id"""
    rank: int
    """As its launcher numbers it; otherwise in the order of starting"""
    name: str
    """Its program"""
    state: Literal["working", "waiting", "loading", "blocked", "queued", "sleeping", "stopped", "ended"]
    """What it was last seen doing"""
    cpu_percent: Optional[float]
    """With its children; 100 is one hardware thread (%)"""
    working_percent: Optional[float]
    """Time that its main thread ran, other than to wait (%)"""
    waiting_percent: Optional[float]
    """Time that it waited for other ranks (%)"""
    loading_percent: Optional[float]
    """Time that it waited for its data loaders (%)"""
    blocked_percent: Optional[float]
    """Time that it waited for storage (%)"""
    queued_percent: Optional[float]
    """Time that it waited for a CPU (%)"""
    read_bytes: Optional[int]
    """From storage so far, with its children (bytes)"""
    written_bytes: Optional[int]
    """To storage so far, with its children (bytes)"""
    resident_bytes: int
    """Its own memory in RAM; in a summary, the most (bytes)"""
    loader_pids: list[int]
    """Its data loaders' processes"""
    gpu: Optional[int]
    """The GPU that has most of its memory, by its number in `list`"""
    gpu_percent: Optional[float]
    """Time that this GPU was busy (%)"""


class JobSample(Record):
    cpu_seconds: float
    """Used by all of its processes while it was watched (s)"""
    read_bytes: Optional[int]
    """That they read from storage (bytes)"""
    written_bytes: Optional[int]
    """That they wrote to storage (bytes)"""
    stepping: bool
    """Whether every rank made progress"""
    processes: list[JobProcess]
    """Each rank, over the last second"""
    findings: list[Finding]
    """Those that have held since the sample before"""


class SampleDocument(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    unix_time_seconds: float
    """When it was taken (s)"""
    interval_seconds: float
    """Time since the sample before (s)"""
    cpu: CpuSample
    """Use, clocks, heat and power"""
    memory: MemorySample
    """Memory and swap"""
    pressure: PressureSample
    """The kernel's pressure stall information"""
    sensors: Optional[Sensors]
    """Each temperature, fan and power zone"""
    accelerators: list[AcceleratorSample]
    """Those that are being watched"""
    zram_devices: Optional[list[ZramDevice]]
    """Compressed RAM disks"""
    disks: Optional[list[DiskSample]]
    """Drives and volumes, not partitions"""
    interfaces: Optional[list[LinkSample]]
    """All but the loopback"""
    rdma_ports: Optional[list[LinkSample]]
    """InfiniBand and RoCE ports"""
    processes: Optional[list[ProcessSample]]
    """The busiest, by CPU time"""
    process_count: Optional[int]
    """Processes that can be seen from here"""
    job: Optional[JobSample]
    """The job that is being watched"""


class JobOutcome(Record):
    command: list[str]
    """The program, without its arguments"""
    exit_status: Optional[int]
    """As a shell gives it: 128 and the number, for a signal"""
    signal: Optional[str]
    """The signal that ended it"""
    cpu_seconds: float
    """Used by all of its processes while it was watched (s)"""
    read_bytes: Optional[int]
    """That they read from storage (bytes)"""
    written_bytes: Optional[int]
    """That they wrote to storage (bytes)"""
    stepping_seconds: float
    """Time in which every rank made progress (s)"""
    processes: list[JobProcess]
    """Each rank, as means over that time if there was any"""
    notes: list[str]
    """What could not be seen, and how it could be"""


class HostSummary(Record):
    mean_cpu_percent: Optional[float]
    """Use of all CPUs, by any process (%)"""
    peak_cpu_percent: Optional[float]
    """The same in the busiest sample (%)"""
    mean_steal_percent: Optional[float]
    """CPU time that a hypervisor took (%)"""
    peak_cpu_temperature_celsius: Optional[float]
    """The hottest CPU sensor (C)"""
    peak_cpu_power_watts: Optional[float]
    """All packages together (W)"""
    cpu_energy_joules: Optional[float]
    """All packages together (J)"""
    quota_throttled_seconds: Optional[float]
    """Periods the CPU quota ran out in (s)"""
    peak_memory_bytes: Optional[int]
    """In use on the machine (bytes)"""
    memory_total_bytes: Optional[int]
    """What it has (bytes)"""
    peak_swap_bytes: Optional[int]
    """Swap space in use (bytes)"""
    memory_stalled_seconds: Optional[float]
    """Time that a task waited for memory (s)"""
    io_stalled_seconds: Optional[float]
    """Time that a task waited for I/O (s)"""
    disk_read_bytes: Optional[int]
    """Read from drives (bytes)"""
    disk_written_bytes: Optional[int]
    """Written to them (bytes)"""
    network_received_bytes: Optional[int]
    """On interfaces (bytes)"""
    network_sent_bytes: Optional[int]
    """On interfaces (bytes)"""
    rdma_received_bytes: Optional[int]
    """On RDMA ports (bytes)"""
    rdma_sent_bytes: Optional[int]
    """On RDMA ports (bytes)"""


class AcceleratorSummary(Record):
    index: int
    """Its number in `list`"""
    name: str
    """Product name"""
    mean_utilization_percent: Optional[float]
    """Share of time that it was busy (%)"""
    idle_seconds: Optional[float]
    """Time seen asleep or under 5% busy (s)"""
    throttled_seconds: Optional[float]
    """Time seen slowed by heat or a power fault (s)"""
    power_capped_seconds: Optional[float]
    """Time seen at its cap, which is healthy (s)"""
    silent_seconds: float
    """Time for which it was lost or did not answer (s)"""
    peak_memory_bytes: Optional[int]
    """Memory that programs held (bytes)"""
    peak_temperature_celsius: Optional[float]
    """Of the core (C)"""
    peak_power_watts: Optional[float]
    """Power drawn (W)"""
    energy_joules: Optional[float]
    """By its own counter, or else from its power (J)"""


class TrackPoint(Record):
    start_seconds: float
    """From the start of the watch (s)"""
    seconds: float
    """How long it lasts (s)"""
    percent: dict[str, float]
    """Of that time: in each of a rank's states, or busy and slowed (%)"""


class Track(Record):
    name: str
    """Such as rank1, gpu0, or CPUs for the whole machine's"""
    points: list[TrackPoint]
    """At most 240, which cover all of the time"""


class Mark(Record):
    id: str
    """Of a finding"""
    target: str
    """Of that finding"""
    start_seconds: float
    """When it was found (s)"""
    end_seconds: float
    """When it last held (s)"""


class MonitorReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """The worst finding: pass, warn or fail"""
    job: Optional[JobOutcome]
    """The command or process that was watched"""
    elapsed_seconds: float
    """Time that the samples cover (s)"""
    samples: int
    """How many were taken"""
    energy_joules: Optional[float]
    """Of the parts in energy_of together (J)"""
    energy_of: list[str]
    """Those whose energy could be measured"""
    machine: HostSummary
    """The host as a whole, not only the command"""
    accelerators: list[AcceleratorSummary]
    """Those that were watched"""
    findings: list[Finding]
    """What is worth a look"""
    timeline: list[Track]
    """Each rank and GPU over time"""
    marks: list[Mark]
    """When each of the job's findings held"""


class Hardware(Record):
    gpu: Optional[str]
    """The GPU that the GPU categories describe"""
    gpu_sm: Optional[str]
    """Its compute capability, such as 9.0"""
    gpu_memory_gb: Optional[float]
    """Its memory (GiB)"""
    gpu_bandwidth_gbps: Optional[float]
    """Its memory's rate, by clock and width (GB/s)"""
    gpu_pcie: Optional[str]
    """Its best link, such as Gen5 x16"""
    cpu: Optional[str]
    """Processor model"""
    cpu_features: list[str]
    """Its vector and matrix extensions"""
    numa_nodes: Optional[int]
    """NUMA nodes"""


class KernelInfo(Record):
    name: str
    """The workload, program, module or GPU kernel"""
    dimensions: list[int]
    """A workload's shape, or else its size"""
    grid: Optional[list[int]]
    """Blocks along x, y and z"""
    block: Optional[list[int]]
    """Threads of a block along x, y and z"""
    shared_memory_bytes: Optional[int]
    """Shared memory of each block (bytes)"""
    registers_per_thread: Optional[int]
    """Registers of each thread"""


class TimingMetrics(Record):
    wall_clock_time_us: Optional[float]
    """Mean time of one iteration, run or launch (us)"""
    samples: int
    """Times that the mean is taken from"""
    stddev_us: Optional[float]
    """Standard deviation of those times (us)"""
    ci_95_low_us: Optional[float]
    """Lower end of the mean's 95% interval (us)"""
    ci_95_high_us: Optional[float]
    """Upper end of that interval (us)"""


class ThroughputMetrics(Record):
    tflops: Optional[float]
    """Floating-point operations over the mean time (TFLOP/s)"""
    gflops: Optional[float]
    """The same in a smaller unit (GFLOP/s)"""
    bandwidth_gbps: Optional[float]
    """Bytes read and written over the mean time (GB/s)"""
    arithmetic_intensity: Optional[float]
    """Operations for each byte (FLOP/byte)"""


class RooflineMetrics(Record):
    peak_compute_tflops: Optional[float]
    """The device's measured arithmetic roof (TFLOP/s)"""
    peak_bandwidth_gbps: Optional[float]
    """Its measured roof for memory (GB/s)"""
    ridge_point: Optional[float]
    """The intensity at which the roofs meet (FLOP/byte)"""
    bound: Optional[str]
    """The roof that is lower at this intensity: compute or memory"""
    efficiency_pct: Optional[float]
    """Share of that roof which was reached (%)"""
    distance_to_ridge: Optional[float]
    """Ridge point over intensity; above 1 is memory-bound"""


class GpuComputeMetrics(Record):
    sm_utilization_pct: Optional[float]
    """Throughput of the multiprocessors, against their peak (%)"""
    achieved_occupancy_pct: Optional[float]
    """Resident warps, against the most that fit (%)"""
    warp_execution_efficiency_pct: Optional[float]
    """Active threads in each warp instruction, of 32 (%)"""
    branch_efficiency_pct: Optional[float]
    """Branches on which a warp's threads agreed (%)"""
    tensor_core_utilization_pct: Optional[float]
    """Cycles in which the tensor pipe was active (%)"""
    ipc: Optional[float]
    """Warp instructions for each active cycle of a multiprocessor"""
    flop16_ops: Optional[int]
    """FP16 operations in one launch, without tensor work (FLOP)"""
    flop32_ops: Optional[int]
    """FP32 operations in one launch, without tensor work (FLOP)"""
    register_usage_per_thread: Optional[int]
    """Registers of each thread"""
    shared_memory_per_block: Optional[int]
    """Static and dynamic shared memory of each block (bytes)"""
    grid_dimensions: Optional[list[int]]
    """Blocks along x, y and z"""
    block_dimensions: Optional[list[int]]
    """Threads of a block along x, y and z"""


class GpuMemoryMetrics(Record):
    dram_throughput_pct: Optional[float]
    """Traffic to device memory, against its peak (%)"""
    l1_hit_rate_pct: Optional[float]
    """Sectors found in the L1 cache (%)"""
    l2_hit_rate_pct: Optional[float]
    """Sectors found in the L2 cache (%)"""
    global_load_efficiency_pct: Optional[float]
    """Share of the bytes loaded that were asked for (%)"""
    global_store_efficiency_pct: Optional[float]
    """The same for stores (%)"""
    shared_load_efficiency_pct: Optional[float]
    """The same for loads from shared memory (%)"""
    shared_store_efficiency_pct: Optional[float]
    """The same for stores to shared memory (%)"""
    shared_bank_conflicts: Optional[int]
    """Bank conflicts in one launch"""


class GpuStallMetrics(Record):
    barrier_stall_cycles: Optional[int]
    """Waits at barriers in one launch (warp-cycles)"""
    memory_stall_cycles: Optional[int]
    """Waits for global or local memory in one launch (warp-cycles)"""
    pipeline_bubbles: Optional[int]
    """Cycles in which a scheduler issued nothing, summed over them (cycles)"""
    warp_scheduler_idle_pct: Optional[float]
    """Those cycles as a share of all active ones (%)"""


class GpuTransferMetrics(Record):
    h2d_bandwidth_gbps: Optional[float]
    """Copies from pinned memory to the device (GB/s)"""
    d2h_bandwidth_gbps: Optional[float]
    """Copies back (GB/s)"""
    pcie_utilization_pct: Optional[float]
    """Mean traffic in the busier direction, against the link's rate (%)"""


class VramMetrics(Record):
    vram_used_mb: Optional[float]
    """Mean device memory in use, by any program (MiB)"""
    vram_total_mb: Optional[float]
    """Device memory (MiB)"""
    vram_free_mb: Optional[float]
    """Mean device memory left (MiB)"""
    vram_utilization_pct: Optional[float]
    """Used over total (%)"""
    vram_peak_mb: Optional[float]
    """Most seen in use (MiB)"""
    vram_allocation_count: Optional[int]
    """Buffers that the workload allocated"""
    vram_fragmentation_pct: Optional[float]
    """Share of the memory taken for them that is padding (%)"""


class PcieMetrics(Record):
    pcie_gen: Optional[int]
    """Highest generation seen; it drops at idle"""
    pcie_width: Optional[int]
    """Widest link seen (lanes)"""
    pcie_bandwidth_theoretical_gbps: Optional[float]
    """That link's rate in one direction, after encoding (GB/s)"""
    pcie_rx_throughput_gbps: Optional[float]
    """Mean traffic to the device (GB/s)"""
    pcie_tx_throughput_gbps: Optional[float]
    """Mean traffic from it (GB/s)"""


class SystemHealthMetrics(Record):
    gpu_temperature_celsius: Optional[float]
    """Highest seen (C)"""
    gpu_power_watts: Optional[float]
    """Mean (W)"""
    gpu_clock_mhz: Optional[float]
    """Mean clock of the compute units (MHz)"""
    gpu_memory_clock_mhz: Optional[float]
    """Mean clock of the memory (MHz)"""
    cpu_frequency_mhz: Optional[float]
    """Mean clock of the busy CPUs (MHz)"""
    cpu_temperature_celsius: Optional[float]
    """Highest seen (C)"""
    gpu_memory_used_mb: Optional[float]
    """Mean device memory in use (MiB)"""
    gpu_memory_total_mb: Optional[float]
    """Device memory (MiB)"""


class EnergyMetrics(Record):
    tflops_per_watt: Optional[float]
    """Rate over the mean power (TFLOP/J)"""
    joules_per_inference: Optional[float]
    """Energy of one iteration or run (J)"""
    cpu_power_watts: Optional[float]
    """Mean power of all CPU packages, whatever ran on them (W)"""
    gpu_power_watts: Optional[float]
    """Mean power of the GPUs that it used (W)"""


class CpuCounters(Record):
    cycles: Optional[int]
    """Core cycles"""
    instructions: Optional[int]
    """Instructions retired"""
    cache_references: Optional[int]
    """Cache accesses; which level depends on the CPU"""
    cache_misses: Optional[int]
    """Those that missed"""
    l1_dcache_load_misses: Optional[int]
    """Loads that missed the L1 data cache"""
    llc_loads: Optional[int]
    """Loads that reached the last cache level"""
    branches: Optional[int]
    """Branches retired"""
    branch_misses: Optional[int]
    """Those that were mispredicted"""


class SimdCounters(Record):
    fp_arith_scalar_single: Optional[int]
    """Scalar FP32 instructions; an FMA counts twice"""
    fp_arith_128b_packed_single: Optional[int]
    """128-bit FP32 instructions, likewise"""
    fp_arith_256b_packed_single: Optional[int]
    """256-bit FP32 instructions, likewise"""
    fp_arith_512b_packed_single: Optional[int]
    """512-bit FP32 instructions, likewise"""
    simd_utilization_pct: Optional[float]
    """Share of FP32 operations done in vectors (%)"""


class ArmCounters(Record):
    inst_retired: Optional[int]
    """Instructions retired"""
    cpu_cycles: Optional[int]
    """Core cycles"""
    ase_spec: Optional[int]
    """Advanced SIMD operations, speculative ones included"""


class CpuMemoryMetrics(Record):
    rss_mb: Optional[float]
    """Mean resident memory of all its processes (MiB)"""
    rss_peak_mb: Optional[float]
    """Most resident memory of all its processes at once (MiB)"""
    vms_mb: Optional[float]
    """Most address space of all its processes at once (MiB)"""
    heap_allocated_mb: Optional[float]
    """Sum of all heap blocks handed out (MiB)"""
    heap_peak_mb: Optional[float]
    """Most heap that any one process held (MiB)"""
    malloc_count: Optional[int]
    """Heap blocks handed out"""
    free_count: Optional[int]
    """Heap blocks given back"""
    memory_leaks_bytes: Optional[int]
    """Heap never given back, reachable or not (bytes)"""
    rss_largest_process_mb: Optional[float]
    """Most resident memory of any one process (MiB)"""


class SwapMetrics(Record):
    swap_used_mb: Optional[float]
    """Swap in use on the machine at the end (MiB)"""
    swap_in_count: Optional[int]
    """Pages that the machine read from swap (pages)"""
    swap_out_count: Optional[int]
    """Pages that the machine wrote to swap (pages)"""
    swap_activity_detected: Optional[bool]
    """Whether there were any"""


class DiskMetrics(Record):
    disk_read_bytes: Optional[int]
    """What it read from storage, not from the page cache (bytes)"""
    disk_write_bytes: Optional[int]
    """What it caused to be written to storage (bytes)"""
    disk_read_iops: Optional[float]
    """Reads that the machine's drives completed (1/s)"""
    disk_write_iops: Optional[float]
    """Writes that the machine's drives completed (1/s)"""
    io_wait_pct: Optional[float]
    """Time that the machine's CPUs idled while a task waited for I/O (%)"""
    file_descriptors_open: Optional[int]
    """Most descriptors seen open in all its processes"""


class NetworkMetrics(Record):
    net_rx_bytes: Optional[int]
    """Received by the machine or container, without loopback (bytes)"""
    net_tx_bytes: Optional[int]
    """Sent, likewise (bytes)"""
    loopback_bytes: Optional[int]
    """Sent over loopback (bytes)"""


class NumaMetrics(Record):
    numa_node: Optional[int]
    """The node on which its threads were most often seen"""
    numa_remote_access_pct: Optional[float]
    """Share of loads from DRAM that another node served (%)"""
    cpu_affinity_mask: Optional[str]
    """CPUs that it may run on, in hexadecimal"""
    voluntary_ctx_switches: Optional[int]
    """Times that it gave up a CPU to wait"""
    involuntary_ctx_switches: Optional[int]
    """Times that a CPU was taken from it"""
    cpu_migration_count: Optional[int]
    """Times that a thread was moved to another CPU"""
    run_queue_wait_pct: Optional[float]
    """Share of its runnable time spent waiting for a CPU (%)"""


class WasmMetrics(Record):
    instruction_count: Optional[int]
    """Instructions executed, as fuel counts them"""
    fuel_consumed: Optional[int]
    """Fuel that the module burnt"""
    simd128_detected: Optional[bool]
    """Whether the module needs 128-bit SIMD"""


class QuantMetrics(Record):
    superblocks_per_sec: Optional[float]
    """Blocks of 256 weights multiplied (1/s)"""
    effective_bandwidth_gbps: Optional[float]
    """Quantised bytes read (GB/s)"""
    compression_speedup: Optional[float]
    """Time merely to read the weights as FP32, over the product's time"""


class ThreadPoolMetrics(Record):
    parallel_speedup: Optional[float]
    """Rate on all threads over the rate on one"""
    parallel_efficiency: Optional[float]
    """Speed-up over the number of threads"""
    heijunka_score: Optional[float]
    """Deviation of the threads' working times over their mean; 0 is level"""
    thread_spawn_overhead_us: Optional[float]
    """Time to start and pin the pool's threads (us)"""
    work_steal_count: Optional[int]
    """Tasks that a thread took beyond its even share"""
    num_threads: Optional[int]
    """Threads in the pool"""


class CompilationMetrics(Record):
    ptx_jit_time_ms: Optional[float]
    """Time that the runtime took to build the workload's kernels (ms)"""
    ptx_cache_hit: Optional[bool]
    """Whether the runtime's cache on disk already had them all"""
    ptx_size_bytes: Optional[int]
    """Size of the PTX, source or SPIR-V that it was given (bytes)"""
    sass_instruction_count: Optional[int]
    """Machine instructions in those kernels"""


class PollingMetrics(Record):
    poll_count: Optional[int]
    """Times that a waiter asked whether the work was complete"""
    poll_efficiency: Optional[float]
    """Share of polls that found it complete"""
    yield_ratio: Optional[float]
    """Share of polls after which the waiter gave up its CPU"""
    avg_poll_latency_us: Optional[float]
    """Mean time from one poll to the next (us)"""


class Muda(Record):
    muda_type: Literal["waiting", "transport", "motion", "inventory", "overprocessing", "overproduction", "defects"]
    """Which of the seven wastes it is"""
    source: str
    """The evidence for it"""
    impact_pct: float
    """Share lost of the time or resource that the evidence names (%)"""
    fix: str
    """What to try"""


class MetalMetrics(Record):
    gpu_timestamp_ns: Optional[int]
    """Time of a dispatch by the device's clock (ns)"""
    dispatch_config: Optional[str]
    """Its grid and thread groups"""


class SyscallMetrics(Record):
    total_syscalls: Optional[int]
    """System calls made"""
    syscall_breakdown: Optional[dict[str, int]]
    """How many of each"""
    io_overhead_pct: Optional[float]
    """Time in which some thread was in a read, write or sync call (%)"""
    page_faults_minor: Optional[int]
    """Page faults served from memory"""
    page_faults_major: Optional[int]
    """Page faults that needed storage"""


class Observed(Record):
    seconds: float
    """Its length by the wall clock (s)"""
    iterations: int
    """Iterations of the workload in it; 1 for a command"""
    user_seconds: float
    """CPU time in programs (s)"""
    system_seconds: float
    """CPU time in the kernel (s)"""
    task_clock_seconds: Optional[float]
    """CPU time by the kernel's perf events (s)"""
    counted_pct: Optional[float]
    """Least share of the time that any counter ran; the rest is scaled up (%)"""


class CommandOutcome(Record):
    arguments: list[str]
    """The program and its arguments"""
    exit_status: int
    """Of the last run, as a shell gives it: 128 + N for signal N"""
    signal: Optional[int]
    """The signal that ended it"""
    runs_us: list[float]
    """Wall-clock time of each run (us)"""


class GpuKernelTime(Record):
    name: str
    """Its name"""
    launches: int
    """Launches that were profiled"""
    total_us: Optional[float]
    """Their time together (us)"""


class ProfileReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    version: str
    """2.0: the version of cgp's schema that these keys follow"""
    hardware: Hardware
    """What it ran on"""
    kernel: KernelInfo
    """What ran"""
    timing: TimingMetrics
    """Time"""
    throughput: ThroughputMetrics
    """Throughput"""
    roofline: Optional[RooflineMetrics]
    """Roofline"""
    gpu_compute: Optional[GpuComputeMetrics]
    """GPU compute"""
    gpu_memory: Optional[GpuMemoryMetrics]
    """GPU memory"""
    gpu_stalls: Optional[GpuStallMetrics]
    """GPU stalls"""
    gpu_transfer: Optional[GpuTransferMetrics]
    """GPU transfers"""
    vram: Optional[VramMetrics]
    """VRAM"""
    pcie: Optional[PcieMetrics]
    """PCIe"""
    system_health: Optional[SystemHealthMetrics]
    """System health"""
    energy: Optional[EnergyMetrics]
    """Energy"""
    cpu_counters: Optional[CpuCounters]
    """CPU counters"""
    cpu_simd: Optional[SimdCounters]
    """SIMD counters"""
    arm_counters: Optional[ArmCounters]
    """Arm counters"""
    cpu_memory: Optional[CpuMemoryMetrics]
    """Memory"""
    swap: Optional[SwapMetrics]
    """Swap"""
    disk_io: Optional[DiskMetrics]
    """Disk"""
    network_io: Optional[NetworkMetrics]
    """Network"""
    numa: Optional[NumaMetrics]
    """NUMA and scheduling"""
    wasm: Optional[WasmMetrics]
    """WebAssembly"""
    quant: Optional[QuantMetrics]
    """Quantised weights"""
    rayon: Optional[ThreadPoolMetrics]
    """Thread pool"""
    compilation: Optional[CompilationMetrics]
    """Kernel builds"""
    async_profiling: Optional[PollingMetrics]
    """Polling for completion"""
    muda: list[Muda]
    """Wastes, the largest first"""
    metal: Optional[MetalMetrics]
    """Metal"""
    regression: Optional[BaselineComparison]
    """Against the baseline"""
    syscall: Optional[SyscallMetrics]
    """System calls and page faults"""
    interrupted: bool
    """Whether it was stopped early"""
    notes: list[str]
    """What limits or disturbs these figures"""
    observed: Optional[Observed]
    """What the counts cover"""
    command: Optional[CommandOutcome]
    """The command, and how it ended"""
    run: Optional[RunReport]
    """A workload's timed pass, as `bench` reports it"""
    gpu_kernels: Optional[list[GpuKernelTime]]
    """Each kernel that Nsight Compute saw, the longest first"""


class TrainDevice(Record):
    label: str
    """Such as gpu3 or cpu"""
    name: str
    """Product name"""
    vendor: str
    """Its maker, in lower case"""
    index: Optional[int]
    """Its number in `warpt list`"""
    uuid: Optional[str]
    """The vendor's unique id"""
    architecture: Optional[str]
    """Such as Hopper or gfx942"""
    memory_total_bytes: Optional[int]
    """Its memory (bytes)"""
    rated_memory_gb: Optional[float]
    """Its memory, as its datasheet puts it (GB)"""
    driver_version: Optional[str]
    """Version of its driver"""
    clock_mhz: Optional[float]
    """Median clock while it was timed (MHz)"""
    utilization_percent: Optional[float]
    """Mean share of time that it was busy (%)"""
    energy_joules: Optional[float]
    """Energy that it used while it was timed (joules)"""
    conditions: Optional[GpuConditions]
    """What its sensors showed"""


class Rival(Record):
    entry: int
    """Its place in the file, from 1"""
    rank: int
    """Its place by score, with the run counted in"""
    device: str
    """As the table names it"""
    memory: str
    """Likewise"""
    score: float
    """In the run's precision"""
    batch: int
    """Its batch size; 0 if not stated"""
    ratio: float
    """The run's score over this one"""
    same_device: bool
    """It has the run's device and memory"""


class Standing(Record):
    file: str
    """The table"""
    rank: int
    """The run's place by score, from 1"""
    of: int
    """Results ranked, the run among them"""
    other_protocol: int
    """Entries left out because they are noted ver.2 or the like"""
    entries: list[Rival]
    """The others that were ranked, best first"""


class TrainReport(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    status: Literal["pass", "info", "skip", "warn", "fail"]
    """pass, warn or fail"""
    model: Literal["cnn", "resnet50"]
    """What was trained"""
    precision: Literal["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"]
    """fp32, fp16 with loss scaling, or bf16"""
    parameters: Optional[int]
    """Counted in the model as built"""
    images: int
    """Images in an epoch"""
    epochs: float
    """Passes over them; a fraction if the run was cut short"""
    batch: int
    """Images in a step, over all devices"""
    quick: bool
    """The work was fitted to a time, so there is no score"""
    interrupted: bool
    """It was stopped early"""
    seconds: Optional[float]
    """Time of all epochs, without loading and warm-up (s)"""
    images_per_second: Optional[float]
    """images x epochs / seconds (1/s)"""
    score: Optional[float]
    """As in GPU-Insights' table: 10 x that rate for ResNet50, a tenth of it for the CNN"""
    first_loss: Optional[float]
    """Cross-entropy of the first timed step"""
    loss: Optional[float]
    """That of the last"""
    tflops: Optional[float]
    """Achieved in convolutions and linear layers (TFLOP/s)"""
    peak_tflops: Optional[float]
    """The devices' rating in this precision (TFLOP/s)"""
    peak_source: Optional[str]
    """Where that rating is from"""
    percent_of_peak: Optional[float]
    """tflops as a share of it; not judged (%)"""
    peak_memory_bytes: Optional[int]
    """Most that tensors took on one device; on the CPU, the process's resident memory (bytes)"""
    energy_joules: Optional[float]
    """Used by the devices over `seconds` (joules)"""
    images_per_joule: Optional[float]
    """Work done for that energy (1/J)"""
    tf32: Optional[bool]
    """Whether convolutions could round FP32 to TF32"""
    cudnn_benchmark: bool
    """Whether cuDNN was asked to time its algorithms"""
    backend: Literal["npu", "musa", "cuda", "mps", "xpu", "hpu", "xla", "cpu"]
    """PyTorch's kind of device; cuda is also ROCm"""
    threads: Optional[int]
    """PyTorch's threads, on the CPU"""
    devices: list[TrainDevice]
    """What it ran on"""
    platform: str
    """Such as Linux 6.8, or Linux (Docker) 6.8"""
    versions: dict[str, str]
    """Of pytorch, python, and cuda, rocm or musa"""
    checks: list[Finding]
    """What went wrong, or bears on the figure"""
    comparison: Optional[Standing]
    """With --compare-with: its place in that table"""


class ComparedDocument(Record):
    source: str
    """Its file, or its id in the history"""
    kind: str
    """Such as validate"""
    writer: str
    """warpt and its version, cbtop or cgp"""
    host: Optional[str]
    """The machine that it describes"""
    timestamp: str
    """When it was made"""
    status: Optional[Literal["pass", "info", "skip", "warn", "fail"]]
    """Its verdict, if its kind has one"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    has_inventory: bool
    """Whether it describes the whole machine"""


class Difference(Record):
    key: str
    """As --expect names it, such as gpu.driver"""
    values: list[str]
    """For each document, less what all share; empty where it does not say"""


class Change(Record):
    regression_pct: float
    """Speed lost since the baseline; negative if faster (%)"""
    p_value: Optional[float]
    """Chance of so large a change from noise alone"""
    effect_size_cohens_d: Optional[float]
    """The change in standard deviations of the samples; positive if slower"""
    verdict: Literal["unchanged", "improved", "inconclusive", "regression"]
    """What the change amounts to"""


class ComparedValue(Record):
    value: Optional[float]
    """The figure in that document"""
    fingerprint: Optional[str]
    """Exactly what ran there"""
    noisy: Optional[bool]
    """Whether it was disturbed"""
    change: Optional[Change]
    """From the first document that has this figure"""


class ComparedFigure(Record):
    name: str
    """What ran, in the first document that has it"""
    unit: str
    """Of the values"""
    values: list[ComparedValue]
    """One for each document"""


class Comparison(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    documents: list[ComparedDocument]
    """In the order given"""
    threshold_percent: float
    """A smaller change counts as none (%)"""
    differences: list[Difference]
    """In hardware and software"""
    checks: list[Difference]
    """Checks whose worst finding differs"""
    figures: list[ComparedFigure]
    """Every speed that any of them has"""


class KeptFigure(Record):
    fingerprint: str
    """The same for each run of the same work"""
    name: str
    """What ran, for people"""
    value: float
    """Its headline figure"""
    unit: str
    """Of that figure"""
    lower_is_better: bool
    """Whether it is a time"""
    noisy: bool
    """Whether other work or an unsteady speed disturbed it"""
    data_bytes: int
    """Data worked on, where that can vary; else 0 (bytes)"""


class Entry(Record):
    id: str
    """The document's id"""
    host: str
    """Where it ran"""
    timestamp: str
    """The document's time, in UTC"""
    kept_us: int
    """When it was first kept, since 1970; it breaks ties (us)"""
    kind: str
    """Its kind, such as validate"""
    status: Optional[Literal["pass", "info", "skip", "warn", "fail"]]
    """Its verdict, if its kind has one"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    json_bytes: int
    """Size of the document (bytes)"""
    figures: list[KeptFigure]
    """What it measured, if it was not interrupted"""


class HostState(Document):
    host: str
    """Its name"""
    timestamp: str
    """Time of its latest run, in UTC"""
    kept_us: int
    """When that run was first kept, since 1970 (us)"""
    id: str
    """That run's id"""
    kind: str
    """Its kind"""
    status: Optional[Literal["pass", "info", "skip", "warn", "fail"]]
    """Its verdict"""
    complete: Optional[bool]
    """Whether all that it set out to test was tested"""
    warpt_version: str
    """The version that made it"""


class Listing(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    runs: list[Entry]
    """Those that were asked for, the oldest first"""
    hosts: list[HostState]
    """The last that is known of each host"""


class Usual(Record):
    value: float
    """Median of the best stretch of undisturbed runs"""
    spread_percent: float
    """Their robust standard deviation (%)"""
    margin_percent: float
    """A run that loses more speed than this is unusual (%)"""
    runs: int
    """How many it was learned from"""


class Point(Record):
    timestamp: str
    """When it ran, in UTC"""
    id: str
    """The run's id"""
    value: float
    """Its figure"""
    noisy: bool
    """Whether other work or an unsteady speed disturbed it"""
    data_bytes: int
    """Data worked on, where that can vary; else 0 (bytes)"""
    kept_us: int
    """When it was first kept, since 1970; it breaks ties (us)"""


class SavedUsual(Record):
    host: str
    """Where it holds"""
    fingerprint: str
    """For which work"""
    name: str
    """The same, for people"""
    unit: str
    """Of its figures"""
    timestamp: str
    """When it was saved, in UTC"""
    usual: Usual
    """What was saved"""
    accepted_from: Optional[float]
    """If a loss was accepted: the usual before"""
    data_bytes: int
    """Data worked on, where that can vary; else 0 (bytes)"""
    after_timestamp: str
    """Only runs after this time can raise it"""
    after_kept_us: int
    """Breaks ties in that time (us)"""


class Series(Record):
    host: str
    """Where it ran"""
    fingerprint: str
    """What ran"""
    name: str
    """The same, for people"""
    unit: str
    """Of the figures"""
    lower_is_better: bool
    """Whether they are times"""
    latest: float
    """The last figure"""
    usual: Optional[Usual]
    """What the runs before it lead one to expect"""
    below_usual_percent: Optional[float]
    """Speed that it lost; negative if faster (%)"""
    points: list[Point]
    """Every figure, the oldest first"""
    saved: list[SavedUsual]
    """What `accept` and `prune` saved, oldest first"""


class Trend(Document):
    schema: str
    """Kind of document and its format version"""
    id: str
    """Random UUID of this document"""
    warpt_version: str
    """Version of warpt that wrote it"""
    timestamp: str
    """When it was made, in UTC (RFC 3339)"""
    host: Optional[str]
    """Name of the machine that it describes"""
    series: list[Series]
    """One for each host and fingerprint"""


DOCUMENTS: dict[str, type[Document]] = {
    "warpt.list": Inventory,
    "warpt.check": CheckReport,
    "warpt.run": RunReport,
    "warpt.suite": SuiteReport,
    "warpt.stress": StressReport,
    "warpt.validate": ValidateReport,
    "warpt.status": StatusReport,
    "warpt.sample": SampleDocument,
    "warpt.monitor": MonitorReport,
    "warpt.profile": ProfileReport,
    "warpt.train": TrainReport,
    "warpt.compare": Comparison,
    "warpt.history": Listing,
    "warpt.trend": Trend,
}
