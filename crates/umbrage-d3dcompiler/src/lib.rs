//! Umbrage behind the functions of `d3dcompiler.h`. On x86-64 they have Microsoft's calling convention on every
//! system. Any thread may call them, and no panic leaves them.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

#[macro_use]
mod com;
mod blob;
mod compile;
mod includes;
mod parts;
mod reflect;
