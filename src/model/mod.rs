//! Orders, chains and jobs, with no I/O and no clock.
