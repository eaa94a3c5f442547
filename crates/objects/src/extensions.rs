//! The ids of attributes that are Quaymaster's own. Each is off by default.

/// BOMOVE: the queue manager moves a message to BOQNAME once it reaches BOTHRESH.
pub const BACKOUT_MOVE: i32 = 1901;
/// BODELAY: the milliseconds for which a message rests after its first backout. Each further
/// backout doubles them.
pub const BACKOUT_DELAY: i32 = 1902;
/// BODELMAX: the longest such rest.
pub const BACKOUT_DELAY_MAX: i32 = 1903;
/// UOWAGE, in a connection's status: the seconds for which its unit of work has been open.
pub const UNIT_AGE: i32 = 1904;
/// UOWMSGS, in the same: the puts and gets in that unit.
pub const UNIT_MESSAGES: i32 = 1905;

/// Whether an attribute is one of these.
pub fn is_extension(id: i32) -> bool {
    (1900..2000).contains(&id)
}
