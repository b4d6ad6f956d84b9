"""Which items go to whom: the sample, strategies, leases and targets."""
