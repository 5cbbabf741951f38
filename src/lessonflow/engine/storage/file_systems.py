"""Detect whether a path is on a disk of this computer."""

from pathlib import Path

_LOCAL_FILE_SYSTEMS = frozenset(
    ("apfs", "bcachefs", "btrfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "fat32", "hfs", "msdos", "ntfs", "ntfs3")
) | frozenset(("overlay", "refs", "tmpfs", "ufs", "vfat", "xfs", "zfs"))


def is_on_local_disk(path: Path) -> bool:
    """False for a network drive, and for any file system that is not known to be local. `path` is resolved."""
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    # Of several mounts at one point, the last is in effect. A UNC path on Windows matches none.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    # A mapped drive on Windows reports the server's file system, with the option "remote".
    return bool(mount and mount.fstype.lower() in _LOCAL_FILE_SYSTEMS and "remote" not in mount.opts.split(","))
