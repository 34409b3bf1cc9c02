"""The judge: an optional model whose score, or verdict, overrides Trimtab's rule-based grade."""
