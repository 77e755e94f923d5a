//! One module for each kind of job: given a step, it returns the outcome.
