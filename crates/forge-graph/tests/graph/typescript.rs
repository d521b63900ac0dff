//! TypeScript and JavaScript.

mod modules;
mod names;
