//! The repository, the workload algorithm and the balancer, each as a value.

mod balancing;
mod choosing;
mod converging;
mod network;
