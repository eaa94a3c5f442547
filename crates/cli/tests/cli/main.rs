//! The `quaymaster` program, as real processes. Each test has a data root of its own.

mod application;
mod authorities;
mod backup;
mod browse;
mod compatibility;
mod control;
mod damage;
mod dead_letters;
mod dev;
mod disconnects;
mod dmpmqcfg;
mod dmpmqmsg;
mod error_log;
mod full_disk;
mod installation;
mod linear;
mod log_space;
mod messages;
mod prompt;
mod runmqsc;
mod samples;
mod sandbox;
mod services;
mod startup;
mod stored;
mod user;
