//! Arguments, and the wiring of the other parts.
