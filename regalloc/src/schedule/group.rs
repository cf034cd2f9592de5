//! Groups of loads, which one wait covers.

use super::point::IssuePoint;
use crate::estimate::latency;
use gcnc_entity::entity;
use gcnc_machine::isa::Unit;

entity! {
    /// Names a [`Group`].
    pub struct GroupId
}

/// Loads of one unit that are issued together.
#[derive(Clone, Copy)]
pub struct Group {
    pub unit: Unit,
    pub place: IssuePoint,
    /// Where any of their results is first read, or where the wait for other scalar loads covers them.
    pub wait: IssuePoint,
}

impl Group {
    /// The earliest place worth giving to what reads their results.
    pub fn ready(&self) -> IssuePoint {
        let arrival = IssuePoint::before(self.place.gap() + latency(self.unit) as usize);
        self.place.next_phase().max(self.wait.min(arrival))
    }
}
