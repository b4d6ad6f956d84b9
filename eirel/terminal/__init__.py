"""What the commands share: their base class and their tables."""
