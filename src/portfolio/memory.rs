//! Keeps a run under its memory limit by dropping the engine that has grown most.

use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::scheduler::Scheduler;

/// Quick runs never pay for a look at the system.
const FIRST_LOOK: Duration = Duration::from_millis(50);

pub(super) struct MemoryWatch {
    limit: Option<u64>,
    system: Option<System>,
    used: u64,
}

impl MemoryWatch {
    pub fn new(limit: Option<u64>) -> MemoryWatch {
        MemoryWatch { limit, system: None, used: 0 }
    }

    pub fn enforce(&mut self, scheduler: &Scheduler, elapsed: Duration) {
        let Some(process) = sysinfo::get_current_pid().ok().filter(|_| elapsed >= FIRST_LOOK) else { return };
        let system: &mut System = self.system.get_or_insert_with(System::new);
        let limit: u64 = *self.limit.get_or_insert_with(|| {
            system.refresh_memory();
            system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) / 4 * 3
        });
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[process]),
            false,
            ProcessRefreshKind::nothing().with_memory(),
        );
        let used: u64 = system.process(process).map_or(0, |process| process.memory());
        let growth: u64 = used.saturating_sub(std::mem::replace(&mut self.used, used));
        scheduler.charge_memory(growth);
        // The allocator may keep what a dropped engine freed, so only further growth drops another.
        if used > limit && growth > 0 {
            scheduler.drop_hungriest();
        }
    }
}
