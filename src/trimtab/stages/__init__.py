"""One module for each stage of the pipeline: what its asset does to the warehouse."""
