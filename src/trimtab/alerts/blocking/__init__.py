"""The checks that stop new advice. They test Trimtab itself, so a bad input row fails none."""
