//! The tests of the library and the command line: one binary, with a module a topic.
