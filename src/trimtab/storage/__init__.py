"""What Trimtab stores: its files, the warehouse, the snapshot, and their migrations."""
