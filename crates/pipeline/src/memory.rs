//! How much memory this process can have.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};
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
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, details);
    let group = system.process(own).and_then(|process| process.cgroup_limits());
    // A control group's own figure for free memory leaves out cached files, which give way.
    let in_group = group.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_group))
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
}
