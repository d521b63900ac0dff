//! The library through its own API.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod sample;

#[cfg(feature = "python")]
mod impact;
#[cfg(feature = "python")]
mod index;
#[cfg(feature = "python")]
mod lookup;
#[cfg(feature = "python")]
mod report;
#[cfg(feature = "python")]
mod saved;

#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "kotlin")]
mod kotlin;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "swift")]
mod swift;
#[cfg(feature = "typescript")]
mod typescript;
