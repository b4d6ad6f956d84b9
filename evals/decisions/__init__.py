"""What the traffic scores once people's labels have corrected the judge."""
