"""One module a source. Each has `load(spec, mirrors, progress)`, which gives a `RawTable`."""
