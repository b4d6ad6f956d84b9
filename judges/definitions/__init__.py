"""What a judge is: its kind, prompt, version and scale."""
