"""What `tune` and `cascade` achieve, on labels and items that they were not fitted to."""
