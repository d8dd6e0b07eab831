#include "probes/storage/filesystem_types.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace warpt::probes {
namespace {

using enum FilesystemKind;

struct Known {
  std::string_view names;
  FilesystemKind kind;
  std::string_view family;
};

constexpr std::array kKnown{
    Known{"nfs nfs4", network, "NFS"},
    Known{"cifs smb3 smbfs", network, "SMB"},
    Known{"afs", network, "AFS"},
    Known{"sshfs", network, "SSHFS"},
    Known{"cvmfs2", network, "CernVM-FS"},
    Known{"lustre", parallel, "Lustre"},
    Known{"gpfs mmfs", parallel, "GPFS"},
    Known{"beegfs fhgfs", parallel, "BeeGFS"},
    Known{"ceph ceph-fuse", parallel, "Ceph"},
    Known{"wekafs", parallel, "Weka"},
    Known{"glusterfs", parallel, "GlusterFS"},
    Known{"panfs", parallel, "PanFS"},
    Known{"daos dfuse", parallel, "DAOS"},
    Known{"juicefs", parallel, "JuiceFS"},
    Known{"s3fs mountpoint-s3 goofys geesefs", object_store, "S3"},
    Known{"blobfuse blobfuse2", object_store, "Azure Blob"},
    Known{"gcsfuse", object_store, "GCS"},
    Known{"rclone", object_store, "rclone"},
    Known{"tmpfs ramfs rootfs", memory, ""},
    Known{"overlay aufs fuse-overlayfs", overlay, ""},
    Known{"squashfs erofs iso9660 cramfs romfs squashfuse squashfuse_ll snapfuse", image, ""},
    Known{"9p virtiofs drvfs vboxsf vmhgfs-fuse", other, ""},
};

constexpr std::string_view kHoldNoFiles =
    "autofs binder binfmt_misc bpf cgroup cgroup2 configfs cpuset debugfs devpts devtmpfs efivarfs "
    "functionfs fusectl gvfsd-fuse hugetlbfs lxcfs mqueue nfsd nsfs portal proc pstore resctrl "
    "rpc_pipefs securityfs selinuxfs sysfs tracefs usbfs xenfs";

// A FUSE daemon names itself in the type ("fuse.s3fs") or else in the source ("blobfuse2", and
// formerly "s3fs#bucket").
std::string_view implementation_of(const Mount& mount) {
  const std::string_view type = mount.type, source = mount.source;
  if (type.starts_with("fuse.")) return type.substr(5);
  return type == "fuse" ? source.substr(0, source.find_first_of("#:")) : type;
}

bool is_kernel_folder(const std::string& path) {
  return path == "/dev" || path.starts_with("/proc/") || path.starts_with("/sys/");
}

}  // namespace

std::optional<FilesystemType> recognise(const Mount& mount) {
  const std::string_view name = implementation_of(mount);
  if (is_word_of(name, kHoldNoFiles) || is_kernel_folder(mount.mount_point)) return std::nullopt;
  for (const Known& known : kKnown) {
    if (!is_word_of(name, known.names)) continue;
    return {{known.kind, known.family.empty() ? mount.type : std::string(known.family)}};
  }
  return {{mount.type == "fuse" || mount.type.starts_with("fuse.") ? other : local, mount.type}};
}

}  // namespace warpt::probes
