"""Start-up hooks that show an agent the advice of `trimtab next`."""
