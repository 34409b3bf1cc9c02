"""The checks that hold publishing. They test the instrument, so a bad row of input fails none."""
