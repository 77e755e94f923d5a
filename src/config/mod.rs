//! Turns files into validated definitions, and reports each problem with its file and line.
