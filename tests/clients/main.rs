//! Real toolkits, which are given nothing but the address of a description.

#[path = "../contracts/site.rs"]
mod site;
#[path = "../support/mod.rs"]
pub mod support;

mod openapi;
mod soap;
mod tools;
