"""What every task shares: optimiser, schedule, validation, checkpoints, model folder and report."""
