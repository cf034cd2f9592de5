//! The tests that rest on the reference interpreter and its random programs, in `tools/oracle`.

mod builder;
mod folding;
mod interpreter;
mod passes;
mod programs;
mod real;
mod rules;
