//! One module for each protocol. Each translates its wire format to and from the engine's operations.
