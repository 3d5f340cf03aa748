//! How much memory this process can have.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, System};
use tutelage_core::Memory;

/// The memory that was free for this process when it first asked, container limits included.
///
/// The answer is kept, so that every job of a process gets the same bound, and so the same bits.
pub fn available_memory() -> Memory {
    static AVAILABLE: LazyLock<Memory> = LazyLock::new(|| {
        let bytes = ask_system().and_then(|bytes| usize::try_from(bytes).ok());
        bytes.filter(|&bytes| bytes > 0).map(Memory).unwrap_or_default()
    });
    *AVAILABLE
}

/// The bound on working data when the user sets none: between a quarter and a half of what is
/// available.
pub fn default_memory() -> Memory {
    share_of(available_memory())
}

/// A power of two, so that the bound seldom changes from one run to the next.
fn share_of(available: Memory) -> Memory {
    Memory(1 << (available.0 / 2).max(1).ilog2())
}

fn ask_system() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_groups = room_in_groups(&groups, Path::new("/sys/fs/cgroup"));
    Some(system.available_memory().min(in_groups.unwrap_or(u64::MAX)))
}

/// The least memory that is left in any of the process's control `groups` or their ancestors.
///
/// A limit on an ancestor is shared with all else below it. Cached files give way, and so do not
/// count as used. The figures of `sysinfo` allow for only one of these at a time.
fn room_in_groups(groups: &str, mount: &Path) -> Option<u64> {
    let room_above = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, limit, used) = match controllers {
            "" => (mount.to_owned(), "memory.max", "anon "),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let number = |group: &Path, file: &str, key: &str| -> Option<u64> {
            let text = read_to_string(mount.join(group).join(file)).ok()?;
            text.lines().find_map(|line| line.strip_prefix(key))?.parse().ok()
        };
        let room = |group| {
            let used = number(group, "memory.stat", used).unwrap_or(0);
            Some(number(group, limit, "")?.saturating_sub(used))
        };
        Path::new(group).ancestors().filter_map(room).min()
    };
    groups.lines().filter_map(room_above).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_a_steady_share() {
        for available in [17_000, 23_456, 32_000] {
            assert_eq!(share_of(Memory::mebibytes(available)), Memory::mebibytes(8192));
        }
        assert!(default_memory().0 <= available_memory().0 / 2);
    }

    #[test]
    fn a_limit_on_an_ancestor_counts_with_all_that_is_used_below_it() {
        let mount = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("job/memory.max", "1000\n"),
            ("job/memory.stat", "anon_thp 1\nanon 700\nfile 250\n"),
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.stat", "anon 10\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.stat", "rss 1\ntotal_rss 100\n"),
        ] {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let room = |groups| room_in_groups(groups, mount.path());
        assert_eq!(room("0::/job/step/task\n"), Some(300));
        assert_eq!(room("5:cpu:/job\n4:memory:/docker/1f\n0::/\n"), Some(400));
        assert_eq!(room("0::/other\n"), None);
    }
}
