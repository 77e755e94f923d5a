//! Listeners and the layers that every request passes: limits, access, routing.
