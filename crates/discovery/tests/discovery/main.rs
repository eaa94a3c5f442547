//! Finding queue managers, through files and variables that each test makes for itself.

mod addresses;
mod binary;
mod configuration;
mod groups;
mod json;
mod locations;
mod site;
