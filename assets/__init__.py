"""The asset graph and its checks, derived from the stages and checks that are declared."""
