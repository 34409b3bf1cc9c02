"""A made-up fleet for `trimtab demo`. Only its inputs are made up: the real pipeline grades it."""
